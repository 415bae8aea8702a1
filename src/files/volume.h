/* A volume is one opened folder or archive. It is counted, because its sources outlive its mount.
 * One thread at a time finds and walks its files; any number read them. */
#ifndef HTCH_FILES_VOLUME_H
#define HTCH_FILES_VOLUME_H

#include <physfs.h>
#include <stdatomic.h>

#include "base/suggest.h"
#include "files/key.h"
#include "os/file.h"

typedef struct file_volume file_volume;

#define PHYSFS_NAME_CAPACITY 96

typedef struct physfs_mount {
    char point[PHYSFS_NAME_CAPACITY];
    /* Of our archiver there, and of another one in front of it. Empty while it is not mounted. */
    char own_name[PHYSFS_NAME_CAPACITY], foreign_name[PHYSFS_NAME_CAPACITY];
} physfs_mount;

/* What the volumes of one file system share. */
typedef struct volume_context {
    const htch_allocator *allocator;
    htch_limits limits;
    atomic_bool follows_links;
} volume_context;

/* How far a stored name can be trusted. The later, the less. */
typedef enum name_doubt {
    NAME_UTF8,
    NAME_OLD, /* it is not UTF-8, and reads well as code page 437 */
    NAME_ODD, /* it looks more like an encoding of two bytes to a letter */
} name_doubt;

typedef struct file_query {
    const char *path;
    const folded_key *folded;
    uint64_t look; /* a listing that was checked during the same look is not checked again */
} file_query;

typedef struct found_file {
    clean_key path;   /* in the file's own spelling */
    clean_key handle; /* what the volume needs to open it */
    uint64_t size, version;
    htch_status flaw; /* why it cannot be read, with the words in the last error */
} found_file;

/* Its strings are good during the visit. */
typedef struct walked_path {
    path_kind kind;
    const char *path;
    const char *folded;    /* a folder's ends in a slash, unless it is empty */
    const char *real_path; /* on the disk; NULL in an archive */
    uint64_t size;         /* in an archive */
} walked_path;

typedef enum walk_step {
    WALK_ON,
    WALK_PAST, /* this folder */
    WALK_STOP,
} walk_step;

typedef struct volume_walk {
    walk_step (*visit)(const walked_path *found, void *user);
    void *user;
    /* If there is a filter, the walk may skip the paths that it rules out for `wrong`. */
    const sketch_filter *filter;
    path_sketch wrong;
} volume_walk;

/* A file that is open through our archiver. */
typedef struct served_file {
    PHYSFS_Io io;
    file_volume *volume;
    const htch_allocator *allocator;
    const char *handle;
    uint64_t size, position;
    bool is_open;
    /* For a folder's file. */
    int descriptor;
    uint64_t content_stamp; /* when it was opened */
    /* The rest is for a zip's entry. */
    const struct archive_entry *entry;
    uint64_t data_offset, checked_size;
    uint32_t crc;      /* of its first `checked_size` bytes */
    uint8_t *unpacked; /* all of it, once a part has been asked for, or the whole twice */
    bool was_unpacked;
} served_file;

typedef bool name_visitor(const char *name, path_kind kind, void *user);

typedef struct volume_methods {
    /* HTCH_NOT_FOUND comes with no message. */
    htch_status (*find)(file_volume *volume, const file_query *query, found_file *out);
    /* Leaves out litter. Only folders on the disk are visited, each before what it holds. */
    htch_status (*walk)(file_volume *volume, const volume_walk *walk);
    /* For PhysicsFS, which calls these two under its lock. They give 0 or a libuv error. They are
     * NULL where another archiver serves the files: the one file to open is then the archive. */
    int (*examine)(file_volume *volume, const char *path, file_facts *out);
    int (*list)(file_volume *volume, const char *path, name_visitor *visit, void *user);
    htch_status (*open)(served_file *file);
    /* Reads all `size` bytes at the file's position. They lie inside the file. */
    htch_status (*read)(served_file *file, void *bytes, size_t size);
    void (*destroy)(file_volume *volume);
} volume_methods;

struct file_volume {
    const volume_methods *methods;
    const volume_context *context;
    atomic_size_t references;
    char *name;            /* the path as it was given */
    byte_buffer real_path; /* empty for an archive in memory */
    bool is_folder, unpacks_on_open;
    name_doubt doubt; /* of the least sure name that has been seen in it */
    physfs_mount physfs;
};

/* Gives it one reference, which the caller releases even after a failure. `path` may be NULL. */
htch_status htch__volume_init(file_volume *volume, const volume_methods *methods,
                              const volume_context *context, const char *name, const char *path);
file_volume *htch__volume_retain(file_volume *volume);
/* `volume` may be NULL. */
void htch__volume_release(file_volume *volume);

/* Spells a stored path as a clean one. A name that is not UTF-8 is read as code page 437, as the
 * zip format says, and raises `*doubt`. HTCH_NOT_FOUND if no key can spell it. */
htch_status htch__spell_path(const htch_allocator *allocator, const char *stored, size_t length,
                             bool is_on_disk, clean_key *out, name_doubt *doubt);

#define OLD_NAMES_ADVICE                                                                           \
    "names that are not UTF-8 are read as code page 437, which garbles another encoding such as "  \
    "GBK or Shift-JIS: rename the files, or zip them again with UTF-8 names"

/* The words that folders and archives share. Each sets the last error and returns its status. */
htch_status htch__check_file_size(uint64_t size, size_t limit);
htch_status htch__too_many_entries(const htch_limits *limits);
htch_status htch__link_flaw(const char *link, const char *advice);
htch_status htch__twin_flaw(const char *path, const char *twin, name_doubt doubt);

#endif
