#include "files/archive.h"

#include <stdlib.h>
#include <string.h>
#include <uv.h>

#include "base/endian.h"
#include "base/error.h"
#include "base/list.h"
#include "base/memory.h"
#include "codec/text/text.h"
#include "files/archiver.h"
#include "files/zip/reader.h"

typedef struct archive_volume {
    file_volume volume;
    archive_storage storage;
    archive_index index;
    /* What a foreign archiver reads the archive through. It is part of the volume, so it is no
     * matter whether the archiver destroys it. */
    served_file whole;
    bool is_iso;
} archive_volume;

static archive_volume *archive_of(const file_volume *volume) {
    return CONTAINER_OF(volume, archive_volume, volume);
}

static void copy_key(const char *text, clean_key *out) {
    out->length = strlen(text);
    memcpy(out->text, text, out->length + 1);
}

static htch_status flaw_of(const archive_entry *entry) {
    if (entry->twin != NULL) {
        return htch__twin_flaw(entry->path, entry->twin,
                               entry->old_name != 0 ? NAME_OLD : NAME_UTF8);
    }
    if (entry->is_unopenable) {
        return FAILURE(HTCH_UNSUPPORTED, "a name with ':' or '\\' can be read only from a zip or a "
                                         "folder: rename the file");
    }
    return entry->is_link ? htch__link_flaw(entry->path, "pack the real file") : HTCH_OK;
}

static htch_status find_file(file_volume *volume, const file_query *query, found_file *out) {
    const archive_volume *archive = archive_of(volume);
    const archive_entry *entry = htch__index_find(&archive->index, query->folded);
    if (entry == NULL) {
        return HTCH_NOT_FOUND;
    }
    const bool is_zip = volume->methods->examine != NULL;
    copy_key(entry->path, &out->path);
    copy_key(is_zip ? entry->path : entry->stored_name, &out->handle);
    out->size = entry->size;
    out->version = is_zip ? entry->size << 32 | entry->zip.crc : archive->storage.facts.stamp;
    out->flaw = flaw_of(entry);
    return HTCH_OK;
}

static htch_status walk_files(file_volume *volume, const volume_walk *walk) {
    htch__index_walk(&archive_of(volume)->index, walk);
    return HTCH_OK;
}

static void destroy_archive(file_volume *volume) {
    archive_volume *archive = archive_of(volume);
    htch__index_free(&archive->index);
    (void)htch__file_close(&archive->storage.descriptor);
    htch__free(volume->context->allocator, archive, sizeof *archive);
}

/* --- Zips --- */

static int examine_entry(file_volume *volume, const char *path, file_facts *out) {
    archive_index *index = &archive_of(volume)->index;
    const archive_entry *entry = htch__index_find_path(index, path);
    if (entry == NULL) {
        *out = (file_facts){.kind = PATH_FOLDER};
        return htch__index_list(index, path, NULL, NULL);
    }
    *out = (file_facts){.kind = entry->is_link ? PATH_LINK : PATH_FILE, .size = entry->size};
    return 0;
}

static int list_entries(file_volume *volume, const char *path, name_visitor *visit, void *user) {
    return htch__index_list(&archive_of(volume)->index, path, visit, user);
}

/* That the archive was overwritten says more than the damage which this left. */
static htch_status explain_damage(const served_file *file, htch_status status) {
    if (status == HTCH_BAD_DATA) {
        (void)htch__storage_check_unchanged(&archive_of(file->volume)->storage);
    }
    return status;
}

static htch_status open_entry(served_file *file) {
    const archive_volume *archive = archive_of(file->volume);
    file->entry = htch__index_find_path(&archive->index, file->handle);
    if (file->entry == NULL) {
        return FAILURE(HTCH_NOT_FOUND, "the archive has no such entry");
    }
    const htch_status status = flaw_of(file->entry);
    return status == HTCH_OK ? explain_damage(file, htch__zip_open_entry(&archive->storage, file))
                             : status;
}

static htch_status read_entry(served_file *file, void *bytes, size_t size) {
    const archive_storage *storage = &archive_of(file->volume)->storage;
    return explain_damage(file, htch__zip_read_entry(storage, file, bytes, size));
}

/* --- Archives that PhysicsFS's archivers, or the host's, read: 7z, PAK, WAD, ISO and more --- */

#define ISO_SECTOR 2048
#define ISO_EXTENT_OFFSET 2
#define ISO_NAME_OFFSET 33

