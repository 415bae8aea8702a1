/* One set for each unit test of prefabs. Single quotes in JSON stand for double ones. */
#ifndef HTCH_SUPPORT_PREFAB_FIXTURE_H
#define HTCH_SUPPORT_PREFAB_FIXTURE_H

#include "support/check_main.h"
#include "support/prefab_set.h"
#include "support/test_allocator.h"

extern prefab_set test_prefabs;
extern test_allocator prefab_heap;

/* Clears the set after each test, and checks that nothing leaked. */
void use_prefab_fixture(TCase *tests);
/* `format` is printf's. */
void add_prefab(const char *key, const char *format, ...) PRINTF_LIKE(2, 3);
/* The JSON of a merge that must succeed. */
const char *merged_json(const char *key);

#endif
