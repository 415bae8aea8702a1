/* What each kind of callback may call. */
#include <string.h>

#include "support/game.h"
#include "support/test_allocator.h"

static htch_pool pool;
static htch_instance ship;
static htch_world *other_world;

static void ignore_post(htch_world *world, void *user) {
    (void)world;
    (void)user;
}

static void check_top_level_calls_fail(void) {
    htch_world *const worlds[] = {game.world, other_world};
    for (size_t i = 0; i < 2; i++) {
        assert_status(htch_update(worlds[i], 1), HTCH_INVALID);
        assert_mentions(htch_last_error(), "htch_update");
        assert_mentions(htch_last_error(), "call it from");
        assert_status(htch_wait(worlds[i], 1), HTCH_INVALID);
        assert_status(htch_world_destroy(worlds[i]), HTCH_INVALID);
    }
    assert_status(htch_assets_update(game.assets), HTCH_INVALID);
    assert_status(htch_assets_wait(game.assets, 1), HTCH_INVALID);
    assert_status(htch_load(game.assets, "ship.prefab", NULL), HTCH_INVALID);
    assert_status(htch_assets_destroy(game.assets), HTCH_INVALID);
}

static void check_changes_fail(void) {
    htch_world *world = game.world;
    check_top_level_calls_fail();
    assert_status(htch_spawn(world, pool, NULL, NULL), HTCH_INVALID);
    assert_mentions(htch_last_error(), "call it from");
    assert_status(htch_spawn_at(world, pool, (htch_vec3){0}, NULL), HTCH_INVALID);
    assert_status(htch_spawn_async(world, pool, NULL, NULL), HTCH_INVALID);
    assert_status(htch_spawn_many(world, pool, NULL, 1, NULL, NULL), HTCH_INVALID);
    assert_status(htch_activate(world, ship), HTCH_INVALID);
    assert_status(htch_despawn(world, ship), HTCH_INVALID);
    assert_status(htch_discard(world, ship), HTCH_INVALID);
    assert_status(htch_despawn_after(world, ship, 1), HTCH_INVALID);
    assert_status(htch_set_parent(world, ship, (htch_instance){0}), HTCH_INVALID);
    assert_status(htch_pool_open(world, pool, NULL), HTCH_INVALID);
    assert_status(htch_pool_close(world, pool), HTCH_INVALID);
    assert_status(htch_pool_grow(world, pool, 1), HTCH_INVALID);
    assert_status(htch_pool_clear(world, pool), HTCH_INVALID);
    assert_status(htch_pool_set_policy(world, pool, NULL), HTCH_INVALID);
    assert_status(htch_post(world, ignore_post, NULL), HTCH_INVALID);
    assert_status(htch_component_register(other_world, &(htch_component_desc){.name = "x"}, NULL),
                  HTCH_INVALID);
    assert_status(htch_world_create(game.assets, NULL, &world), HTCH_INVALID);
    assert_status(htch_assets_sweep(game.assets), HTCH_INVALID);
    ck_assert_uint_eq(htch_despawn_many(game.world, &ship, 1) + htch_despawn_group(game.world, 1) +
                          htch_despawn_pool(game.world, pool) + htch_despawn_all(game.world),
                      0);
}

static void check_reads_work(void) {
    htch_transform global;
    assert_state(ship, HTCH_ACTIVE);
    ck_assert_int_eq(body_of(ship)->health, 100);
    ck_assert_uint_eq(htch_pool_of(game.world, "ship.prefab").id, pool.id);
    ck_assert(stats_of(pool).loaded);
    assert_ok(htch_get_global_transform(game.world, ship, &global));
    assert_ok(htch_load_async(game.assets, "ship.prefab", NULL, NULL));
}

/* The ship has no hooks, so nothing that is tried on it comes back here. */
static void set_the_scene(void) {
    other_world = add_world(NULL);
    pool = open_pool(
        put_prefab("ship.prefab", "{'pool': {'prewarm': 4}, 'components': {'body': {}}}"));
    ship = spawn_with(pool, (htch_spawn_desc){.group = 1});
    despawn(spawn(pool));
}

static void end_the_scene(const char *expected_trace) {
    assert_trace(expected_trace);
    assert_state(ship, HTCH_ACTIVE);
    assert_ok(htch_world_destroy(other_world));
}

