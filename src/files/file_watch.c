/* Hot reload: turns what the watcher says about paths into reopened mounts and news of keys. */
#include "files/file_stack.h"

#include <string.h>

#include "files/archive.h"

#define QUEUED_BYTES_MAX ((size_t)16 << 20)
#define KEPT_BYTES ((size_t)8 << 10)

void htch__news_add(news_queue *queue, news_kind kind, const char *text) {
    const size_t size = strlen(text) + 1;
    uv_mutex_lock(&queue->lock);
    queue->items.failed = queue->items.failed || queue->items.size > QUEUED_BYTES_MAX;
    uint8_t *item = htch__buffer_extend(&queue->items, 1 + size);
    if (item != NULL) {
        item[0] = (uint8_t)kind;
        memcpy(item + 1, text, size);
    }
    queue->has_news = true;
    uv_mutex_unlock(&queue->lock);
    if (queue->notify != NULL) {
        queue->notify(queue->context);
    }
}

/* Empties the queue and leaves it room for some news, so that a lack of memory can be told of too.
 * The room that it had stays if no other is to be had. */
static bool renew_room(news_queue *queue) {
    byte_buffer room = {.allocator = queue->items.allocator};
    if (htch__buffer_extend(&room, KEPT_BYTES) == NULL) {
        return false;
    }
    htch__buffer_free(&queue->items);
    queue->items = room;
    queue->items.size = 0;
    return true;
}

bool htch__files_take_news(file_system *files, file_news *out) {
    news_queue *queue = &files->news;
    if (!queue->has_news) {
        return false;
    }
    uv_mutex_lock(&queue->lock);
    const bool has_item = queue->taken < queue->items.size;
    const bool has_news = queue->has_news;
    const uint8_t *item = has_item ? queue->items.bytes + queue->taken : NULL;
    const char *text = has_item ? (const char *)item + 1 : "";
    out->kind = has_item ? (news_kind)item[0] : NEWS_FOLDER;
    memcpy(out->text, text, strlen(text) + 1);
    queue->taken += strlen(text) + 2;
    if (!has_item || (queue->taken == queue->items.size && !queue->items.failed)) {
        if (queue->items.capacity > KEPT_BYTES * 4) {
            (void)renew_room(queue);
        }
        queue->items.size = 0;
        queue->items.failed = false;
        queue->taken = 0;
        queue->has_news = false;
    }
    uv_mutex_unlock(&queue->lock);
    return has_news;
}

bool htch__files_have_news(const file_system *files) {
    return files->news.has_news;
}

static void tell_news(file_system *files, news_kind kind, const char *folded) {
    files->look++;
    htch__news_add(&files->news, kind, folded);
}

/* A game that watches an archive expects builds to replace it. Nothing reads the volume yet. */
static void make_way_for_builds(file_system *files, file_volume *volume) {
    if (files->watcher != NULL && !volume->is_folder && htch__archive_let_go(volume) != HTCH_OK) {
        htch__error_prepend("\"%s\" stays open, so Windows will refuse a rename over it: ",
                            volume->name);
        htch__news_add(&files->news, NEWS_WARNING, htch_last_error());
    }
}

/* Returns whether the mount has a new volume. */
static bool reopen(file_system *files, file_mount *mount) {
    file_volume *volume = NULL;
    if (htch__mount_open(mount, &files->context, NULL, &volume) != HTCH_OK) {
        htch__error_prepend("cannot reload \"%s\", so its old contents stay: ", mount->name);
        htch__news_add(&files->news, NEWS_ERROR, htch_last_error());
    }
    if (volume != NULL) {
        make_way_for_builds(files, volume);
        file_volume *old = mount->volume;
        uv_mutex_lock(&files->lock);
        mount->volume = volume;
        uv_mutex_unlock(&files->lock);
        htch__volume_release(old);
    }
    return volume != NULL;
}

void htch__files_reopen(file_system *files) {
    htch__watcher_pause(files->watcher);
    for (file_mount *mount = NULL; (mount = htch__next_mount(files, mount)) != NULL;) {
        (void)reopen(files, mount);
    }
    files->look++;
    htch__watcher_resume(files->watcher);
}

