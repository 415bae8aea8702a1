#include "files/archive.h"

#include <string.h>

#include "base/error.h"
#include "base/list.h"
#include "base/memory.h"
#include "files/archive_format.h"
#include "files/archiver.h"
#include "files/foreign_archive.h"
#include "files/zip/reader.h"

static archive_volume *archive_of(const file_volume *volume) {
    return CONTAINER_OF(volume, archive_volume, volume);
}

static void copy_key(const char *text, clean_key *out) {
    out->length = strlen(text);
    memcpy(out->text, text, out->length + 1);
}

static htch_status find_file(file_volume *volume, const char *path, const folded_key *folded,
                             found_file *out) {
    (void)path;
    const archive_entry *entry = htch__index_find(&archive_of(volume)->index, folded);
    if (entry == NULL) {
        return HTCH_NOT_FOUND;
    }
    const bool is_zip = volume->methods->measure != NULL;
    copy_key(entry->path, &out->path);
    copy_key(is_zip ? entry->path : entry->stored_name, &out->handle);
    out->size = entry->size;
    out->version = entry->version;
    out->flaw = HTCH_OK;
    if (entry->twin != NULL) {
        out->flaw = htch__twin_flaw(entry->path, entry->twin);
    } else if (entry->is_link) {
        out->flaw = htch__link_flaw(entry->path);
    }
    return HTCH_OK;
}

static htch_status walk_files(file_volume *volume, walk_visitor visit, void *user) {
    htch__index_walk(&archive_of(volume)->index, visit, user);
    return HTCH_OK;
}

static const archive_entry *entry_of(const served_file *file) {
    folded_key folded;
    htch__path_fold(file->handle, strlen(file->handle), &folded);
    return htch__index_find(&archive_of(file->volume)->index, &folded);
}

static htch_status measure_zip_entry(served_file *file) {
    const archive_entry *entry = entry_of(file);
    if (entry == NULL) {
        return FAILURE(HTCH_NOT_FOUND, "the archive has no such entry");
    }
    file->size = entry->size;
    return htch__zip_check_entry(&archive_of(file->volume)->storage, entry);
}

static htch_status fill_zip_entry(served_file *file, void *bytes) {
    const archive_storage *storage = &archive_of(file->volume)->storage;
    const htch_status status =
        htch__zip_read_entry(storage, file->volume->allocator, entry_of(file), bytes);
    /* That the archive was overwritten says more than the damage which this left. */
    if (status == HTCH_BAD_DATA) {
        (void)htch__storage_check_unchanged(storage);
    }
    return status;
}

static void destroy_archive(file_volume *volume) {
    archive_volume *archive = archive_of(volume);
    htch__index_free(&archive->index);
    htch__storage_close(&archive->storage);
    htch__free(volume->allocator, archive, sizeof *archive);
}

static const volume_methods zip_methods = {
    .find = find_file,
    .walk = walk_files,
    .measure = measure_zip_entry,
    .fill = fill_zip_entry,
    .destroy = destroy_archive,
};

static const volume_methods foreign_methods = {
    .find = find_file,
    .walk = walk_files,
    .destroy = destroy_archive,
};

static htch_status mount_foreign(archive_volume *archive, const char *extension) {
    archive->volume.methods = &foreign_methods;
    return htch__foreign_mount(archive, extension);
}

/* The last hope for a file that is not a zip is an archiver that the host has registered. */
static htch_status mount_unknown(archive_volume *archive, const char *extension) {
    const htch_status status = mount_foreign(archive, extension != NULL ? extension : "");
    const bool is_unclaimed = archive->volume.physfs.name[0] == '\0' &&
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
    status = htch__zip_locate(&archive->storage, archive->volume.allocator, &directory);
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
        status = htch__zip_read_directory(&archive->storage, &directory, archive->volume.limits,
                                          &archive->index);
    }
    return status == HTCH_OK ? htch__archiver_mount(&archive->volume) : status;
}

static htch_status open_archive(volume_context context, const char *name, const char *path,
                                archive_storage storage, file_volume **out) {
    archive_volume *archive = htch__calloc(context.allocator, 1, sizeof *archive);
    if (archive == NULL) {
        return HTCH_NO_MEMORY;
    }
    archive->storage = storage;
    htch__index_init(&archive->index, context.allocator);
    htch_status status = htch__volume_init(&archive->volume, &zip_methods, context, name, path);
    if (status == HTCH_OK && path != NULL) {
        status = htch__storage_open(&archive->storage, path);
    }
    if (status == HTCH_OK) {
        status = mount_by_content(archive);
    }
    if (status != HTCH_OK) {
        htch__volume_release(&archive->volume);
        return status;
    }
    *out = &archive->volume;
    return HTCH_OK;
}

htch_status htch__archive_open(volume_context context, const char *name, const char *path,
                               file_volume **out) {
    return open_archive(context, name, path, (archive_storage){.descriptor = NO_DESCRIPTOR}, out);
}

htch_status htch__archive_open_bytes(volume_context context, const char *name, const void *bytes,
                                     size_t size, file_volume **out) {
    const archive_storage storage = {.descriptor = NO_DESCRIPTOR, .bytes = bytes, .size = size};
    return open_archive(context, name, NULL, storage, out);
}

uint64_t htch__archive_stamp(const file_volume *volume) {
    return archive_of(volume)->storage.stamp;
}
