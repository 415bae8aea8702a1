/* The streams that a game has open. */
#ifndef HTCH_ASSETS_STREAM_H
#define HTCH_ASSETS_STREAM_H

#include <hatchery/stream.h>

/* Waits for each read under way, and takes every stream's file from it. Call it unlocked. */
void htch__streams_shut_down(htch_assets *assets);

#endif
