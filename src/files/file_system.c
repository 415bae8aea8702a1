/* Who wins.
 *
 * A key is looked for among the puts, and then in each mount from the latest to the earliest. The
 * first that has anything under that key wins, even if what it has turns out to be damaged, a link,
 * or two files that differ only in case: a patch that silently fell back to the file it was meant
 * to replace would be far harder to notice than an error.
 *
 * PhysicsFS's own search path plays no part in this. It belongs to the whole process and it is
 * case-sensitive, so each volume has a private place in it, and the order is kept here.
 *
 * The winner is fixed in a source, which holds its volume open. A later mount, unmount or put
 * changes what the next request finds, and never a read that is under way. */
#include "files/file_stack.h"

#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "files/source_internal.h"

htch_status htch__files_create(const htch_allocator *allocator, const htch_limits *limits,
                               file_system **out) {
    *out = NULL;
    file_system *files = htch__alloc(allocator, sizeof *files);
    if (files == NULL) {
        return HTCH_NO_MEMORY;
    }
    const htch_status status = htch__physfs_acquire();
    if (status != HTCH_OK) {
        htch__free(allocator, files, sizeof *files);
        return status;
    }
    *files = (file_system){
        .allocator = allocator,
        .limits = *limits,
        .puts = {.allocator = allocator},
        .search_time = -HTCH_FOREVER,
    };
    *out = files;
    return HTCH_OK;
}

static void free_put(const file_system *files, put_file *put) {
    htch__source_release(put->source);
    htch__free(files->allocator, put, sizeof *put + strlen(put->folded) + 1);
}

void htch__files_destroy(file_system *files) {
    if (files == NULL) {
        return;
    }
    size_t cursor = 0;
    for (const table_entry *slot; (slot = htch__table_next(&files->puts, &cursor)) != NULL;) {
        free_put(files, slot->value);
    }
    htch__table_free(&files->puts);
    /* From the latest, which PhysicsFS finds at once. */
    while (files->mount_count > 0) {
        htch__mount_close(&files->mounts[--files->mount_count]);
    }
    htch__free(files->allocator, files->mounts, files->mount_capacity * sizeof(file_mount));
    htch__free(files->allocator, files, sizeof *files);
    htch__physfs_release();
}

static htch_status add_mount(file_system *files, const char *path, const htch_mount_desc *desc) {
    file_mount *mounts = htch__grow(files->allocator, files->mounts, &files->mount_capacity,
                                    files->mount_count + 1, sizeof *mounts);
    if (mounts == NULL) {
        return HTCH_NO_MEMORY;
    }
    files->mounts = mounts;
    file_mount *mount = &mounts[files->mount_count];
    const volume_context context = {.allocator = files->allocator, .limits = &files->limits};
    const htch_status status = htch__mount_open(mount, context, path, desc);
    if (status == HTCH_OK) {
        mount->origin = ++files->changes;
        files->mount_count++;
    }
    return status;
}

htch_status htch__files_mount(file_system *files, const char *path, const htch_mount_desc *desc) {
    if (path == NULL || path[0] == '\0') {
        return FAILURE(HTCH_INVALID, "the path to mount is %s", path == NULL ? "NULL" : "empty");
    }
    const htch_status status = add_mount(files, path, desc != NULL ? desc : &(htch_mount_desc){0});
    if (status != HTCH_OK) {
        htch__error_prepend("cannot mount \"%s\": ", path);
    }
    return status;
}

htch_status htch__files_unmount(file_system *files, const char *path) {
    if (path == NULL) {
        return FAILURE(HTCH_INVALID, "the path to unmount is NULL");
    }
    for (size_t i = files->mount_count; i-- > 0;) {
        file_mount *mount = &files->mounts[i];
        if (strcmp(mount->volume->name, path) == 0) {
            htch__mount_close(mount);
            memmove(mount, mount + 1, (--files->mount_count - i) * sizeof *mount);
            files->changes++;
            return HTCH_OK;
        }
    }
    return FAILURE(HTCH_NOT_FOUND, "\"%s\" is not mounted: give the path as it was given to mount",
                   path);
}

