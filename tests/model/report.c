#include "report.h"

#include <inttypes.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "model.h"

bool tracing;

static char replay[512];
static size_t replay_size;

static void print_replay(void) {
    if (write(STDERR_FILENO, replay, replay_size) < 0) {
        _Exit(EXIT_FAILURE);
    }
}

static void on_signal(int number) {
    print_replay();
    _Exit(128 + number);
}

/* The sanitizers call these two for their defaults. Aborting brings them to on_signal(). */
const char *__asan_default_options(void) {
    return "abort_on_error=1";
}

const char *__ubsan_default_options(void) {
    return "abort_on_error=1";
}

void report_crashes(void) {
    (void)signal(SIGABRT, on_signal);
    (void)signal(SIGINT, on_signal);
    (void)signal(SIGTERM, on_signal);
#if !defined(HATCHERY_SANITIZED)
    (void)signal(SIGSEGV, on_signal);
#endif
}

void report_episode(const char *program, uint64_t seed) {
    const int size = snprintf(replay, sizeof replay,
                              "Seed %" PRIu64 " did not finish. To replay it:\n"
                              "  %.300s --replay %" PRIu64 "\n",
                              seed, program, seed);
    replay_size = size > 0 ? (size_t)size : 0;
}

void report_end(void) {
    replay_size = 0;
}

void disagree(const char *file, int line, const char *format, ...) {
    (void)fflush(stdout);
    (void)fprintf(stderr, "%s:%d: after %" PRIu64 " operations: ", file, line, model.operations);
    va_list arguments;
    va_start(arguments, format);
    (void)vfprintf(stderr, format, arguments);
    va_end(arguments);
    (void)fputc('\n', stderr);
    print_replay();
    _Exit(EXIT_FAILURE);
}

void expect_status(const char *file, int line, htch_status status, uint32_t allowed) {
    if (allowed & BIT(status)) {
        return;
    }
    htch_status expected = HTCH_OK;
    while (expected < HTCH_HOOK_FAILED && !(allowed & BIT(expected))) {
        expected++;
    }
    disagree(file, line, "expected %s%s, got %s (last error: %s)", htch_status_name(expected),
             allowed == BIT(expected) ? "" : " or the like", htch_status_name(status),
             htch_last_error());
}

void trace(const char *format, ...) {
    printf("%*s", (int)model.depth * 4, "");
    va_list arguments;
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
    putchar('\n');
    (void)fflush(stdout);
}
