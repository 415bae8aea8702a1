#include <stdio.h>

#include "support/prefab_fixture.h"

static const struct {
    const char *base, *patch, *result;
} patches[] = {
    {"{'hp':1}", "{'hp':2}", "{'hp':2}"},
    {"{'hp':1}", "{'mp':2}", "{'hp':1,'mp':2}"},
    {"{'hp':1,'mp':2}", "{'hp':null}", "{'mp':2}"},
    {"{'hp':1}", "{'absent':null}", "{'hp':1}"},
    {"{'hp':1}", "{}", "{'hp':1}"},
    {"{'hp':1}", "{'HP':2}", "{'HP':2,'hp':1}"},
    {"{'way':[1,2,3]}", "{'way':[9]}", "{'way':[9]}"},
    {"{'way':[{'x':1}]}", "{'way':[{'y':null},null]}", "{'way':[{'y':null},null]}"},
    {"{'way':[1]}", "{'way':{'x':1,'y':null}}", "{'way':{'x':1}}"},
    {"{'way':{'x':1}}", "{'way':7}", "{'way':7}"},
    {"{'a':{'b':{'c':1,'d':2}}}", "{'a':{'b':{'c':null,'e':3}}}", "{'a':{'b':{'d':2,'e':3}}}"},
    {"{}", "{'a':{'b':{'c':null}}}", "{'a':{'b':{}}}"},
    {"{'base':1,'children':{'a':1}}", "{'children':{'b':2}}",
     "{'base':1,'children':{'a':1,'b':2}}"},
};

/* [F2] Objects merge, arrays replace, null removes. */
START_TEST(patches_apply_as_in_rfc_7396) {
    add_prefab("base", "{'components':{'c':%s}}", patches[_i].base);
    add_prefab("variant", "{'base':'@base','components':{'c':%s}}", patches[_i].patch);
    char expected[256];
    (void)snprintf(expected, sizeof expected, "{'components':{'c':%s}}", patches[_i].result);
    ck_assert_str_eq(merged_json("variant"), expected);
}

START_TEST(what_was_removed_does_not_come_back) {
    add_prefab("a", "{'components':{'c':{'old':1},'d':{'o':{'old':1}}}}");
    add_prefab("b", "{'base':'@a','components':{'c':null,'d':{'o':0}}}");
    add_prefab("c", "{'base':'@b','components':{'c':{'new':2},'d':{'o':{'new':2}}}}");
    ck_assert_str_eq(merged_json("c"), "{'components':{'c':{'new':2},'d':{'o':{'new':2}}}}");
}

static const struct {
    const char *patch, *result;
    bool reads_trail;
} child_patches[] = {
    {"{}", "{'t':{'components':{'c':{'own':1,'x':1,'y':2}}}}", true},
    {"{'t':{'components':{'c':{'x':5}}}}", "{'t':{'components':{'c':{'own':1,'x':5,'y':2}}}}",
     true},
    {"{'t':{'components':{'c':{'y':null}}}}", "{'t':{'components':{'c':{'own':1,'x':1}}}}", true},
    {"{'t':{'components':null}}", "{'t':{}}", true},
    {"{'t':{'base':'@smoke'}}", "{'t':{'components':{'c':{'own':1,'z':3}}}}", false},
    {"{'t':{'base':null}}", "{'t':{'components':{'c':{'own':1}}}}", false},
    {"{'t':null}", "{}", false},
    {"{'t':null,'u':{'base':'@smoke'}}", "{'u':{'components':{'c':{'z':3}}}}", false},
};

/* [F2] A child is a prefab written in place, and a base that a variant drops is not read. */
START_TEST(a_variant_patches_inherited_children) {
    add_prefab("trail", "{'components':{'c':{'x':1,'y':2}}}");
    add_prefab("smoke", "{'components':{'c':{'z':3}}}");
    add_prefab("ship", "{'children':{'t':{'base':'@trail','components':{'c':{'own':1}}}}}");
    add_prefab("variant", "{'base':'@ship','children':%s}", child_patches[_i].patch);
    char expected[256];
    (void)snprintf(expected, sizeof expected, "{'children':%s}", child_patches[_i].result);
    ck_assert_str_eq(merged_json("variant"), expected);
    ck_assert(prefab_set_was_read(&test_prefabs, "trail") == child_patches[_i].reads_trail);
}

