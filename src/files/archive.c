#include "files/archive.h"

#include <string.h>
#include <uv.h>

#include "base/endian.h"
#include "base/error.h"
#include "base/list.h"
#include "base/memory.h"
#include "files/archive_format.h"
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
    htch__storage_close(&archive->storage);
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

static htch_status read_foreign(const archive_storage *storage, uint64_t offset, void *bytes,
                                size_t size, bool lists_iso) {
    const htch_status status = htch__storage_read(storage, offset, bytes, size);
    if (status == HTCH_OK && lists_iso) {
        hide_iso_dot(storage, offset, bytes, size);
    }
    return status;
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

static htch_status index_foreign(served_file *whole, archive_index *index, const char *extension) {
    file_volume *volume = whole->volume;
    volume->unpacks_on_open = strcmp(extension, "7z") == 0;
    htch_status status = volume->unpacks_on_open ? htch__archiver_mount(volume) : HTCH_OK;
    if (status == HTCH_OK) {
        status = htch__physfs_mount(&volume->physfs, &whole->io, extension);
    }
    if (status != HTCH_OK) {
        /* Of the formats told by content, only 7z has parts that PhysicsFS does not support. */
        const bool is_whole_7z = volume->unpacks_on_open && whole->size > 32;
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
        status = index_path(index, &queue, name);
    }
    htch__buffer_free(&queue.paths);
    return status;
}

static htch_status open_whole(served_file *file) {
    file->size = archive_of(file->volume)->storage.size;
    return HTCH_OK;
}

static htch_status read_whole(served_file *file, void *bytes, size_t size) {
    const archive_volume *archive = archive_of(file->volume);
    const bool is_listing = file == &archive->whole;
    const htch_status status =
        read_foreign(&archive->storage, file->position, bytes, size, is_listing && archive->is_iso);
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
    archive->volume.methods = &methods;
    archive->is_iso = strcmp(extension, "iso") == 0;
    /* Otherwise an overwriting in the same tick of the clock would leave no trace. */
    htch__file_let_settle(&archive->storage.facts);
    htch__served_file_init(&archive->whole, &archive->volume, "");
    return index_foreign(&archive->whole, &archive->index, extension);
}

/* --- Opening --- */

/* The last hope for a file that is not a zip is an archiver that the host has registered. */
static htch_status mount_unknown(archive_volume *archive, const char *extension) {
    const htch_status status = mount_foreign(archive, extension != NULL ? extension : "");
    const bool is_unclaimed = archive->volume.physfs.foreign_name[0] == '\0' &&
                              (status == HTCH_UNSUPPORTED || status == HTCH_BAD_DATA);
    return is_unclaimed ? htch__format_refuse_unknown(&archive->storage) : status;
}

static htch_status mount_by_content(archive_volume *archive) {
    const char *extension = NULL;
    htch_status status = htch__format_identify(&archive->storage, &extension);
    const char *host_extension = htch__host_extension(archive->volume.name);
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
        return htch__format_refuse_unknown(&archive->storage);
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
