#include <stdio.h>

#include <float.h>
#include <string.h>

#include "support/prefab_fixture.h"

static const prefab_node *root_of(const char *section, const char *members) {
    prefab_set_clear(&test_prefabs);
    add_prefab("a", "{'%s':{%s}}", section, members);
    assert_ok(prefab_set_merge(&test_prefabs, "a"));
    return &test_prefabs.merged.tree.nodes[0];
}

static const char *names_given(const policy_layer *layer) {
    static char names[256];
    size_t length = 0;
    for (uint32_t i = 0; i < POOL_SETTING_COUNT; i++) {
        if ((layer->given >> i & 1) != 0) {
            length += (size_t)snprintf(names + length, sizeof names - length, "%s ",
                                       htch__pool_settings[i].name);
        }
    }
    return names;
}

/* [P1] */
START_TEST(each_pool_setting_is_read_and_marked) {
    const policy_layer *policy =
        &root_of("pool", "'prewarm':3.0,'max':4e2,'when_full':'recycle','memory_release_ttl':1,"
                         "'auto_despawn':2,'trim_interval':3,'shrink_after':4.5,"
                         "'single_use':true,'replicated':true")
             ->policy;
    ck_assert_uint_eq(policy->given, (1U << POOL_SETTING_COUNT) - 1);
    ck_assert_uint_eq(policy->values.prewarm, 3);
    ck_assert_uint_eq(policy->values.max, 400);
    ck_assert_int_eq(policy->values.when_full, HTCH_WHEN_FULL_RECYCLE);
    ck_assert_double_eq(policy->values.memory_release_ttl, 1);
    ck_assert_double_eq(policy->values.auto_despawn, 2);
    ck_assert_double_eq(policy->values.trim_interval, 3);
    ck_assert_double_eq(policy->values.shrink_after, 4.5);
    ck_assert(policy->values.single_use && policy->values.replicated);
}

/* [P1] In a file 0 is a value, and "never" is for ever. */
START_TEST(zero_and_never_are_values) {
    const policy_layer *policy =
        &root_of("pool", "'max':0,'auto_despawn':0,'memory_release_ttl':0,'shrink_after':'never',"
                         "'single_use':false,'prewarm':null")
             ->policy;
    ck_assert_str_eq(names_given(policy),
                     "max memory_release_ttl auto_despawn shrink_after single_use ");
    ck_assert_uint_eq(policy->values.max, HTCH_UNLIMITED);
    ck_assert_double_infinite(policy->values.auto_despawn);
    ck_assert_double_infinite(policy->values.shrink_after);
    ck_assert_double_eq(policy->values.memory_release_ttl, 0);
}

#define ROOT_HALF 0.70710678F

static const struct {
    const char *members;
    htch_transform expected;
} transforms[] = {
    {"", {{0, 0, 0}, {0, 0, 0, 1}, {1, 1, 1}}},
    {"'position':[1,2],'scale':[3,4]", {{1, 2, 0}, {0, 0, 0, 1}, {3, 4, 1}}},
    {"'position':[1,2,3],'scale':[4,5,6]", {{1, 2, 3}, {0, 0, 0, 1}, {4, 5, 6}}},
    {"'position':[3.4028235e38,0],'scale':-2", {{FLT_MAX, 0, 0}, {0, 0, 0, 1}, {-2, -2, -2}}},
    {"'scale':[2],'rotation':720", {{0, 0, 0}, {0, 0, 0, 1}, {2, 2, 2}}},
    {"'rotation':90", {{0, 0, 0}, {0, 0, ROOT_HALF, ROOT_HALF}, {1, 1, 1}}},
    {"'rotation':-450", {{0, 0, 0}, {0, 0, -ROOT_HALF, ROOT_HALF}, {1, 1, 1}}},
    {"'rotation':180", {{0, 0, 0}, {0, 0, 1, 0}, {1, 1, 1}}},
    {"'rotation':270", {{0, 0, 0}, {0, 0, ROOT_HALF, -ROOT_HALF}, {1, 1, 1}}},
    {"'rotation':[0,0,0,0]", {{0, 0, 0}, {0, 0, 0, 1}, {1, 1, 1}}},
    {"'rotation':[3,0,0,4]", {{0, 0, 0}, {0.6F, 0, 0, 0.8F}, {1, 1, 1}}},
    {"'rotation':[0,1e-200,0,0]", {{0, 0, 0}, {0, 1, 0, 0}, {1, 1, 1}}},
};

static bool same_vector(htch_vec3 a, htch_vec3 b) {
    return a.x == b.x && a.y == b.y && a.z == b.z;
}

/* [F4] */
START_TEST(transforms_are_exact) {
    const htch_transform *found = &root_of("transform", transforms[_i].members)->transform;
    const htch_transform *expected = &transforms[_i].expected;
    ck_assert(same_vector(found->position, expected->position));
    ck_assert(same_vector(found->scale, expected->scale));
    ck_assert_float_eq(found->rotation.x, expected->rotation.x);
    ck_assert_float_eq(found->rotation.y, expected->rotation.y);
    ck_assert_float_eq(found->rotation.z, expected->rotation.z);
    ck_assert_float_eq(found->rotation.w, expected->rotation.w);
}

