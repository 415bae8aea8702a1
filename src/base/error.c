#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/ascii.h"

static THREAD_LOCAL saved_error last_error;

static void forget_place(void) {
    last_error.place.line = 0;
    last_error.place.column = 0;
    last_error.place.file[0] = '\0';
}

static void append_text(saved_error *message, const char *text) {
    static const char ellipsis[] = "...";
    const size_t used = strlen(message->text);
    const size_t room = ERROR_CAPACITY - 1 - used;
    const size_t length = strlen(text);
    if (length <= room) {
        memcpy(message->text + used, text, length + 1);
        return;
    }
    memcpy(message->text + used, text, room);
    size_t end = ERROR_CAPACITY - sizeof ellipsis;
    while (end > 0 && htch__is_continuation_byte(message->text[end])) {
        end--;
    }
    memcpy(message->text + end, ellipsis, sizeof ellipsis);
}

PRINTF_LIKE(3, 0)
static void compose(const char *before, const char *after, const char *format, va_list arguments) {
    /* One byte over, so that append_text sees a middle that is too long and cuts it cleanly. */
    char middle[ERROR_CAPACITY + 1];
    if (vsnprintf(middle, sizeof middle, format, arguments) < 0) {
        middle[0] = '\0';
    }
    saved_error message;
    message.text[0] = '\0';
    append_text(&message, before);
    append_text(&message, middle);
    append_text(&message, after);
    memcpy(last_error.text, message.text, strlen(message.text) + 1);
}

void htch__error_set(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    compose("", "", format, arguments);
    va_end(arguments);
    forget_place();
}

void htch__error_prepend(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    compose("", last_error.text, format, arguments);
    va_end(arguments);
    forget_place();
}

void htch__error_append(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    compose(last_error.text, "", format, arguments);
    va_end(arguments);
}

void htch__error_set_text(const char *text) {
    htch__error_clear();
    append_text(&last_error, text);
}

void htch__error_locate(const char *file, uint32_t line, uint32_t column) {
    error_place place = {.line = line, .column = column};
    (void)snprintf(place.file, sizeof place.file, "%s", file);
    if (line == 0) {
        htch__error_prepend("%s: ", file);
    } else {
        htch__error_prepend("%s:%u:%u: ", file, (unsigned)line, (unsigned)column);
    }
    last_error.place = place;
}

const error_place *htch__error_place(void) {
    return &last_error.place;
}

static void copy_error(saved_error *to, const saved_error *from) {
    memcpy(to->text, from->text, strlen(from->text) + 1);
    memcpy(to->place.file, from->place.file, strlen(from->place.file) + 1);
    to->place.line = from->place.line;
    to->place.column = from->place.column;
}

void htch__error_save(saved_error *saved) {
    copy_error(saved, &last_error);
}

void htch__error_restore(const saved_error *saved) {
    copy_error(&last_error, saved);
}

void htch__error_clear(void) {
    last_error.text[0] = '\0';
    forget_place();
}

const char *htch__hook_failure_reason(void) {
    if (last_error.text[0] == '\0') {
        return "it returned false (htch_fail gives a reason)";
    }
    return last_error.text;
}

const char *htch_last_error(void) {
    return last_error.text;
}

bool htch_fail(const char *why) {
    htch__error_set("%s", why != NULL ? why : "");
    return false;
}

const char *htch_status_name(htch_status status) {
    static const char *const names[] = {
        [HTCH_OK] = "ok",
        [HTCH_INVALID] = "invalid",
        [HTCH_NO_MEMORY] = "no_memory",
        [HTCH_NOT_FOUND] = "not_found",
        [HTCH_EXISTS] = "exists",
        [HTCH_STALE] = "stale",
        [HTCH_NOT_LOADED] = "not_loaded",
        [HTCH_FULL] = "full",
        [HTCH_CANCELLED] = "cancelled",
        [HTCH_SHUT_DOWN] = "shut_down",
        [HTCH_IO_ERROR] = "io_error",
        [HTCH_BAD_DATA] = "bad_data",
        [HTCH_UNSUPPORTED] = "unsupported",
        [HTCH_TOO_LARGE] = "too_large",
        [HTCH_TIMED_OUT] = "timed_out",
        [HTCH_HOOK_FAILED] = "hook_failed",
    };
    const size_t index = (size_t)status;
    return index < COUNT_OF(names) ? names[index] : "unknown";
}