START_TEST(a_variant_reaches_the_children_of_a_childs_base) {
    add_prefab("gun", "{'children':{'flash':{'base':'@missing'},'sight':{'pool':{'max':1}}}}");
    add_prefab("ship", "{'children':{'gun':{'base':'@gun'}}}");
    add_prefab("variant", "{'base':'@ship','children':{'gun':{'children':"
                          "{'flash':null,'sight':{'pool':{'prewarm':2}}}}}}");
    ck_assert_str_eq(merged_json("variant"),
                     "{'children':{'gun':{'children':{'sight':{'pool':{'max':1,'prewarm':2}}}}}}");
}

START_TEST(nodes_are_depth_first_in_the_order_written) {
    add_prefab("ship", "{'children':{'z':{'children':{'y':{}}},'m':{}}}");
    add_prefab("variant", "{'base':'@ship','children':{'a':{},'z':{'components':{'c':{}}}}}");
    assert_ok(prefab_set_merge(&test_prefabs, "variant"));
    const prefab *tree = &test_prefabs.merged.tree;
    const char *const names[] = {"", "z", "y", "m", "a"};
    const uint32_t parents[] = {0, 0, 1, 0, 0};
    ck_assert_uint_eq(tree->node_count, COUNT_OF(names));
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        ck_assert_str_eq(tree->nodes[i].name, names[i]);
        ck_assert_uint_eq(tree->nodes[i].parent, parents[i]);
        ck_assert((tree->nodes[i].components != NULL) == (i == 1));
    }
}

/* [F1] */
START_TEST(references_are_relative_to_the_file_that_holds_them) {
    add_prefab("fx/base", "{'components':{'c':{'a':'@./a.png','b':['@../b.png',{'k':'@./@2x'}]}}}");
    add_prefab("mod/x/variant", "{'base':'@../../fx/base','components':{'c':{'c':'@.\\\\c.png',"
                                "'d':'@d.png','e':'@../../@2x.png'}}}");
    ck_assert_str_eq(merged_json("mod/x/variant"),
                     "{'components':{'c':{'a':'@fx/a.png','b':['@b.png',{'k':'@fx/@2x'}],"
                     "'c':'@mod/x/c.png','d':'@d.png','e':'@/@2x.png'}}}");
}

/* [F1] */
START_TEST(a_doubled_at_is_literal_through_any_number_of_bases) {
    add_prefab("a", "{'components':{'c':{'@name':'@@home','list':['@@@'],'mail':'a@@b'}}}");
    add_prefab("b", "{'base':'@a'}");
    ck_assert_str_eq(merged_json("b"),
                     "{'components':{'c':{'@name':'@@home','list':['@@@'],'mail':'a@@b'}}}");
    const value *fields = htch__value_member(test_prefabs.merged.tree.nodes[0].components, "c");
    ck_assert_str_eq(htch__value_member(fields, "@name")->string.text, "@home");
    ck_assert_uint_eq(test_prefabs.merged.references.count, 0);
}

/* [F3] */
START_TEST(links_are_distinct_prefabs_and_a_place_is_listed_once) {
    add_prefab("part", "{'components':{'c':{'image':'@a.png','next':'@B.Prefab'}}}");
    add_prefab("ship", "{'children':{'l':{'base':'@part'},'r':{'base':'@part'}},"
                       "'components':{'c':{'x':'@b.prefab','y':'@c.prefab.json','z':'@c.json'}}}");
    assert_ok(prefab_set_merge(&test_prefabs, "ship"));
    const prefab *tree = &test_prefabs.merged.tree;
    ck_assert_uint_eq(tree->link_count, 2);
    ck_assert_str_eq(tree->links[0]->reference.key, "B.Prefab");
    ck_assert_str_eq(tree->links[1]->reference.key, "c.prefab.json");
    ck_assert_uint_eq(test_prefabs.merged.references.count, 5);
    const value *fields = htch__value_member(tree->nodes[0].components, "c");
    ck_assert_uint_eq(htch__value_member(fields, "x")->reference.index, 0);
    ck_assert(!htch__value_member(fields, "z")->reference.is_link);
}

START_TEST(numbers_keep_their_value) {
    add_prefab("a",
               "{'components':{'c':{'n':[18446744073709551615,-9223372036854775807,0.1,3.0]}}}");
    ck_assert_str_eq(
        merged_json("a"),
        "{'components':{'c':{'n':[18446744073709551615,-9223372036854775807,0.1,3]}}}");
}

