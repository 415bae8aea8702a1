/* Runs the demo as a user would, and reads what it prints. */
#ifndef HTCH_TESTS_DEMO_H
#define HTCH_TESTS_DEMO_H

#include "support/tool.h"

/* Two minutes of real time: a run that a test means to stop still ends by itself. */
#define UNTIL_STOPPED "--frames", "7200"

#define START_DEMO(...)                                                                            \
    start_with((tool_setting){.program = HATCHERY_DEMO}, (const char *const[]){__VA_ARGS__, NULL})
/* Both check the exit status and return the result. */
#define FINISH_DEMO(status, process)                                                               \
    check_exit(finish_process(process), (status), __FILE__, __LINE__)
#define RUN_DEMO(status, ...) FINISH_DEMO(status, START_DEMO(__VA_ARGS__))

/* A row of the pools' table. */
typedef struct pool_line {
    long live, idle, peak, spawned, created;
    bool is_released;
} pool_line;

pool_line pool_in(const char *out, const char *name);
/* The number that follows `label`. */
long number_after(const char *out, const char *label);
/* Waits until a line of the file holds `part`, and returns the number that follows it, or 0. */
long await_output(const char *path, const char *part);
/* Asks it to quit. The demo then prints its table and exits. */
void interrupt(tool_process demo);

#endif
