#include "terminal.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <uv.h>

#include "files/key.h"
#include "os/file.h"
#include "os/program.h"

#define STDERR_DESCRIPTOR 2
#define BAR_WIDTH 30
#define REDRAW_NANOSECONDS 50000000

static int drawn_width; /* of the bar, or 0 */

static char program_name[64] = "hatchery";

void htch__program_set_name(const char *path) {
    byte_buffer name = new_text();
    htch__text_add_escaped(&name, path != NULL ? path + htch__folder_length(path) : "");
    if (htch__key_has_extension(chars_of(&name), ".exe")) {
        name.size -= strlen(".exe");
    }
    const bool fits = name.size > 0 && name.size < sizeof program_name;
    (void)snprintf(program_name, sizeof program_name, "%.*s", fits ? (int)name.size : -1,
                   fits ? chars_of(&name) : "hatchery");
    htch__buffer_free(&name);
}

const char *htch__program_name(void) {
    return program_name;
}

static bool stderr_is_terminal(void) {
    return uv_guess_handle(STDERR_DESCRIPTOR) == UV_TTY;
}

static bool wants_color(void) {
    const char *no_color = getenv("NO_COLOR");
    const char *terminal = getenv("TERM");
    const bool is_dumb = terminal != NULL && strcmp(terminal, "dumb") == 0;
    return (no_color == NULL || no_color[0] == '\0') && !is_dumb && htch__program_can_show_color();
}

const char *htch__severity_name(severity level) {
    return level == LEVEL_ERROR ? "error" : "warning";
}

void htch__print_line(const char *format, ...) {
    byte_buffer raw = new_text();
    va_list arguments;
    va_start(arguments, format);
    htch__buffer_format_list(&raw, format, arguments);
    va_end(arguments);

    byte_buffer line = new_text();
    htch__text_add_escaped(&line, chars_of(&raw));
    htch__progress_hide();
    puts(chars_of(&line));
    htch__buffer_free(&line);
    htch__buffer_free(&raw);
}

void htch__print_diagnostic(const char *place, severity level, const char *message) {
    byte_buffer line = new_text();
    htch__text_add_escaped(&line, place);
    if (wants_color()) {
        const char *color = level == LEVEL_ERROR ? "31" : "33";
        htch__buffer_format(&line, ": \033[1;%sm%s:\033[0m ", color, htch__severity_name(level));
    } else {
        htch__buffer_format(&line, ": %s: ", htch__severity_name(level));
    }
    htch__text_add_escaped(&line, message);
    htch__buffer_text(&line, "\n");
    htch__progress_hide();
    (void)fflush(stdout); /* both may go to one file */
    (void)fputs(chars_of(&line), stderr);
    htch__buffer_free(&line);
}

PRINTF_LIKE(2, 0) static void print_own(severity level, const char *format, va_list arguments) {
    byte_buffer message = new_text();
    htch__buffer_format_list(&message, format, arguments);
    htch__print_diagnostic(program_name, level, chars_of(&message));
    htch__buffer_free(&message);
}

void htch__print_error(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_own(LEVEL_ERROR, format, arguments);
    va_end(arguments);
}

void htch__print_warning(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_own(LEVEL_WARNING, format, arguments);
    va_end(arguments);
}

const char *htch__plural(size_t count) {
    return count == 1 ? "" : "s";
}

void htch__progress_show(size_t done, size_t total) {
    static uint64_t next_redraw;
    const uint64_t now = uv_hrtime();
    if (now < next_redraw || total == 0) {
        return;
    }
    if (!stderr_is_terminal()) {
        next_redraw = UINT64_MAX;
        return;
    }
    next_redraw = now + REDRAW_NANOSECONDS;
    char bar[BAR_WIDTH + 1] = {0};
    memset(bar, '#', BAR_WIDTH * done / total);
    drawn_width = fprintf(stderr, "\r[%-*s] %zu/%zu", BAR_WIDTH, bar, done, total);
}

void htch__progress_hide(void) {
    if (drawn_width > 0) {
        (void)fprintf(stderr, "\r%*s\r", drawn_width, "");
        drawn_width = 0;
    }
}