/* The folded key of a path inside a mounted folder, as a file's or as a folder's. */
static bool key_of(const file_mount *mount, const char *inner, bool as_folder, folded_key *out) {
    clean_key path;
    name_doubt doubt = NAME_UTF8;
    if (htch__spell_path(mount->arena.allocator, inner, strlen(inner), true, &path, &doubt) !=
            HTCH_OK ||
        htch__path_is_litter(path.text) || (as_folder && path.length == KEY_MAX)) {
        return false;
    }
    folded_key folded;
    htch__path_fold(path.text, path.length, &folded);
    if (as_folder && folded.length > 0) {
        memcpy(folded.text + folded.length, "/", 2);
    }
    return htch__mount_key_of(mount, folded.text, out);
}

static bool wants(void *mount, const char *inner) {
    folded_key key;
    return key_of(mount, inner, false, &key) || key_of(mount, inner, true, &key);
}

static void on_change(void *owner, const char *inner, bool is_folder, void *files) {
    file_mount *mount = owner;
    if (inner[0] == '\0') {
        if (reopen(files, mount) || mount->volume->is_folder) {
            tell_news(files, NEWS_FOLDER, mount->at.folded);
        }
        return;
    }
    folded_key key;
    if (key_of(mount, inner, false, &key)) {
        tell_news(files, NEWS_FILE, key.text);
    }
    if (is_folder && key_of(mount, inner, true, &key)) {
        tell_news(files, NEWS_FOLDER, key.text);
    }
}

static void on_refusal(void *context) {
    file_system *files = context;
    htch__error_append("; looking for changes every second instead");
    htch__news_add(&files->news, NEWS_WARNING, htch_last_error());
}

htch_status htch__files_watch(file_system *files, void (*notify)(void *context), void *context) {
    if (!renew_room(&files->news)) {
        return htch__no_memory();
    }
    files->news.notify = notify;
    files->news.context = context;
    const watcher_desc desc = {files->context.allocator, wants, on_change, on_refusal, files};
    return htch__watcher_create(&desc, &files->watcher);
}

void htch__files_unwatch(file_system *files) {
    htch__watcher_destroy(files->watcher);
    files->watcher = NULL;
    files->news.notify = NULL;
}

htch_status htch__watch_mount(file_system *files, file_mount *mount) {
    if (files->watcher == NULL || mount->path == NULL) {
        return HTCH_OK;
    }
    if (mount->tree == NULL) {
        make_way_for_builds(files, mount->volume);
    }
    watched_tree *tree =
        htch__watcher_add(files->watcher, mount->path, files->context.follows_links, mount);
    if (tree == NULL) {
        return HTCH_NO_MEMORY;
    }
    htch__unwatch_mount(files, mount);
    mount->tree = tree;
    /* An archive may have been replaced after it was opened, and before it was watched. */
    if (!mount->volume->is_folder) {
        (void)reopen(files, mount);
    }
    return HTCH_OK;
}

void htch__unwatch_mount(file_system *files, file_mount *mount) {
    if (files->watcher != NULL && mount->tree != NULL) {
        htch__watcher_remove(files->watcher, mount->tree);
    }
}

htch_status htch__files_follow_links(file_system *files, bool follows) {
    if (atomic_exchange(&files->context.follows_links, follows) == follows) {
        return HTCH_OK;
    }
    /* A mount that is watched behind more links than are followed only gives idle news. */
    htch_status status = HTCH_OK;
    htch__watcher_pause(files->watcher);
    for (file_mount *mount = NULL;
         follows && status == HTCH_OK && (mount = htch__next_mount(files, mount)) != NULL;) {
        status = htch__watch_mount(files, mount);
    }
    htch__watcher_resume(files->watcher);
    files->context.follows_links = follows && status == HTCH_OK;
    files->look++;
    return status;
}

bool htch__files_is_being_written(file_system *files, const file_source *source) {
    byte_buffer path = {.allocator = files->context.allocator};
    if (files->watcher != NULL) {
        htch__source_disk_path(source, &path);
    }
    const char *text = path.failed ? NULL : (const char *)path.bytes;
    file_facts facts;
    const bool is_being_written =
        text != NULL && (htch__watcher_sees_writer(files->watcher, text) ||
                         (htch__file_examine(text, &facts) == 0 &&
                          !htch__source_is_loose_file(source, facts.stamp)));
    htch__buffer_free(&path);
    return is_being_written;
}