/* Paths, each ended by a NUL, in the order found. Looking into a folder adds to the end. */
typedef struct path_queue {
    byte_buffer paths;
    const char *folder;
    size_t count;
    bool has_dot;
} path_queue;

/* Every folder of an ISO starts with the records "." and "..". PhysicsFS 3.0.2 ignores them, but
 * first takes one that points to its own sector for a loop. So it is shown another sector. */
static void hide_iso_dot(const archive_storage *storage, uint64_t offset, uint8_t *bytes,
                         size_t size) {
    if (size != sizeof(uint32_t) || htch__read_le32(bytes) != offset / ISO_SECTOR ||
        offset < ISO_EXTENT_OFFSET) {
        return;
    }
    const uint64_t start = offset - ISO_EXTENT_OFFSET;
    uint8_t record[ISO_NAME_OFFSET + 1];
    if (htch__storage_holds(storage, start, sizeof record) &&
        htch__storage_read(storage, start, record, sizeof record) == HTCH_OK &&
        record[ISO_NAME_OFFSET - 1] == 1 && record[ISO_NAME_OFFSET] <= 1) {
        htch__write_le32(bytes, 0);
    }
}

static PHYSFS_EnumerateCallbackResult enqueue(void *user, const char *asked, const char *name) {
    (void)asked;
    path_queue *queue = user;
    const bool is_name = name[0] != '\0' && strcmp(name, ".") != 0 && strcmp(name, "..") != 0;
    queue->has_dot = queue->has_dot || strcmp(name, ".") == 0;
    const char *slash = queue->folder[0] != '\0' ? "/" : "";
    if (is_name && strlen(queue->folder) + strlen(slash) + strlen(name) <= KEY_MAX) {
        htch__buffer_format(&queue->paths, "%s%s%s", queue->folder, slash, name);
        htch__buffer_append(&queue->paths, "", 1);
        queue->count++;
    }
    return PHYSFS_ENUM_OK;
}

static htch_status look_into(const file_volume *volume, path_queue *queue, const char *folder) {
    physfs_path path;
    htch__physfs_path(&volume->physfs, folder, &path);
    queue->folder = folder;
    htch__physfs_clear_failure();
    if (!PHYSFS_enumerate(path.text, enqueue, queue)) {
        return htch__physfs_failure();
    }
    if (queue->paths.failed) {
        return htch__no_memory();
    }
    if (queue->has_dot) {
        return FAILURE(HTCH_UNSUPPORTED,
                       "its names hold \"./\", which PhysicsFS cannot open: pack it again from "
                       "\"*\" rather than \".\", or as a zip");
    }
    const htch_limits *limits = &volume->context->limits;
    return queue->count > limits->archive_entries ? htch__too_many_entries(limits) : HTCH_OK;
}

static htch_status index_path(archive_index *index, path_queue *queue, const char *name) {
    physfs_path path;
    htch__physfs_path(&index->volume->physfs, name, &path);
    PHYSFS_Stat facts = {.filetype = PHYSFS_FILETYPE_REGULAR};
    const bool is_examined = PHYSFS_stat(path.text, &facts);
    if (is_examined && facts.filetype == PHYSFS_FILETYPE_DIRECTORY) {
        return look_into(index->volume, queue, name);
    }
    const archive_entry entry = {
        .size = facts.filesize > 0 ? (uint64_t)facts.filesize : 0,
        .is_link = facts.filetype == PHYSFS_FILETYPE_SYMLINK,
        .is_unopenable = !is_examined,
        .stored_name = htch__arena_copy(&index->arena, name),
    };
    return entry.stored_name != NULL ? htch__index_add(index, name, strlen(name), &entry)
                                     : HTCH_NO_MEMORY;
}

static htch_status open_whole(served_file *file) {
    file->size = archive_of(file->volume)->storage.size;
    return HTCH_OK;
}

static htch_status read_whole(served_file *file, void *bytes, size_t size) {
    const archive_volume *archive = archive_of(file->volume);
    const bool is_listing = file == &archive->whole;
    const htch_status status = htch__storage_read(&archive->storage, file->position, bytes, size);
    if (status == HTCH_OK && is_listing && archive->is_iso) {
        hide_iso_dot(&archive->storage, file->position, bytes, size);
    }
    /* Most of these formats have no checksum that would notice a changed file. */
    return status == HTCH_OK && !is_listing ? htch__storage_check_unchanged(&archive->storage)
                                            : status;
}