static void act_as_callback(const char *name) {
    check_top_level_calls_fail();
    check_reads_work();
    despawn(spawn(pool));
    assert_ok(htch_pool_grow(game.world, pool, 1));
    assert_ok(htch_post(other_world, ignore_post, NULL));
    assert_ok(htch_spawn(other_world, htch_pool_of(other_world, "ship.prefab"), NULL, NULL));
    trace("%s", name);
}

static void in_hook(const htch_hook_event *event) {
    (void)event;
    act_as_callback("hook");
}

static void in_spawn_event(const htch_spawn_event *event, void *user) {
    (void)event;
    (void)user;
    act_as_callback("spawn_event");
}

static void in_open_event(const htch_open_event *event, void *user) {
    (void)event;
    (void)user;
    act_as_callback("open_event");
}

static void in_visitor(const htch_batch *batch, void *user) {
    (void)batch;
    (void)user;
    act_as_callback("visitor");
}

static void in_post(htch_world *world, void *user) {
    (void)world;
    (void)user;
    act_as_callback("post");
}

/* [G3] A callback may do anything but update, wait, block and destroy, in any of the worlds. */
START_TEST(a_callback_may_not_update_or_destroy) {
    set_the_scene();
    const htch_pool hooked = open_prefab("x", "");
    game.on_spawn = in_hook;
    game.on_despawn = in_hook;
    const htch_spawn_desc desc = {.init = in_spawn_event, .on_complete = in_spawn_event};
    assert_ok(htch_spawn_async(game.world, hooked, &desc, NULL));
    update(0);
    assert_ok(htch_each(game.world, &(htch_query){.pool = hooked}, in_visitor, NULL));
    htch_despawn_pool(game.world, hooked);
    assert_ok(htch_pool_open(game.world, hooked, &(htch_open_desc){.on_complete = in_open_event}));
    update(0);
    assert_ok(htch_post(game.world, in_post, NULL));
    update(0);
    end_the_scene(
        "spawn_event spawn:x hook spawn_event visitor despawn:x(teardown) hook open_event post");
}
END_TEST

static void act_as_resource_hook(const char *name) {
    check_changes_fail();
    check_reads_work();
    trace("%s", name);
}

static bool in_on_create(const htch_hook_event *event) {
    (void)event;
    act_as_resource_hook("create");
    return true;
}

static void in_on_destroy(const htch_hook_event *event) {
    (void)event;
    act_as_resource_hook("destroy");
}

/* [G3] on_create, on_destroy and the load and unload hooks may only read and load. */
START_TEST(a_resource_hook_may_only_read) {
    set_the_scene();
    game.on_create = in_on_create;
    game.on_destroy = in_on_destroy;
    game.on_manager_event = act_as_resource_hook;
    put_texture("hull.tga");
    const htch_pool hooked = open_pool(
        put_prefab("x.prefab", "{'components': {'probe': {}, 'body': {'image': '@hull.tga'}}}"));
    assert_ok(htch_pool_grow(game.world, hooked, 1));
    assert_ok(htch_pool_close(game.world, hooked));
    update(30);
    end_the_scene("load create destroy unload");
}
END_TEST

static void act_as_log(const char *name) {
    check_changes_fail();
    ck_assert_ptr_null(htch_get(game.world, ship, game.body));
    ck_assert_ptr_null(htch_get_transform(game.world, ship));
    ck_assert_uint_eq(htch_pool_of(game.world, "ship.prefab").id, 0);
    trace("%s", name);
}

/* [G3] `log` may call nothing. */
START_TEST(the_log_may_call_nothing) {
    set_the_scene();
    game.on_manager_event = act_as_log;
    assert_ok(htch_spawn_async(game.world, htch_pool_of(game.world, "lost.prefab"), NULL, NULL));
    wait_for_requests();
    end_the_scene("log");
}
END_TEST

static bool in_decode(htch_decode *job, void *user) {
    (void)job;
    (void)user;
    check_changes_fail();
    return htch_get(game.world, ship, game.body) == NULL;
}

/* [G3] Nor may `decode` touch a world, from its worker. */
START_TEST(decode_may_not_touch_a_world) {
    set_the_scene();
    static const char *const extensions[] = {".ogg", NULL};
    const htch_type_desc type = {.name = "sound", .extensions = extensions, .decode = in_decode};
    assert_ok(htch_type_register(game.assets, &type));
    assert_ok(htch_put(game.assets, "boom.ogg", "x", 1));
    assert_ok(htch_load_async(game.assets, "boom.ogg", NULL, NULL));
    wait_for_requests();
    ck_assert(htch_is_loaded(game.assets, "boom.ogg"));
    end_the_scene("");
}
END_TEST

