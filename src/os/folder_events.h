/* What the system says about changes in folders: the narrow seam under os/watcher.h. Linux has an
 * implementation of its own, which also tells when a writer has closed a file. Every other system
 * goes through libuv. Paths are absolute, with `/` between names. */
#ifndef HTCH_OS_FOLDER_EVENTS_H
#define HTCH_OS_FOLDER_EVENTS_H

#include <string.h>

#include <hatchery/base.h>

typedef struct folder_events folder_events;

typedef enum folder_event {
    EVENT_TOUCHED,  /* a file has changed in some way */
    EVENT_WRITING,  /* a file is being written, and EVENT_FINISHED will follow */
    EVENT_FINISHED, /* a file was closed by its writer, renamed or deleted */
    EVENT_FOLDER,   /* a folder has come, gone or changed as a whole */
    EVENT_LOST,     /* events were dropped, so anything may have changed */
} folder_event;

/* It may watch more folders, but must not stop watching any. */
typedef void folder_event_sink(const char *path, folder_event event, void *user);

/* Whether one watch can cover all the folders inside its own. */
bool htch__events_cover_trees(void);

/* What returns an int gives 0 or a libuv error. */
int htch__events_create(const htch_allocator *allocator, folder_event_sink *sink, void *user,
                        folder_events **out);
void htch__events_destroy(folder_events *events);

/* Watches the folder that is now at `path`. Watching it again does no harm. */
int htch__events_watch(folder_events *events, const char *path, bool wants_tree);
/* Gives the sink EVENT_WRITING if the system can tell that a writer has this file open. It is for a
 * file whose folder was not watched yet when the writing began. */
void htch__events_find_writer(folder_events *events, const char *path);
/* Stops watching the folders at and under `path`, but for those that `keeps`, if given, accepts. */
void htch__events_prune(folder_events *events, const char *path,
                        bool (*keeps)(const char *path, void *user), void *user);

/* Sleeps until there are events, a wake, or the end of the time, and gives them to the sink. */
void htch__events_wait(folder_events *events, uint32_t milliseconds);
/* Ends the present or the next wait. Only this may be called while another thread waits. */
void htch__events_wake(folder_events *events);

/* Whether `path` is `folder` or lies inside it. */
static inline bool htch__path_is_within(const char *path, const char *folder) {
    const size_t length = strlen(folder);
    return strncmp(path, folder, length) == 0 && (path[length] == '\0' || path[length] == '/');
}

#endif
