/* The links among prefabs: what they keep loaded, what pools share, and how they reload. */
#include <stdio.h>
#include <string.h>
#include <uv.h>

#include "support/game.h"
#include "support/test_allocator.h"

#define NO_LINK (-1)

static test_allocator heap;
/* The prefab whose read is held up, and how often that has happened. */
static int slow_prefab;
static size_t held_reads;

typedef struct key_text {
    char text[32];
} key_text;

static key_text key_of(int number) {
    key_text key;
    (void)snprintf(key.text, sizeof key.text, "%d.prefab", number);
    return key;
}

static htch_pool pool_in(htch_world *world, int number) {
    return htch_pool_of(world, key_of(number).text);
}

static htch_pool pool_of(int number) {
    return pool_in(game.world, number);
}

static key_text link_to(int number) {
    key_text member = {""};
    if (number != NO_LINK) {
        (void)snprintf(member.text, sizeof member.text, ", 'link': '@%d.prefab'", number);
    }
    return member;
}

/* Its health tells its version. The second link is its child's. */
static htch_pool put_forked(int number, int version, int link, int second_link) {
    return put_prefab(key_of(number).text,
                      "{'components': {'body': {'health': %d%s}}, 'children': "
                      "{'arm': {'components': {'body': {'armed': true%s}}}}}",
                      version, link_to(link).text, link_to(second_link).text);
}

static htch_pool put_linked(int number, int version, int link) {
    return put_forked(number, version, link, NO_LINK);
}

static void put_ring(int count) {
    for (int i = 0; i < count; i++) {
        put_linked(i, 1, (i + 1) % count);
    }
}

static void start_counting(bool watch) {
    stop_game();
    test_allocator_init(&heap);
    start_game(&(htch_assets_desc){.watch = watch, .allocator = &heap.allocator}, NULL);
}

static htch_status hold_slow_read(const char *key, void *user) {
    (void)user;
    const bool is_slow = strcmp(key, key_of(slow_prefab).text) == 0;
    held_reads += is_slow;
    return is_slow ? HTCH_NOT_LOADED : HTCH_OK;
}

static void slow_down(int number) {
    slow_prefab = number;
    held_reads = 0;
    assert_ok(htch_assets_on_read(game.assets, hold_slow_read, NULL));
}

static void free_all_unused(void) {
    update(0);
    htch_release_unused(game.world);
    assert_ok(htch_assets_sweep(game.assets));
}

/* A worker may still hold a prefab for a moment, for a load that was cancelled. */
static void assert_nothing_is_held(void) {
    htch_despawn_all(game.world);
    free_all_unused();
    for (int i = 0; i < 5000 && htch_assets_get_stats(game.assets).loaded > 0; i++) {
        uv_sleep(1);
        free_all_unused();
    }
    ck_assert_uint_eq(htch_assets_get_stats(game.assets).loaded, 0);
}

/* Spawns along the links, and checks what comes against a text such as "1v2 3v1". */
static void assert_chain(htch_pool pool, const char *expected) {
    forget_trace();
    while (pool.id != 0 && strlen(game.trace) < strlen(expected)) {
        const htch_instance instance = spawn(pool);
        trace("%cv%d", htch_pool_key(game.world, pool)[0], body_of(instance)->health);
        pool = body_of(instance)->link;
        despawn(instance);
    }
    assert_trace(expected);
}

/* --- What links keep loaded --- */

/* [F3] [A10] */
START_TEST(a_live_instance_keeps_its_links) {
    start_counting(true);
    for (int i = 1; i <= 4; i++) {
        put_linked(i, 1, NO_LINK);
    }
    const htch_pool guns = open_pool(put_linked(0, 1, 1));
    const htch_instance veteran = spawn(guns);
    close_pool(guns);
    for (int version = 2; version <= 4; version++) {
        put_linked(0, version, NO_LINK);
        wait_for_requests();
        put_linked(1, version, version);
        wait_for_requests();
        free_all_unused();
        char expected[16];
        (void)snprintf(expected, sizeof expected, "1v%d %dv1", version, version);
        assert_chain(body_of(veteran)->link, expected);
    }
    free_all_unused();
    ck_assert(!htch_is_loaded(game.assets, "2.prefab"));
    assert_nothing_is_held();
}
END_TEST

