/* The input is up to four documents with a form feed between them: "a", "b", "d/c" and "d/d". They
 * may use each other as bases. What a merge prints must be a prefab that merges to the same text.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/prefab_set.h"
#include "support/test_allocator.h"

#define MERGED_SIZE_MAX ((size_t)64 << 10)

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const char *const keys[] = {"a", "b", "d/c", "d/d"};

static void require(bool condition, const char *what) {
    if (!condition) {
        (void)fprintf(stderr, "%s (%s)\n", what, htch_last_error());
        abort();
    }
}

static void check_round_trip(const prefab_set *first) {
    prefab_set second = {.allocator = first->allocator};
    prefab_set_add(&second, "elsewhere/copy", first->json.bytes, first->json.size);
    const htch_status status = prefab_set_merge(&second, "elsewhere/copy");
    /* Children that came from bases can nest deeper than one file may. */
    if (status != HTCH_TOO_LARGE) {
        require(status == HTCH_OK, "the merged text is not a prefab");
        require(strcmp((const char *)first->json.bytes, (const char *)second.json.bytes) == 0,
                "the merged text changed when merged again");
        require(first->merged.tree.link_count == second.merged.tree.link_count, "links changed");
    }
    prefab_set_clear(&second);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    test_allocator heap;
    test_allocator_init(&heap);
    prefab_set set = {.allocator = &heap.allocator, .max_size = MERGED_SIZE_MAX};
    for (size_t i = 0, start = 0; i < COUNT_OF(keys) && start < size; i++) {
        const uint8_t *end = memchr(data + start, '\f', size - start);
        const size_t length = end != NULL ? (size_t)(end - data) - start : size - start;
        prefab_set_add(&set, keys[i], data + start, length);
        start += length + 1;
    }
    for (size_t i = 0; i < set.count; i++) {
        if (prefab_set_merge(&set, keys[i]) == HTCH_OK) {
            check_round_trip(&set);
        }
    }
    prefab_set_clear(&set);
    require(heap.blocks == 0, "memory leaked");
    return 0;
}
