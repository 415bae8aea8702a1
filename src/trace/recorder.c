/* Events are copied into one of two buffers of a fixed size, while the writer turns the other into
 * text. It takes a buffer several times a second, so a crash loses little.
 *
 * A buffer holds about a minute of play, so a game fills one only when the disk is too slow. Its
 * events are then dropped and counted, since a trace must not stop a game. A test that runs frames
 * back to back can also fill one, merely by being faster than the writer, and that waits for it. */
#include "trace/recorder.h"

#include <stdatomic.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "os/brief_lock.h"
#include "os/file.h"
#include "os/signals.h"

#define BUFFER_SIZE ((size_t)2 << 20)
#define TEXT_CHUNK_SIZE ((size_t)64 << 10)
#define WRITE_INTERVAL_NANOSECONDS 100000000U
/* A disk that takes longer than this over one buffer has stalled. */
#define STALL_NANOSECONDS 250000000U

/* The event follows, without its unused facts, and then its key. */
typedef struct record_header {
    uint32_t event_size, key_size;
} record_header;

typedef struct event_buffer {
    uint8_t *bytes;
    size_t size;
    uint64_t dropped; /* events that came after these, and found no room */
} event_buffer;

struct trace_recorder {
    const htch_allocator *allocator;
    uint64_t origin;
    uv_thread_t thread;
    atomic_int error;
    atomic_uint_least64_t stalls_at; /* Only the time spent in writes brings it nearer. */

    /* The writer's alone. */
    int descriptor;
    int64_t offset;      /* of the next event in the file; -1 in a pipe or a device */
    uint64_t last_write; /* when it ended, or when the buffer was taken */
    event_buffer writing;
    byte_buffer text;
    uint16_t named_workers;

    uv_mutex_t lock; /* guards all that follows */
    uv_cond_t has_work, has_room;
    event_buffer filling;
    bool is_closing;
    uint64_t closed_at;
};

/* --- The writer --- */

static void fail(trace_recorder *recorder, int error) {
    int none = 0;
    (void)atomic_compare_exchange_strong(&recorder->error, &none, error);
}

static void restart_stall_timer(trace_recorder *recorder) {
    recorder->last_write = uv_hrtime();
    atomic_store(&recorder->stalls_at, recorder->last_write + STALL_NANOSECONDS);
}

/* A full disk may have taken a part of the text, which would leave half an event. */
static void take_back_write(const trace_recorder *recorder) {
    const size_t size = strlen(TRACE_CLOSING);
    if (recorder->offset > 0) {
        (void)htch__file_truncate(recorder->descriptor, recorder->offset + (int64_t)size);
        (void)htch__file_write_at(recorder->descriptor, recorder->offset, TRACE_CLOSING, size);
    }
}

static void write_to_disk(trace_recorder *recorder) {
    const byte_buffer *text = &recorder->text;
    atomic_fetch_add(&recorder->stalls_at, uv_hrtime() - recorder->last_write);
    const int error =
        htch__file_write_at(recorder->descriptor, recorder->offset, text->bytes, text->size);
    recorder->last_write = uv_hrtime();
    if (error != 0) {
        take_back_write(recorder);
        fail(recorder, error);
    }
}

/* Not every viewer opens an array that is unclosed. So each write closes it, in case of a crash,
 * and the next one goes over that closing. */
static void write_text(trace_recorder *recorder, bool is_last) {
    byte_buffer *text = &recorder->text;
    const size_t size = text->size;
    if (is_last || (size > 0 && recorder->offset >= 0)) {
        htch__buffer_text(text, TRACE_CLOSING);
    }
    if (text->failed) {
        fail(recorder, UV_ENOMEM);
    } else if (!htch__recorder_has_failed(recorder)) {
        write_to_disk(recorder);
    }
    recorder->offset += recorder->offset >= 0 ? (int64_t)size : 0;
    text->size = 0;
}

static void write_event(trace_recorder *recorder, const trace_event *event) {
    while (recorder->named_workers < event->worker) {
        const trace_event name = {.shape = TRACE_THREAD_NAME, .worker = ++recorder->named_workers};
        htch__trace_write_event(&recorder->text, &name, recorder->origin);
    }
    htch__trace_write_event(&recorder->text, event, recorder->origin);
    if (recorder->text.size >= TEXT_CHUNK_SIZE) {
        write_text(recorder, false);
    }
}

