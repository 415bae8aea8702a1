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
#include "files/archiver.h"

htch_status htch__files_create(const htch_allocator *allocator, const htch_limits *limits,
                               file_system **out) {
    *out = NULL;
    file_system *files = htch__alloc(allocator, sizeof *files);
    if (files == NULL) {
        return HTCH_NO_MEMORY;
    }
    *files = (file_system){
        .context = {.allocator = allocator, .limits = *limits},
        .puts = {.allocator = allocator},
        .news.items.allocator = allocator,
        .look = 1,
        .search_time = -HTCH_FOREVER,
    };
    htch__list_init(&files->mounts);
    const bool has_lock = uv_mutex_init(&files->lock) == 0;
    const bool has_news = has_lock && uv_mutex_init(&files->news.lock) == 0;
    const htch_status status = has_news ? htch__physfs_acquire() : htch__no_memory();
    if (status == HTCH_OK) {
        *out = files;
        return HTCH_OK;
    }
    if (has_news) {
        uv_mutex_destroy(&files->news.lock);
    }
    if (has_lock) {
        uv_mutex_destroy(&files->lock);
    }
    htch__free(allocator, files, sizeof *files);
    return status;
}

void htch__files_destroy(file_system *files) {
    if (files == NULL) {
        return;
    }
    htch__files_unwatch(files);
    size_t cursor = 0;
    for (const table_entry *slot; (slot = htch__table_next(&files->puts, &cursor)) != NULL;) {
        htch__source_release(slot->value);
    }
    htch__table_free(&files->puts);
    /* From the latest, which PhysicsFS finds at once. */
    for (list_node *node; (node = htch__list_pop(&files->mounts)) != NULL;) {
        htch__mount_destroy(CONTAINER_OF(node, file_mount, link));
    }
    htch__buffer_free(&files->news.items);
    uv_mutex_destroy(&files->news.lock);
    uv_mutex_destroy(&files->lock);
    htch__free(files->context.allocator, files, sizeof *files);
    htch__physfs_release();
}

static htch_status add_mount(file_system *files, const char *path, const htch_mount_desc *desc) {
    file_mount *mount = NULL;
    htch_status status = htch__mount_create(files->context.allocator, path, desc, &mount);
    file_volume *volume = NULL;
    if (status == HTCH_OK) {
        status = htch__mount_open(mount, &files->context, desc, &volume);
        mount->volume = volume;
    }
    if (status == HTCH_OK) {
        status = htch__watch_mount(files, mount);
    }
    if (status != HTCH_OK) {
        htch__mount_destroy(mount);
        return status;
    }
    if (mount->volume->doubt == NAME_ODD) {
        htch__error_set("in \"%s\", " OLD_NAMES_ADVICE, path);
        htch__news_add(&files->news, NEWS_WARNING, htch_last_error());
    }
    uv_mutex_lock(&files->lock);
    mount->origin = ++files->origins;
    htch__list_push(files->mounts.next, &mount->link);
    uv_mutex_unlock(&files->lock);
    return HTCH_OK;
}

htch_status htch__files_mount(file_system *files, const char *path, const htch_mount_desc *desc) {
    if (path == NULL || path[0] == '\0') {
        return FAILURE(HTCH_INVALID, "the path to mount is %s", path == NULL ? "NULL" : "empty");
    }
    htch__watcher_pause(files->watcher);
    const htch_status status = add_mount(files, path, desc != NULL ? desc : &(htch_mount_desc){0});
    htch__watcher_resume(files->watcher);
    if (status != HTCH_OK) {
        htch__error_prepend("cannot mount \"%s\": ", path);
    }
    return status;
}

htch_status htch__files_unmount(file_system *files, const char *path) {
    if (path == NULL) {
        return FAILURE(HTCH_INVALID, "the path to unmount is NULL");
    }
    file_mount *mount = htch__mount_named(files, path);
    if (mount == NULL) {
        return FAILURE(HTCH_NOT_FOUND,
                       "\"%s\" is not mounted: give the path as it was given to mount", path);
    }
    htch__watcher_pause(files->watcher);
    htch__unwatch_mount(files, mount);
    htch__watcher_resume(files->watcher);
    uv_mutex_lock(&files->lock);
    htch__list_remove(&mount->link);
    uv_mutex_unlock(&files->lock);
    htch__mount_destroy(mount);
    return HTCH_OK;
}

