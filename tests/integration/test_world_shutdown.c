/* Shutdown: its order, from either end, and at any stage of a load. */
#include <string.h>
#include <uv.h>

#include "support/game.h"
#include "support/test_allocator.h"

static const htch_spawn_desc plain;

static htch_pool define_textured(const char *name) {
    put_texture("hull.tga");
    return put_prefab("ship.prefab",
                      "{'components': {'probe': {'name': '%s'}, 'body': {'image': '@hull.tga'}}}",
                      name);
}

static void destroy_assets(void) {
    assert_ok(htch_assets_destroy(game.assets));
    game.assets = NULL;
}

static void destroy_world(void) {
    assert_ok(htch_world_destroy(game.world));
    game.world = NULL;
}

static void trace_post(htch_world *world, void *user) {
    (void)world;
    (void)user;
    trace("post");
}

static void use_texture(const htch_hook_event *event) {
    const body *self = htch_hook_sibling(event, game.body);
    const htch_texture *texture = htch_asset_texture(game.assets, self->image);
    ck_assert(texture != NULL && texture->user != NULL);
}

static void check_assets_remain(const char *what) {
    if (strcmp(what, "dispose") == 0) {
        ck_assert(htch_is_loaded(game.assets, "ship.prefab"));
    }
}

/* A live ship, an idle one, a post, and a pending spawn and open. */
static void set_the_scene(void) {
    static outcome spawned = {.name = "spawned"};
    static outcome opened = {.name = "opened"};
    const htch_pool pool = open_pool(define_textured("ship"));
    spawn(pool);
    assert_ok(htch_pool_grow(game.world, pool, 1));
    const htch_pool cold = define_prefab("cold", "");
    request_spawn(cold, plain, &spawned);
    request_open(cold, 0, &opened);
    assert_ok(htch_post(game.world, trace_post, NULL));
    forget_trace();
    game.traces_resources = true;
    game.on_despawn = use_texture;
    game.on_destroy = use_texture;
    game.on_manager_event = check_assets_remain;
}

/* [X1] [G12] Posts, requests, instances, objects, on_dispose, assets. Textures last to the end. */
START_TEST(shutdown_goes_in_order) {
    set_the_scene();
    destroy_assets();
    assert_trace("post spawned:shut_down opened:shut_down despawn:ship(shutdown) "
                 "destroy:ship destroy:ship dispose unload:hull.tga");
    ck_assert_str_eq(game.log, "");
}
END_TEST

/* [X2] A world that goes first does its own part, and the manager carries on. */
START_TEST(a_world_may_go_first) {
    set_the_scene();
    destroy_world();
    assert_mentions(game.trace, "post spawned:shut_down opened:shut_down despawn:ship(shutdown) "
                                "destroy:ship destroy:ship");
    ck_assert_ptr_null(strstr(game.trace, "dispose"));
    assert_ok(htch_assets_sweep(game.assets));
    ck_assert(!htch_is_loaded(game.assets, "hull.tga"));
    game.world = add_world(NULL);
    assert_state(spawn(open_pool(define_textured("again"))), HTCH_ACTIVE);
}
END_TEST

/* [X1] Every world finishes a step before any starts the next. */
START_TEST(worlds_shut_down_in_step) {
    const htch_pool pool = open_prefab("ship", "");
    htch_world *menu = add_world(NULL);
    const htch_pool menu_pool = htch_pool_of(menu, "ship.prefab");
    outcome pending = {.name = "pending"};
    const htch_spawn_desc desc = {.on_complete = record_spawn, .user = &pending};
    spawn(pool);
    assert_ok(htch_spawn(menu, menu_pool, NULL, NULL));
    assert_ok(htch_spawn_async(menu, htch_pool_of(menu, "cold.prefab"), &desc, NULL));
    forget_trace();
    game.traces_resources = true;
    destroy_assets();
    assert_trace("pending:shut_down despawn:ship(shutdown) despawn:ship(shutdown) "
                 "destroy:ship destroy:ship dispose");
    assert_ok(htch_world_destroy(menu));
}
END_TEST

static void try_new_work(htch_world *world, void *user) {
    const htch_pool pool = htch_pool_of(world, "ship.prefab");
    (void)user;
    assert_status(htch_spawn(world, pool, NULL, NULL), HTCH_SHUT_DOWN);
    assert_status(htch_spawn_at(world, pool, (htch_vec3){0}, NULL), HTCH_SHUT_DOWN);
    assert_status(htch_spawn_many(world, pool, NULL, 2, NULL, NULL), HTCH_SHUT_DOWN);
    assert_status(htch_spawn_async(world, pool, NULL, NULL), HTCH_SHUT_DOWN);
    assert_status(htch_pool_open(world, pool, NULL), HTCH_SHUT_DOWN);
    assert_status(htch_pool_grow(world, pool, 1), HTCH_SHUT_DOWN);
    assert_status(htch_post(world, trace_post, NULL), HTCH_SHUT_DOWN);
    trace("refused");
}

