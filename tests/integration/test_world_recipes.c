/* Each kind of pool that games write by hand, as a game would use it. */
#include <uv.h>

#include "support/game.h"

#define FRAME (1.0 / 60)

static void play(double seconds) {
    for (long frames = lround(seconds / FRAME); frames > 0; frames--) {
        assert_ok(htch_update(game.world, FRAME));
    }
}

/* [P3] [P5] [S8] [D6] */
START_TEST(a_fixed_pool_of_bullets) {
    const htch_pool bullets = open_prefab("bullet", "'pool': {'prewarm': 8, 'max': 8}");
    ck_assert_uint_eq(htch_pool_get_stats(game.world, bullets).idle, 8);

    const htch_spawn_desc unfired = {.inactive = true};
    htch_instance bullet;
    while (htch_spawn(game.world, bullets, &unfired, &bullet) == HTCH_OK) {
        body_of(bullet)->armed = true;
        assert_ok(htch_activate(game.world, bullet));
        assert_ok(htch_despawn_after(game.world, bullet, 0.5));
    }
    assert_counts(bullets, 8, 0, 0);

    assert_ok(htch_pool_grow(game.world, bullets, 4)); /* a bigger magazine */
    play(0.5);
    assert_counts(bullets, 0, 12, 0);
    assert_ok(htch_pool_clear(game.world, bullets));
    ck_assert_uint_eq(game.destroys, 12);
}
END_TEST

/* [S1] [S3] [P2] */
START_TEST(a_named_pool_from_a_prefab_made_in_code) {
    const char coin[] = "{\"components\": {\"body\": {\"health\": 1}}}";
    assert_ok(htch_put(game.assets, "made/coin.prefab", coin, sizeof coin - 1));
    const htch_pool coins = htch_pool_of(game.world, "made/coin.prefab");
    assert_ok(htch_pool_open(game.world, coins, &(htch_open_desc){.prewarm = 10}));
    assert_ok(htch_wait(game.world, HTCH_FOREVER));
    assert_counts(coins, 0, 10, 0);

    for (int i = 0; i < 25; i++) {
        const htch_pool by_name = htch_pool_of(game.world, "made/coin.prefab");
        ck_assert_int_eq(body_of(spawn(by_name))->health, 1);
    }
    assert_counts(coins, 25, 0, 0);

    htch_despawn_pool(game.world, coins);
    assert_ok(htch_pool_close(game.world, coins));
    play(30);
    ck_assert(!htch_is_loaded(game.assets, "made/coin.prefab"));
}
END_TEST

/* [R3] [R5] */
START_TEST(effects_that_shed_objects_and_trigger_a_collection) {
    start_game(&(htch_assets_desc){.sweep_weight = 2}, NULL);
    const htch_policy effect = {.auto_despawn = 1, .memory_release_ttl = HTCH_NOW};
    const htch_pool sparks = cache_prefab("spark", "'pool': {'trim_interval': 1}");
    const htch_pool smoke = cache_prefab("smoke", "'pool': {'trim_interval': 4}");
    assert_ok(htch_pool_set_policy(game.world, sparks, &effect));
    assert_ok(htch_pool_set_policy(game.world, smoke, &effect));
    assert_ok(htch_spawn_many(game.world, sparks, NULL, 3, NULL, NULL));
    assert_ok(htch_spawn_many(game.world, smoke, NULL, 3, NULL, NULL));

    play(5);
    ck_assert(!stats_of(sparks).loaded);
    ck_assert_uint_eq(stats_of(smoke).idle, 2);
    ck_assert(htch_is_loaded(game.assets, "spark.prefab"));

    forget_trace();
    game.traces_resources = true;
    play(9);
    assert_trace("destroy:smoke destroy:smoke sweep");
    ck_assert_uint_eq(htch_assets_get_stats(game.assets).loaded, 0);
}
END_TEST

