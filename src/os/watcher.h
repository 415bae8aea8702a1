/* Says when something has changed in a set of folders, once they have been quiet for a moment.
 * Folders are watched rather than files, because a file's watch dies when an editor saves by
 * rename. It has its own thread and loop, so it neither needs nor touches the host's. */
#ifndef HTCH_OS_WATCHER_H
#define HTCH_OS_WATCHER_H

#include "base/buffer.h"

typedef struct folder_watcher folder_watcher;

/* `on_change` runs on the watcher's thread, or inside htch__watcher_set. */
htch_status htch__watcher_create(const htch_allocator *allocator, void (*on_change)(void *context),
                                 void *context, folder_watcher **out);
/* `watcher` may be NULL. */
void htch__watcher_destroy(folder_watcher *watcher);

/* Replaces the folders with `paths`, each of which ends in a NUL. Changes count from when this
 * returns. If it fails, or the caller could not list them all, a change is also reported every
 * second, so that none is missed. */
htch_status htch__watcher_set(folder_watcher *watcher, const byte_buffer *paths, bool is_complete);

#endif
