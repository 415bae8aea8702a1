/* A function that fails returns a status and leaves the words in this thread's last error. Callers
 * add their context on the way up, so no layer needs to know who asked. Nothing here allocates. */
#ifndef HTCH_BASE_ERROR_H
#define HTCH_BASE_ERROR_H

#include <hatchery/base.h>

#include "base/compiler.h"
#include "base/limits.h"

/* Longer messages are cut, at a whole character. */
#define ERROR_CAPACITY 4096

/* The arguments of all three may point into the last error itself. */
void htch__error_set(const char *format, ...) PRINTF_LIKE(1, 2);
void htch__error_prepend(const char *format, ...) PRINTF_LIKE(1, 2);
void htch__error_append(const char *format, ...) PRINTF_LIKE(1, 2);
/* A short, fixed message, without the cost of formatting. */
void htch__error_set_text(const char *text);

/* `return FAILURE(HTCH_BAD_DATA, "...")`. A macro, so that analysers see which status comes out. */
#define FAILURE(status, ...) (htch__error_set(__VA_ARGS__), (status))

static inline htch_status htch__no_memory(void) {
    return FAILURE(HTCH_NO_MEMORY, "out of memory");
}

static inline htch_status htch__no_memory_in(const char *file) {
    return FAILURE(HTCH_NO_MEMORY, "%s: out of memory", file);
}

/* The place that a message begins with. `file` is empty if it begins with none, and `line` is 0 if
 * the fault is of the whole file. */
typedef struct error_place {
    uint32_t line, column;
    char file[KEY_MAX + 1];
} error_place;

/* Puts "file:line:column: " in front of the last error, and keeps that place beside it until the
 * beginning of the message changes. */
void htch__error_locate(const char *file, uint32_t line, uint32_t column);
const error_place *htch__error_place(void);

/* Holds a message while game code runs, which may fail calls of its own. */
typedef struct saved_error {
    char text[ERROR_CAPACITY];
    error_place place;
} saved_error;

void htch__error_save(saved_error *saved);
void htch__error_restore(const saved_error *saved);

/* Clear before a hook that can fail. Afterwards, the reason is what it gave to htch_fail(). */
void htch__error_clear(void);
const char *htch__hook_failure_reason(void);

#endif