static htch_status mount_foreign(archive_volume *archive, const char *extension) {
    static const volume_methods methods = {
        .find = find_file,
        .walk = walk_files,
        .open = open_whole,
        .read = read_whole,
        .destroy = destroy_archive,
    };
    file_volume *volume = &archive->volume;
    volume->methods = &methods;
    archive->is_iso = strcmp(extension, "iso") == 0;
    /* Otherwise an overwriting in the same tick of the clock would leave no trace. */
    htch__file_let_settle(&archive->storage.facts);
    htch__served_file_init(&archive->whole, volume, "");
    volume->unpacks_on_open = strcmp(extension, "7z") == 0;
    htch_status status = volume->unpacks_on_open ? htch__archiver_mount(volume) : HTCH_OK;
    if (status == HTCH_OK) {
        status = htch__physfs_mount(&volume->physfs, &archive->whole.io, extension);
    }
    if (status != HTCH_OK) {
        /* Of the formats told by content, only 7z has parts that PhysicsFS does not support. */
        const bool is_whole_7z = volume->unpacks_on_open && archive->whole.size > 32;
        if (status == HTCH_BAD_DATA || (status == HTCH_UNSUPPORTED && !is_whole_7z)) {
            return FAILURE(HTCH_BAD_DATA, "the %s archive is damaged or cut short", extension);
        }
        return status;
    }
    path_queue queue = {.paths = {.allocator = volume->context->allocator}};
    status = look_into(volume, &queue, "");
    for (size_t next = 0; status == HTCH_OK && next < queue.paths.size;) {
        /* A copy, because the queue moves as it grows. */
        char name[KEY_MAX + 1];
        const size_t size = strlen((const char *)queue.paths.bytes + next) + 1;
        memcpy(name, queue.paths.bytes + next, size);
        next += size;
        status = index_path(&archive->index, &queue, name);
    }
    htch__buffer_free(&queue.paths);
    return status;
}

/* --- Telling formats apart. A zip has no fixed start, so it is whatever is left. --- */

#define HEAD_SIZE 512
#define ISO_MARK_OFFSET 32769
#define UNREAL_FOOTER_MAX 256
#define TAR_SUM_OFFSET 148
#define TAR_SUM_SIZE 8

typedef struct format_mark {
    const char *name;
    size_t offset;
    const char *bytes;
    size_t size;
} format_mark;

#define MARK(name, offset, bytes)                                                                  \
    { name, offset, bytes, sizeof(bytes) - 1 }

/* Named by the extension of their archiver. */
static const format_mark foreign_marks[] = {
    MARK("7z", 0, "7z\xBC\xAF\x27\x1C"),
    MARK("pak", 0, "PACK"),
    MARK("wad", 0, "IWAD"),
    MARK("wad", 0, "PWAD"),
    MARK("grp", 0, "KenSilverman"),
    MARK("hog", 0, "DHF"),
    MARK("mvl", 0, "DMVL"),
    MARK("vdf", 256, "PSVDSC_V2.00\r\n\r\n"),
    MARK("vdf", 256, "PSVDSC_V2.00\n\r\n\r"),
};

static const format_mark refused_marks[] = {
    MARK("a tar archive", 257, "ustar"),
    MARK("a RAR archive", 0, "Rar!\x1A\x07"),
    MARK("a gzip file (.gz or .tar.gz)", 0, "\x1F\x8B\x08"),
    MARK("a bzip2 file", 4, "1AY&SY"),
    MARK("an xz file", 0, "\xFD\x37zXZ\0"),
    MARK("a Zstandard (zstd) file", 0, "\x28\xB5\x2F\xFD"),
    MARK("an LZ4 file", 0, "\x04\x22\x4D\x18"),
    MARK("an lzip file", 0, "LZIP\x01"),
    MARK("a Microsoft cabinet (CAB)", 0, "MSCF\0\0\0\0"),
    MARK("a Windows image (WIM)", 0, "MSWIM\0\0\0"),
    MARK("a Microsoft compound file (MSI)", 0, "\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1"),
    MARK("an RPM package", 0, "\xED\xAB\xEE\xDB"),
    MARK("an ar archive", 0, "!<arch>\n"),
    MARK("a cpio archive", 0, "07070"),
    MARK("a SquashFS image", 0, "hsqs"),
    MARK("a xar archive", 0, "xar!"),
    MARK("a Godot pack (PCK)", 0, "GDPC"),
    MARK("a Unity asset bundle", 0, "UnityFS\0"),
    MARK("a Unity asset bundle", 0, "UnityWeb"),
    MARK("a Unity asset bundle", 0, "UnityRaw"),
    MARK("an Unreal Engine IoStore container", 0, "-==--==--==--==-"),
    MARK("a Valve pack (VPK)", 0, "\x34\x12\xAA\x55"),
    MARK("a Blizzard MPQ archive", 0, "MPQ\x1A"),
    MARK("a Bethesda archive (BSA)", 0, "BSA\0"),
    MARK("a Bethesda archive (BA2)", 0, "BTDX"),
    MARK("a Ren'Py archive (RPA)", 0, "RPA-"),
    MARK("an RPG Maker archive (RGSSAD)", 0, "RGSSAD\0"),
    MARK("a Quake texture WAD2", 0, "WAD2"),
    MARK("a Half-Life texture WAD3", 0, "WAD3"),
};