/* [P6] */
START_TEST(effects_that_must_not_be_reused) {
    const htch_pool ragdolls =
        open_prefab("ragdoll", "'pool': {'single_use': true, 'auto_despawn': 1}");
    spawn(ragdolls);
    play(1);
    ck_assert_uint_eq(stats_of(ragdolls).destroyed, 1);

    const htch_pool crates = open_prefab("crate", "");
    const htch_instance whole = spawn(crates);
    const htch_instance smashed = spawn(crates);
    assert_ok(htch_despawn(game.world, whole));
    assert_ok(htch_discard(game.world, smashed));
    assert_counts(crates, 0, 1, 0);
}
END_TEST

/* [P4] */
START_TEST(a_cap_that_drops_the_oldest_decal) {
    const htch_pool decals = open_prefab("decal", "'pool': {'max': 64, 'when_full': 'recycle'}");
    htch_instance holes[500];
    for (int shot = 0; shot < 500; shot++) {
        assert_ok(htch_spawn_at(game.world, decals, (htch_vec3){.x = (float)shot}, &holes[shot]));
    }
    for (int shot = 0; shot < 500; shot++) {
        assert_state(holes[shot], shot < 500 - 64 ? HTCH_DEAD : HTCH_ACTIVE);
    }
    ck_assert_uint_eq(stats_of(decals).created, 64);
}
END_TEST

/* [R4] [R6] */
START_TEST(memory_comes_back_after_a_spike) {
    start_game(&(htch_assets_desc){.memory_budget = 1 << 20}, NULL);
    const htch_pool debris =
        open_prefab("debris", "'pool': {'prewarm': 16, 'auto_despawn': 1, 'shrink_after': 5}");
    const htch_pool menu = cache_prefab("menu", "");
    despawn(spawn(menu));

    assert_ok(htch_spawn_many(game.world, debris, NULL, 20000, NULL, NULL));
    const size_t at_the_peak = stats_of(debris).bytes;
    play(FRAME);
    ck_assert(!stats_of(menu).loaded); /* over the ceiling, it went early */
    play(8);
    assert_counts(debris, 0, 16, 0);
    ck_assert_uint_lt(stats_of(debris).bytes, at_the_peak / 10);

    assert_ok(htch_pool_close(game.world, debris));
    ck_assert_uint_eq(htch_release_unused(game.world), 1); /* the system is short of memory */
    ck_assert_uint_eq(stats_of(debris).bytes, 0);
}
END_TEST

static void let_trail_fade(const htch_hook_event *event) {
    if (is_named(event, "missile") && event->reason != HTCH_REASON_TEARDOWN) {
        const htch_instance trail = htch_get_child(event->world, event->instance, "trail");
        assert_ok(htch_set_parent(event->world, trail, (htch_instance){0}));
        assert_ok(htch_despawn_after(event->world, trail, 2));
    }
}

/* [H3] [D7] */
START_TEST(a_trail_outlives_its_missile_but_not_the_scene) {
    const htch_pool missiles =
        open_prefab("missile", "'children': {'trail': {" PROBE("trail") "}}");
    game.on_despawn = let_trail_fade;
    const htch_spawn_desc in_level = {.group = 1, .auto_despawn = 1};
    spawn_with(missiles, in_level);
    play(2);
    assert_trace("spawn:trail spawn:missile despawn:missile(timer)");
    spawn_with(missiles, in_level);
    play(1);
    assert_mentions(game.trace, "despawn:trail(timer)");
    spawn_with(missiles, in_level);
    const htch_instance music = spawn(open_prefab("music", ""));

    htch_despawn_group(game.world, 1);
    ck_assert_uint_eq(game.spawns - game.despawns, 1);
    assert_state(music, HTCH_ACTIVE);
}
END_TEST

static bool build_slowly(const htch_hook_event *event) {
    (void)event;
    game.now += 0.0001;
    return true;
}

