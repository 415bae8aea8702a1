/* Which real folders stand for which watched trees. The system reports real paths, without links,
 * so each tree has a root at the real place of its own path, and one more behind each symbolic link
 * that it follows. */
#ifndef HTCH_OS_WATCH_ROOTS_H
#define HTCH_OS_WATCH_ROOTS_H

#include "base/list.h"
#include "base/table.h"
#include "os/folder_events.h"
#include "os/watcher.h"

typedef struct watch_roots {
    watcher_desc desc;
    folder_events *events;
    list_node trees;
    list_node all; /* the next to be polled first */
    list_node due; /* to be attached afresh */
    size_t count;
    string_table by_folder;
} watch_roots;

void htch__roots_init(watch_roots *roots, const watcher_desc *desc);
/* Leaves the system's watches alone, for they end with `events`. */
void htch__roots_free(watch_roots *roots);

watched_tree *htch__roots_add(watch_roots *roots, const char *path, bool follows_links,
                              void *owner);
void htch__roots_remove(watch_roots *roots, watched_tree *tree);

/* Whether some tree wants to hear of a change at this real path. */
bool htch__roots_want(watch_roots *roots, const char *path);
/* Watches a folder that has just appeared, and the folders inside it. */
void htch__roots_take_in(watch_roots *roots, const char *path);
/* Tells each tree that holds this real path that it has changed. */
void htch__roots_report(watch_roots *roots, const char *path, bool is_folder);

/* Looks for what no event tells of: a path that now leads elsewhere, or that has come back. A file
 * that `is_busy` accepts is left for later. */
void htch__roots_poll(watch_roots *roots, bool (*is_busy)(const char *path, void *user),
                      void *user);
/* Reports every tree, or just those that the system would not watch, as changed throughout. */
void htch__roots_report_all(watch_roots *roots, bool only_refused);

#endif