typedef struct file_sample {
    uint8_t bytes[HEAD_SIZE];
    size_t size;
} file_sample;

static htch_status take_sample(const archive_storage *storage, uint64_t offset, file_sample *out) {
    const uint64_t rest = offset < storage->size ? storage->size - offset : 0;
    out->size = rest < HEAD_SIZE ? (size_t)rest : HEAD_SIZE;
    return out->size > 0 ? htch__storage_read(storage, offset, out->bytes, out->size) : HTCH_OK;
}

static bool has_bytes(const file_sample *sample, size_t offset, const char *bytes, size_t size) {
    return offset + size <= sample->size && memcmp(sample->bytes + offset, bytes, size) == 0;
}

static const char *find_mark(const file_sample *head, const format_mark *marks, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (has_bytes(head, marks[i].offset, marks[i].bytes, marks[i].size)) {
            return marks[i].name;
        }
    }
    return NULL;
}

static htch_status refuse(const char *kind) {
    return FAILURE(
        HTCH_UNSUPPORTED,
        "it is %s, which is not supported: unpack it, and mount the folder or a zip of it", kind);
}

/* Whether the first entry is a zip's, whose stored bytes may look like anything. */
static bool starts_as_zip(const file_sample *head) {
    return has_bytes(head, 0, "PK\3\4", 4) || has_bytes(head, 0, "PK00PK\3\4", 8) ||
           has_bytes(head, 0, "PK\7\10", 4);
}

/* The oldest tars have no mark, only the sum of their header, in which that field counts as spaces.
 */
static bool starts_as_tar(const file_sample *head) {
    if (head->size < HEAD_SIZE) {
        return false;
    }
    char field[TAR_SUM_SIZE + 1] = {0};
    memcpy(field, head->bytes + TAR_SUM_OFFSET, TAR_SUM_SIZE);
    unsigned long sum = 0;
    for (size_t i = 0; i < HEAD_SIZE; i++) {
        const bool is_in_field = i >= TAR_SUM_OFFSET && i < TAR_SUM_OFFSET + TAR_SUM_SIZE;
        sum += is_in_field ? ' ' : head->bytes[i];
    }
    return strtoul(field, NULL, 8) == sum;
}

htch_status htch__format_identify(const archive_storage *storage, const char **extension) {
    *extension = NULL;
    file_sample head;
    htch_status status = take_sample(storage, 0, &head);
    if (status != HTCH_OK || starts_as_zip(&head)) {
        return status;
    }
    /* A tar starts with the name of its first file, such as PACKAGE, which can look like a mark. */
    if (starts_as_tar(&head)) {
        return refuse("a tar archive");
    }
    *extension = find_mark(&head, foreign_marks, COUNT_OF(foreign_marks));
    if (*extension != NULL) {
        return HTCH_OK;
    }
    const char *refused = find_mark(&head, refused_marks, COUNT_OF(refused_marks));
    if (refused != NULL) {
        return refuse(refused);
    }
    file_sample descriptor;
    status = take_sample(storage, ISO_MARK_OFFSET, &descriptor);
    *extension = status == HTCH_OK && has_bytes(&descriptor, 0, "CD001\1", 6) ? "iso" : NULL;
    return status;
}

/* The error for a file that no archiver took. */
static htch_status refuse_unknown(const archive_storage *storage) {
    file_sample head;
    file_sample tail;
    const uint64_t footer =
        storage->size > UNREAL_FOOTER_MAX ? storage->size - UNREAL_FOOTER_MAX : 0;
    htch_status status = take_sample(storage, 0, &head);
    if (status == HTCH_OK) {
        status = take_sample(storage, footer, &tail);
    }
    if (status != HTCH_OK) {
        return status;
    }
    for (size_t i = 0; i < tail.size; i++) {
        if (has_bytes(&tail, i, "\xE1\x12\x6F\x5A", 4)) {
            return refuse("an Unreal Engine pak");
        }
    }
    status = htch__refuse_placeholder(head.bytes, head.size);
    if (status != HTCH_OK) {
        return status;
    }
    return FAILURE(HTCH_BAD_DATA, "it is not an archive (zip, 7z, PAK, WAD, GRP or ISO), or it is "
                                  "damaged or cut short; to load a loose file, mount its folder");
}