/* [G8] [P2] */
START_TEST(a_loading_screen_with_a_bar) {
    game.on_create = build_slowly;
    const htch_pool enemies = define_prefab("enemy", "'pool': {'prewarm': 300}");
    const htch_pool bullets = define_prefab("bullet", "'pool': {'prewarm': 700}");
    assert_ok(htch_pool_open(game.world, enemies, NULL));
    assert_ok(htch_pool_open(game.world, bullets, NULL));

    int steps_of_the_bar = 0;
    for (double bar = htch_progress(game.world); bar < 1;) {
        const double frame_start = game.now;
        uv_sleep(1);
        assert_ok(htch_update(game.world, FRAME));
        ck_assert_double_lt(game.now - frame_start, 0.0023);
        const double progress = htch_progress(game.world);
        ck_assert(bar >= 0 && progress >= bar && progress <= 1);
        steps_of_the_bar += progress > bar ? 1 : 0;
        bar = progress;
    }
    ck_assert_uint_eq(game.creates, 1000);
    ck_assert_int_gt(steps_of_the_bar, 20);
}
END_TEST

static void spawn_player(htch_world *world, void *user) {
    const htch_vec3 *position = user;
    const htch_spawn_desc desc = {.position = *position};
    assert_ok(htch_spawn_async(world, htch_pool_of(world, "player.prefab"), &desc, NULL));
}

static void network_thread(void *packet) {
    assert_ok(htch_post(game.world, spawn_player, packet));
}

/* [G12] */
START_TEST(a_spawn_from_the_network_thread) {
    define_prefab("player", "");
    htch_vec3 packet = {1, 2, 3};
    uv_thread_t thread;
    ck_assert_int_eq(uv_thread_create(&thread, network_thread, &packet), 0);
    update_until(&game.spawns, 1);
    assert_trace("spawn:player");
    ck_assert_int_eq(uv_thread_join(&thread), 0);
}
END_TEST

static void move_and_wear(const htch_batch *batch, void *user) {
    (void)user;
    for (size_t i = 0; i < batch->count; i++) {
        body *self = htch_batch_data(batch, 0, i);
        htch_batch_transform(batch, i)->position.x += 2;
        if (--self->health == 0) {
            assert_ok(htch_despawn(batch->world, htch_batch_instance(batch, i)));
        }
    }
}

static void draw(const htch_batch *batch, void *user) {
    float *ink = user;
    for (size_t i = 0; i < batch->count; i++) {
        *ink += htch_batch_transform(batch, i)->position.x;
    }
}

/* [H5] */
START_TEST(updating_and_drawing_everything) {
    const htch_pool sparks =
        open_pool(put_prefab("spark.prefab", "{'components': {'body': {'health': 5}}}"));
    assert_ok(htch_spawn_many(game.world, sparks, NULL, 500, NULL, NULL));
    assert_ok(htch_spawn_many(game.world, open_prefab("ship", ""), NULL, 3, NULL, NULL));
    const htch_query bodies = {.with = {game.body}};
    for (int frame = 1; frame <= 10; frame++) {
        float ink = 0;
        assert_ok(htch_each(game.world, &bodies, move_and_wear, NULL));
        assert_ok(htch_each(game.world, &bodies, draw, &ink));
        ck_assert_float_eq(ink, (float)(2 * frame * (frame < 5 ? 503 : 3)));
        assert_ok(htch_update(game.world, FRAME));
    }
}
END_TEST

void add_tests(TCase *tests) {
    use_game(tests);
    tcase_add_test(tests, a_fixed_pool_of_bullets);
    tcase_add_test(tests, a_named_pool_from_a_prefab_made_in_code);
    tcase_add_test(tests, effects_that_shed_objects_and_trigger_a_collection);
    tcase_add_test(tests, effects_that_must_not_be_reused);
    tcase_add_test(tests, a_cap_that_drops_the_oldest_decal);
    tcase_add_test(tests, memory_comes_back_after_a_spike);
    tcase_add_test(tests, a_trail_outlives_its_missile_but_not_the_scene);
    tcase_add_test(tests, a_loading_screen_with_a_bar);
    tcase_add_test(tests, a_spawn_from_the_network_thread);
    tcase_add_test(tests, updating_and_drawing_everything);
}
