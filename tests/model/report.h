/* Failures and the trace. Every way of failing prints the command that replays the episode. */
#ifndef HTCH_MODEL_REPORT_H
#define HTCH_MODEL_REPORT_H

#include <stdbool.h>
#include <stdint.h>

#include <hatchery/base.h>

#include "base/compiler.h"

/* A set of statuses, reasons or components. */
#define BIT(n) (1U << (n))

#define EXPECT(condition, ...) ((condition) ? (void)0 : disagree(__FILE__, __LINE__, __VA_ARGS__))
#define EXPECT_STATUS(status, allowed) expect_status(__FILE__, __LINE__, status, allowed)
#define TRACE(...) (tracing ? trace(__VA_ARGS__) : (void)0)

extern bool tracing;

void report_crashes(void);
void report_episode(const char *program, uint64_t seed);
/* A leak that a sanitizer finds at exit is no fault of the last seed. */
void report_end(void);

_Noreturn void disagree(const char *file, int line, const char *format, ...) PRINTF_LIKE(3, 4);
void expect_status(const char *file, int line, htch_status status, uint32_t allowed);
void trace(const char *format, ...) PRINTF_LIKE(1, 2);

#endif
