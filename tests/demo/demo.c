#include "demo.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <uv.h>

#define POLL_MILLISECONDS 5
#define MOST_POLLS 24000

static const char *text_after(const char *out, const char *label) {
    const char *found = strstr(out, label);
    ck_assert_msg(found != NULL, "\"%s\" is not in:\n%.2000s", label, out);
    return found + strlen(label);
}

pool_line pool_in(const char *out, const char *name) {
    char label[32];
    (void)snprintf(label, sizeof label, "\n%s ", name);
    const char *text = text_after(out, label);

    pool_line line = {0};
    long *const columns[] = {&line.live, &line.idle, &line.peak, &line.spawned, &line.created};
    for (size_t i = 0; i < sizeof columns / sizeof *columns; i++) {
        char *end = NULL;
        *columns[i] = strtol(text, &end, 10);
        text = end;
    }
    const char *released = strstr(text, "released");
    line.is_released = released != NULL && released < strchr(text, '\n');
    return line;
}

long number_after(const char *out, const char *label) {
    return strtol(text_after(out, label), NULL, 10);
}

long await_output(const char *path, const char *part) {
    char *text = read_whole_file(path, NULL);
    for (int polls = 0; strstr(text, part) == NULL && polls < MOST_POLLS; polls++) {
        uv_sleep(POLL_MILLISECONDS);
        free(text);
        text = read_whole_file(path, NULL);
    }
    const long number = number_after(text, part);
    free(text);
    return number;
}

void interrupt(tool_process demo) {
    ck_assert_int_eq(uv_kill(demo.id, SIGTERM), 0);
}
