#include "assets/watch.h"

#include "assets/manager.h"

static void on_change(void *context) {
    htch_assets *assets = context;
    atomic_store(&assets->reloads.has_file_events, true);
    htch__workers_wake(assets->workers);
}

htch_status htch__watch_start(htch_assets *assets) {
    return htch__files_watch(assets->files, on_change, assets);
}

void htch__watch_stop(htch_assets *assets) {
    if (assets->files != NULL) {
        htch__files_unwatch(assets->files);
    }
}

void htch__watch_take_events(htch_assets *assets) {
    atomic_store(&assets->reloads.has_file_events, false);
    for (file_news news; htch__files_take_news(assets->files, &news);) {
        if (news.kind == NEWS_FILE || news.kind == NEWS_FOLDER) {
            assets->reloads.file_events++;
        } else {
            const htch_log_level level =
                news.kind == NEWS_ERROR ? HTCH_LOG_ERROR : HTCH_LOG_WARNING;
            htch__assets_log(assets, level, "%s", news.text);
        }
    }
}
