/* One event of a trace, and its text in Chrome's Trace Event format. docs/formats.md lists the
 * events that the library writes. */
#ifndef HTCH_TRACE_EVENT_H
#define HTCH_TRACE_EVENT_H

#include "base/buffer.h"

#define TRACE_VERSION 1
#define TRACE_FACTS_MAX 8
#define TRACE_CLOSING "\n]\n"

typedef enum trace_shape {
    TRACE_SLICE,   /* A thread was busy from `start` to `end`. */
    TRACE_SPAN,    /* Something was under way from `start` to `end`, beside other things. */
    TRACE_BEGIN,   /* A span begins at `start`. */
    TRACE_END,     /* The span with the same category and `id` ends at `start`. */
    TRACE_INSTANT, /* Something happened at `start`. */
    TRACE_COUNTER, /* The facts have these values from `start` on. */
    TRACE_WORLD_NAME,
    TRACE_THREAD_NAME,
} trace_shape;

/* A number, or a word if it has one. A number that is not finite is left out. */
typedef struct trace_fact {
    const char *name;
    double number;
    const char *word;
} trace_fact;

static inline trace_fact htch__number_fact(const char *name, double number) {
    return (trace_fact){.name = name, .number = number};
}

static inline trace_fact htch__word_fact(const char *name, const char *word) {
    return (trace_fact){.name = name, .word = word};
}

/* Only `key` is copied when an event is recorded. Every other string must outlive the trace. */
typedef struct trace_event {
    trace_shape shape;
    uint16_t worker; /* from 1; 0 is the owning thread */
    uint32_t world;  /* from 1; 0 is the asset manager */
    const char *category;
    const char *name; /* If this is NULL, `key` is the name. */
    const char *key;
    uint64_t start, end; /* by uv_hrtime */
    uint64_t id;
    trace_fact facts[TRACE_FACTS_MAX]; /* up to the first that has no name */
} trace_event;

static inline trace_event htch__update_event(uint64_t start, uint64_t end, bool is_in_wait) {
    const char *name = is_in_wait ? "update in a wait" : "update";
    return (trace_event){
        .shape = TRACE_SLICE, .category = "update", .name = name, .start = start, .end = end};
}

/* Each event is a line of a JSON array. TRACE_CLOSING comes after the last. */
void htch__trace_write_opening(byte_buffer *out);
/* Times are written as microseconds since `origin`, and an earlier one as 0. */
void htch__trace_write_event(byte_buffer *out, const trace_event *event, uint64_t origin);
/* Appends the event which tells a reader how long the trace ran, and that it was not cut short. */
void htch__trace_write_last_event(byte_buffer *out, uint64_t nanoseconds);

#endif
