/* Posts, threads, determinism, and life beside a host's own loop and PhysicsFS. */
#include <physfs.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <uv.h>

#include "support/game.h"
#include "support/scratch.h"

#define POSTERS 8
#define POSTS_EACH 5000

static void trace_word(htch_world *world, void *user) {
    const char *word = user;
    trace("%s", word);
    if (strcmp(word, "again") == 0) {
        assert_ok(htch_post(world, trace_word, "later"));
    }
}

/* [G12] Posts run once, in order, in the next update, whatever the budget. */
START_TEST(posts_run_in_the_next_update) {
    game.tick = 1;
    assert_ok(htch_post(game.world, trace_word, "first"));
    assert_ok(htch_post(game.world, trace_word, "again"));
    assert_ok(htch_post(game.world, trace_word, "last"));
    assert_ok(htch_assets_update(game.assets));
    assert_trace("");
    update(0);
    assert_trace("first again last");
    update(0);
    assert_trace("later");
    update(0);
    assert_trace("");
}
END_TEST

/* [G12] [G10] A wait is at least one update, so it runs them too. */
START_TEST(a_wait_runs_posts) {
    assert_ok(htch_post(game.world, trace_word, "posted"));
    wait_for_requests();
    assert_trace("posted");
}
END_TEST

typedef struct letter {
    size_t *received; /* from its poster so far */
    size_t number;
} letter;

typedef struct poster {
    uv_thread_t thread;
    size_t received;
    letter letters[POSTS_EACH];
} poster;

static uv_thread_t owner;
static atomic_size_t posted;

static void receive(htch_world *world, void *user) {
    const letter *mail = user;
    const uv_thread_t self = uv_thread_self();
    if (!uv_thread_equal(&self, &owner) || mail->number != (*mail->received)++) {
        ck_abort_msg("post %zu ran out of order, or on another thread", mail->number);
    }
    (void)htch_spawn(world, htch_pool_of(world, "spark.prefab"), NULL, NULL);
}

static void post_letters(void *user) {
    poster *self = user;
    for (size_t i = 0; i < POSTS_EACH; i++) {
        self->letters[i] = (letter){.received = &self->received, .number = i};
        assert_ok(htch_post(game.world, receive, &self->letters[i]));
        posted++;
    }
}

/* [G12] [G1] Eight threads post while the owner updates; what is left runs at shutdown. */
START_TEST(eight_threads_post) {
    static poster posters[POSTERS];
    open_prefab("spark", "'pool': {'auto_despawn': 1}");
    owner = uv_thread_self();
    for (size_t i = 0; i < POSTERS; i++) {
        ck_assert_int_eq(uv_thread_create(&posters[i].thread, post_letters, &posters[i]), 0);
    }
    while (posted < POSTERS * POSTS_EACH / 2) {
        update(0.5);
    }
    for (size_t i = 0; i < POSTERS; i++) {
        ck_assert_int_eq(uv_thread_join(&posters[i].thread), 0);
    }
    stop_game();
    for (size_t i = 0; i < POSTERS; i++) {
        ck_assert_uint_eq(posters[i].received, POSTS_EACH);
    }
}
END_TEST

#define KINDS 12

static uint64_t scene_hash;

static void mix(uint64_t value) {
    scene_hash = (scene_hash ^ value) * 0x100000001B3U;
}

static void mix_hook(const htch_hook_event *event) {
    mix(event->instance.id);
    mix(event->pool.id);
    mix(event->reason);
}

static void mix_batch(const htch_batch *batch, void *user) {
    (void)user;
    for (size_t i = 0; i < batch->count; i++) {
        const htch_instance instance = htch_batch_instance(batch, i);
        const body *self = htch_batch_data(batch, 0, i);
        mix(instance.id);
        if (self->link.id != 0 && instance.id % 7 == 0) {
            (void)htch_spawn(batch->world, self->link, NULL, NULL);
        }
    }
}

