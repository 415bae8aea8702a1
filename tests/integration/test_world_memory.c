/* Which of a pool's memory may have huge pages, as Linux reports it. */
#include <stdio.h>
#include <string.h>

#include <hatchery/hatchery.h>

#include "support/check_main.h"

#define OBJECTS 200000

static htch_assets *assets;
static htch_world *world;
static htch_pool pool;

static size_t count_mappings_with(const char *flag) {
    FILE *file = fopen("/proc/self/smaps", "r");
    ck_assert_ptr_nonnull(file);
    size_t count = 0;
    for (char line[512]; fgets(line, sizeof line, file) != NULL;) {
        if (strstr(line, "VmFlags:") == line && strstr(line, flag) != NULL) {
            count++;
        }
    }
    (void)fclose(file);
    return count;
}

static size_t count_huge_mappings(void) {
    return count_mappings_with(" hg");
}

static void open_large_pool(void) {
    assert_ok(htch_assets_create(&(htch_assets_desc){.update_budget = 1e-9}, &assets));
    assert_ok(htch_world_create(assets, NULL, &world));
    assert_ok(htch_put(assets, "a.prefab", "{}", 2));
    assert_ok(htch_load(assets, "a.prefab", NULL));
    pool = htch_pool_of(world, "a.prefab");
    assert_ok(htch_pool_open(world, pool, &(htch_open_desc){.prewarm = OBJECTS}));
}

static void close_all(void) {
    assert_ok(htch_world_destroy(world));
    assert_ok(htch_assets_destroy(assets));
}

static void update_until_idle(uint32_t count) {
    while (htch_pool_get_stats(world, pool).idle < count) {
        assert_ok(htch_update(world, 0));
    }
}

START_TEST(a_prewarm_in_frames_touches_no_huge_page) {
    const size_t before = count_huge_mappings();
    const size_t small_before = count_mappings_with(" nh");
    update_until_idle(OBJECTS / 2);
    ck_assert_uint_eq(count_huge_mappings(), before);
    update_until_idle(OBJECTS);
    ck_assert_uint_gt(count_huge_mappings(), before);
    ck_assert_uint_eq(count_mappings_with(" nh"), small_before);
}
END_TEST

static bool has_huge_pages(void) {
    if (windows_lacks("transparent huge pages") || qemu_lacks("transparent huge pages")) {
        return false;
    }
    FILE *file = fopen("/sys/kernel/mm/transparent_hugepage/enabled", "r");
    return file != NULL && fclose(file) == 0;
}

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, open_large_pool, close_all);
    if (has_huge_pages()) {
        tcase_add_test(tests, a_prewarm_in_frames_touches_no_huge_page);
    }
}
