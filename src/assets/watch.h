/* Keeps the folder watcher on the mounted folders and archives. Without `watch`, all but start do
 * nothing. */
#ifndef HTCH_ASSETS_WATCH_H
#define HTCH_ASSETS_WATCH_H

#include <hatchery/base.h>

htch_status htch__watch_start(htch_assets *assets);
void htch__watch_stop(htch_assets *assets);
/* Call when the mounts have changed. */
void htch__watch_refresh(htch_assets *assets);
/* If files have changed, reopens replaced archives and begins a new epoch. */
void htch__watch_take_events(htch_assets *assets);

#endif
