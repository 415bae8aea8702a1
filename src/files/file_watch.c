/* Hot reload: turns what the watcher says about paths into reopened mounts and news of keys. */
#include "files/file_stack.h"

#include <string.h>

static void tell(file_system *files, news_kind kind, const char *folded) {
    files->look++;
    htch__news_add(&files->news, kind, folded);
}

/* Returns whether the mount has a new volume. */
static bool reopen(file_system *files, file_mount *mount) {
    file_volume *volume = NULL;
    if (htch__mount_open(mount, &files->context, NULL, &volume) != HTCH_OK) {
        htch__error_prepend("cannot reload \"%s\", so its old contents stay: ", mount->name);
        htch__news_add(&files->news, NEWS_ERROR, htch_last_error());
    }
    if (volume != NULL) {
        file_volume *old = mount->volume;
        uv_mutex_lock(&files->lock);
        mount->volume = volume;
        files->changes++;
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
            tell(files, NEWS_FOLDER, mount->at.folded);
        }
        return;
    }
    folded_key key;
    if (key_of(mount, inner, false, &key)) {
        tell(files, NEWS_FILE, key.text);
    }
    if (is_folder && key_of(mount, inner, true, &key)) {
        tell(files, NEWS_FOLDER, key.text);
    }
}

static void on_refusal(void *context) {
    file_system *files = context;
    htch__error_append("; looking for changes every second instead");
    htch__news_add(&files->news, NEWS_WARNING, htch_last_error());
}

htch_status htch__files_watch(file_system *files, void (*notify)(void *context), void *context) {
    if (!htch__news_listen(&files->news, notify, context)) {
        return htch__no_memory();
    }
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
    files->changes++;
    return status;
}

bool htch__files_have_news(const file_system *files) {
    return files->news.has_news;
}

bool htch__files_take_news(file_system *files, file_news *out) {
    return htch__news_take(&files->news, out);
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
