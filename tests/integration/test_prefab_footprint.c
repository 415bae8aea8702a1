/* What reading a prefab asks of the process: memory, and nothing of the game's JSON libraries. */
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "support/assets_fixture.h"
#include "support/picture.h"

#define LARGE_PREFAB ((size_t)256 << 10)

static atomic_int foreign_calls;

/* json-c exports these two names as Jansson does, so in a game that links it they stand in for
 * Jansson's, as they do here. */
json_t *json_object_get(const json_t *object, const char *key) {
    (void)object;
    (void)key;
    foreign_calls++;
    return NULL;
}

void *json_object_iter_next(json_t *object, void *iter) {
    (void)object;
    (void)iter;
    foreign_calls++;
    return NULL;
}

static void *counted_malloc(size_t size) {
    foreign_calls++;
    return malloc(size);
}

START_TEST(the_games_json_libraries_are_left_alone) {
    json_set_alloc_funcs(counted_malloc, free);
    fixture_start((htch_assets_desc){0});
    fixture_put_image("s.png", 2, 2, 0);
    fixture_put("s.json", "{'frames': {'a': {'frame': {'x': 0, 'y': 0, 'w': 1, 'h': 1}}}}");
    fixture_put("a.prefab", "{'pool': {'max': 1}, 'components': {'c': {'i': '@s.json#a'}}}");
    (void)fixture_cache("a.prefab");
    ck_assert_int_eq(foreign_calls, 0);
}
END_TEST

/* The densest spellings of each kind of value. "%x" makes the members of one large object. */
static const char *const dense_items[] = {
    "0",        "[]",        "[[[[[[0]]]]]]",
    "{}",       "\"\"",      "{\"\":{\"\":{\"\":0}}}",
    "\"@@\"",   "\"@t\"",    "[0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0]",
    "\"%x\":0", "\"%x\":{}", "\"%x\":null",
};

/* [L] */
START_TEST(a_prefab_takes_at_most_twenty_times_its_size) {
    const bool is_object = strchr(dense_items[_i], '%') != NULL;
    byte_buffer text = empty_buffer();
    htch__buffer_text(&text, "{\"base\":\"@b.prefab\",\"components\":{\"c\":{\"v\":");
    for (unsigned i = 0; text.size < LARGE_PREFAB; i++) {
        htch__buffer_text(&text, i > 0 ? "," : is_object ? "{" : "[");
        htch__buffer_format(&text, dense_items[_i], i);
    }
    htch__buffer_text(&text, is_object ? "}}}}" : "]}}}");
    fixture_start((htch_assets_desc){0});
    fixture_put("t", "text");
    fixture_put("b.prefab", "{'components': {'c': {'v': {'q': 1}}}}");
    fixture_put("a.prefab", (const char *)text.bytes);
    const size_t before = fixture.heap.bytes;
    (void)fixture_cache("a.prefab");
    ck_assert_uint_le(fixture.heap.peak_bytes - before, 20 * text.size);
    htch__buffer_free(&text);
}
END_TEST

void add_tests(TCase *tests) {
    use_assets_fixture(tests);
    tcase_add_test(tests, the_games_json_libraries_are_left_alone);
    tcase_add_loop_test(tests, a_prefab_takes_at_most_twenty_times_its_size, 0,
                        COUNT_OF(dense_items));
}
