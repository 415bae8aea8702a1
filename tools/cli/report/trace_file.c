/* A trace is one JSON array that can be hundreds of megabytes long. This file finds where each of
 * its objects ends, and gives only that much to the parser. */
#include "report/trace_file.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "codec/json/json.h"
#include "os/file.h"
#include "text.h"

#define CHUNK_SIZE ((size_t)256 << 10)
#define EVENT_SIZE_MAX ((size_t)1 << 20)

typedef enum scan_state {
    BEFORE_ARRAY,
    BETWEEN_EVENTS,
    IN_EVENT,
    IN_STRING,
    AFTER_BACKSLASH,
    AFTER_ARRAY,
} scan_state;

typedef struct trace_scanner {
    trace_visitor *visit;
    void *user;
    scan_state state;
    size_t depth;
    uint64_t line, event_line;
    bool is_at_line_start;
    bool has_met_zero;
    byte_buffer event; /* as much of it as earlier chunks had */
} trace_scanner;

static bool is_within_event(const trace_scanner *scanner) {
    return scanner->state >= IN_EVENT && scanner->state <= AFTER_BACKSLASH;
}

static bool is_space(char byte) {
    return byte == ' ' || byte == '\n' || byte == '\r' || byte == '\t';
}

static htch_status give_event(trace_scanner *scanner) {
    memory_arena arena = {.allocator = &htch__tool_allocator};
    const json_options options = {.file = "", .max_size = SIZE_MAX};
    const value *event = NULL;
    htch_status status =
        htch__json_parse(&arena, scanner->event.bytes, scanner->event.size, &options, &event);
    if (status == HTCH_OK) {
        status = scanner->visit(event, scanner->user);
    } else {
        /* The parser's place is within the event, and would only mislead. */
        htch__error_set("this event is damaged%s", strstr(htch_last_error(), ": "));
    }
    htch__arena_free(&arena);
    scanner->event.size = 0;
    return status;
}

static htch_status scan_outside_event(trace_scanner *scanner, char byte) {
    scanner->event_line = scanner->line;
    if (is_space(byte) || (scanner->state == BETWEEN_EVENTS && byte == ',')) {
        return HTCH_OK;
    }
    if (scanner->state == BEFORE_ARRAY) {
        scanner->state = BETWEEN_EVENTS;
        return byte == '[' ? HTCH_OK
                           : FAILURE(HTCH_BAD_DATA, "this is not a trace, which begins with \"[\"; "
                                                    "give the file that htch_trace_start wrote");
    }
    if (scanner->state == AFTER_ARRAY) {
        return FAILURE(HTCH_BAD_DATA, "there is more text after the end of the trace");
    }
    if (byte != '{' && byte != ']') {
        return FAILURE(HTCH_BAD_DATA, "an event must begin here, with \"{\"");
    }
    scanner->state = byte == '{' ? IN_EVENT : AFTER_ARRAY;
    scanner->depth = 1;
    return HTCH_OK;
}

/* An event that lacks a quote or a brace would swallow the rest of the file, and pass for a cut. */
static htch_status scan_within_event(trace_scanner *scanner, char byte) {
    if ((scanner->state != IN_EVENT && byte == '\n') ||
        (scanner->is_at_line_start && byte == '{')) {
        return FAILURE(HTCH_BAD_DATA, "this event is damaged: a quote or a brace is missing");
    }
    if (scanner->state == AFTER_BACKSLASH) {
        scanner->state = IN_STRING;
    } else if (byte == '"') {
        scanner->state = scanner->state == IN_STRING ? IN_EVENT : IN_STRING;
    } else if (scanner->state == IN_STRING) {
        scanner->state = byte == '\\' ? AFTER_BACKSLASH : IN_STRING;
    } else if (byte == '{') {
        scanner->depth++;
    } else if (byte == '}' && --scanner->depth == 0) {
        scanner->state = BETWEEN_EVENTS;
    }
    return HTCH_OK;
}

