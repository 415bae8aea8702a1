/* Folder events from inotify. libuv's wrapper of it does not pass on the closing of a file or an
 * overflow, and making a libuv loop aborts the process when descriptors run out. */
#define _GNU_SOURCE /* NOLINT: the C library asks for this name, for leases */
#include "os/folder_events.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>
#include <unistd.h>
#include <uv.h>

#include "base/list.h"
#include "base/memory.h"
#include "base/table.h"
#include "os/file.h"

#define NAME_EVENTS (IN_CREATE | IN_DELETE | IN_MOVED_FROM | IN_MOVED_TO)
#define SELF_EVENTS (IN_DELETE_SELF | IN_MOVE_SELF | IN_UNMOUNT)
#define WANTED_EVENTS (NAME_EVENTS | SELF_EVENTS | IN_MODIFY | IN_ATTRIB | IN_CLOSE_WRITE)
#define NUMBER_CAPACITY 12
#define BYTES_AT_ONCE 16384

typedef struct folder_watch {
    list_node link;
    int number;
    char key[NUMBER_CAPACITY]; /* the number as text */
    char path[];
} folder_watch;

struct folder_events {
    const htch_allocator *allocator;
    folder_event_sink *sink;
    void *user;
    int inotify, waker;
    list_node watches;
    string_table by_number;
};

bool htch__events_cover_trees(void) {
    return false;
}

int htch__events_create(const htch_allocator *allocator, folder_event_sink *sink, void *user,
                        folder_events **out) {
    folder_events *events = htch__alloc(allocator, sizeof *events);
    if (events == NULL) {
        return UV_ENOMEM;
    }
    *events = (folder_events){
        .allocator = allocator,
        .sink = sink,
        .user = user,
        .inotify = NO_DESCRIPTOR,
        .waker = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
        .by_number = {.allocator = allocator},
    };
    if (events->waker < 0) {
        const int error = uv_translate_sys_error(errno);
        htch__free(allocator, events, sizeof *events);
        return error;
    }
    htch__list_init(&events->watches);
    *out = events;
    return 0;
}

static folder_watch *find_watch(const folder_events *events, int number) {
    char key[NUMBER_CAPACITY];
    (void)snprintf(key, sizeof key, "%d", number);
    return htch__table_get(&events->by_number, key);
}

static void free_watch(folder_events *events, folder_watch *watch) {
    htch__table_remove(&events->by_number, watch->key);
    htch__list_remove(&watch->link);
    htch__free(events->allocator, watch, sizeof *watch + strlen(watch->path) + 1);
}

void htch__events_destroy(folder_events *events) {
    for (list_node *node; (node = htch__list_pop(&events->watches)) != NULL;) {
        free_watch(events, CONTAINER_OF(node, folder_watch, link));
    }
    htch__table_free(&events->by_number);
    (void)htch__file_close(&events->inotify);
    (void)htch__file_close(&events->waker);
    htch__free(events->allocator, events, sizeof *events);
}

static bool add_watch(folder_events *events, int number, const char *path) {
    const size_t size = strlen(path) + 1;
    folder_watch *watch = htch__calloc(events->allocator, 1, sizeof *watch + size);
    if (watch == NULL) {
        return false;
    }
    watch->number = number;
    (void)snprintf(watch->key, sizeof watch->key, "%d", number);
    memcpy(watch->path, path, size);
    htch__list_push(&events->watches, &watch->link);
    const bool is_added = htch__table_set(&events->by_number, watch->key, watch);
    if (!is_added) {
        free_watch(events, watch);
    }
    return is_added;
}

int htch__events_watch(folder_events *events, const char *path, bool wants_tree) {
    (void)wants_tree;
    /* A user may have only so many of these, so a refusal is tried again with each folder. */
    if (events->inotify == NO_DESCRIPTOR) {
        events->inotify = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
    }
    const uint32_t mask = WANTED_EVENTS | IN_ONLYDIR | IN_DONT_FOLLOW | IN_EXCL_UNLINK;
    const int number = events->inotify >= 0 ? inotify_add_watch(events->inotify, path, mask) : -1;
    if (number < 0) {
        return uv_translate_sys_error(errno);
    }
    /* A folder that is watched already keeps its number, though it may have a new path. */
    folder_watch *known = find_watch(events, number);
    if (known != NULL) {
        free_watch(events, known);
    }
    return add_watch(events, number, path) ? 0 : UV_ENOMEM;
}

