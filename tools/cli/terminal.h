/* Output for people. Everything that is formatted here is escaped, and ends with a new line. */
#ifndef HTCH_CLI_TERMINAL_H
#define HTCH_CLI_TERMINAL_H

#include <stdbool.h>

#include "text.h"

typedef enum severity {
    LEVEL_ERROR,
    LEVEL_WARNING,
} severity;

const char *severity_name(severity level);

void print_line(const char *format, ...) PRINTF_LIKE(1, 2);
/* "PLACE: error: MESSAGE" on stderr. */
void print_diagnostic(const char *place, severity level, const char *message);
void print_error(const char *format, ...) PRINTF_LIKE(1, 2);
void print_warning(const char *format, ...) PRINTF_LIKE(1, 2);

/* The ending of a noun for that many. */
const char *plural(size_t count);

/* Draws a bar on stderr, if that is a terminal. Any other output from here removes it. */
void progress_show(size_t done, size_t total);
void progress_hide(void);

#endif