static bool is_built_in(const char *extension) {
    static const char *const others[] = {"zip", "iso", "slb", "csm"};
    for (size_t i = 0; i < COUNT_OF(foreign_marks) + COUNT_OF(others); i++) {
        const char *known =
            i < COUNT_OF(others) ? others[i] : foreign_marks[i - COUNT_OF(others)].name;
        if (PHYSFS_utf8stricmp(extension, known) == 0) {
            return true;
        }
    }
    return false;
}

/* The extension of an archiver that the host has registered, if `name` ends in one, or NULL. */
static const char *host_extension_of(const char *name) {
    const char *dot = strrchr(name, '.');
    if (dot == NULL || is_built_in(dot + 1)) {
        return NULL;
    }
    for (const PHYSFS_ArchiveInfo **info = PHYSFS_supportedArchiveTypes(); *info != NULL; info++) {
        if (PHYSFS_utf8stricmp((*info)->extension, dot + 1) == 0) {
            return dot + 1;
        }
    }
    return NULL;
}

/* --- Opening --- */

/* The last hope for a file that is not a zip is an archiver that the host has registered. */
static htch_status mount_unknown(archive_volume *archive, const char *extension) {
    const htch_status status = mount_foreign(archive, extension != NULL ? extension : "");
    const bool is_unclaimed = archive->volume.physfs.foreign_name[0] == '\0' &&
                              (status == HTCH_UNSUPPORTED || status == HTCH_BAD_DATA);
    return is_unclaimed ? refuse_unknown(&archive->storage) : status;
}

static htch_status mount_by_content(archive_volume *archive) {
    const char *extension = NULL;
    htch_status status = htch__format_identify(&archive->storage, &extension);
    const char *host_extension = host_extension_of(archive->volume.name);
    if (status == HTCH_UNSUPPORTED && host_extension != NULL) {
        return mount_foreign(archive, host_extension);
    }
    if (status != HTCH_OK) {
        return status;
    }
    if (extension != NULL) {
        return mount_foreign(archive, extension);
    }
    zip_directory directory;
    status = htch__zip_locate(&archive->storage, archive->volume.context->allocator, &directory);
    /* PhysicsFS would offer this to its own zip archiver, which aborts on some damaged zips. */
    if (status == HTCH_NOT_FOUND && directory.has_false_end && host_extension == NULL) {
        return refuse_unknown(&archive->storage);
    }
    /* A game's own format may well hold a zip, which must not be taken for the whole. */
    const bool may_be_inner = status == HTCH_OK && directory.base > 0 && host_extension != NULL;
    if (status == HTCH_NOT_FOUND || may_be_inner) {
        return mount_unknown(archive, host_extension);
    }
    if (status == HTCH_OK) {
        status = htch__zip_read_directory(&archive->storage, &directory, &archive->index);
    }
    return status == HTCH_OK ? htch__archiver_mount(&archive->volume) : status;
}

htch_status htch__archive_open(const volume_context *context, const char *name, const char *path,
                               const void *bytes, size_t size, file_volume **out) {
    static const volume_methods zip_methods = {
        .find = find_file,
        .walk = walk_files,
        .examine = examine_entry,
        .list = list_entries,
        .open = open_entry,
        .read = read_entry,
        .destroy = destroy_archive,
    };
    archive_volume *archive = htch__calloc(context->allocator, 1, sizeof *archive);
    if (archive == NULL) {
        return HTCH_NO_MEMORY;
    }
    *out = &archive->volume;
    archive->storage = (archive_storage){.descriptor = NO_DESCRIPTOR, .bytes = bytes, .size = size};
    htch_status status = htch__volume_init(*out, &zip_methods, context, name, path);
    htch__index_init(&archive->index, *out);
    if (status == HTCH_OK && path != NULL) {
        status = htch__storage_open(&archive->storage, (char *)archive->volume.real_path.bytes);
    }
    return status == HTCH_OK ? mount_by_content(archive) : status;
}

htch_status htch__archive_let_go(file_volume *volume) {
    return htch__storage_let_go(&archive_of(volume)->storage);
}