/* A power cut can leave zeros where the end of a file should be. */
static htch_status scan_byte(trace_scanner *scanner, char byte) {
    if (byte == '\0' && scanner->state != BEFORE_ARRAY) {
        scanner->has_met_zero = true;
        return HTCH_OK;
    }
    if (scanner->has_met_zero) {
        return FAILURE(HTCH_BAD_DATA, "the file has zero bytes here: it is damaged, or is UTF-16");
    }
    const htch_status status = is_within_event(scanner) ? scan_within_event(scanner, byte)
                                                        : scan_outside_event(scanner, byte);
    scanner->is_at_line_start = byte == '\n';
    scanner->line += byte == '\n';
    return status;
}

static htch_status scan_chunk(trace_scanner *scanner, const char *bytes, size_t size) {
    size_t start = 0;
    for (size_t i = 0; i < size; i++) {
        const bool was_within = is_within_event(scanner);
        htch_status status = scan_byte(scanner, bytes[i]);
        if (!was_within) {
            start = i;
        } else if (status == HTCH_OK && !is_within_event(scanner)) {
            htch__buffer_append(&scanner->event, bytes + start, i + 1 - start);
            status = give_event(scanner);
        }
        if (status != HTCH_OK) {
            return status;
        }
    }
    if (is_within_event(scanner) && !scanner->has_met_zero) {
        htch__buffer_append(&scanner->event, bytes + start, size - start);
    }
    if (scanner->event.size > EVENT_SIZE_MAX) {
        return FAILURE(HTCH_TOO_LARGE, "this event is longer than the limit of 1 MiB");
    }
    return HTCH_OK;
}

static size_t byte_order_mark_size(const char *bytes, size_t size) {
    return size >= 3 && memcmp(bytes, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
}

/* A trace that is still being written is read as far as it had got. */
static htch_status scan_file(trace_scanner *scanner, int descriptor, uint64_t file_size) {
    char *chunk = htch__array_new(CHUNK_SIZE, 1);
    htch_status status = HTCH_OK;
    for (uint64_t at = 0; at < file_size && status == HTCH_OK; at += CHUNK_SIZE) {
        const size_t size = file_size - at < CHUNK_SIZE ? (size_t)(file_size - at) : CHUNK_SIZE;
        const int error = htch__file_read(descriptor, at, chunk, size);
        const size_t skipped = at == 0 ? byte_order_mark_size(chunk, size) : 0;
        status = error == 0 ? scan_chunk(scanner, chunk + skipped, size - skipped)
                            : htch__file_failure(error, "read it");
    }
    free(chunk);
    if (status == HTCH_OK && scanner->state == BEFORE_ARRAY) {
        return FAILURE(HTCH_BAD_DATA, "the file is empty");
    }
    return status;
}

htch_status htch__trace_file_read(const char *path, trace_visitor *visit, void *user,
                                  bool *is_cut) {
    trace_scanner scanner = {.visit = visit, .user = user, .line = 1, .event = new_text()};
    int descriptor = NO_DESCRIPTOR;
    file_facts facts;
    const int error = htch__file_open(path, true, &descriptor, &facts);
    htch_status status = HTCH_OK;
    if (error != 0) {
        status = htch__file_failure(error, "open it");
    } else if (facts.kind != PATH_FILE) {
        status = FAILURE(HTCH_INVALID, "a trace must be a file, not a folder or a pipe");
    } else {
        status = scan_file(&scanner, descriptor, facts.size);
    }
    (void)htch__file_close(&descriptor);
    htch__buffer_free(&scanner.event);
    *is_cut = scanner.state != AFTER_ARRAY;
    if (status != HTCH_OK && scanner.event_line > 0) {
        htch__error_prepend("%s:%" PRIu64 ": ", path, scanner.event_line);
    } else if (status != HTCH_OK) {
        htch__error_prepend("%s: ", path);
    }
    return status;
}
