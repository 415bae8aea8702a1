/* Takes a trace's events from any thread, and writes them to its file on a thread of its own. */
#ifndef HTCH_TRACE_RECORDER_H
#define HTCH_TRACE_RECORDER_H

#include <uv.h>

#include "trace/event.h"

typedef struct trace_recorder trace_recorder;

/* Creates the file, or empties it. */
htch_status htch__recorder_open(const htch_allocator *allocator, const char *path,
                                trace_recorder **out);
/* Writes what is left, and frees the recorder. Gives 0, or the libuv error of a failed write. */
int htch__recorder_close(trace_recorder *recorder);
/* Once a write has failed, events go nowhere. */
bool htch__recorder_has_failed(trace_recorder *recorder);

/* It never allocates. False if the event was dropped, because the disk has stalled. */
bool htch__record(trace_recorder *recorder, const trace_event *event);
/* The same in three steps, so that many events cost one lock. */
void htch__recorder_lock(trace_recorder *recorder);
bool htch__record_locked(trace_recorder *recorder, const trace_event *event);
void htch__recorder_unlock(trace_recorder *recorder);

/* The time for an event, or 0 if there is no trace. */
static inline uint64_t htch__trace_time(const trace_recorder *recorder) {
    return UNLIKELY(recorder != NULL) ? uv_hrtime() : 0;
}

#endif
