/* What the rest of the library shares with the public calls of inspect.c. */
#ifndef HTCH_ASSETS_INSPECT_H
#define HTCH_ASSETS_INSPECT_H

#include <hatchery/base.h>

/* htch_file_read for a JSON file, which is refused unread if it passes the limit for those. */
htch_status htch__read_text_now(htch_assets *assets, const char *key,
                                void (*receive)(const void *bytes, size_t size, void *user),
                                void *user);

#endif