/* Prefabs whose loads take unlike times, so that they finish in an order of the workers' making. */
static void open_scene(htch_pool *pools) {
    for (int i = 0; i < KINDS; i++) {
        char key[32];
        (void)snprintf(key, sizeof key, "shot%d.prefab", i);
        put_prefab(key, "{'pool': {'auto_despawn': 0.2}, " PROBE("shot") "}%*s", i * 997 % 3000,
                   "");
        (void)snprintf(key, sizeof key, "kind%d.prefab", i);
        pools[i] = put_prefab(key,
                              "{'pool': {'prewarm': %d, 'max': 40, 'when_full': 'recycle'},"
                              "'components': {'probe': {}, 'body': {'link': '@shot%d.prefab'}},"
                              "'children': {'gun': {" PROBE("gun") "}}}",
                              i * 3, i);
    }
    for (int i = 0; i < KINDS; i++) {
        assert_ok(htch_pool_open(game.world, pools[i], NULL));
    }
    wait_for_requests();
}

static uint64_t play_scene(int workers) {
    start_game(&(htch_assets_desc){.workers = workers, .update_budget = HTCH_FOREVER}, NULL);
    htch_pool pools[KINDS];
    open_scene(pools);
    scene_hash = 1;
    game.on_spawn = mix_hook;
    game.on_despawn = mix_hook;
    for (uint32_t frame = 0; frame < 200; frame++) {
        for (uint32_t i = 0; i < 10; i++) {
            const uint32_t roll = ((frame * 10) + i) * 2654435761U >> 8;
            const htch_spawn_desc desc = {.auto_despawn = 1 + (roll % 3), .group = roll % 5};
            htch_instance instance;
            (void)(roll % 4 == 0 ? htch_spawn_async : htch_spawn)(game.world, pools[roll % KINDS],
                                                                  &desc, &instance);
            mix(instance.id);
        }
        mix(htch_despawn_group(game.world, frame % 60));
        assert_ok(htch_each(game.world, &(htch_query){.with = {game.body}}, mix_batch, NULL));
        update(1.0 / 30);
    }
    ck_assert_uint_gt(game.spawns, 4000);
    stop_game();
    return scene_hash;
}

/* [G9] Handles, hook order and iteration order are the same with 1, 2 and 8 workers, and on every
 * platform. A change that means to give other handles or another order records the value anew. */
START_TEST(a_scene_plays_the_same_every_time) {
    const uint64_t expected = UINT64_C(11991551995566540432);
    ck_assert_uint_eq(play_scene(1), expected);
    for (int run = 0; run < 3; run++) {
        ck_assert_uint_eq(play_scene(2), expected);
        ck_assert_uint_eq(play_scene(8), expected);
    }
}
END_TEST

static void note_tick(uv_timer_t *timer) {
    trace("tick");
    uv_close((uv_handle_t *)timer, NULL);
}

static void shut_down_from_loop(uv_timer_t *timer) {
    stop_game();
    uv_close((uv_handle_t *)timer, NULL);
}

static void start_timer(uv_loop_t *loop, uv_timer_t *timer, uv_timer_cb callback) {
    ck_assert_int_eq(uv_timer_init(loop, timer), 0);
    ck_assert_int_eq(uv_timer_start(timer, callback, 0, 0), 0);
}

