#include "assets/watch.h"

#include <string.h>

#include "assets/manager.h"
#include "os/watcher.h"

#define LOOKS_MAX 3

static void on_change(void *context) {
    htch_assets *assets = context;
    atomic_store(&assets->reloads.has_file_events, true);
    htch__workers_wake(assets->workers);
}

htch_status htch__watch_start(htch_assets *assets) {
    return htch__watcher_create(assets->allocator, on_change, assets, &assets->reloads.watcher);
}

void htch__watch_stop(htch_assets *assets) {
    htch__watcher_destroy(assets->reloads.watcher);
    assets->reloads.watcher = NULL;
}

static void add_path(const char *path, void *paths) {
    htch__buffer_append(paths, path, strlen(path) + 1);
}

/* Returns whether the folders are others than before. */
static bool watch_folders(htch_assets *assets) {
    reload_state *reloads = &assets->reloads;
    byte_buffer paths = {.allocator = assets->allocator};
    htch_status status = htch__files_each_folder(assets->files, add_path, &paths);
    if (htch__watcher_set(reloads->watcher, &paths, status == HTCH_OK) != HTCH_OK) {
        status = HTCH_IO_ERROR;
    }
    if (status != HTCH_OK && !reloads->is_polling) {
        htch__assets_log(assets, HTCH_LOG_WARNING, "%s; looking for changes every second instead",
                         htch_last_error());
    }
    reloads->is_polling = status != HTCH_OK;
    const uint64_t earlier_hash = reloads->folders_hash;
    reloads->folders_hash = paths.size > 0 ? htch__hash(paths.bytes, paths.size) : 0;
    htch__buffer_free(&paths);
    return reloads->folders_hash != earlier_hash;
}

/* A folder can appear inside a new one between listing that and watching it, so look again. */
void htch__watch_refresh(htch_assets *assets) {
    bool has_changed = assets->reloads.watcher != NULL;
    for (int look = 0; has_changed && look < LOOKS_MAX; look++) {
        has_changed = watch_folders(assets);
    }
}

static void report_archive(const char *message, void *assets) {
    htch__assets_log(assets, HTCH_LOG_ERROR, "%s", message);
}

/* New folders are watched before any file is looked at, so no change can fall between the two. */
void htch__watch_take_events(htch_assets *assets) {
    if (atomic_exchange(&assets->reloads.has_file_events, false)) {
        htch__watch_refresh(assets);
        htch__files_reopen(assets->files, report_archive, assets);
        assets->reloads.file_events++;
    }
}