static htch_status check_put(const file_system *files, const char *key, const void *bytes,
                             size_t size) {
    if (htch__key_fragment(key) != NULL) {
        return FAILURE(HTCH_INVALID, "the key names a part of a sprite sheet, not a file");
    }
    if (bytes == NULL && size > 0) {
        return FAILURE(HTCH_INVALID, "`bytes` is NULL, but `size` is not 0");
    }
    return htch__check_file_size(size, files->limits.file_size);
}

/* Makes an empty one if the key is new. NULL when out of memory. */
static put_file *put_of(file_system *files, const folded_key *folded) {
    put_file *put = htch__table_get(&files->puts, folded->text);
    if (put != NULL) {
        return put;
    }
    put = htch__alloc(files->allocator, sizeof *put + folded->length + 1);
    if (put == NULL) {
        return NULL;
    }
    put->source = NULL;
    memcpy(put->folded, folded->text, folded->length + 1);
    if (!htch__table_set(&files->puts, put->folded, put)) {
        free_put(files, put);
        return NULL;
    }
    return put;
}

htch_status htch__files_put(file_system *files, const char *key, const void *bytes, size_t size) {
    clean_key clean;
    htch_status status = htch__key_clean(key, &clean);
    if (status != HTCH_OK) {
        return status;
    }
    status = check_put(files, clean.text, bytes, size);
    if (status != HTCH_OK) {
        htch__error_prepend("cannot put \"%s\": ", clean.text);
        return status;
    }
    folded_key folded;
    htch__key_fold(clean.text, &folded);
    file_source *source =
        htch__source_of_bytes(files->allocator, files->changes + 1, clean.text, bytes, size);
    put_file *put = source != NULL ? put_of(files, &folded) : NULL;
    if (put == NULL) {
        htch__source_release(source);
        return HTCH_NO_MEMORY;
    }
    htch__source_release(put->source);
    put->source = source;
    files->changes++;
    return HTCH_OK;
}

uint64_t htch__files_changes(const file_system *files) {
    return files->changes;
}

htch_status htch__files_resolve(file_system *files, const char *key, file_source **out) {
    *out = NULL;
    folded_key folded;
    htch__path_fold(key, strlen(key), &folded);
    const put_file *put = htch__table_get(&files->puts, folded.text);
    if (put != NULL) {
        *out = htch__source_retain(put->source);
        return HTCH_OK;
    }
    for (size_t i = files->mount_count; i-- > 0;) {
        const htch_status status = htch__mount_resolve(&files->mounts[i], key, &folded, out);
        if (status != HTCH_NOT_FOUND) {
            return status;
        }
    }
    return FAILURE(HTCH_NOT_FOUND, "not found");
}

htch_status htch__files_walk(const file_system *files, walk_visitor visit, void *user,
                             const file_mount **current) {
    *current = NULL;
    size_t cursor = 0;
    for (const table_entry *slot; (slot = htch__table_next(&files->puts, &cursor)) != NULL;) {
        const put_file *put = slot->value;
        const walked_path found = {.kind = PATH_FILE,
                                   .path = htch__source_key(put->source),
                                   .folded = put->folded,
                                   .size = htch__source_size(put->source)};
        if (!htch__path_is_litter(found.path) && visit(&found, user) == WALK_STOP) {
            break;
        }
    }
    for (size_t i = files->mount_count; i-- > 0;) {
        *current = &files->mounts[i];
        const htch_status status = htch__mount_walk(*current, visit, user);
        if (status != HTCH_OK) {
            htch__error_prepend("cannot list \"%s\": ", (*current)->volume->name);
            return status;
        }
    }
    return HTCH_OK;
}
