#include "terminal.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <uv.h>

#define STDERR_DESCRIPTOR 2
#define BAR_WIDTH 30
#define REDRAW_NANOSECONDS 50000000

static int drawn_width; /* of the bar, or 0 */

static bool stderr_is_terminal(void) {
    return uv_guess_handle(STDERR_DESCRIPTOR) == UV_TTY;
}

static bool wants_color(void) {
    const char *no_color = getenv("NO_COLOR");
    const char *terminal = getenv("TERM");
    const bool is_dumb = terminal != NULL && strcmp(terminal, "dumb") == 0;
    return (no_color == NULL || no_color[0] == '\0') && !is_dumb && stderr_is_terminal();
}

const char *severity_name(severity level) {
    return level == SEVERITY_ERROR ? "error" : "warning";
}

void print_line(const char *format, ...) {
    text raw = {0};
    va_list arguments;
    va_start(arguments, format);
    text_add_list(&raw, format, arguments);
    va_end(arguments);

    text line = {0};
    text_add_escaped(&line, ESCAPE_TERMINAL, raw.chars);
    progress_hide();
    puts(line.chars);
    free(line.chars);
    free(raw.chars);
}

void print_diagnostic(const char *place, severity level, const char *message) {
    text line = {0};
    text_add_escaped(&line, ESCAPE_TERMINAL, place);
    if (wants_color()) {
        const char *color = level == SEVERITY_ERROR ? "31" : "33";
        text_add(&line, ": \033[1;%sm%s:\033[0m ", color, severity_name(level));
    } else {
        text_add(&line, ": %s: ", severity_name(level));
    }
    text_add_escaped(&line, ESCAPE_TERMINAL, message);
    progress_hide();
    (void)fflush(stdout); /* both may go to one file */
    (void)fprintf(stderr, "%s\n", line.chars);
    free(line.chars);
}

void print_error(const char *format, ...) {
    text message = {0};
    va_list arguments;
    va_start(arguments, format);
    text_add_list(&message, format, arguments);
    va_end(arguments);
    print_diagnostic("hatchery", SEVERITY_ERROR, message.chars);
    free(message.chars);
}

const char *plural(size_t count) {
    return count == 1 ? "" : "s";
}

void progress_show(size_t done, size_t total) {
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

void progress_hide(void) {
    if (drawn_width > 0) {
        (void)fprintf(stderr, "\r%*s\r", drawn_width, "");
        drawn_width = 0;
    }
}