static const struct {
    const char *text, *start, *cause;
} faults[] = {
    {"[]", "a:1:1: ", "expected an object, found an array"},
    {"{'compnents':{}}", "a:1:2: compnents: ", "did you mean \"components\"?"},
    {"{'sprite':null}", "a:1:2: sprite: ", "the keys here are \"base\", \"pool\""},
    {"{'pool':{'Max':1}}", "a:1:10: pool.Max: ", "did you mean \"max\"?"},
    {"{'pool':3}", "a:1:9: pool: ", "expected an object"},
    {"{'pool':{'max':-1}}", "a:1:16: pool.max: ", "from 0 to 4294967295"},
    {"{'pool':{'max':1.5}}", "a:1:16: pool.max: ", "whole number"},
    {"{'pool':{'max':4294967296}}", "a:1:16: pool.max: ", "from 0 to 4294967295"},
    {"{'pool':{'max':'8'}}", "a:1:16: pool.max: ", "found the string \"8\""},
    {"{'pool':{'when_full':'recyle'}}", "a:1:22: pool.when_full: ", "mean \"recycle\"?"},
    {"{'pool':{'auto_despawn':-1}}", "a:1:25: pool.auto_despawn: ", "write \"never\""},
    {"{'pool':{'auto_despawn':'never\\u0000'}}", "a:1:25: ", "seconds or \"never\""},
    {"{'pool':{'single_use':1}}", "a:1:23: pool.single_use: ", "true or false"},
    {"{'transform':{'postion':[]}}", "a:1:15: transform.postion: ", "mean \"position\"?"},
    {"{'transform':{'position':1}}", "a:1:26: transform.position: ", "2 or 3 numbers"},
    {"{'transform':{'position':[1]}}", "a:1:26: transform.position: ", "an array of 1"},
    {"{'transform':{'position':[0,null]}}", "a:1:29: transform.position[1]: ", "found null"},
    {"{'transform':{'scale':[1,2,3,4]}}", "a:1:23: transform.scale: ", "an array of 4"},
    {"{'transform':{'scale':1e39}}", "a:1:23: transform.scale: ", "does not fit"},
    {"{'transform':{'rotation':[0,0,90]}}", "a:1:26: transform.rotation: ", "quaternion"},
    {"{'base':'b.prefab'}", "a:1:9: base: ", "write \"@b.prefab\""},
    {"{'base':['@b']}", "a:1:9: base: ", "expected a reference"},
    {"{'base':'@'}", "a:1:9: base: ", "names no file"},
    {"{'base':'@b\\u0000c'}", "a:1:9: base: ", "\\u0000"},
    {"{'components':[]}", "a:1:15: components: ", "expected an object"},
    {"{'components':{'tag':true}}", "a:1:22: components.tag: ", "{} for the defaults"},
    {"{'children':{'x':'@b'}}", "a:1:18: children.x: ", "{\"base\":"},
    {"{'children':{'':{}}}", "a:1:14: ", "cannot be empty"},
    {"{'children':{'a/b':{}}}", "a:1:14: children.a/b: ", "cannot hold"},
    {"{'children':{'a#b':{}}}", "a:1:14: children.a#b: ", "cannot hold"},
    {"{'children':{'x':{\n'pol':{}}}}", "a:2:1: children.x.pol: ", "mean \"pool\"?"},
    {"{'pool':{},\n'pool':{}}", "a:2:1: ", "pool"},
};

/* [F5] [G6] */
START_TEST(a_fault_gives_its_place_path_and_cause) {
    add_prefab("a", "%s", faults[_i].text);
    assert_status(prefab_set_merge(&test_prefabs, "a"), HTCH_BAD_DATA);
    const char *start = faults[_i].start;
    ck_assert_msg(strncmp(htch_last_error(), start, strlen(start)) == 0, "%s", htch_last_error());
    assert_mentions(htch_last_error(), faults[_i].cause);
}

START_TEST(a_huge_name_does_not_crowd_out_the_cause) {
    add_prefab("a", "{'%010000d':1}", 0);
    assert_status(prefab_set_merge(&test_prefabs, "a"), HTCH_BAD_DATA);
    assert_mentions(htch_last_error(), "the keys here are");
}

/* [F5] */
START_TEST(a_schema_may_be_named) {
    add_prefab("a", "{'$schema':'s.json','children':{'x':{'$schema':'t.json'}}}");
    ck_assert_str_eq(merged_json("a"),
                     "{'$schema':'s.json','children':{'x':{'$schema':'t.json'}}}");
}

void add_tests(TCase *tests) {
    use_prefab_fixture(tests);
    tcase_add_test(tests, each_pool_setting_is_read_and_marked);
    tcase_add_test(tests, zero_and_never_are_values);
    tcase_add_loop_test(tests, transforms_are_exact, 0, COUNT_OF(transforms));
    tcase_add_loop_test(tests, a_fault_gives_its_place_path_and_cause, 0, COUNT_OF(faults));
    tcase_add_test(tests, a_huge_name_does_not_crowd_out_the_cause);
    tcase_add_test(tests, a_schema_may_be_named);
}