/* [F2] */
START_TEST(a_cycle_is_printed_where_it_closes) {
    add_prefab("start", "{'base':'@a'}");
    add_prefab("a", "{'base':'@b'}");
    add_prefab("b", "{'children':{'x':{'base':'@c'}}}");
    add_prefab("c", "{\n  'base':'@a'}");
    assert_status(prefab_set_merge(&test_prefabs, "start"), HTCH_BAD_DATA);
    ck_assert_str_eq(htch_last_error(), "c:2:10: base: cycle of bases or children: "
                                        "a -> b -> c -> a; needed by start");
}

/* [F2] */
START_TEST(a_prefab_cannot_contain_itself) {
    add_prefab("a", "{'base':'@a'}");
    add_prefab("b", "{'children':{'x':{'base':'@b','children':null}}}");
    assert_status(prefab_set_merge(&test_prefabs, "a"), HTCH_BAD_DATA);
    assert_mentions(htch_last_error(), "a -> a");
    assert_status(prefab_set_merge(&test_prefabs, "b"), HTCH_BAD_DATA);
    assert_mentions(htch_last_error(), "b -> b");
}

START_TEST(a_base_used_twice_is_no_cycle) {
    add_prefab("thing", "{'pool':{'max':1}}");
    add_prefab("ship", "{'base':'@thing','children':{'x':{'base':'@thing'}}}");
    ck_assert_str_eq(merged_json("ship"), "{'children':{'x':{'pool':{'max':1}}},'pool':{'max':1}}");
}

START_TEST(children_that_keys_cannot_tell_apart_are_refused) {
    add_prefab("ship", "{'children':{'trail':{}}}");
    add_prefab("typo", "{'base':'@ship','children':{'Trail':{}}}");
    add_prefab("renamed", "{'base':'@ship','children':{'trail':null,'Trail':{}}}");
    assert_status(prefab_set_merge(&test_prefabs, "typo"), HTCH_BAD_DATA);
    assert_mentions(htch_last_error(), "typo:1:29: children.Trail: ");
    assert_mentions(htch_last_error(), "\"trail\" in ship only in letter case");
    ck_assert_str_eq(merged_json("renamed"), "{'children':{'Trail':{}}}");
}

START_TEST(a_bad_reference_is_blamed_on_its_own_file_unless_replaced) {
    add_prefab("part", "{'components':{'c':{'list':[0,'@../up.png']}}}");
    add_prefab("ship", "{'children':{'x':{'base':'@part'}}}");
    add_prefab("mended", "{'base':'@part','components':{'c':{'list':[]}}}");
    assert_status(prefab_set_merge(&test_prefabs, "ship"), HTCH_BAD_DATA);
    assert_mentions(htch_last_error(), "part:1:31: components.c.list[1]: ");
    assert_mentions(htch_last_error(), "; needed by ship");
    assert_ok(prefab_set_merge(&test_prefabs, "mended"));
}

void add_tests(TCase *tests) {
    use_prefab_fixture(tests);
    tcase_add_loop_test(tests, patches_apply_as_in_rfc_7396, 0, COUNT_OF(patches));
    tcase_add_test(tests, what_was_removed_does_not_come_back);
    tcase_add_loop_test(tests, a_variant_patches_inherited_children, 0, COUNT_OF(child_patches));
    tcase_add_test(tests, a_variant_reaches_the_children_of_a_childs_base);
    tcase_add_test(tests, nodes_are_depth_first_in_the_order_written);
    tcase_add_test(tests, references_are_relative_to_the_file_that_holds_them);
    tcase_add_test(tests, a_doubled_at_is_literal_through_any_number_of_bases);
    tcase_add_test(tests, links_are_distinct_prefabs_and_a_place_is_listed_once);
    tcase_add_test(tests, numbers_keep_their_value);
    tcase_add_test(tests, a_cycle_is_printed_where_it_closes);
    tcase_add_test(tests, a_prefab_cannot_contain_itself);
    tcase_add_test(tests, a_base_used_twice_is_no_cycle);
    tcase_add_test(tests, children_that_keys_cannot_tell_apart_are_refused);
    tcase_add_test(tests, a_bad_reference_is_blamed_on_its_own_file_unless_replaced);
}
