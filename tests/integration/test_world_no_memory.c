/* Every allocation fails in turn, once and from then on: no crash, no leak, one completion for each
 * request, and a world that works again once there is memory. */
#include <uv.h>

#include "support/chest.h"
#include "support/test_allocator.h"

#define SHIP                                                                                       \
    "{'pool': {'prewarm': 2, 'max': 6, 'when_full': 'recycle', 'shrink_after': 5},"                \
    "'components': {'probe': {'name': '%s'}, 'body': {'image': '@a.tga', 'link': "                 \
    "'@shot.prefab'}},"                                                                            \
    "'children': {'gun': {'base': '@shot.prefab', 'children': {'sight': {}}}}}"

static test_allocator heap;
static htch_pool ships;
/* Requests and posts that were accepted, and those that have run. */
static size_t accepted;
static outcome completed;

static void note_request(htch_status status) {
    assert_ok_or_no_memory(status);
    accepted += status == HTCH_OK ? 1 : 0;
}

static void check_completion(htch_status status) {
    if (status != HTCH_OK && status != HTCH_CANCELLED && status != HTCH_SHUT_DOWN) {
        assert_status(status, HTCH_NO_MEMORY);
    }
}

static void note_spawn(const htch_spawn_event *event, void *user) {
    check_completion(event->status);
    record_spawn(event, user);
}

static void note_open(const htch_open_event *event, void *user) {
    check_completion(event->status);
    record_open(event, user);
}

static void note_post(htch_world *world, void *user) {
    (void)world;
    (void)user;
    completed.calls++;
}

static htch_instance try_request(htch_pool pool, htch_instance parent) {
    const htch_spawn_desc desc = {.on_complete = note_spawn,
                                  .user = &completed,
                                  .parent = parent,
                                  .group = 1,
                                  .auto_despawn = 1};
    htch_instance instance;
    note_request(htch_spawn_async(game.world, pool, &desc, &instance));
    return instance;
}

static void try_open(uint32_t prewarm) {
    const htch_open_desc desc = {.on_complete = note_open, .user = &completed, .prewarm = prewarm};
    note_request(htch_pool_open(game.world, ships, &desc));
}

/* [G5] A spawn that fails has changed nothing. */
static htch_instance try_spawn(size_t count, htch_spawn_desc desc) {
    const uint32_t live = stats_of(ships).live;
    const size_t hooks = game.spawns + game.despawns;
    htch_instance instances[4];
    const htch_status status = htch_spawn_many(game.world, ships, &desc, count, NULL, instances);
    assert_ok_or_no_memory(status);
    if (status != HTCH_OK && (stats_of(ships).live != live || instances[0].id != 0 ||
                              game.spawns + game.despawns != hooks)) {
        ck_abort_msg("a failed spawn changed something");
    }
    return instances[0];
}

/* [G5] A timer that was set always fires. */
static void run_out_the_timers(void) {
    wait_for_requests();
    for (int i = 0; i < 4; i++) {
        update(0.6);
    }
    ck_assert_uint_eq(game.despawns, game.spawns);
}

static void prepare_nothing(void) {
}

static void prepare_open_pool(void) {
    open_pool(ships);
}

static void prepare_live_ships(void) {
    open_pool(ships);
    assert_ok(htch_spawn_many(game.world, ships, &(htch_spawn_desc){.group = 1}, 3, NULL, NULL));
}

static void spawn_cold(void) {
    const htch_instance parent = try_request(ships, (htch_instance){0});
    try_request(ships, parent);
    const htch_instance cancelled = try_request(ships, parent);
    if (cancelled.id != 0) {
        despawn(cancelled);
    }
    run_out_the_timers();
    update(100);
}

static void open_cold(void) {
    try_open(4);
    try_open(5);
    wait_for_requests();
    while (htch_pool_close(game.world, ships) == HTCH_OK) {
    }
    update(100);
}

/* [W7] [W8] */
static void open_linked_cold(void) {
    const htch_pool shots = htch_pool_of(game.world, "shot.prefab");
    assert_ok_or_no_memory(htch_pool_set_policy(game.world, shots, &(htch_policy){.prewarm = 3}));
    const htch_open_desc desc = {.on_complete = note_open, .user = &completed};
    note_request(htch_pool_open_linked(game.world, ships, &desc));
    note_request(htch_pool_open_linked(game.world, ships, &desc));
    assert_ok_or_no_memory(htch_pool_wait(game.world, ships, HTCH_FOREVER));
    while (htch_pool_close(game.world, ships) == HTCH_OK) {
    }
    update(100);
    ck_assert(!stats_of(shots).loaded);
}

static void prepare_shot_pool(void) {
    ck_assert_uint_ne(htch_pool_of(game.world, "shot.prefab").id, 0);
}

static void despawn_batch(const htch_batch *batch, void *user) {
    (void)user;
    despawn(htch_batch_instance(batch, 0));
}

