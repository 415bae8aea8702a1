/* The public face of the file system. */
#include "assets/host_loop.h"
#include "assets/manager.h"
#include "assets/watch.h"
#include "base/error.h"

static void note_mounts_changed(htch_assets *assets) {
    htch__watch_take_events(assets);
    htch__host_refresh(assets);
}

htch_status htch_mount(htch_assets *assets, const char *path, const htch_mount_desc *desc) {
    htch_status status = htch__assets_admit_running(assets, CALL_CHANGE, __func__);
    if (status == HTCH_OK) {
        status = htch__files_mount(assets->files, path, desc);
    }
    if (status == HTCH_OK) {
        note_mounts_changed(assets);
    }
    return status;
}

htch_status htch_unmount(htch_assets *assets, const char *path) {
    htch_status status = htch__assets_admit(assets, CALL_CHANGE, __func__);
    if (status == HTCH_OK) {
        status = htch__files_unmount(assets->files, path);
    }
    if (status == HTCH_OK) {
        note_mounts_changed(assets);
    }
    return status;
}

htch_status htch_put(htch_assets *assets, const char *key, const void *bytes, size_t size) {
    htch_status status = htch__assets_admit_running(assets, CALL_CHANGE, __func__);
    if (status == HTCH_OK) {
        status = htch__files_put(assets->files, key, bytes, size);
    }
    if (status == HTCH_OK) {
        htch__host_refresh(assets);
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
    const call_scope outer = htch__gate_enter(&assets->gate, SCOPE_CALLBACK);
    status = htch__files_list(assets->files, pattern, visit_key, &visitor);
    htch__gate_leave(&assets->gate, outer);
    return status;
}