/* [F3] [A2] The link's new version is in the cache, but this world cannot use it. */
START_TEST(a_link_spawns_though_its_new_version_is_broken) {
    put_linked(1, 1, NO_LINK);
    open_pool(put_linked(0, 1, 1));
    put_prefab("1.prefab", "{'components': {'nobody': {}}}");
    htch_asset broken;
    assert_ok(htch_load(game.assets, "1.prefab", &broken));
    assert_chain(pool_of(0), "0v1 1v1");
    assert_ok(htch_asset_release(game.assets, broken));
}
END_TEST

/* [F3] [R2] A cycle stays while any pool reaches it, and goes with the last. */
START_TEST(a_cycle_of_links_is_freed) {
    const int count = 1 + 3 * _i;
    put_ring(count);
    const htch_pool outsider = open_pool(put_linked(9, 1, 0));
    close_pool(open_pool(pool_of(count - 1)));
    free_all_unused();
    ck_assert_uint_eq(htch_assets_get_stats(game.assets).loaded, count + 1);
    close_pool(outsider);
    htch_release_unused(game.world);
    ck_assert_uint_eq(htch_assets_get_stats(game.assets).loaded, 0);
}
END_TEST

/* --- What pools share --- */

typedef struct cost {
    size_t calls, bytes;
} cost;

static void open_all(int count, htch_status expected) {
    outcome all = {0};
    for (int i = 0; i < count; i++) {
        const htch_open_desc desc = {.on_complete = record_open, .user = &all, .priority = i};
        assert_ok(htch_pool_open(game.world, pool_of(i), &desc));
    }
    wait_for_requests();
    ck_assert_uint_eq(all.calls, count);
    for (int i = 0; i < count; i++) {
        ck_assert(stats_of(pool_of(i)).loaded == (expected == HTCH_OK));
    }
    ck_assert_int_eq(all.status, expected);
}

static void open_together(int count) {
    open_all(count, HTCH_OK);
    ck_assert_uint_eq(htch_assets_get_stats(game.assets).files_read, count);
}

/* The chain ends in a missing file, which is found out before the earlier prefabs arrive. */
static void fail_together(int count) {
    put_linked(count - 1, 1, count);
    open_all(count, HTCH_NOT_FOUND);
}

static void spawn_each(int count) {
    open_pool(pool_of(0));
    for (int i = 0; i < count; i++) {
        spawn(pool_of(i));
    }
}

static void edit_each(int count) {
    spawn_each(count);
    put_ring(count);
    wait_for_requests();
}

/* Each pool is first used while another prefab of the ring is being reloaded. */
static void spawn_between_edits(int count) {
    open_pool(pool_of(0));
    for (int i = 1; i < count; i++) {
        put_linked(0, i, 1);
        despawn(spawn(pool_of(i)));
        wait_for_requests();
        spawn(pool_of(i));
    }
}

static cost cost_of(void (*work)(int count), int count) {
    start_counting(true);
    put_ring(count);
    const cost before = {heap.calls, heap.bytes};
    work(count);
    return (cost){heap.calls - before.calls, heap.peak_bytes - before.bytes};
}

/* [F3] Ten times the pools that all reach one another cost about ten times as much. */
START_TEST(linked_pools_share_what_they_hold) {
    void (*const kinds[])(int) = {open_together, fail_together, spawn_each, edit_each,
                                  spawn_between_edits};
    const cost few = cost_of(kinds[_i], 30);
    const cost many = cost_of(kinds[_i], 300);
    ck_assert_uint_le(many.calls, 13 * few.calls);
    ck_assert_uint_le(many.bytes, 13 * few.bytes);
}
END_TEST

/* [F3] [S5] One broken link fails every pool that reaches it, and each can try again. */
START_TEST(a_broken_link_fails_all_who_share_it) {
    put_ring(20);
    put_forked(11, 1, 12, 50);
    open_all(20, HTCH_NOT_FOUND);
    open_all(20, HTCH_NOT_FOUND);
    put_prefab("50.prefab", "{'components': {'body': {'helth': 1}}}");
    open_all(20, HTCH_BAD_DATA);
    assert_nothing_is_held();
    put_linked(50, 1, 3);
    open_all(20, HTCH_OK);
}
END_TEST

