/* When a change is reported.
 *
 * Each file has a wait of its own, so that a log which never rests holds nothing else back. A file
 * is due once it has been quiet for a moment, and not before its writer has closed it, where the
 * system tells of that. Files that are nearly due go along, so that a sheet and its image, which
 * were exported together, are reported together. */
#include "os/watcher.h"

#include <stdatomic.h>
#include <uv.h>

#include "base/error.h"
#include "base/memory.h"
#include "os/file.h"
#include "os/file_writer.h"
#include "os/watch_roots.h"

/* All in milliseconds. */
#define QUIET 100
#define NEARLY_QUIET 50
#define LONGEST_DELAY 1000 /* for a file that is saved again and again */
/* A writer that keeps a file open, but has stopped, is taken to be done. */
#define IDLE_WRITER 3000
#define TICK 20
#define POLL_INTERVAL 500

typedef struct pending_change {
    list_node link;
    uint64_t first_time, last_time;
    bool is_folder, has_writer;
    char path[];
} pending_change;

struct file_watcher {
    watch_roots roots;
    list_node changes;
    string_table by_path;
    uv_mutex_t lock; /* for changing `by_path` and `has_writer`, which other threads read */
    bool has_lost_events;
    uint64_t tick_time, poll_time, polls;

    uv_thread_t thread;
    uv_sem_t paused, resumed;
    atomic_bool must_pause;
    bool is_ending;
};

static uint64_t now_in_milliseconds(void) {
    return uv_hrtime() / 1000000;
}

static void free_change(file_watcher *watcher, pending_change *change) {
    htch__list_remove(&change->link);
    htch__free(watcher->roots.desc.allocator, change, sizeof *change + strlen(change->path) + 1);
}

/* NULL when out of memory. */
static pending_change *change_at(file_watcher *watcher, const char *path) {
    pending_change *change = htch__table_get(&watcher->by_path, path);
    if (change != NULL) {
        return change;
    }
    const size_t size = strlen(path) + 1;
    change = htch__calloc(watcher->roots.desc.allocator, 1, sizeof *change + size);
    if (change == NULL) {
        return NULL;
    }
    memcpy(change->path, path, size);
    change->first_time = now_in_milliseconds();
    htch__list_push(&watcher->changes, &change->link);
    if (!htch__table_set(&watcher->by_path, change->path, change)) {
        free_change(watcher, change);
        return NULL;
    }
    return change;
}

static void on_event(const char *path, folder_event event, void *user) {
    file_watcher *watcher = user;
    if (event != EVENT_LOST && !htch__roots_want(&watcher->roots, path)) {
        return;
    }
    if (event == EVENT_FOLDER) {
        htch__roots_take_in(&watcher->roots, path);
    }
    uv_mutex_lock(&watcher->lock);
    pending_change *change = event != EVENT_LOST ? change_at(watcher, path) : NULL;
    if (change != NULL) {
        change->last_time = now_in_milliseconds();
        change->is_folder = change->is_folder || event == EVENT_FOLDER;
        change->has_writer = event == EVENT_TOUCHED ? change->has_writer : event == EVENT_WRITING;
    }
    uv_mutex_unlock(&watcher->lock);
    watcher->has_lost_events = watcher->has_lost_events || change == NULL;
}

static bool is_due(const pending_change *change, uint64_t now, uint64_t quiet) {
    const uint64_t rest = now - change->last_time;
    if (rest >= IDLE_WRITER) {
        return true;
    }
    return !change->has_writer && (rest >= quiet || now - change->first_time >= LONGEST_DELAY) &&
           !htch__file_has_writer(change->path);
}

static void report_due_changes(file_watcher *watcher, uint64_t now) {
    const list_node *changes = &watcher->changes;
    bool has_due = false;
    for (list_node *node = changes->next; node != changes && !has_due; node = node->next) {
        has_due = is_due(CONTAINER_OF(node, pending_change, link), now, QUIET);
    }
    for (list_node *node = changes->next; has_due && node != changes;) {
        pending_change *change = CONTAINER_OF(node, pending_change, link);
        node = node->next;
        if (is_due(change, now, NEARLY_QUIET)) {
            uv_mutex_lock(&watcher->lock);
            htch__table_remove(&watcher->by_path, change->path);
            uv_mutex_unlock(&watcher->lock);
            htch__roots_report(&watcher->roots, change->path, change->is_folder);
            free_change(watcher, change);
        }
    }
}

static bool is_pending(const char *path, void *user) {
    const file_watcher *watcher = user;
    return htch__table_get(&watcher->by_path, path) != NULL;
}