static bool accept_all(htch_decode *job, void *user) {
    (void)job;
    (void)user;
    return true;
}

static void in_free_data(void *data, void *user) {
    (void)data;
    (void)user;
    act_as_log("log");
}

/* [G3] */
START_TEST(free_data_may_call_nothing) {
    set_the_scene();
    static const char *const extensions[] = {".ogg", NULL};
    const htch_type_desc type = {
        .name = "sound", .extensions = extensions, .decode = accept_all, .free_data = in_free_data};
    assert_ok(htch_type_register(game.assets, &type));
    assert_ok(htch_put(game.assets, "boom.ogg", "x", 1));
    assert_ok(htch_load(game.assets, "boom.ogg", NULL));
    assert_ok(htch_assets_sweep(game.assets));
    end_the_scene("log");
}
END_TEST

static void in_clock(void) {
    game.on_clock = NULL;
    act_as_log("log");
}

/* [G3] */
START_TEST(the_clock_may_call_nothing) {
    set_the_scene();
    game.on_clock = in_clock;
    update(0);
    end_the_scene("log");
}
END_TEST

static void register_and_spawn(const htch_hook_event *event) {
    for (char name[] = "a0"; name[0] <= 'z'; name[0]++) {
        const htch_component_desc desc = {.name = name, .size = 8};
        assert_ok(htch_component_register(event->world, &desc, NULL));
    }
    other_world = add_world(NULL);
    game.on_spawn = NULL;
}

/* [G3] A hook may register components and make a world while its own spawn goes on. */
START_TEST(a_hook_may_register_components) {
    pool = open_pool(put_prefab("ship.prefab", "{'components': {'probe': {}, 'echo': {}}}"));
    game.on_spawn = register_and_spawn;
    ship = spawn(pool);
    end_the_scene("spawn:probe spawn:echo");
}
END_TEST

static void in_manager_callback(const char *what) {
    if (strcmp(what, "sweep") == 0) {
        act_as_callback(what);
    } else if (strcmp(what, "dispose") == 0) {
        check_top_level_calls_fail();
        assert_status(htch_spawn(game.world, pool, NULL, NULL), HTCH_SHUT_DOWN);
        assert_counts(pool, 0, 0, 0);
        trace("%s", what);
    }
}

/* [G3] [X1] on_sweep and on_dispose are callbacks too, and the second finds the worlds empty. */
START_TEST(the_managers_callbacks_may_use_worlds) {
    set_the_scene();
    game.on_manager_event = in_manager_callback;
    assert_ok(htch_assets_sweep(game.assets));
    assert_ok(htch_assets_destroy(game.assets));
    game.assets = NULL;
    assert_trace("sweep dispose");
    assert_ok(htch_world_destroy(other_world));
}
END_TEST

static test_allocator heap;
static atomic_bool allocator_meddles;

static void *meddle_and_alloc(size_t size, size_t align, void *user) {
    if (atomic_exchange(&allocator_meddles, false)) {
        act_as_log("allocator");
    }
    return heap.allocator.alloc(size, align, user);
}

/* [G3] The allocator may call nothing. */
START_TEST(the_allocator_may_call_nothing) {
    test_allocator_init(&heap);
    const htch_allocator meddler = {meddle_and_alloc, heap.allocator.free, &heap};
    start_game(&(htch_assets_desc){.allocator = &meddler}, NULL);
    set_the_scene();
    allocator_meddles = true;
    assert_ok(htch_pool_grow(game.world, pool, 100));
    end_the_scene("allocator");
}
END_TEST

void add_tests(TCase *tests) {
    use_game(tests);
    tcase_add_test(tests, a_callback_may_not_update_or_destroy);
    tcase_add_test(tests, a_resource_hook_may_only_read);
    tcase_add_test(tests, the_log_may_call_nothing);
    tcase_add_test(tests, free_data_may_call_nothing);
    tcase_add_test(tests, the_clock_may_call_nothing);
    tcase_add_test(tests, decode_may_not_touch_a_world);
    tcase_add_test(tests, a_hook_may_register_components);
    tcase_add_test(tests, the_managers_callbacks_may_use_worlds);
    tcase_add_test(tests, the_allocator_may_call_nothing);
}