static void try_from_completion(const htch_spawn_event *event, void *user) {
    try_new_work(event->world, user);
}

static void try_from_hook(const htch_hook_event *event) {
    try_new_work(event->world, NULL);
}

/* [X1] [X2] New requests and spawns are refused from the start, whichever goes first. */
START_TEST(shutdown_refuses_new_work) {
    const htch_pool pool = open_prefab("ship", "'pool': {'prewarm': 5}");
    spawn(pool);
    const htch_spawn_desc desc = {.on_complete = try_from_completion};
    assert_ok(htch_spawn_async(game.world, pool, &desc, NULL));
    assert_ok(htch_post(game.world, try_new_work, NULL));
    game.on_despawn = try_from_hook;
    (_i == 0 ? destroy_assets : destroy_world)();
    assert_trace("spawn:ship refused refused despawn:ship(shutdown) refused");
}
END_TEST

static htch_instance sleeper;

static void resist_shutdown(const htch_hook_event *event) {
    const htch_instance trail = htch_get_child(event->world, event->instance, "trail");
    (void)htch_set_parent(event->world, trail, (htch_instance){0});
    (void)htch_despawn_after(event->world, trail, 5);
    (void)htch_activate(event->world, sleeper);
    (void)htch_pool_close(event->world, event->pool);
    htch_release_unused(event->world);
}

/* [X1] [H3] Every live instance despawns, parents first, whatever the hooks do to save one. */
START_TEST(nothing_survives_a_shutdown) {
    const htch_pool pool = open_prefab("ship", "'children': {'trail': {" PROBE("trail") "}}");
    spawn(pool);
    sleeper = spawn_with(open_prefab("sleeper", ""), (htch_spawn_desc){.inactive = true});
    game.on_despawn = resist_shutdown;
    destroy_assets();
    assert_mentions(strstr(game.trace, "despawn:ship(shutdown)"), "despawn:trail(shutdown)");
    ck_assert_uint_eq(game.despawns, game.spawns);
    ck_assert_uint_eq(game.destroys, 3);
}
END_TEST

/* [G2] A spawn cancelled before shutdown still gets its one completion. */
START_TEST(a_cancelled_spawn_completes_in_shutdown) {
    outcome result = {0};
    despawn(request_spawn(define_prefab("ship", ""), plain, &result));
    destroy_world();
    assert_outcome(result, HTCH_CANCELLED);
}
END_TEST

/* [X1] A pending child is a pending request like any other. */
START_TEST(pending_children_complete_with_shut_down) {
    const htch_pool pool = open_prefab("ship", "");
    outcome results[2] = {{0}};
    const htch_instance parent =
        request_spawn(pool, (htch_spawn_desc){.parent = spawn(pool)}, &results[0]);
    request_spawn(pool, (htch_spawn_desc){.parent = parent}, &results[1]);
    destroy_assets();
    assert_outcome(results[0], HTCH_SHUT_DOWN);
    assert_outcome(results[1], HTCH_SHUT_DOWN);
}
END_TEST

static void never_visit(const htch_batch *batch, void *user) {
    (void)batch;
    (void)user;
    ck_abort_msg("there is nothing to visit");
}

/* [X2] Once the assets are gone, every call but destroy is HTCH_SHUT_DOWN or gives nothing. */
START_TEST(a_world_outlives_its_assets) {
    const htch_pool pool = open_prefab("ship", "");
    const htch_instance ship = spawn(pool);
    htch_world *world = game.world;
    destroy_assets();
    try_new_work(world, NULL);
    htch_transform global;
    assert_status(htch_update(world, 1), HTCH_SHUT_DOWN);
    assert_status(htch_wait(world, 1), HTCH_SHUT_DOWN);
    assert_status(htch_despawn(world, ship), HTCH_SHUT_DOWN);
    assert_status(htch_discard(world, ship), HTCH_SHUT_DOWN);
    assert_status(htch_activate(world, ship), HTCH_SHUT_DOWN);
    assert_status(htch_despawn_after(world, ship, 1), HTCH_SHUT_DOWN);
    assert_status(htch_set_parent(world, ship, ship), HTCH_SHUT_DOWN);
    assert_status(htch_get_global_transform(world, ship, &global), HTCH_SHUT_DOWN);
    assert_status(htch_pool_close(world, pool), HTCH_SHUT_DOWN);
    assert_status(htch_pool_clear(world, pool), HTCH_SHUT_DOWN);
    assert_status(htch_pool_set_policy(world, pool, NULL), HTCH_SHUT_DOWN);
    assert_status(htch_each(world, NULL, never_visit, NULL), HTCH_SHUT_DOWN);
    assert_status(htch_component_register(world, &(htch_component_desc){.name = "x"}, NULL),
                  HTCH_SHUT_DOWN);
    ck_assert_ptr_null(htch_world_assets(world));
    ck_assert_ptr_null(htch_get(world, ship, game.body));
    assert_state(ship, HTCH_DEAD);
    ck_assert_uint_eq(htch_despawn_all(world) + htch_release_unused(world), 0);
    ck_assert(!stats_of(pool).loaded);
    ck_assert_double_le(htch_progress(world), 1);
    destroy_world();
}
END_TEST