/* Returns the size of the record. */
static size_t unpack(const uint8_t *record, trace_event *event) {
    record_header header;
    memcpy(&header, record, sizeof header);
    *event = (trace_event){0};
    memcpy(event, record + sizeof header, header.event_size);
    const uint8_t *key = record + sizeof header + header.event_size;
    event->key = header.key_size > 0 ? (const char *)key : NULL;
    return sizeof header + header.event_size + header.key_size;
}

static void write_buffer(trace_recorder *recorder) {
    event_buffer *buffer = &recorder->writing;
    for (size_t at = 0; at < buffer->size;) {
        trace_event event;
        at += unpack(buffer->bytes + at, &event);
        write_event(recorder, &event);
    }
    if (buffer->dropped > 0) {
        write_event(recorder, &(trace_event){
                                  .shape = TRACE_INSTANT,
                                  .category = "trace",
                                  .name = "dropped",
                                  .start = uv_hrtime(),
                                  .facts = {htch__number_fact("events", (double)buffer->dropped)},
                              });
    }
    buffer->size = 0;
    buffer->dropped = 0;
    write_text(recorder, false);
}

static bool is_half_full(const event_buffer *buffer) {
    return buffer->size >= BUFFER_SIZE / 2;
}

/* Returns whether these are the last events. */
static bool take_buffer(trace_recorder *recorder) {
    restart_stall_timer(recorder);
    uv_mutex_lock(&recorder->lock);
    if (!recorder->is_closing && !is_half_full(&recorder->filling)) {
        (void)uv_cond_timedwait(&recorder->has_work, &recorder->lock, WRITE_INTERVAL_NANOSECONDS);
    }
    const event_buffer empty = recorder->writing;
    recorder->writing = recorder->filling;
    recorder->filling = empty;
    const bool is_last = recorder->is_closing;
    restart_stall_timer(recorder);
    uv_mutex_unlock(&recorder->lock);
    uv_cond_broadcast(&recorder->has_room);
    return is_last;
}

static void writer_main(void *argument) {
    trace_recorder *recorder = argument;
    htch__block_write_signals();
    htch__trace_write_opening(&recorder->text);
    write_text(recorder, false);
    for (bool is_last = false; !is_last;) {
        is_last = take_buffer(recorder);
        write_buffer(recorder);
    }
    htch__trace_write_last_event(&recorder->text, recorder->closed_at - recorder->origin);
    write_text(recorder, true);
    fail(recorder, htch__file_close(&recorder->descriptor));
}

/* --- Recording --- */

static bool make_room(trace_recorder *recorder, size_t size) {
    while (size > BUFFER_SIZE - recorder->filling.size) {
        const uint64_t stalls_at = atomic_load(&recorder->stalls_at);
        const uint64_t now = uv_hrtime();
        if (now >= stalls_at) {
            return false;
        }
        (void)uv_cond_timedwait(&recorder->has_room, &recorder->lock, stalls_at - now);
    }
    return true;
}

static record_header measure(const trace_event *event) {
    size_t facts = 0;
    while (facts < TRACE_FACTS_MAX && event->facts[facts].name != NULL) {
        facts++;
    }
    return (record_header){
        .event_size = (uint32_t)(offsetof(trace_event, facts) + facts * sizeof(trace_fact)),
        .key_size = event->key != NULL ? (uint32_t)strlen(event->key) + 1 : 0,
    };
}

static void append(event_buffer *buffer, const void *bytes, size_t size) {
    if (size > 0) {
        memcpy(buffer->bytes + buffer->size, bytes, size);
        buffer->size += size;
    }
}

/* Copies of fixed sizes are faster than the one string instruction that GCC would choose. */
static void append_event(event_buffer *buffer, const trace_event *event) {
    append(buffer, event, offsetof(trace_event, facts));
    for (size_t i = 0; i < TRACE_FACTS_MAX && event->facts[i].name != NULL; i++) {
        append(buffer, &event->facts[i], sizeof event->facts[i]);
    }
}

void htch__recorder_lock(trace_recorder *recorder) {
    htch__lock_briefly(&recorder->lock);
}

void htch__recorder_unlock(trace_recorder *recorder) {
    uv_mutex_unlock(&recorder->lock);
}

