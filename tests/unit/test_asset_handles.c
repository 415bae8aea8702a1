#include "assets/handles.h"
#include "os/allocator.h"
#include "support/check_main.h"

/* [G4] */
START_TEST(an_id_never_comes_back_even_after_the_last_generation) {
    int target = 0;
    handle_table table = {.allocator = htch__default_allocator()};
    const uint64_t first = htch__handles_add(&table, &target);
    htch__handles_remove(&table, first);
    table.slots[0].generation = UINT32_MAX;
    const uint64_t last = htch__handles_add(&table, &target);
    ck_assert_ptr_eq(htch__handles_get(&table, last), &target);
    htch__handles_remove(&table, last);

    const uint64_t next = htch__handles_add(&table, &target);
    ck_assert_ptr_eq(htch__handles_get(&table, next), &target);
    ck_assert_ptr_null(htch__handles_get(&table, first));
    ck_assert_ptr_null(htch__handles_get(&table, last));
    ck_assert_uint_eq(table.count, 2);
    htch__handles_free(&table);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, an_id_never_comes_back_even_after_the_last_generation);
}
