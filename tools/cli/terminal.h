/* Output for people. Everything that is formatted here is escaped, and ends with a new line. */
#ifndef HTCH_CLI_TERMINAL_H
#define HTCH_CLI_TERMINAL_H

#include <stdbool.h>

#include "text.h"

typedef enum severity {
    LEVEL_ERROR,
    LEVEL_WARNING,
} severity;

const char *htch__severity_name(severity level);

/* Messages and help call the program by the last part of `path`, or "hatchery" if that is NULL. */
void htch__program_set_name(const char *path);
const char *htch__program_name(void);

void htch__print_line(const char *format, ...) PRINTF_LIKE(1, 2);
/* "PLACE: error: MESSAGE" on stderr. */
void htch__print_diagnostic(const char *place, severity level, const char *message);
void htch__print_error(const char *format, ...) PRINTF_LIKE(1, 2);
void htch__print_warning(const char *format, ...) PRINTF_LIKE(1, 2);

/* The ending of a noun for that many. */
const char *htch__plural(size_t count);

/* Draws a bar on stderr, if that is a terminal. Any other output from here removes it. */
void htch__progress_show(size_t done, size_t total);
void htch__progress_hide(void);

#endif