static void spawn_warm(void) {
    const htch_spawn_desc timed = {.auto_despawn = 2, .group = 1};
    const htch_instance first = try_spawn(1, timed);
    const htch_instance second =
        try_spawn(3, (htch_spawn_desc){.parent = first, .auto_despawn = 1});
    const htch_instance sleeper =
        try_spawn(1, (htch_spawn_desc){.inactive = true, .auto_despawn = 1});
    if (sleeper.id != 0) {
        const htch_status status = htch_activate(game.world, sleeper);
        assert_ok_or_no_memory(status);
        if (status != HTCH_OK) {
            despawn(sleeper);
        }
    }
    if (second.id != 0) {
        assert_ok_or_no_memory(htch_set_parent(game.world, second, (htch_instance){0}));
        assert_ok_or_no_memory(htch_despawn_after(game.world, second, 0.3));
        assert_ok_or_no_memory(htch_spawn(game.world, body_of(second)->link, &timed, NULL));
    }
    try_spawn(4, timed);
    assert_ok_or_no_memory(htch_pool_grow(game.world, ships, 3));
    try_request(ships, (htch_instance){0});
    note_request(htch_post(game.world, note_post, NULL));
    assert_ok(htch_each(game.world, &(htch_query){.pool = ships}, despawn_batch, NULL));
    run_out_the_timers();
}

static void make_world_and_pools(void) {
    htch_world *world = NULL;
    assert_ok_or_no_memory(htch_world_create(game.assets, NULL, &world));
    if (world == NULL) {
        return;
    }
    static const htch_field fields[] = {HTCH_FIELD(probe, name, HTCH_FIELD_STRING)};
    const htch_component_desc desc = {.name = "probe",
                                      .size = sizeof(probe),
                                      .fields = fields,
                                      .field_count = 1,
                                      .defaults = &(probe){.name = "x"}};
    assert_ok_or_no_memory(htch_component_register(world, &desc, NULL));
    for (char key[] = "a.prefab"; key[0] <= 't'; key[0]++) {
        if (htch_pool_of(world, key).id == 0) {
            assert_mentions(htch_last_error(), "memory");
        }
    }
    assert_ok(htch_world_destroy(world));
}

static void prepare_edit(void) {
    prepare_live_ships();
    put_prefab("ship.prefab", SHIP, "new");
}

/* A reload that ran out of memory says so only in the log, if at all. */
static void reload(void) {
    while (game.reloads == 0 && heap.failures == 0) {
        game.now += 0.1;
        update(0);
        uv_sleep(0);
    }
    update(0);
    try_spawn(2, (htch_spawn_desc){.group = 1});
    htch_despawn_group(game.world, 1);
    run_out_the_timers();
}

static void shut_down(void) {
    try_request(ships, (htch_instance){0});
    try_request(htch_pool_of(game.world, "shot.prefab"), (htch_instance){0});
    try_open(6);
    note_request(htch_post(game.world, note_post, NULL));
    assert_ok(htch_assets_destroy(game.assets));
    game.assets = NULL;
}

static void describe_chests(void) {
    assert_ok_or_no_memory(register_chest());
}

static void prepare_chests(void) {
    assert_ok(register_chest());
    put_prefab("chest.prefab", "{'children': {'lid': {'base': '@lid.prefab'}}, " CHEST(
                                   "'next': '@?far.prefab', 'key': '#/lid', 'loot': [{'icon': "
                                   "'@a.tga', 'tags': ['a']}]") "}");
    put_prefab("lid.prefab", "{" CHEST("'key': '#', 'lock': {'maker': '@?b.scene'}") "}");
    assert_ok(htch_load(game.assets, "shot.prefab", NULL));
}

/* [V5] A set that fails has changed nothing. */
static void set_and_get_values(void) {
    const htch_pool chests = htch_pool_of(game.world, "chest.prefab");
    const htch_instance box =
        chests.id != 0 ? try_request(chests, (htch_instance){0}) : (htch_instance){0};
    wait_for_requests();
    for (int pins = 4; pins < 6 && htch_get_state(game.world, box) == HTCH_ACTIVE; pins++) {
        const chest before = *chest_of(box);
        const htch_status status = set_json(
            box,
            "{" CHEST(
                "'lock': {'pins': %d, 'maker': 'me'}, 'image': '@a.tga', 'guards': ['#', null], "
                "'loot': "
                "[{'drop': '@shot.prefab'}, {'drop': '@?farther.prefab', 'tags': ['b']}]") "}",
            pins);
        assert_ok_or_no_memory(status);
        ck_assert_int_eq(chest_of(box)->lock.pins, status == HTCH_OK ? pins : before.lock.pins);
        ck_assert((chest_of(box)->loot.items == before.loot.items) == (status != HTCH_OK));
        assert_ok_or_no_memory(try_get_json(box));
    }
    run_out_the_timers();
}

static void count_answer(const char *text, size_t size, void *user) {
    ck_assert(size > 0 && text[size - 1] == '\n');
    assert_mentions(text, "the pool of ship.prefab (1 open, 3 live instances)");
    ++*(size_t *)user;
}

