#include "trace/event.h"

#include <string.h>

#include "codec/json/json.h"

/* A number below this can be counted in thousandths. */
#define PLAIN_NUMBER_MAX 1e15

static void write_string(byte_buffer *out, const char *text) {
    htch__json_write_string(out, text, strlen(text));
}

/* A trace has millions of numbers, and finding the shortest text of each would take most of the
 * writer's time. */
static void write_thousandths(byte_buffer *out, uint64_t thousandths) {
    htch__json_write_integer(out, false, thousandths / 1000);
    const uint64_t rest = thousandths % 1000;
    if (rest > 0) {
        const char digits[] = {'.', (char)('0' + rest / 100), (char)('0' + rest / 10 % 10),
                               (char)('0' + rest % 10)};
        htch__buffer_append(out, digits, sizeof digits);
    }
}

static void write_number(byte_buffer *out, double number) {
    if (number >= 0 && number < PLAIN_NUMBER_MAX) {
        const double whole = floor(number);
        write_thousandths(out, (uint64_t)whole * 1000 + (uint64_t)lround((number - whole) * 1000));
    } else {
        htch__json_write_double(out, number);
    }
}

static void begin_member(byte_buffer *out, const char *name) {
    htch__buffer_text(out, out->size > 0 && out->bytes[out->size - 1] == '{' ? "\"" : ",\"");
    htch__buffer_text(out, name);
    htch__buffer_text(out, "\":");
}

/* Leaves the object of the facts open. */
static void begin_facts(byte_buffer *out, const trace_event *event) {
    htch__buffer_text(out, ",\"args\":{");
    if (event->name != NULL && event->key != NULL) {
        begin_member(out, "key");
        write_string(out, event->key);
    }
    for (size_t i = 0; i < TRACE_FACTS_MAX && event->facts[i].name != NULL; i++) {
        const trace_fact *fact = &event->facts[i];
        if (fact->word != NULL) {
            begin_member(out, fact->name);
            write_string(out, fact->word);
        } else if (isfinite(fact->number)) {
            begin_member(out, fact->name);
            write_number(out, fact->number);
        }
    }
}

/* A viewer groups tracks by process, so each world is shown as one. */
static void write_place(byte_buffer *out, const trace_event *event) {
    begin_member(out, "pid");
    htch__json_write_integer(out, false, (uint64_t)event->world + 1);
    begin_member(out, "tid");
    htch__json_write_integer(out, false, (uint64_t)event->worker + 1);
}

/* Leaves the event's object open. */
static void begin_event(byte_buffer *out, const trace_event *event, const char *phase,
                        uint64_t time) {
    htch__buffer_text(out, ",\n{\"ph\":\"");
    htch__buffer_text(out, phase);
    htch__buffer_text(out, "\",\"cat\":\"");
    htch__buffer_text(out, event->category);
    htch__buffer_text(out, "\",\"name\":");
    write_string(out, event->name != NULL ? event->name : event->key);
    write_place(out, event);
    begin_member(out, "ts");
    write_thousandths(out, time);
}

static void begin_span_event(byte_buffer *out, const trace_event *event, const char *phase,
                             uint64_t time) {
    begin_event(out, event, phase, time);
    begin_member(out, "id");
    htch__json_write_integer(out, false, event->id);
}

static void write_name(byte_buffer *out, const trace_event *event, const char *what,
                       const char *word, uint32_t number) {
    htch__buffer_format(out, ",\n{\"ph\":\"M\",\"name\":\"%s\"", what);
    write_place(out, event);
    htch__buffer_format(out, ",\"ts\":0,\"args\":{\"name\":\"%s %u\"}}", word, (unsigned)number);
}

static const char metadata[] = "{\"ph\":\"M\",\"pid\":1,\"tid\":1,\"ts\":0,\"name\":";

void htch__trace_write_opening(byte_buffer *out) {
    htch__buffer_format(out, "[\n%s\"hatchery_trace\",\"args\":{\"version\":%d}}", metadata,
                        TRACE_VERSION);
    htch__buffer_format(out, ",\n%s\"process_name\",\"args\":{\"name\":\"hatchery\"}}", metadata);
    htch__buffer_format(out, ",\n%s\"thread_name\",\"args\":{\"name\":\"owner\"}}", metadata);
}

void htch__trace_write_last_event(byte_buffer *out, uint64_t nanoseconds) {
    htch__buffer_text(out, ",\n{\"ph\":\"M\",\"pid\":1,\"tid\":1,\"ts\":");
    write_thousandths(out, nanoseconds);
    htch__buffer_text(out, ",\"name\":\"hatchery_trace_end\",\"args\":{}}");
}

static uint64_t time_since(uint64_t origin, uint64_t time) {
    return time > origin ? time - origin : 0;
}

/* The first line also has the length, which spares a reader from pairing the two. */
static void write_span(byte_buffer *out, const trace_event *event, uint64_t start, uint64_t end) {
    begin_span_event(out, event, "b", start);
    begin_facts(out, event);
    begin_member(out, "dur");
    write_thousandths(out, time_since(start, end));
    htch__buffer_text(out, "}}");
    begin_span_event(out, event, "e", end);
    htch__buffer_text(out, "}");
}

void htch__trace_write_event(byte_buffer *out, const trace_event *event, uint64_t origin) {
    const uint64_t start = time_since(origin, event->start);
    const uint64_t end = time_since(origin, event->end);
    switch (event->shape) {
    case TRACE_SLICE:
        begin_event(out, event, "X", start);
        begin_member(out, "dur");
        write_thousandths(out, time_since(start, end));
        break;
    case TRACE_SPAN:
        write_span(out, event, start, end);
        return;
    case TRACE_BEGIN:
        begin_span_event(out, event, "b", start);
        break;
    case TRACE_END:
        begin_span_event(out, event, "e", start);
        break;
    case TRACE_INSTANT:
        begin_event(out, event, "i", start);
        htch__buffer_text(out, event->world > 0 ? ",\"s\":\"p\"" : ",\"s\":\"t\"");
        break;
    case TRACE_COUNTER:
        begin_event(out, event, "C", start);
        break;
    case TRACE_WORLD_NAME:
        write_name(out, event, "process_name", "world", event->world);
        return;
    case TRACE_THREAD_NAME:
        write_name(out, event, "thread_name", "worker", event->worker);
        return;
    }
    begin_facts(out, event);
    htch__buffer_text(out, "}}");
}