static htch_status check_put(const file_system *files, const char *key, const void *bytes,
                             size_t size) {
    if (htch__key_fragment(key) != NULL) {
        return FAILURE(HTCH_INVALID, "the key names a part of a sprite sheet, not a file");
    }
    if (bytes == NULL && size > 0) {
        return FAILURE(HTCH_INVALID, "`bytes` is NULL, but `size` is not 0");
    }
    return htch__check_file_size(size, files->context.limits.file_size);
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
    uv_mutex_lock(&files->lock);
    file_source *put = htch__source_of_bytes(files->context.allocator, ++files->origins, clean.text,
                                             folded.text, bytes, size);
    file_source *old = htch__table_get(&files->puts, folded.text);
    const bool is_put =
        put != NULL && htch__table_set(&files->puts, htch__source_folded_key(put), put);
    uv_mutex_unlock(&files->lock);
    htch__source_release(is_put ? old : put);
    return is_put ? HTCH_OK : HTCH_NO_MEMORY;
}

htch_status htch__files_unput(file_system *files, const char *key) {
    clean_key clean;
    const htch_status status = htch__key_clean(key, &clean);
    if (status != HTCH_OK) {
        return status;
    }
    folded_key folded;
    htch__key_fold(clean.text, &folded);
    file_source *put = htch__table_get(&files->puts, folded.text);
    if (put == NULL) {
        return FAILURE(HTCH_NOT_FOUND, "\"%s\" was not put", clean.text);
    }
    uv_mutex_lock(&files->lock);
    htch__table_remove(&files->puts, folded.text);
    uv_mutex_unlock(&files->lock);
    htch__source_release(put);
    return HTCH_OK;
}

static htch_status resolve(file_system *files, const char *key, uint64_t look, file_source **out) {
    folded_key folded;
    htch__path_fold(key, strlen(key), &folded);
    const file_query query = {.path = key, .folded = &folded, .look = look};
    uv_mutex_lock(&files->lock);
    file_source *put = htch__table_get(&files->puts, folded.text);
    *out = put != NULL ? htch__source_retain(put) : NULL;
    htch_status status = put != NULL ? HTCH_OK : HTCH_NOT_FOUND;
    const file_mount *mount = NULL;
    while (status == HTCH_NOT_FOUND && (mount = htch__next_mount(files, mount)) != NULL) {
        status = htch__mount_resolve(mount, &query, out);
    }
    uv_mutex_unlock(&files->lock);
    return status == HTCH_NOT_FOUND ? FAILURE(status, "not found") : status;
}

htch_status htch__files_resolve(file_system *files, const char *key, file_source **out) {
    return resolve(files, key, ++files->look, out);
}

htch_status htch__files_resolve_recent(file_system *files, const char *key, file_source **out) {
    const htch_status status = resolve(files, key, files->look, out);
    return status == HTCH_NOT_FOUND ? htch__files_resolve(files, key, out) : status;
}

htch_status htch__files_walk(const file_system *files, const volume_walk *walk,
                             const file_mount **current) {
    *current = NULL;
    size_t cursor = 0;
    for (const table_entry *slot; (slot = htch__table_next(&files->puts, &cursor)) != NULL;) {
        const walked_path found = {.kind = PATH_FILE,
                                   .path = htch__source_key(slot->value),
                                   .folded = slot->key,
                                   .size = htch__source_size(slot->value)};
        if (!htch__path_is_litter(found.path) && walk->visit(&found, walk->user) == WALK_STOP) {
            break;
        }
    }
    while ((*current = htch__next_mount(files, *current)) != NULL) {
        const htch_status status = htch__mount_walk(*current, walk);
        if (status != HTCH_OK) {
            htch__error_prepend("cannot list \"%s\": ", (*current)->name);
            return status;
        }
    }
    return HTCH_OK;
}