/* Linux refuses a lease for reading while a file has a writer. Should one come in the moment that
 * the lease is held, the kernel sends a signal, so that is set to one which is ignored by default.
 */
void htch__events_find_writer(folder_events *events, const char *path) {
    int descriptor = NO_DESCRIPTOR;
    file_facts facts;
    const bool has_writer = htch__file_open(path, false, &descriptor, &facts) == 0 &&
                            fcntl(descriptor, F_SETSIG, SIGURG) == 0 &&
                            fcntl(descriptor, F_SETLEASE, F_RDLCK) != 0 && errno == EAGAIN;
    (void)htch__file_close(&descriptor);
    if (has_writer) {
        events->sink(path, EVENT_WRITING, events->user);
    }
}

void htch__events_prune(folder_events *events, const char *path,
                        bool (*keeps)(const char *path, void *user), void *user) {
    for (list_node *node = events->watches.next; node != &events->watches;) {
        folder_watch *watch = CONTAINER_OF(node, folder_watch, link);
        node = node->next;
        if (htch__path_is_within(watch->path, path) &&
            (keeps == NULL || !keeps(watch->path, user))) {
            (void)inotify_rm_watch(events->inotify, watch->number);
            free_watch(events, watch);
        }
    }
}

/* A new, empty file is still open, or else its closing is among the next events. A new link has no
 * writer to wait for. */
static bool is_empty_file(const char *path) {
    file_facts facts;
    return htch__link_examine(path, &facts) == 0 && facts.kind == PATH_FILE && facts.size == 0 &&
           facts.name_count == 1;
}

static folder_event event_of(uint32_t mask, const char *path) {
    if ((mask & (IN_ISDIR | SELF_EVENTS)) != 0) {
        return EVENT_FOLDER;
    }
    if ((mask & IN_MODIFY) != 0 || ((mask & IN_CREATE) != 0 && is_empty_file(path))) {
        return EVENT_WRITING;
    }
    return (mask & (IN_ATTRIB | IN_CREATE)) != 0 ? EVENT_TOUCHED : EVENT_FINISHED;
}

static void take_event(folder_events *events, const struct inotify_event *event, const char *name) {
    folder_watch *watch = find_watch(events, event->wd);
    if (watch == NULL) {
        if ((event->mask & IN_Q_OVERFLOW) != 0) {
            events->sink("", EVENT_LOST, events->user);
        }
        return;
    }
    if ((event->mask & IN_IGNORED) != 0) {
        free_watch(events, watch);
        return;
    }
    byte_buffer path = {.allocator = events->allocator};
    htch__buffer_format(&path, "%s%s%s", watch->path, name[0] != '\0' ? "/" : "", name);
    const char *text = path.failed ? "" : (const char *)path.bytes;
    const folder_event kind = path.failed ? EVENT_LOST : event_of(event->mask, text);
    /* The watches of a folder that has moved would go on reporting under its old path. */
    if (kind == EVENT_FOLDER && (event->mask & (IN_MOVED_FROM | IN_MOVE_SELF)) != 0) {
        htch__events_prune(events, text, NULL, NULL);
    }
    events->sink(text, kind, events->user);
    htch__buffer_free(&path);
}

void htch__events_wait(folder_events *events, uint32_t milliseconds) {
    struct pollfd waits[] = {{.fd = events->inotify, .events = POLLIN},
                             {.fd = events->waker, .events = POLLIN}};
    (void)poll(waits, COUNT_OF(waits), (int)milliseconds);
    if (waits[1].revents != 0) {
        eventfd_t wakes = 0;
        (void)eventfd_read(events->waker, &wakes);
    }
    char bytes[BYTES_AT_ONCE];
    const ssize_t size = waits[0].revents != 0 ? read(events->inotify, bytes, sizeof bytes) : 0;
    struct inotify_event event;
    for (size_t at = 0; size > 0 && at < (size_t)size; at += sizeof event + event.len) {
        memcpy(&event, bytes + at, sizeof event);
        take_event(events, &event, event.len > 0 ? bytes + at + sizeof event : "");
    }
}

void htch__events_wake(folder_events *events) {
    (void)eventfd_write(events->waker, 1);
}
