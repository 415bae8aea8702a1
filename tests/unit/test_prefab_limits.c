#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/prefab_fixture.h"

#define MIB ((size_t)1 << 20)

/* Files "0" to `last`. Each is `before`, the next one's key and `after`, but the last is `end`. */
static void add_chain(int last, const char *before, const char *after, const char *end) {
    for (int i = 0; i <= last; i++) {
        char key[16];
        (void)snprintf(key, sizeof key, "%d", i);
        if (i < last) {
            add_prefab(key, "%s'@%d'%s", before, i + 1, after);
        } else {
            add_prefab(key, "%s", end);
        }
    }
}

/* Members "0" and up, each with the same value. The caller frees it. */
static char *members(size_t count, const char *each) {
    const size_t room = count * (strlen(each) + 16) + 1;
    char *text = calloc(room, 1);
    ck_assert_ptr_nonnull(text);
    for (size_t i = 0, used = 0; i < count; i++) {
        used += (size_t)snprintf(text + used, room - used, "%s'%zu':%s", i > 0 ? "," : "", i, each);
    }
    return text;
}

static void add_members(const char *key, const char *before, size_t count, const char *each,
                        const char *after) {
    char *text = members(count, each);
    add_prefab(key, "%s%s%s", before, text, after);
    free(text);
}

static void assert_too_large(const char *key, const char *cause) {
    assert_status(prefab_set_merge(&test_prefabs, key), HTCH_TOO_LARGE);
    assert_mentions(htch_last_error(), cause);
}

/* [L] */
START_TEST(a_chain_has_32_bases_at_most) {
    add_chain(33, "{'base':", "}", "{'pool':{'max':7}}");
    ck_assert_str_eq(merged_json("1"), "{'pool':{'max':7}}");
    assert_too_large("0", "32:1:9: base: the chain of bases is longer than the limit of 32");
}

/* [L] */
START_TEST(children_nest_32_deep_at_most) {
    add_chain(33, "{'children':{'x':{'base':", "}}}", "{'components':{'c':{'a':[1]}}}");
    assert_ok(prefab_set_merge(&test_prefabs, "1"));
    ck_assert_uint_eq(test_prefabs.merged.tree.node_count, 33);
    assert_too_large("0", "deeper than the limit of 32");
}

static void add_nested(const char *key, int depth) {
    byte_buffer *text = prefab_set_add(&test_prefabs, key, "{", 1);
    for (int i = 0; i < depth; i++) {
        htch__buffer_text(text, "\"children\":{\"x\":{");
    }
    for (int i = 0; i <= 2 * depth; i++) {
        htch__buffer_text(text, "}");
    }
}

/* [L] A level of children takes two of a file's 64 levels of nesting. */
START_TEST(one_file_holds_31_levels_of_children) {
    add_nested("31", 31);
    add_nested("32", 32);
    assert_ok(prefab_set_merge(&test_prefabs, "31"));
    assert_too_large("32", "64");
}

/* [L] */
START_TEST(a_tree_has_4096_instances_at_most) {
    add_members("full", "{'children':{", 4095, "{}", "}}");
    add_prefab("over", "{'base':'@full','children':{'7':{'children':{'x':{}}}}}");
    add_prefab("swapped", "{'base':'@full','children':{'7':null,'x':{}}}");
    assert_ok(prefab_set_merge(&test_prefabs, "swapped"));
    ck_assert_uint_eq(test_prefabs.merged.tree.node_count, 4096);
    assert_too_large("over", "4096 instances");
}

/* [L] */
START_TEST(children_that_multiply_are_refused_in_little_memory) {
    for (int i = 0; i < 30; i++) {
        char key[16];
        char child[32];
        (void)snprintf(key, sizeof key, "%d", i);
        (void)snprintf(child, sizeof child, "{'base':'@%d'}", i + 1);
        add_members(key, "{'children':{", 10, child, "}}");
    }
    add_prefab("30", "{}");
    prefab_heap.cap = 4 * MIB;
    assert_too_large("0", "4096 instances");
}

/* [L] */
START_TEST(a_large_merge_is_refused_before_it_is_allocated) {
    add_members("part", "{'components':{'c':{", 2000, "[1,2,3,[4]]", "}}}");
    add_members("ship", "{'children':{", 1000, "{'base':'@part'}", "}}");
    prefab_heap.cap = 8 * MIB;
    assert_too_large("ship", "larger than the limit of 16777216 bytes");
}

/* [L] */
START_TEST(only_what_is_left_counts_for_size) {
    const char *exact = "{'components':{'c':{'a':[-12,1e9,0.5,true,null,'@b',{}],'b':{'c':''}}}}";
    add_prefab("exact", "%s", exact);
    add_prefab("replaced", "{'base':'@exact','components':{'c':{'a':'some twenty letters'}}}");
    add_prefab("over", "{'base':'@exact','components':{'c':{'d':1}}}");
    test_prefabs.max_size = strlen(exact);
    assert_ok(prefab_set_merge(&test_prefabs, "exact"));
    assert_ok(prefab_set_merge(&test_prefabs, "replaced"));
    assert_too_large("over", "once merged");
}

START_TEST(a_merge_that_keeps_nothing_is_bounded_too) {
    add_members("part", "{'components':{", 20000, "null", "}}");
    add_members("ship", "{'children':{", 4000, "{'base':'@part'}", "}}");
    assert_too_large("ship", "use fewer or smaller bases");
}

START_TEST(wide_objects_merge) {
    add_members("base", "{'components':{'c':{", 100000, "'@a.png'", "}}}");
    add_members("variant", "{'base':'@base','components':{'c':{", 50000, "'@b.prefab'", "}}}");
    assert_ok(prefab_set_merge(&test_prefabs, "variant"));
    const value *fields = htch__value_member(test_prefabs.merged.tree.nodes[0].components, "c");
    ck_assert_uint_eq(fields->list.count, 100000);
    ck_assert_str_eq(fields->list.items[49999].reference.key, "b.prefab");
    ck_assert_str_eq(fields->list.items[50000].reference.key, "a.png");
    ck_assert_uint_eq(test_prefabs.merged.tree.link_count, 1);
}

void add_tests(TCase *tests) {
    use_prefab_fixture(tests);
    tcase_add_test(tests, a_chain_has_32_bases_at_most);
    tcase_add_test(tests, children_nest_32_deep_at_most);
    tcase_add_test(tests, one_file_holds_31_levels_of_children);
    tcase_add_test(tests, a_tree_has_4096_instances_at_most);
    tcase_add_test(tests, children_that_multiply_are_refused_in_little_memory);
    tcase_add_test(tests, a_large_merge_is_refused_before_it_is_allocated);
    tcase_add_test(tests, only_what_is_left_counts_for_size);
    tcase_add_test(tests, a_merge_that_keeps_nothing_is_bounded_too);
    tcase_add_test(tests, wide_objects_merge);
}
