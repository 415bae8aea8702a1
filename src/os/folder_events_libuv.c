/* Folder events from libuv, on a loop of their own. Windows and macOS watch a whole tree with one
 * handle. None of these systems says when a writer has closed a file. Windows may also report a
 * read, which costs a look at the file and no more: only a file that differs is loaded again. */
#include "os/folder_events.h"

#include <uv.h>

#include "base/list.h"
#include "base/memory.h"
#include "os/file.h"

/* libuv aborts if the first loop of a process cannot make its pipes. */
#define PIPES_FOR_A_LOOP 4

typedef struct folder_watch {
    uv_fs_event_t handle;
    list_node link;
    uint64_t folder_id;
    bool is_tree;
    char path[];
} folder_watch;

struct folder_events {
    const htch_allocator *allocator;
    folder_event_sink *sink;
    void *user;
    uv_loop_t loop;
    uv_async_t waker;
    uv_timer_t timer;
    list_node watches;
};

bool htch__events_cover_trees(void) {
#if defined(_WIN32) || defined(__APPLE__)
    return true;
#else
    return false;
#endif
}

static int check_descriptors(void) {
    uv_file pipes[PIPES_FOR_A_LOOP][2];
    int error = 0;
    size_t count = 0;
    while (count < PIPES_FOR_A_LOOP && (error = uv_pipe(pipes[count], 0, 0)) == 0) {
        count++;
    }
    for (size_t i = 0; i < count; i++) {
        (void)htch__file_close(&pipes[i][0]);
        (void)htch__file_close(&pipes[i][1]);
    }
    return error;
}

static void on_wake(uv_async_t *waker) {
    uv_stop(waker->loop);
}

static void on_timeout(uv_timer_t *timer) {
    uv_stop(timer->loop);
}

static int open_loop(folder_events *events) {
    int error = check_descriptors();
    if (error == 0) {
        error = uv_loop_init(&events->loop);
    }
    if (error != 0) {
        return error;
    }
    events->loop.data = events;
    error = uv_async_init(&events->loop, &events->waker, on_wake);
    if (error != 0) {
        (void)uv_loop_close(&events->loop);
        return error;
    }
    return uv_timer_init(&events->loop, &events->timer);
}

int htch__events_create(const htch_allocator *allocator, folder_event_sink *sink, void *user,
                        folder_events **out) {
    folder_events *events = htch__alloc(allocator, sizeof *events);
    if (events == NULL) {
        return UV_ENOMEM;
    }
    *events = (folder_events){.allocator = allocator, .sink = sink, .user = user};
    htch__list_init(&events->watches);
    const int error = open_loop(events);
    if (error != 0) {
        htch__free(allocator, events, sizeof *events);
        return error;
    }
    *out = events;
    return 0;
}

static void on_closed(uv_handle_t *handle) {
    const folder_events *events = handle->loop->data;
    folder_watch *watch = handle->data;
    htch__free(events->allocator, watch, sizeof *watch + strlen(watch->path) + 1);
}

static void close_watch(folder_watch *watch) {
    htch__list_remove(&watch->link);
    uv_close((uv_handle_t *)&watch->handle, on_closed);
}

void htch__events_destroy(folder_events *events) {
    while (!htch__list_is_empty(&events->watches)) {
        close_watch(CONTAINER_OF(events->watches.next, folder_watch, link));
    }
    uv_close((uv_handle_t *)&events->waker, NULL);
    uv_close((uv_handle_t *)&events->timer, NULL);
    (void)uv_run(&events->loop, UV_RUN_DEFAULT);
    (void)uv_loop_close(&events->loop);
    htch__free(events->allocator, events, sizeof *events);
}

/* Nothing tells what a name that has gone used to be, so it counts as a folder, which says more. */
static void take_event(folder_events *events, const char *path, int kinds) {
    file_facts facts;
    const bool exists = htch__link_examine(path, &facts) == 0;
    const bool is_renamed = (kinds & UV_RENAME) != 0;
    /* Windows reports a folder as changed along with each file in it, and when it is listed. */
    if (!is_renamed && facts.kind == PATH_FOLDER) {
        return;
    }
    const bool has_gone = is_renamed && !exists;
    /* The watches of a folder that has moved would go on reporting under its old path. */
    if (has_gone) {
        htch__events_prune(events, path, NULL, NULL);
    }
    events->sink(path, has_gone || facts.kind == PATH_FOLDER ? EVENT_FOLDER : EVENT_TOUCHED,
                 events->user);
}