/* [F3] [G6] Those who open later take a short cut to the fault, but say the same of it. */
START_TEST(opens_that_fail_on_one_chain_each_name_their_own_way) {
    enum {
        LENGTH = 14
    };
    static outcome opens[LENGTH];
    for (int i = 0; i < LENGTH; i++) {
        put_linked(i, 1, i + 1);
    }
    if (_i % 2 == 1) {
        put_prefab(key_of(LENGTH).text, "{'components': {'late': {}}}");
    }
    for (int i = 0; i < LENGTH; i++) {
        const int number = _i < 2 ? i : LENGTH - 1 - i;
        request_open(pool_of(number), 0, &opens[number]);
    }
    wait_for_requests();
    for (int i = 0; i < LENGTH; i++) {
        outcome alone = {0};
        request_open(pool_of(i), 0, &alone);
        wait_for_requests();
        assert_outcome(opens[i], _i % 2 == 1 ? HTCH_BAD_DATA : HTCH_NOT_FOUND);
        assert_mentions(opens[i].error, key_of(i).text);
        ck_assert_str_eq(opens[i].error, alone.error);
    }
    assert_nothing_is_held();
}
END_TEST

static void register_late(const htch_open_event *event, void *user) {
    record_open(event, user);
    htch_component late;
    assert_ok(htch_component_register(game.world, &(htch_component_desc){.name = "late", .size = 1},
                                      &late));
}

/* [F3] */
START_TEST(a_new_component_mends_a_chain_for_the_next_open) {
    outcome first = {0};
    outcome second = {0};
    put_prefab("3.prefab", "{'components': {'late': {}}}");
    put_linked(2, 1, 3);
    put_linked(1, 1, 2);
    put_linked(0, 1, 2);
    for (int i = 0; i < 4; i++) {
        assert_ok(htch_load(game.assets, key_of(i).text, NULL));
    }
    const htch_open_desc desc = {.on_complete = register_late, .user = &first};
    assert_ok(htch_pool_open(game.world, pool_of(0), &desc));
    request_open(pool_of(1), 0, &second);
    wait_for_requests();
    assert_outcome(first, HTCH_BAD_DATA);
    assert_outcome(second, HTCH_OK);
}
END_TEST

/* [F3] [P2] */
START_TEST(a_cancelled_open_leaves_the_load_to_the_others) {
    put_ring(4);
    slow_down(3);
    outcome first = {0};
    outcome second = {0};
    request_open(pool_of(0), 0, &first);
    request_open(pool_of(1), 0, &second);
    update_until(&held_reads, 1);
    close_pool(pool_of(0));
    free_all_unused();
    slow_down(NO_LINK);
    wait_for_requests();
    assert_outcome(first, HTCH_CANCELLED);
    assert_outcome(second, HTCH_OK);
    assert_chain(pool_of(1), "1v1 2v1 3v1 0v1");
}
END_TEST

/* [A2] A link's file changes while it is being read. A later request must not share that read. */
START_TEST(a_link_that_changed_in_flight_is_read_afresh) {
    put_linked(1, 1, NO_LINK);
    put_linked(0, 1, 1);
    slow_down(1);
    outcome opens[3] = {0};
    request_open(pool_of(0), 0, &opens[0]);
    update_until(&held_reads, 1);
    put_linked(1, 2, NO_LINK);
    request_open(pool_of(0), 0, &opens[1]);
    assert_status(htch_spawn(game.world, pool_of(0), NULL, NULL), HTCH_NOT_LOADED);
    slow_down(NO_LINK);
    if (_i == 1) {
        wait_for_requests();
    }
    request_open(pool_of(1), 0, &opens[2]);
    wait_for_requests();
    assert_chain(pool_of(1), "1v2");
}
END_TEST