/* Does what is due, and returns how long the thread may then sleep. */
static uint32_t keep_time(file_watcher *watcher) {
    const uint64_t now = now_in_milliseconds();
    if (now - watcher->tick_time >= TICK) {
        watcher->tick_time = now;
        report_due_changes(watcher, now);
    }
    if (now - watcher->poll_time >= POLL_INTERVAL) {
        watcher->poll_time = now;
        htch__roots_poll(&watcher->roots, is_pending, watcher);
        if (watcher->has_lost_events || ++watcher->polls % 2 == 0) {
            htch__roots_report_all(&watcher->roots, !watcher->has_lost_events);
            watcher->has_lost_events = false;
        }
    }
    const uint32_t until_poll = (uint32_t)(watcher->poll_time + POLL_INTERVAL - now);
    return htch__list_is_empty(&watcher->changes) ? until_poll : TICK;
}

static void watcher_main(void *argument) {
    file_watcher *watcher = argument;
    do {
        while (!atomic_exchange(&watcher->must_pause, false)) {
            htch__events_wait(watcher->roots.events, keep_time(watcher));
        }
        uv_sem_post(&watcher->paused);
        uv_sem_wait(&watcher->resumed);
    } while (!watcher->is_ending);
}

void htch__watcher_pause(file_watcher *watcher) {
    if (watcher != NULL) {
        atomic_store(&watcher->must_pause, true);
        htch__events_wake(watcher->roots.events);
        uv_sem_wait(&watcher->paused);
    }
}

void htch__watcher_resume(file_watcher *watcher) {
    if (watcher != NULL) {
        uv_sem_post(&watcher->resumed);
    }
}

watched_tree *htch__watcher_add(file_watcher *watcher, const char *path, bool follows_links,
                                void *owner) {
    return htch__roots_add(&watcher->roots, path, follows_links, owner);
}

void htch__watcher_remove(file_watcher *watcher, watched_tree *tree) {
    htch__roots_remove(&watcher->roots, tree);
}

bool htch__watcher_sees_writer(file_watcher *watcher, const char *path) {
    byte_buffer real = {.allocator = watcher->roots.desc.allocator};
    htch__real_path_append(&real, path);
    bool has_writer = false;
    if (!real.failed) {
        htch__use_slashes((char *)real.bytes);
        uv_mutex_lock(&watcher->lock);
        const pending_change *change = htch__table_get(&watcher->by_path, (char *)real.bytes);
        const bool will_be_reported = change != NULL;
        has_writer = will_be_reported && change->has_writer;
        uv_mutex_unlock(&watcher->lock);
        has_writer = has_writer || (will_be_reported && htch__file_has_writer(path));
    }
    htch__buffer_free(&real);
    return has_writer;
}

static int start_thread(file_watcher *watcher) {
    int error = uv_sem_init(&watcher->paused, 0);
    if (error != 0) {
        return error;
    }
    error = uv_sem_init(&watcher->resumed, 0);
    if (error == 0) {
        error = uv_thread_create(&watcher->thread, watcher_main, watcher);
        if (error == 0) {
            return 0;
        }
        uv_sem_destroy(&watcher->resumed);
    }
    uv_sem_destroy(&watcher->paused);
    return error;
}

static int start(file_watcher *watcher) {
    int error = uv_mutex_init(&watcher->lock);
    if (error != 0) {
        return error;
    }
    watch_roots *roots = &watcher->roots;
    error = htch__events_create(roots->desc.allocator, on_event, watcher, &roots->events);
    if (error == 0) {
        error = start_thread(watcher);
        if (error == 0) {
            return 0;
        }
        htch__events_destroy(roots->events);
    }
    uv_mutex_destroy(&watcher->lock);
    return error;
}

htch_status htch__watcher_create(const watcher_desc *desc, file_watcher **out) {
    *out = NULL;
    file_watcher *watcher = htch__calloc(desc->allocator, 1, sizeof *watcher);
    if (watcher == NULL) {
        return HTCH_NO_MEMORY;
    }
    htch__roots_init(&watcher->roots, desc);
    htch__list_init(&watcher->changes);
    watcher->by_path.allocator = desc->allocator;
    const int error = start(watcher);
    if (error != 0) {
        htch__free(desc->allocator, watcher, sizeof *watcher);
        return htch__file_failure(error, "start the file watcher");
    }
    *out = watcher;
    return HTCH_OK;
}

void htch__watcher_destroy(file_watcher *watcher) {
    if (watcher == NULL) {
        return;
    }
    htch__watcher_pause(watcher);
    watcher->is_ending = true;
    htch__watcher_resume(watcher);
    uv_thread_join(&watcher->thread);
    uv_sem_destroy(&watcher->resumed);
    uv_sem_destroy(&watcher->paused);
    uv_mutex_destroy(&watcher->lock);
    for (list_node *node; (node = htch__list_pop(&watcher->changes)) != NULL;) {
        free_change(watcher, CONTAINER_OF(node, pending_change, link));
    }
    htch__table_free(&watcher->by_path);
    htch__events_destroy(watcher->roots.events);
    htch__roots_free(&watcher->roots);
    htch__free(watcher->roots.desc.allocator, watcher, sizeof *watcher);
}