/* [G7] [G10] [G11] [G2] A host with its own PhysicsFS and libuv loop is undisturbed. */
START_TEST(a_host_is_undisturbed) {
    stop_game();
    scratch_write_text("host/save.txt", "mine");
    scratch_write_text("game/ship.prefab", "{}");
    ck_assert(PHYSFS_init(NULL) && PHYSFS_mount(scratch_path("host"), NULL, 1));
    uv_loop_t loop;
    ck_assert_int_eq(uv_loop_init(&loop), 0);
    start_game(&(htch_assets_desc){.loop = &loop}, NULL);
    assert_ok(htch_mount(game.assets, scratch_path("game"), NULL));

    uv_timer_t timers[2];
    start_timer(&loop, &timers[0], note_tick);
    open_prefab("rock", "");
    assert_trace("");
    outcome result = {.name = "ship"};
    request_spawn(htch_pool_of(game.world, "ship.prefab"), (htch_spawn_desc){0}, &result);
    uv_run(&loop, UV_RUN_DEFAULT);
    assert_trace("tick");
    ck_assert(htch_is_loaded(game.assets, "ship.prefab"));
    ck_assert(!PHYSFS_exists("ship.prefab"));
    update(0);
    assert_trace("ship:ok");

    start_timer(&loop, &timers[1], shut_down_from_loop);
    uv_run(&loop, UV_RUN_DEFAULT);
    ck_assert_int_eq(uv_loop_close(&loop), 0);
    ck_assert(PHYSFS_exists("save.txt"));
    ck_assert(PHYSFS_deinit());
}
END_TEST

static void count_completion(const htch_spawn_event *event, void *user) {
    size_t *count = user;
    *count += event->status == HTCH_OK ? 1 : 0;
}

/* A manager and a world of this thread's own, over and over. */
static void host_matches(void *completions) {
    const htch_spawn_desc desc = {.on_complete = count_completion, .user = completions};
    for (int match = 0; match < 20; match++) {
        htch_assets *assets = NULL;
        htch_world *world = NULL;
        assert_ok(htch_assets_create(&(htch_assets_desc){.workers = 1}, &assets));
        assert_ok(htch_mount(assets, HATCHERY_GAME_ZIP, NULL));
        assert_ok(htch_world_create(assets, &(htch_world_desc){NULL, true}, &world));
        const htch_pool pool = htch_pool_of(world, "effects/fireball.prefab");
        assert_ok(htch_spawn_async(world, pool, &desc, NULL));
        assert_ok(htch_wait(world, HTCH_FOREVER));
        assert_ok(htch_update(world, 5));
        assert_ok(htch_assets_destroy(assets));
        assert_ok(htch_world_destroy(world));
    }
}

/* [G7] Worlds on different threads share nothing. */
START_TEST(two_threads_run_their_own_worlds) {
    stop_game();
    size_t completions[2] = {0};
    uv_thread_t thread;
    ck_assert_int_eq(uv_thread_create(&thread, host_matches, &completions[0]), 0);
    host_matches(&completions[1]);
    ck_assert_int_eq(uv_thread_join(&thread), 0);
    ck_assert_uint_eq(completions[0] + completions[1], 40);
}
END_TEST

/* [G9] The second link is cached and the first is not, so their own links are met the other way. */
START_TEST(linked_pools_are_numbered_as_written) {
    assert_ok(htch_put(game.assets, "x.prefab", "{}", 2));
    assert_ok(htch_put(game.assets, "y.prefab", "{}", 2));
    put_prefab("slow.prefab", "{'components': {'body': {'link': '@x.prefab'}}}");
    put_prefab("quick.prefab", "{'components': {'body': {'link': '@y.prefab'}}}");
    assert_ok(htch_load(game.assets, "quick.prefab", NULL));
    open_pool(put_prefab(
        "top.prefab", "{'components': {'body': {'link': '@slow.prefab'}},"
                      "'children': {'c': {'components': {'body': {'link': '@quick.prefab'}}}}}"));
    const htch_pool x = htch_pool_of(game.world, "x.prefab");
    ck_assert_uint_eq(htch_pool_of(game.world, "y.prefab").id, x.id + 1);
}
END_TEST

void add_tests(TCase *tests) {
    use_game(tests);
    tcase_add_test(tests, posts_run_in_the_next_update);
    tcase_add_test(tests, a_wait_runs_posts);
    tcase_add_test(tests, eight_threads_post);
    tcase_add_test(tests, a_scene_plays_the_same_every_time);
    tcase_add_test(tests, a_host_is_undisturbed);
    tcase_add_test(tests, two_threads_run_their_own_worlds);
    tcase_add_test(tests, linked_pools_are_numbered_as_written);
}