/* [A2] A change to one link is no reason to renew the pool of another. */
START_TEST(a_changed_link_leaves_its_siblings_alone) {
    put_linked(1, 1, NO_LINK);
    put_linked(2, 1, NO_LINK);
    close_pool(open_pool(put_forked(0, 1, 1, 2)));
    despawn(spawn(pool_of(1)));
    put_linked(2, 2, NO_LINK);
    open_pool(pool_of(0));
    despawn(spawn(pool_of(1)));
    ck_assert_uint_eq(stats_of(pool_of(1)).created, 1);
}
END_TEST

/* --- Reloads that bring new links --- */

/* Opens prefab 0, and saves it with a link to 1, whose own link to 2 is slow to load. */
static void begin_slow_reload(void) {
    start_counting(true);
    open_pool(put_linked(0, 1, NO_LINK));
    put_linked(1, 1, 2);
    put_linked(2, 1, 0);
    slow_down(2);
    put_linked(0, 2, 1);
    update_until(&held_reads, 3);
}

static void finish_slow_reload(void) {
    slow_down(NO_LINK);
    wait_for_requests();
    free_all_unused();
}

/* [A9] [F3] The old version serves until all that the new one reaches is there. */
START_TEST(a_reload_waits_for_its_new_links) {
    begin_slow_reload();
    free_all_unused();
    assert_chain(pool_of(0), "0v1");
    finish_slow_reload();
    assert_chain(pool_of(0), "0v2 1v1 2v1 0v2");
    close_pool(pool_of(0));
    assert_nothing_is_held();
}
END_TEST

/* [A9] Whichever prefab is saved meanwhile, the last save wins. */
START_TEST(a_waiting_reload_may_be_edited_again) {
    static const char *const expected[] = {"0v3 3v1", "0v2 1v3 3v1", "0v2 1v1 2v3 3v1"};
    begin_slow_reload();
    put_linked(3, 1, NO_LINK);
    put_linked(_i, 3, 3);
    (void)htch_wait(game.world, 0.01);
    finish_slow_reload();
    assert_chain(pool_of(0), expected[_i]);
    close_pool(pool_of(0));
    assert_nothing_is_held();
}
END_TEST

/* [A9] [X3] */
START_TEST(a_waiting_reload_may_lose_its_pool_or_its_world) {
    begin_slow_reload();
    if (_i == 0) {
        close_pool(pool_of(0));
        free_all_unused();
    } else {
        assert_ok(htch_world_destroy(game.world));
        game.world = add_world(NULL);
    }
    finish_slow_reload();
    assert_nothing_is_held();
    assert_chain(open_pool(pool_of(0)), "0v2 1v1");
}
END_TEST

/* [A9] [F3] */
START_TEST(a_reload_with_a_broken_link_is_tried_again) {
    start_counting(true);
    open_pool(put_linked(0, 1, NO_LINK));
    put_linked(1, 1, 2);
    put_linked(0, 2, 1);
    wait_for_requests();
    assert_mentions(game.log, "linked from 1.prefab");
    free_all_unused();
    ck_assert(!htch_is_loaded(game.assets, "1.prefab"));
    assert_chain(pool_of(0), "0v1");
    put_linked(2, 1, NO_LINK);
    wait_for_requests();
    assert_chain(pool_of(0), "0v2 1v1 2v1");
}
END_TEST

/* [A9] Two prefabs come to link to each other at once, in one world or one in each of two. */
START_TEST(reloads_that_need_each_other_both_finish) {
    start_counting(true);
    htch_world *other = _i == 0 ? game.world : add_world(NULL);
    open_pool(put_linked(0, 1, NO_LINK));
    put_linked(1, 1, NO_LINK);
    assert_ok(htch_pool_open(other, pool_in(other, 1), NULL));
    assert_ok(htch_wait(other, HTCH_FOREVER));
    put_linked(2, 1, 0);
    put_forked(0, 2, 1, 2);
    put_forked(1, 2, 0, 2);
    wait_for_requests();
    free_all_unused();
    assert_chain(pool_of(0), "0v2 1v2 0v2");
    assert_ok(htch_spawn(other, pool_in(other, 2), NULL, NULL));
    if (other != game.world) {
        assert_ok(htch_world_destroy(other));
    }
}
END_TEST

