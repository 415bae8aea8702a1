/* Every way to run a hook, against everything that a hook can do to its own pool. Whatever comes of
 * it, the books must balance. */
#include "support/game.h"

/* Enough for several pages of objects. */
#define CROWD 300

static htch_pool pool;
static htch_instance crowd[CROWD];

/* --- What makes the hooks run --- */

static void despawn_the_list(void) {
    htch_despawn_many(game.world, crowd, CROWD);
}

static void despawn_the_group(void) {
    htch_despawn_group(game.world, 1);
}

static void despawn_the_pool(void) {
    htch_despawn_pool(game.world, pool);
}

static void despawn_everything(void) {
    htch_despawn_all(game.world);
}

static void run_out_the_timers(void) {
    update(1);
}

static void despawn_their_parent(void) {
    for (size_t i = 1; i < CROWD; i++) {
        assert_ok(htch_set_parent(game.world, crowd[i], crowd[i / 3]));
    }
    despawn(crowd[0]);
}

static void recycle_them(void) {
    set_policy(pool, (htch_policy){.max = CROWD, .when_full = HTCH_WHEN_FULL_RECYCLE});
    (void)htch_spawn_many(game.world, pool, NULL, CROWD, NULL, NULL);
}

static void recycle_for_requests(void) {
    set_policy(pool, (htch_policy){.max = CROWD, .when_full = HTCH_WHEN_FULL_RECYCLE});
    for (size_t i = 0; i < CROWD; i++) {
        (void)htch_spawn_async(game.world, pool, &(htch_spawn_desc){.group = 1}, NULL);
    }
    update(0);
}

static void despawn_batch(const htch_batch *batch, void *user) {
    (void)user;
    for (size_t i = 0; i < batch->count; i++) {
        (void)htch_despawn(batch->world, htch_batch_instance(batch, i));
    }
}

static void despawn_in_a_visit(void) {
    assert_ok(htch_each(game.world, NULL, despawn_batch, NULL));
}

static void spawn_more(void) {
    (void)htch_spawn_many(game.world, pool, &(htch_spawn_desc){.parent = crowd[7]}, CROWD, NULL,
                          NULL);
}

static void shut_down(void) {
    assert_ok(htch_world_destroy(game.world));
    game.world = NULL;
}

static void (*const causes[])(void) = {
    despawn_the_list,   despawn_the_group,    despawn_the_pool, despawn_everything,
    run_out_the_timers, despawn_their_parent, recycle_them,     recycle_for_requests,
    despawn_in_a_visit, spawn_more,           shut_down,
};

/* --- What a hook does. Any of it may be refused --- */

static void clear_the_pool(void) {
    (void)htch_pool_clear(game.world, pool);
}

static void grow_the_pool(void) {
    (void)htch_pool_grow(game.world, pool, 20);
}

static void end_clear_and_release(void) {
    despawn_everything();
    clear_the_pool();
    htch_release_unused(game.world);
}

static void tighten_the_policy(void) {
    const htch_policy policy = {.max = 1, .single_use = true, .shrink_after = 1};
    (void)htch_pool_set_policy(game.world, pool, &policy);
}

static void restart_recycling(void) {
    const htch_policy policy = {.max = CROWD / 2, .when_full = HTCH_WHEN_FULL_RECYCLE};
    (void)htch_pool_set_policy(game.world, pool, NULL);
    (void)htch_pool_set_policy(game.world, pool, &policy);
    (void)htch_spawn(game.world, pool, NULL, NULL);
}

static void discard_the_others(void) {
    for (size_t i = CROWD; i-- > 0;) {
        (void)htch_discard(game.world, crowd[i]);
    }
    clear_the_pool();
}

static void spawn_and_request(void) {
    const htch_spawn_desc desc = {.auto_despawn = HTCH_NOW, .parent = crowd[CROWD - 1]};
    (void)htch_spawn(game.world, pool, NULL, NULL);
    (void)htch_spawn(game.world, pool, &desc, NULL);
    (void)htch_spawn_async(game.world, pool, &desc, NULL);
}

static void rearrange_the_others(void) {
    for (size_t i = 0; i < CROWD; i++) {
        const htch_instance gun = htch_get_child(game.world, crowd[i], "gun");
        (void)htch_set_parent(game.world, gun, crowd[(i * 7) % CROWD]);
        (void)htch_set_parent(game.world, crowd[i], (htch_instance){0});
        (void)htch_despawn_after(game.world, crowd[i], (double)i);
    }
}

static void (*const deeds[])(void) = {
    clear_the_pool,     grow_the_pool,      end_clear_and_release, tighten_the_policy,
    restart_recycling,  discard_the_others, spawn_and_request,     rearrange_the_others,
    despawn_in_a_visit, despawn_the_group,
};

static void (*deed)(void);
static size_t hooks_run;

/* The first hook acts, and then one in every so many. */
static void meddle(const htch_hook_event *event) {
    const probe *self = event->data;
    const uint32_t serial = self->serial;
    if (hooks_run++ % 97 == 0) {
        deed();
    }
    if (self->serial != serial || probe_of(event->instance) != self) {
        ck_abort_msg("an object changed under its own hook");
    }
}

static void check_the_books(void) {
    game.on_spawn = NULL;
    game.on_despawn = NULL;
    wait_for_requests();
    const size_t active = count_matches((htch_query){0});
    ck_assert_uint_eq(active, game.spawns - game.despawns);
    const htch_pool_stats stats = stats_of(pool);
    ck_assert_uint_eq(stats.created - stats.destroyed, stats.live + stats.idle);

    ck_assert_uint_eq(htch_despawn_all(game.world), active);
    ck_assert_uint_eq(game.despawns, game.spawns);
    update(30);
    ck_assert_uint_eq(game.destroys, game.creates);
    ck_assert_uint_eq(stats_of(pool).bytes, 0);
}

#define CAUSES ((int)(sizeof causes / sizeof causes[0]))

/* [G3] [D2] [S9] */
START_TEST(hooks_may_meddle) {
    for (size_t i = 0; i < 2 * (sizeof deeds / sizeof deeds[0]); i++) {
        start_game(NULL, NULL);
        pool = cache_prefab("ship", i % 2 == 0 ? "" : "'children': {'gun': {" PROBE("gun") "}}");
        for (size_t n = 0; n < CROWD; n++) {
            crowd[n] = spawn_with(pool, (htch_spawn_desc){.group = 1, .auto_despawn = 1});
        }
        deed = deeds[i / 2];
        hooks_run = 0;
        game.on_spawn = meddle;
        game.on_despawn = meddle;
        causes[_i]();
        ck_assert_uint_gt(hooks_run, 0);
        if (game.world != NULL) {
            check_the_books();
        }
    }
}
END_TEST

void add_tests(TCase *tests) {
    use_game(tests);
    tcase_add_loop_test(tests, hooks_may_meddle, 0, CAUSES);
}
