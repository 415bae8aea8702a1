/* Runs another program. This is POSIX, as libuv cannot tell what a child has used. */
#ifndef BENCH_CHILD_H
#define BENCH_CHILD_H

#include <stdio.h>
#include <sys/types.h>

typedef struct child {
    const char *program;
    pid_t id;
    FILE *output;
} child;

typedef struct child_usage {
    double processor_seconds;
    double peak_bytes; /* resident; never less than this process had when the child started */
} child_usage;

/* `arguments` begin with the program's path, and end with NULL. */
child child_start(const char *const *arguments);
/* Drops the rest of its output, and requires that it succeeds. */
child_usage child_finish(child running);

#endif