/* [X1] A pool that is half way through its release is finished before on_dispose. */
START_TEST(shutdown_finishes_a_release) {
    const htch_pool pool = open_pool(define_textured("ship"));
    assert_ok(htch_pool_grow(game.world, pool, 1000));
    assert_ok(htch_pool_close(game.world, pool));
    game.on_destroy = use_texture;
    game.tick = 1;
    update(30);
    ck_assert_uint_lt(game.destroys, 1000);
    destroy_assets();
    ck_assert_uint_eq(game.destroys, 1000);
}
END_TEST

static void assert_before(const char *earlier, const char *later) {
    const char *rest = strstr(game.trace, later);
    ck_assert_msg(rest == NULL || strstr(rest, earlier) == NULL, "%s follows %s in: %s", earlier,
                  later, game.trace);
}

#define STAGES 10

/* [X3] [X1] At each stage of a load, from either end: the same order, and nothing leaks. */
START_TEST(shutdown_is_safe_at_any_stage) {
    test_allocator heap;
    test_allocator_init(&heap);
    start_game(&(htch_assets_desc){.allocator = &heap.allocator}, NULL);
    define_textured("ship");
    const htch_pool pool = define_prefab("fleet", "'children': {'a': {'base': '@ship.prefab'}}");
    outcome spawned = {.name = "request"};
    outcome opened = {.name = "request"};
    request_spawn(pool, plain, &spawned);
    request_open(pool, 3, &opened);
    game.tick = 1;
    for (int stage = 0; stage < _i % STAGES; stage++) {
        uv_sleep(2);
        update(0);
    }
    const htch_status spawn_status = spawned.calls > 0 ? HTCH_OK : HTCH_SHUT_DOWN;
    const htch_status open_status = opened.calls > 0 ? HTCH_OK : HTCH_SHUT_DOWN;
    game.traces_resources = true;
    if (_i >= STAGES) {
        destroy_world();
    }
    destroy_assets();
    assert_outcome(spawned, spawn_status);
    assert_outcome(opened, open_status);
    assert_before("request", "despawn");
    assert_before("despawn", "destroy");
    assert_before("destroy", "dispose");
    assert_before("destroy", "unload");
    stop_game();
    ck_assert_uint_eq(heap.blocks, 0);
}
END_TEST

/* [X3] Only the game's own forgotten references are warned of, by key. */
START_TEST(shutdown_warns_of_forgotten_references) {
    const htch_instance ship = spawn(open_pool(define_textured("ship")));
    assert_ok(htch_asset_retain(game.assets, body_of(ship)->image));
    destroy_assets();
    assert_mentions(game.log, "hull.tga");
    ck_assert_ptr_null(strstr(game.log, "ship.prefab"));
}
END_TEST

void add_tests(TCase *tests) {
    use_game(tests);
    tcase_add_test(tests, shutdown_goes_in_order);
    tcase_add_test(tests, a_world_may_go_first);
    tcase_add_test(tests, worlds_shut_down_in_step);
    tcase_add_loop_test(tests, shutdown_refuses_new_work, 0, 2);
    tcase_add_test(tests, nothing_survives_a_shutdown);
    tcase_add_test(tests, a_cancelled_spawn_completes_in_shutdown);
    tcase_add_test(tests, pending_children_complete_with_shut_down);
    tcase_add_test(tests, a_world_outlives_its_assets);
    tcase_add_test(tests, shutdown_finishes_a_release);
    tcase_add_loop_test(tests, shutdown_is_safe_at_any_stage, 0, 2 * STAGES);
    tcase_add_test(tests, shutdown_warns_of_forgotten_references);
}
