/* One shelf for each unit test of prefabs. Single quotes in JSON stand for double ones. */
#ifndef HTCH_SUPPORT_SHELF_FIXTURE_H
#define HTCH_SUPPORT_SHELF_FIXTURE_H

#include "support/check_main.h"
#include "support/shelf.h"
#include "support/test_allocator.h"

extern prefab_shelf test_shelf;
extern test_allocator shelf_heap;

/* Clears the shelf after each test, and checks that nothing leaked. */
void use_shelf(TCase *tests);
/* `format` is printf's. */
void shelve(const char *key, const char *format, ...) PRINTF_LIKE(2, 3);
/* The JSON of a merge that must succeed. */
const char *merged_json(const char *key);

#endif
