/* What every test program shares. It defines add_tests(), and main() comes from here. */
#ifndef HTCH_SUPPORT_CHECK_MAIN_H
#define HTCH_SUPPORT_CHECK_MAIN_H

#include <check.h>

#include <hatchery/base.h>

#include "support/skip.h"

void add_tests(TCase *tests);

/* Checks a status, and shows the library's message if it is another. */
#define assert_status(call, expected) check_status((call), (expected), #call, __FILE__, __LINE__)
#define assert_ok(call) assert_status(call, HTCH_OK)
/* Checks that `text` holds `part`, whatever the letter case. */
#define assert_mentions(text, part) check_mentions((text), (part), __FILE__, __LINE__)

void check_status(htch_status status, htch_status expected, const char *call, const char *file,
                  int line);
void check_mentions(const char *text, const char *part, const char *file, int line);
/* Checks that a call either worked or says that memory ran out. Returns whether it worked. */
bool assert_ok_or_no_memory(htch_status status);

#endif