/* [A9] [F5] A link that only one of two worlds can use keeps the old version in both. */
START_TEST(a_reload_must_suit_every_world) {
    start_counting(true);
    htch_world *other = add_world(NULL);
    assert_ok(htch_component_register(game.world, &(htch_component_desc){.name = "own"}, NULL));
    open_pool(put_linked(0, 1, NO_LINK));
    assert_ok(htch_pool_open(other, pool_in(other, 0), NULL));
    assert_ok(htch_wait(other, HTCH_FOREVER));
    put_prefab("1.prefab", "{'components': {'own': {}}}");
    put_linked(0, 2, 1);
    wait_for_requests();
    assert_mentions(game.log, "the old version of 0.prefab stays");
    assert_ok(htch_update(other, 0));
    free_all_unused();
    ck_assert(!htch_is_loaded(game.assets, "1.prefab"));
    assert_chain(pool_of(0), "0v1");
    assert_ok(htch_world_destroy(other));
}
END_TEST

/* [G5] [A9] Wherever a reload runs out of memory, links go on working and nothing stays held. */
START_TEST(a_reload_of_links_survives_a_lack_of_memory) {
    size_t skipped = 0;
    do {
        start_counting(false);
        put_ring(2);
        const htch_instance veteran = spawn(open_pool(pool_of(0)));
        put_linked(2, 1, 3);
        put_linked(3, 1, 0);
        put_linked(0, 2, 2);
        test_allocator_fail(&heap, skipped++, _i == 0 ? 1 : SIZE_MAX);
        assert_ok(htch_assets_refresh(game.assets));
        wait_for_requests();
        test_allocator_fail(&heap, 0, 0);
        free_all_unused();
        assert_chain(body_of(veteran)->link, "1v1");
        spawn(body_of(spawn(body_of(spawn(pool_of(0)))->link))->link);
        close_pool(pool_of(0));
        assert_nothing_is_held();
    } while (heap.failures > 0);
}
END_TEST

/* --- All of it at random --- */

#define RANDOM_PREFABS 7
#define RANDOM_INSTANCES 6

typedef struct player {
    htch_world *world;
    htch_instance instances[RANDOM_INSTANCES];
    size_t asked;
    outcome answered;
} player;

static uint64_t seed;
static int versions[RANDOM_PREFABS];

static int below(int limit) {
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    return (int)((seed >> 33) % (uint64_t)limit);
}

static int any_link(void) {
    return below(3) == 0 ? NO_LINK : below(RANDOM_PREFABS);
}

static void edit_at_random(int number) {
    const int link = any_link();
    put_forked(number, ++versions[number], link, any_link());
}

static void replace_instance(player *self, htch_instance instance) {
    htch_instance *place = &self->instances[below(RANDOM_INSTANCES)];
    (void)htch_despawn(self->world, *place);
    *place = instance;
}

/* A link to itself does not save a pool that has lost its file, so those are left out. */
static void spawn_on_a_link(player *self) {
    htch_instance instance = self->instances[below(RANDOM_INSTANCES)];
    const htch_pool own = htch_get_pool(self->world, instance);
    instance = below(2) == 0 ? instance : htch_get_child(self->world, instance, "arm");
    const body *data = htch_get(self->world, instance, game.body);
    if (data != NULL && data->link.id != 0 && data->link.id != own.id) {
        assert_ok(htch_spawn(self->world, data->link, NULL, &instance));
        replace_instance(self, instance);
    }
}

static void request_at_random(player *self, htch_pool pool) {
    const htch_spawn_desc desc = {
        .on_complete = record_spawn, .user = &self->answered, .priority = below(3)};
    htch_instance instance;
    assert_ok(htch_spawn_async(self->world, pool, &desc, &instance));
    self->asked++;
    replace_instance(self, instance);
}

