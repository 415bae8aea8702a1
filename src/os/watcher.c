#include "os/watcher.h"

#include <string.h>

#include <uv.h>

#include "base/error.h"
#include "base/memory.h"

#define QUIET_MS 100
/* A neighbour that never rests, such as a log, must not hold every reload back. */
#define LONGEST_DELAY_MS 1000
#define POLL_MS 1000

typedef struct watch_set {
    uv_fs_event_t *handles;
    size_t count, capacity;
} watch_set;

/* The loop belongs to the watcher's thread, except while that is paused. */
struct folder_watcher {
    const htch_allocator *allocator;
    void (*on_change)(void *context);
    void *context;

    uv_loop_t loop;
    uv_async_t pause_request;
    uv_timer_t quiet_timer, poll_timer;
    uint64_t first_event_time;
    watch_set watches;
    size_t closing;

    uv_thread_t thread;
    uv_sem_t paused, resumed;
    bool is_ending;
};

static void report_change(uv_timer_t *timer) {
    folder_watcher *watcher = timer->loop->data;
    watcher->on_change(watcher->context);
}

static void on_event(uv_fs_event_t *handle, const char *name, int events, int status) {
    (void)name;
    (void)events;
    (void)status;
    folder_watcher *watcher = handle->loop->data;
    const uint64_t now = uv_now(&watcher->loop);
    if (!uv_is_active((uv_handle_t *)&watcher->quiet_timer)) {
        watcher->first_event_time = now;
    }
    if (now - watcher->first_event_time < LONGEST_DELAY_MS) {
        uv_timer_start(&watcher->quiet_timer, report_change, QUIET_MS, 0);
    }
}

static void on_pause_request(uv_async_t *request) {
    uv_stop(request->loop);
}

static void watcher_main(void *argument) {
    folder_watcher *watcher = argument;
    do {
        uv_run(&watcher->loop, UV_RUN_DEFAULT);
        uv_sem_post(&watcher->paused);
        uv_sem_wait(&watcher->resumed);
    } while (!watcher->is_ending);
}

static void pause_thread(folder_watcher *watcher) {
    uv_async_send(&watcher->pause_request);
    uv_sem_wait(&watcher->paused);
}

static void on_closed(uv_handle_t *handle) {
    folder_watcher *watcher = handle->loop->data;
    watcher->closing--;
}

static void close_watches(folder_watcher *watcher, const watch_set *watches) {
    watcher->closing = watches->count;
    for (size_t i = 0; i < watches->count; i++) {
        uv_close((uv_handle_t *)&watches->handles[i], on_closed);
    }
    while (watcher->closing > 0) {
        uv_run(&watcher->loop, UV_RUN_NOWAIT);
    }
    htch__free(watcher->allocator, watches->handles, watches->capacity * sizeof(uv_fs_event_t));
}

static size_t count_paths(const byte_buffer *paths) {
    size_t count = 0;
    for (size_t i = 0; i < paths->size; i++) {
        count += paths->bytes[i] == '\0';
    }
    return count;
}

static htch_status start_watches(folder_watcher *watcher, const byte_buffer *paths,
                                 watch_set *watches) {
    htch_status status = HTCH_OK;
    const char *path = (const char *)paths->bytes;
    for (; watches->count < watches->capacity; path += strlen(path) + 1) {
        uv_fs_event_t *handle = &watches->handles[watches->count++];
        uv_fs_event_init(&watcher->loop, handle);
        const int error = uv_fs_event_start(handle, on_event, path, 0);
        if (error != 0) {
            status = FAILURE(HTCH_IO_ERROR, "%s cannot be watched: %s", path, uv_strerror(error));
        }
    }
    return status;
}

/* The new watches start before the old ones end, which leaves no gap. All are made anew, because
 * a folder that was deleted and made again has lost its watch. */
static htch_status replace_watches(folder_watcher *watcher, const byte_buffer *paths) {
    if (paths->failed) {
        return htch__no_memory();
    }
    watch_set fresh = {.capacity = count_paths(paths)};
    fresh.handles = htch__calloc(watcher->allocator, fresh.capacity, sizeof(uv_fs_event_t));
    if (fresh.handles == NULL) {
        return HTCH_NO_MEMORY;
    }
    const htch_status status = start_watches(watcher, paths, &fresh);
    close_watches(watcher, &watcher->watches);
    watcher->watches = fresh;
    return status;
}

htch_status htch__watcher_set(folder_watcher *watcher, const byte_buffer *paths, bool is_complete) {
    pause_thread(watcher);
    const htch_status status = replace_watches(watcher, paths);
    uv_update_time(&watcher->loop);
    if (status == HTCH_OK && is_complete) {
        uv_timer_stop(&watcher->poll_timer);
    } else {
        uv_timer_start(&watcher->poll_timer, report_change, POLL_MS, POLL_MS);
    }
    uv_sem_post(&watcher->resumed);
    return status;
}

static int open_loop(folder_watcher *watcher) {
    int error = uv_loop_init(&watcher->loop);
    if (error != 0) {
        return error;
    }
    watcher->loop.data = watcher;
    error = uv_async_init(&watcher->loop, &watcher->pause_request, on_pause_request);
    if (error != 0) {
        uv_loop_close(&watcher->loop);
        return error;
    }
    uv_timer_init(&watcher->loop, &watcher->quiet_timer);
    uv_timer_init(&watcher->loop, &watcher->poll_timer);
    return 0;
}

static void close_loop(folder_watcher *watcher) {
    close_watches(watcher, &watcher->watches);
    uv_close((uv_handle_t *)&watcher->pause_request, NULL);
    uv_close((uv_handle_t *)&watcher->quiet_timer, NULL);
    uv_close((uv_handle_t *)&watcher->poll_timer, NULL);
    uv_run(&watcher->loop, UV_RUN_DEFAULT);
    uv_loop_close(&watcher->loop);
}

static int start_thread(folder_watcher *watcher) {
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

static int start(folder_watcher *watcher) {
    int error = open_loop(watcher);
    if (error != 0) {
        return error;
    }
    error = start_thread(watcher);
    if (error != 0) {
        close_loop(watcher);
    }
    return error;
}

htch_status htch__watcher_create(const htch_allocator *allocator, void (*on_change)(void *context),
                                 void *context, folder_watcher **out) {
    *out = NULL;
    folder_watcher *watcher = htch__alloc(allocator, sizeof *watcher);
    if (watcher == NULL) {
        return HTCH_NO_MEMORY;
    }
    *watcher = (folder_watcher){.allocator = allocator, .on_change = on_change, .context = context};
    const int error = start(watcher);
    if (error != 0) {
        htch__free(allocator, watcher, sizeof *watcher);
        return FAILURE(HTCH_IO_ERROR, "the file watcher cannot start: %s", uv_strerror(error));
    }
    *out = watcher;
    return HTCH_OK;
}

void htch__watcher_destroy(folder_watcher *watcher) {
    if (watcher == NULL) {
        return;
    }
    pause_thread(watcher);
    watcher->is_ending = true;
    uv_sem_post(&watcher->resumed);
    uv_thread_join(&watcher->thread);
    uv_sem_destroy(&watcher->resumed);
    uv_sem_destroy(&watcher->paused);
    close_loop(watcher);
    htch__free(watcher->allocator, watcher, sizeof *watcher);
}