bool htch__record_locked(trace_recorder *recorder, const trace_event *event) {
    const record_header header = measure(event);
    event_buffer *buffer = &recorder->filling;
    const bool has_room = make_room(recorder, sizeof header + header.event_size + header.key_size);
    const bool was_half_full = is_half_full(buffer);
    if (has_room) {
        append(buffer, &header, sizeof header);
        append_event(buffer, event);
        append(buffer, event->key, header.key_size);
    } else {
        buffer->dropped++;
    }
    if (!was_half_full && is_half_full(buffer)) {
        uv_cond_signal(&recorder->has_work);
    }
    return has_room;
}

bool htch__record(trace_recorder *recorder, const trace_event *event) {
    htch__recorder_lock(recorder);
    const bool is_recorded = htch__record_locked(recorder, event);
    htch__recorder_unlock(recorder);
    return is_recorded;
}

bool htch__recorder_has_failed(trace_recorder *recorder) {
    return atomic_load(&recorder->error) != 0;
}

/* --- Opening and closing --- */

static bool init_locks(trace_recorder *recorder) {
    if (uv_mutex_init(&recorder->lock) != 0) {
        return false;
    }
    if (uv_cond_init(&recorder->has_work) == 0) {
        if (uv_cond_init(&recorder->has_room) == 0) {
            return true;
        }
        uv_cond_destroy(&recorder->has_work);
    }
    uv_mutex_destroy(&recorder->lock);
    return false;
}

static void free_recorder(trace_recorder *recorder) {
    const htch_allocator *allocator = recorder->allocator;
    (void)htch__file_close(&recorder->descriptor);
    htch__free(allocator, recorder->filling.bytes, BUFFER_SIZE);
    htch__free(allocator, recorder->writing.bytes, BUFFER_SIZE);
    htch__buffer_free(&recorder->text);
    uv_cond_destroy(&recorder->has_room);
    uv_cond_destroy(&recorder->has_work);
    uv_mutex_destroy(&recorder->lock);
    htch__free(allocator, recorder, sizeof *recorder);
}

/* The text has room for a chunk and the longest event, so the writer allocates nothing either. */
static bool allocate_buffers(trace_recorder *recorder) {
    recorder->filling.bytes = htch__alloc(recorder->allocator, BUFFER_SIZE);
    recorder->writing.bytes = htch__alloc(recorder->allocator, BUFFER_SIZE);
    const bool has_text = htch__buffer_extend(&recorder->text, 2 * TEXT_CHUNK_SIZE) != NULL;
    recorder->text.size = 0;
    return recorder->filling.bytes != NULL && recorder->writing.bytes != NULL && has_text;
}

static htch_status start(trace_recorder *recorder, const char *path) {
    if (!allocate_buffers(recorder)) {
        return htch__no_memory();
    }
    int error = htch__file_overwrite(path, &recorder->descriptor);
    if (error != 0) {
        (void)htch__file_failure(error, "create it");
        return HTCH_IO_ERROR;
    }
    file_facts facts = {0};
    (void)htch__descriptor_examine(recorder->descriptor, &facts);
    recorder->offset = facts.kind == PATH_FILE ? 0 : -1;
    recorder->origin = uv_hrtime();
    atomic_init(&recorder->error, 0);
    restart_stall_timer(recorder);
    error = uv_thread_create(&recorder->thread, writer_main, recorder);
    if (error != 0) {
        return FAILURE(HTCH_NO_MEMORY, "the thread that writes it cannot start: %s",
                       uv_strerror(error));
    }
    return HTCH_OK;
}

htch_status htch__recorder_open(const htch_allocator *allocator, const char *path,
                                trace_recorder **out) {
    *out = NULL;
    trace_recorder *recorder = htch__calloc(allocator, 1, sizeof *recorder);
    if (recorder == NULL || !init_locks(recorder)) {
        htch__free(allocator, recorder, sizeof *recorder);
        return htch__no_memory();
    }
    recorder->allocator = allocator;
    recorder->text.allocator = allocator;
    recorder->descriptor = NO_DESCRIPTOR;
    const htch_status status = start(recorder, path);
    if (status == HTCH_OK) {
        *out = recorder;
    } else {
        free_recorder(recorder);
    }
    return status;
}

int htch__recorder_close(trace_recorder *recorder) {
    uv_mutex_lock(&recorder->lock);
    recorder->is_closing = true;
    recorder->closed_at = uv_hrtime();
    uv_mutex_unlock(&recorder->lock);
    uv_cond_signal(&recorder->has_work);
    uv_thread_join(&recorder->thread);
    const int error = atomic_load(&recorder->error);
    free_recorder(recorder);
    return error;
}