static void act_at_random(player *self) {
    const int number = below(RANDOM_PREFABS);
    htch_instance instance = {0};
    switch (below(17)) {
    case 0:
    case 1:
        edit_at_random(number);
        break;
    case 2:
        put_prefab(key_of(number).text, below(2) == 0 ? "{" : "{'components': {'nobody': {}}}");
        break;
    case 3:
        slow_down(any_link());
        break;
    case 12:
        (void)htch_unput(game.assets, key_of(number).text);
        break;
    case 4:
    case 5:
        request_at_random(self, pool_in(self->world, number));
        break;
    case 6:
        (void)htch_spawn(self->world, pool_in(self->world, number), NULL, &instance);
        replace_instance(self, instance);
        break;
    case 7:
        htch_release_unused(self->world);
        assert_ok(htch_assets_sweep(game.assets));
        break;
    case 8:
        assert_ok(below(4) == 0 ? htch_assets_refresh(game.assets) : HTCH_OK);
        break;
    case 9:
    case 10:
    case 11:
        spawn_on_a_link(self);
        break;
    default:
        (void)htch_wait(self->world, below(2) * 0.0002);
    }
}

static void assert_is_up_to_date(player *self) {
    for (int i = 0; i < RANDOM_PREFABS; i++) {
        htch_instance instance;
        assert_ok(htch_spawn_async(self->world, pool_in(self->world, i), NULL, &instance));
        assert_ok(htch_wait(self->world, HTCH_FOREVER));
        const body *data = htch_get(self->world, instance, game.body);
        ck_assert_int_eq(data != NULL ? data->health : 0, versions[i]);
    }
    ck_assert_uint_eq(self->answered.calls, self->asked);
}

/* [F3] [A9] [G2] A live instance's link always spawns, and every request completes. Once the files
 * are mended both worlds get the last edits, and in the end neither holds anything. */
START_TEST(links_survive_random_play) {
    seed = (uint64_t)_i;
    start_counting(_i % 2 == 0);
    player players[] = {{.world = game.world}, {.world = add_world(NULL)}};
    for (int round = 0; round < 4; round++) {
        for (int i = 0; i < RANDOM_PREFABS; i++) {
            edit_at_random(i);
        }
        for (int step = 0; step < (round < 3 ? 100 : 0); step++) {
            act_at_random(&players[below(3) / 2]);
        }
    }
    slow_down(NO_LINK);
    assert_ok(htch_assets_refresh(game.assets));
    wait_for_requests();
    assert_is_up_to_date(&players[0]);
    assert_is_up_to_date(&players[1]);
    htch_despawn_all(players[1].world);
    htch_release_unused(players[1].world);
    assert_nothing_is_held();
    assert_ok(htch_world_destroy(players[1].world));
}
END_TEST

void add_tests(TCase *tests) {
    use_game(tests);
    tcase_add_test(tests, a_live_instance_keeps_its_links);
    tcase_add_test(tests, a_link_spawns_though_its_new_version_is_broken);
    tcase_add_loop_test(tests, a_cycle_of_links_is_freed, 0, 3);
    tcase_add_loop_test(tests, linked_pools_share_what_they_hold, 0, 5);
    tcase_add_test(tests, a_broken_link_fails_all_who_share_it);
    tcase_add_loop_test(tests, opens_that_fail_on_one_chain_each_name_their_own_way, 0, 4);
    tcase_add_test(tests, a_new_component_mends_a_chain_for_the_next_open);
    tcase_add_test(tests, a_cancelled_open_leaves_the_load_to_the_others);
    tcase_add_loop_test(tests, a_link_that_changed_in_flight_is_read_afresh, 0, 2);
    tcase_add_test(tests, a_changed_link_leaves_its_siblings_alone);
    tcase_add_test(tests, a_reload_waits_for_its_new_links);
    tcase_add_loop_test(tests, a_waiting_reload_may_be_edited_again, 0, 3);
    tcase_add_loop_test(tests, a_waiting_reload_may_lose_its_pool_or_its_world, 0, 2);
    tcase_add_test(tests, a_reload_with_a_broken_link_is_tried_again);
    tcase_add_loop_test(tests, reloads_that_need_each_other_both_finish, 0, 2);
    tcase_add_test(tests, a_reload_must_suit_every_world);
    tcase_add_loop_test(tests, a_reload_of_links_survives_a_lack_of_memory, 0, 2);
    tcase_add_loop_test(tests, links_survive_random_play, 0, 40);
}