/* [I2] An answer comes whole or not at all, and the listings need no memory. */
static void look_inside(void) {
    htch_asset loaded[3];
    ck_assert_uint_eq(htch_assets_loaded(game.assets, loaded, 3), 3);
    ck_assert_uint_eq(htch_pool_instances(game.world, ships, NULL, 0), 3);
    for (size_t i = 0; i < 3; i++) {
        size_t answers = 0;
        const htch_status status = htch_asset_why(game.assets, loaded[i], count_answer, &answers);
        assert_ok_or_no_memory(status);
        ck_assert_uint_eq(answers, status == HTCH_OK);
    }
    htch_despawn_all(game.world);
}

typedef struct scenario {
    void (*prepare)(void); /* with all the memory that it wants */
    void (*play)(void);
} scenario;

static const scenario scenarios[] = {
    {prepare_nothing, describe_chests},
    {prepare_chests, set_and_get_values},
    {prepare_nothing, spawn_cold},
    {prepare_nothing, open_cold},
    {prepare_open_pool, spawn_warm},
    {prepare_nothing, make_world_and_pools},
    {prepare_edit, reload},
    {prepare_live_ships, shut_down},
    {prepare_shot_pool, open_linked_cold},
    {prepare_live_ships, look_inside},
};

#define SCENARIOS ((int)(sizeof scenarios / sizeof scenarios[0]))

/* An abandoned read that met the failure may still be on the one worker, and a request would join
 * it. It has ended once a later load has. */
static void let_the_worker_finish(void) {
    assert_ok(htch_put(game.assets, "later.txt", "x", 1));
    assert_ok(htch_load_async(game.assets, "later.txt", NULL, NULL));
    wait_for_requests();
}

static void check_recovery(void) {
    let_the_worker_finish();
    outcome result = {0};
    request_spawn(ships, (htch_spawn_desc){0}, &result);
    wait_for_requests();
    assert_outcome(result, HTCH_OK);
    child_of(result.instance, "gun/sight");
    spawn(body_of(result.instance)->link);
}

/* Returns whether any allocation failed. */
static bool play_failing(const scenario *scene, size_t skipped, size_t count) {
    test_allocator_init(&heap);
    const htch_assets_desc desc = {
        .allocator = &heap.allocator, .workers = 1, .watch = scene->play == reload};
    start_game(&desc, NULL);
    put_texture("a.tga");
    define_prefab("shot", "");
    ships = put_prefab("ship.prefab", SHIP, "old");
    accepted = 0;
    completed = (outcome){0};
    scene->prepare();

    test_allocator_fail(&heap, skipped, count);
    scene->play();
    test_allocator_fail(&heap, 0, 0);
    ck_assert_uint_eq(completed.calls, accepted);
    if (game.assets != NULL) {
        check_recovery();
    }
    stop_game();
    ck_assert_msg(heap.blocks == 0, "a failure after %zu allocations leaks", skipped);
    return heap.failures > 0;
}

/* [G5] [G2] [X3] */
START_TEST(every_allocation_fails_in_turn) {
    stop_game();
    const size_t count = _i < SCENARIOS ? 1 : SIZE_MAX;
    size_t skipped = 0;
    while (play_failing(&scenarios[_i % SCENARIOS], skipped, count)) {
        skipped++;
    }
    ck_assert_uint_gt(skipped, 0);
}
END_TEST

/* [G5] Timers fire, and everything can be ended and released, with no memory at all. */
START_TEST(ending_things_needs_no_memory) {
    test_allocator_init(&heap);
    start_game(&(htch_assets_desc){.allocator = &heap.allocator}, NULL);
    const htch_pool pool = open_prefab("ship", "'children': {'gun': {" PROBE("gun") "}}");
    for (int i = 0; i < 3000; i++) {
        spawn_with(pool, (htch_spawn_desc){.auto_despawn = 0.01 * i * i});
    }
    const htch_instance survivor = spawn_with(pool, (htch_spawn_desc){.auto_despawn = 1});
    outcome cancelled = {0};
    const htch_instance pending = request_spawn(pool, (htch_spawn_desc){0}, &cancelled);

    test_allocator_fail(&heap, 0, SIZE_MAX);
    despawn(pending);
    assert_ok(htch_despawn_after(game.world, survivor, HTCH_FOREVER));
    for (int i = 1; i < 3000; i++) {
        update(0.01 * ((2 * i) - 1));
        assert_counts(pool, (uint32_t)(3001 - i), (uint32_t)i, 0);
    }
    assert_outcome(cancelled, HTCH_CANCELLED);
    ck_assert_uint_eq(htch_despawn_pool(game.world, pool), 2);
    assert_ok(htch_pool_close(game.world, pool));
    update(30);
    ck_assert(!htch_is_loaded(game.assets, "ship.prefab"));
    stop_game();
    ck_assert_uint_eq(heap.blocks, 0);
}
END_TEST

void add_tests(TCase *tests) {
    use_game(tests);
    tcase_add_loop_test(tests, every_allocation_fails_in_turn, 0, 2 * SCENARIOS);
    tcase_add_test(tests, ending_things_needs_no_memory);
}