static void on_event(uv_fs_event_t *handle, const char *name, int kinds, int error) {
    folder_events *events = handle->loop->data;
    folder_watch *watch = handle->data;
    /* Windows repeats either of these without end once the watched folder has been deleted, and
     * its name cannot be used again until the watch has ended. */
    if (error != 0 || (name != NULL && name[0] == '\\')) {
        close_watch(watch);
        name = NULL;
    }
    byte_buffer path = {.allocator = events->allocator};
    htch__buffer_format(&path, "%s/%s", watch->path, name != NULL ? name : "");
    if (name == NULL || path.failed) {
        events->sink("", EVENT_LOST, events->user);
    } else {
        char *text = (char *)path.bytes;
        htch__use_slashes(text);
        take_event(events, text, kinds);
    }
    htch__buffer_free(&path);
    uv_stop(handle->loop);
}

static folder_watch *find_watch(folder_events *events, const char *path) {
    for (list_node *node = events->watches.next; node != &events->watches; node = node->next) {
        folder_watch *watch = CONTAINER_OF(node, folder_watch, link);
        if (strcmp(watch->path, path) == 0) {
            return watch;
        }
    }
    return NULL;
}

static int start_watch(folder_watch *watch, const char *folder) {
    system_path system = htch__system_path(folder);
    const int error = uv_fs_event_start(&watch->handle, on_event, system.text,
                                        watch->is_tree ? UV_FS_EVENT_RECURSIVE : 0);
    htch__system_path_free(&system);
    return error;
}

int htch__events_watch(folder_events *events, const char *path, bool wants_tree) {
    /* The folder of C:/game.zip is named "C:" here, which alone means that drive's working
     * directory. */
    const char drive[] = {path[0], ':', '/', '\0'};
    const char *folder = strlen(path) == 2 && path[1] == ':' ? drive : path;
    file_facts facts;
    int error = htch__file_examine(folder, &facts);
    if (error != 0) {
        return error;
    }
    folder_watch *old = find_watch(events, path);
    const bool is_tree =
        htch__events_cover_trees() && (wants_tree || (old != NULL && old->is_tree));
    /* Starting afresh would drop the events that have not been read yet. */
    if (old != NULL && old->folder_id == facts.id && old->is_tree == is_tree) {
        return 0;
    }
    const size_t size = strlen(path) + 1;
    folder_watch *watch = htch__calloc(events->allocator, 1, sizeof *watch + size);
    if (watch == NULL) {
        return UV_ENOMEM;
    }
    memcpy(watch->path, path, size);
    watch->folder_id = facts.id;
    watch->is_tree = is_tree;
    (void)uv_fs_event_init(&events->loop, &watch->handle);
    watch->handle.data = watch;
    htch__list_push(&events->watches, &watch->link);
    error = start_watch(watch, folder);
    /* The old watch may be of a folder that has since been deleted. It ends after the new one has
     * started, which leaves no gap. */
    folder_watch *spare = error == 0 ? old : watch;
    if (spare != NULL) {
        close_watch(spare);
    }
    return error;
}

void htch__events_find_writer(folder_events *events, const char *path) {
    (void)events;
    (void)path;
}

void htch__events_prune(folder_events *events, const char *path,
                        bool (*keeps)(const char *path, void *user), void *user) {
    for (list_node *node = events->watches.next; node != &events->watches;) {
        folder_watch *watch = CONTAINER_OF(node, folder_watch, link);
        node = node->next;
        if (htch__path_is_within(watch->path, path) &&
            (keeps == NULL || !keeps(watch->path, user))) {
            close_watch(watch);
        }
    }
}

void htch__events_wait(folder_events *events, uint32_t milliseconds) {
    uv_update_time(&events->loop);
    (void)uv_timer_start(&events->timer, on_timeout, milliseconds, 0);
    (void)uv_run(&events->loop, UV_RUN_DEFAULT);
}

void htch__events_wake(folder_events *events) {
    (void)uv_async_send(&events->waker);
}
