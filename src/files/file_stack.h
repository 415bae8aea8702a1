/* The inside of a file system, for the files that implement it. */
#ifndef HTCH_FILES_FILE_STACK_H
#define HTCH_FILES_FILE_STACK_H

#include <string.h>
#include <uv.h>

#include "base/table.h"
#include "files/file_system.h"
#include "files/mount.h"
#include "os/watcher.h"

/* Any thread may add and take. What there is no room for becomes news of every key. */
typedef struct news_queue {
    uv_mutex_t lock;
    byte_buffer items; /* each is its kind in one byte, its text and a NUL */
    size_t taken;      /* bytes of them */
    atomic_bool has_news;
    void (*notify)(void *context);
    void *context;
} news_queue;

/* The lock is held to look files up, and to change the puts, the list of mounts or a mount's
 * volume. Nothing is opened or watched under it. The watcher's thread reopens mounts, so the owner
 * pauses it to do so itself, or to add or remove one. */
struct file_system {
    volume_context context;
    uv_mutex_t lock;
    list_node mounts;           /* the latest first */
    string_table puts;          /* of file_source, by folded key, which it holds */
    uint64_t origins;           /* how many have been given out; see source_identity */
    atomic_uint_least64_t look; /* see file_query */
    /* How long suggestions may still be searched for, as of that time. */
    double search_credit, search_time;
    file_watcher *watcher; /* NULL without hot reload */
    news_queue news;
};

/* Gives the latest mount after NULL, and NULL after the earliest. */
static inline file_mount *htch__next_mount(const file_system *files, const file_mount *mount) {
    list_node *next = mount != NULL ? mount->link.next : files->mounts.next;
    return next != &files->mounts ? CONTAINER_OF(next, file_mount, link) : NULL;
}

/* The mount that was made from that path, or NULL. */
static inline file_mount *htch__mount_named(const file_system *files, const char *path) {
    file_mount *mount = htch__next_mount(files, NULL);
    while (mount != NULL && strcmp(mount->name, path) != 0) {
        mount = htch__next_mount(files, mount);
    }
    return mount;
}

/* Walks the puts, then each mount from the latest; WALK_STOP ends one of them. Before each visit,
 * `*current` is set to the mount, or to NULL for a put. The caller holds the lock. */
htch_status htch__files_walk(const file_system *files, const volume_walk *walk,
                             const file_mount **current);

void htch__news_add(news_queue *queue, news_kind kind, const char *text);

/* The watcher is paused. Both do nothing without one. */
htch_status htch__watch_mount(file_system *files, file_mount *mount);
void htch__unwatch_mount(file_system *files, file_mount *mount);

#endif
