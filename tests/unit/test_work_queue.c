#include "os/allocator.h"
#include "os/work_queue.h"
#include "support/check_main.h"

#define ITEM_COUNT 1000

/* [A5] */
START_TEST(items_leave_in_order_after_removals_and_changes) {
    static work_item items[ITEM_COUNT];
    work_queue queue = {.allocator = htch__default_allocator()};
    for (int i = 0; i < ITEM_COUNT; i++) {
        ck_assert(htch__queue_push(&queue, &items[i], (work_rank){i * 37 % 11, (uint64_t)i / 50}));
    }
    for (int i = 0; i < ITEM_COUNT; i += 4) {
        htch__queue_remove(&queue, &items[i]);
        htch__queue_set_priority(&queue, &items[i + 1], i % 13);
    }
    ck_assert_uint_eq(queue.count, ITEM_COUNT * 3 / 4);
    const work_item *previous = htch__queue_pop(&queue);
    while (queue.count > 0) {
        const work_item *item = htch__queue_pop(&queue);
        ck_assert(item->place == 0 && (item - items) % 4 != 0);
        ck_assert_int_ge(previous->rank.priority, item->rank.priority);
        ck_assert(previous->rank.priority > item->rank.priority || previous < item);
        previous = item;
    }
    htch__queue_free(&queue);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, items_leave_in_order_after_removals_and_changes);
}
