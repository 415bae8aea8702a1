/* Keeps the folder watcher on the mounted folders and archives. Without `watch`, all but start do
 * nothing. */
#ifndef HTCH_ASSETS_WATCH_H
#define HTCH_ASSETS_WATCH_H

#include <hatchery/base.h>

htch_status htch__watch_start(htch_assets *assets);
void htch__watch_stop(htch_assets *assets);
/* Acts on the news of the file system. */
void htch__watch_take_events(htch_assets *assets);

#endif
