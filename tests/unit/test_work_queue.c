#include "os/work_queue.h"
#include "support/check_main.h"

#define ITEM_COUNT 1000

/* [A5] */
START_TEST(items_leave_in_order_after_removals_and_changes) {
    static work_item items[ITEM_COUNT];
    work_queue queue = {0};
    for (int i = 0; i < ITEM_COUNT; i++) {
        htch__queue_push(&queue, &items[i], (work_rank){i * 37 % 11, (uint64_t)i / 50});
    }
    for (int i = 0; i < ITEM_COUNT; i += 4) {
        htch__queue_remove(&items[i]);
        htch__queue_set_priority(&items[i + 1], i % 13);
    }
    size_t count = 0;
    for (const work_item *previous = NULL; queue.first != NULL; count++) {
        work_item *item = queue.first;
        ck_assert_uint_le(item->right_length, 10);
        htch__queue_remove(item);
        ck_assert(item->queue == NULL && (item - items) % 4 != 0);
        if (previous != NULL) {
            ck_assert_int_ge(previous->rank.priority, item->rank.priority);
            ck_assert(previous->rank.priority > item->rank.priority || previous < item);
        }
        previous = item;
    }
    ck_assert_uint_eq(count, ITEM_COUNT * 3 / 4);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, items_leave_in_order_after_removals_and_changes);
}
