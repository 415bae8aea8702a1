/* Says which files have changed in some watched trees, once each has been left alone for a moment.
 * A tree is whatever a path leads to: a folder with all that is in it, or a single file. The
 * watcher has its own thread, so it neither needs nor touches the host's loop. */
#ifndef HTCH_OS_WATCHER_H
#define HTCH_OS_WATCHER_H

#include <hatchery/base.h>

typedef struct file_watcher file_watcher;
typedef struct watched_tree watched_tree;

/* The callbacks run on the watcher's thread, or inside a call that is made while it is paused.
 * `inner` is a path inside the tree of `owner`, and "" is the tree itself. */
typedef struct watcher_desc {
    const htch_allocator *allocator;
    /* What it refuses is not reported, nor watched if it is a folder. */
    bool (*wants)(void *owner, const char *inner);
    /* With `is_folder`, anything under that path may have changed too. */
    void (*on_change)(void *owner, const char *inner, bool is_folder, void *context);
    /* The system will not watch a tree, which is now reported as changed every second. The last
     * error says why. */
    void (*on_refusal)(void *context);
    void *context;
} watcher_desc;

htch_status htch__watcher_create(const watcher_desc *desc, file_watcher **out);
/* Also frees its trees. `watcher` may be NULL. */
void htch__watcher_destroy(file_watcher *watcher);

/* One thread may pause it, and no callback runs on the watcher's thread until it is resumed. Both
 * do nothing to NULL. */
void htch__watcher_pause(file_watcher *watcher);
void htch__watcher_resume(file_watcher *watcher);

/* These two need it to be paused. `path` is absolute, and need not exist. Changes count from when
 * this returns. NULL when out of memory. */
watched_tree *htch__watcher_add(file_watcher *watcher, const char *path, bool follows_links,
                                void *owner);
void htch__watcher_remove(file_watcher *watcher, watched_tree *tree);

/* Whether some writer is known to have the file open. Any thread may ask. */
bool htch__watcher_sees_writer(file_watcher *watcher, const char *path);

#endif
