/* The public face of the file system. */
#include "assets/loader.h"
#include "assets/overtaken.h"
#include "assets/reload.h"
#include "assets/state.h"
#include "base/error.h"

/* With `watch`, a small mount is cheaper to list than every loaded file is to look up again. */
typedef struct affected_keys {
    bool is_known;
    byte_buffer folded;
} affected_keys;

static affected_keys list_affected(htch_assets *assets, const char *path) {
    affected_keys keys = {.folded.allocator = assets->allocator};
    htch__assets_lock(assets);
    const size_t indexed = assets->index.by_key.count;
    htch__assets_unlock(assets);
    keys.is_known = assets->desc.watch && path != NULL && indexed > 0 &&
                    htch__files_keys_of_mount(assets->files, path, indexed, &keys.folded);
    return keys;
}

/* Opening an archive can leave a warning among the news. */
static void note_mounts_changed(htch_assets *assets, const affected_keys *keys) {
    htch__assets_lock(assets);
    while (htch__reloads_take_news(assets)) {
    }
    if (keys->is_known) {
        htch__note_keys_suspect(assets, &keys->folded);
    } else {
        htch__note_all_suspect(assets);
    }
    htch__loads_recheck(assets);
    htch__loads_refollow(assets);
    htch__assets_unlock(assets);
}

static void note_put_changed(htch_assets *assets, const char *key) {
    clean_key clean;
    if (htch__key_clean(key, &clean) == HTCH_OK) {
        htch__assets_lock(assets);
        htch__note_key_changed(assets, clean.text);
        htch__loads_refollow(assets);
        htch__assets_unlock(assets);
    }
}

htch_status htch_mount(htch_assets *assets, const char *path, const htch_mount_desc *desc) {
    htch_status status = htch__assets_admit_running(assets, CALL_CHANGE, __func__);
    if (status == HTCH_OK) {
        status = htch__files_mount(assets->files, path, desc);
    }
    if (status == HTCH_OK) {
        affected_keys keys = list_affected(assets, path);
        note_mounts_changed(assets, &keys);
        htch__buffer_free(&keys.folded);
    }
    return status;
}

htch_status htch_unmount(htch_assets *assets, const char *path) {
    htch_status status = htch__assets_admit(assets, CALL_CHANGE, __func__);
    if (status != HTCH_OK) {
        return status;
    }
    affected_keys keys = list_affected(assets, path);
    status = htch__files_unmount(assets->files, path);
    if (status == HTCH_OK) {
        note_mounts_changed(assets, &keys);
    }
    htch__buffer_free(&keys.folded);
    return status;
}

htch_status htch_assets_set_follow_links(htch_assets *assets, bool follow) {
    htch_status status = htch__assets_admit_running(assets, CALL_CHANGE, __func__);
    if (status == HTCH_OK) {
        status = htch__files_follow_links(assets->files, follow);
    }
    if (status == HTCH_OK) {
        note_mounts_changed(assets, &(affected_keys){.is_known = false});
    }
    return status;
}

htch_status htch_put(htch_assets *assets, const char *key, const void *bytes, size_t size) {
    htch_status status = htch__assets_admit_running(assets, CALL_CHANGE, __func__);
    if (status == HTCH_OK) {
        status = htch__files_put(assets->files, key, bytes, size);
    }
    if (status == HTCH_OK) {
        note_put_changed(assets, key);
    }
    return status;
}

htch_status htch_unput(htch_assets *assets, const char *key) {
    htch_status status = htch__assets_admit(assets, CALL_CHANGE, __func__);
    if (status == HTCH_OK) {
        status = htch__files_unput(assets->files, key);
    }
    if (status == HTCH_OK) {
        note_put_changed(assets, key);
    }
    return status;
}

typedef struct key_visitor {
    bool (*visit)(const char *key, void *user);
    void *user;
} key_visitor;

static bool visit_key(const file_listing *file, void *context) {
    const key_visitor *visitor = context;
    return visitor->visit(file->key, visitor->user);
}

htch_status htch_list(htch_assets *assets, const char *pattern,
                      bool (*visit)(const char *key, void *user), void *user) {
    htch_status status = htch__assets_admit(assets, CALL_READ, __func__);
    if (status != HTCH_OK) {
        return status;
    }
    if (visit == NULL) {
        return FAILURE(HTCH_INVALID, "%s: `visit` is NULL", __func__);
    }
    key_visitor visitor = {visit, user};
    const call_scope outer = htch__guard_enter(&assets->call_guard, SCOPE_CALLBACK);
    status = htch__files_list(assets->files, pattern, visit_key, &visitor);
    htch__guard_leave(&assets->call_guard, outer);
    return status;
}
