/* Visiting instances, while the visitor changes the world. */
#include "support/game.h"

/* More than one batch holds. */
#define CROWD 1000

static htch_instance crowd[CROWD];

static htch_pool spawn_crowd(const char *members) {
    const htch_pool pool = open_prefab("ant", members);
    assert_ok(htch_spawn_many(game.world, pool, NULL, CROWD, NULL, crowd));
    return pool;
}

static size_t count_all(void) {
    return count_matches((htch_query){0});
}

/* Returns the count that `visit` adds to. */
static size_t visit_bodies(void (*visit)(const htch_batch *batch, void *user)) {
    size_t count = 0;
    assert_ok(htch_each(game.world, &(htch_query){.with = {game.body}}, visit, &count));
    return count;
}

static void mark_visited(const htch_batch *batch, void *user) {
    (void)user;
    for (size_t i = 0; i < batch->count; i++) {
        const htch_instance instance = htch_batch_instance(batch, i);
        body *self = htch_batch_data(batch, 0, i);
        if (self != body_of(instance) || htch_batch_data(batch, 1, i) != probe_of(instance) ||
            htch_batch_transform(batch, i) != htch_get_transform(batch->world, instance)) {
            ck_abort_msg("item %zu of a batch is not its instance's", i);
        }
        self->scratch++;
    }
}

/* [H5] Each instance is visited once, with its own data, in a pool that has holes. */
START_TEST(each_instance_is_visited_once) {
    spawn_crowd("");
    for (size_t i = 0; i < CROWD; i += 3) {
        despawn(crowd[i]);
    }
    const htch_query query = {.with = {game.body, game.probe}};
    assert_ok(htch_each(game.world, &query, mark_visited, NULL));
    for (size_t i = 0; i < CROWD; i++) {
        ck_assert(i % 3 == 0 || body_of(crowd[i])->scratch == 1);
    }
    ck_assert_uint_eq(count_all(), 666);
}
END_TEST

/* [H5] [S8] Only active instances that have all the components, children included. */
START_TEST(a_query_selects) {
    htch_component tag;
    assert_ok(htch_component_register(game.world, &(htch_component_desc){.name = "tag"}, &tag));
    const htch_pool ships =
        open_prefab("ship", "'children': {'gun': {'components': {'probe': {}, 'tag': {}}}}");
    const htch_pool rocks = open_prefab("rock", "");
    spawn(ships);
    spawn(rocks);
    spawn_with(ships, (htch_spawn_desc){.inactive = true});
    assert_ok(htch_spawn_async(game.world, rocks, NULL, NULL));
    ck_assert_uint_eq(count_all(), 3);
    ck_assert_uint_eq(count_matches((htch_query){.with = {game.probe}}), 3);
    ck_assert_uint_eq(count_matches((htch_query){.with = {game.probe, game.body}}), 2);
    ck_assert_uint_eq(count_matches((htch_query){.with = {tag}}), 1);
    ck_assert_uint_eq(count_matches((htch_query){.with = {tag, game.body}}), 0);
    ck_assert_uint_eq(count_matches((htch_query){.with = {[7] = game.echo}}), 0);
    ck_assert_uint_eq(count_matches((htch_query){.with = {game.body}, .pool = rocks}), 1);
    ck_assert_uint_eq(count_matches((htch_query){.pool = define_prefab("cold", "")}), 0);
}
END_TEST

static void breed(const htch_batch *batch, void *user) {
    count_batch(batch, user);
    for (size_t i = 0; i < batch->count; i++) {
        spawn(htch_pool_of(batch->world, "ant.prefab"));
        spawn(htch_pool_of(batch->world, "egg.prefab"));
    }
    ck_assert_uint_eq(count_all(), CROWD / 2);
}

/* [H5] New instances wait for the outermost call to end: reused or new, in any pool. */
START_TEST(new_instances_wait_for_a_later_call) {
    spawn_crowd("");
    cache_prefab("egg", "");
    for (size_t i = 0; i < CROWD; i += 2) {
        despawn(crowd[i]);
    }
    ck_assert_uint_eq(visit_bodies(breed), CROWD / 2);
    ck_assert_uint_eq(count_all(), 3 * CROWD / 2);
}
END_TEST

static void activate_last(const htch_batch *batch, void *user) {
    count_batch(batch, user);
    (void)htch_activate(batch->world, crowd[CROWD - 1]);
}

/* [H5] One that the visitor activates is new too. */
START_TEST(an_activated_instance_waits_too) {
    const htch_pool pool = spawn_crowd("");
    despawn(crowd[CROWD - 1]);
    crowd[CROWD - 1] = spawn_with(pool, (htch_spawn_desc){.inactive = true});
    ck_assert_uint_eq(visit_bodies(activate_last), CROWD - 1);
    ck_assert_uint_eq(count_all(), CROWD);
}
END_TEST

static void spawn_and_despawn(const htch_batch *batch, void *user) {
    count_batch(batch, user);
    despawn(spawn(htch_pool_of(batch->world, "ant.prefab")));
}

/* [H5] One that comes and goes within a visit is never seen. */
START_TEST(a_passing_instance_is_never_visited) {
    spawn_crowd("");
    ck_assert_uint_eq(visit_bodies(spawn_and_despawn), CROWD);
    ck_assert_uint_eq(count_all(), CROWD);
}
END_TEST

static void check_batch_is_dead(const htch_batch *batch) {
    for (size_t i = 0; i < batch->count; i++) {
        const htch_instance instance = htch_batch_instance(batch, i);
        const body *self = htch_batch_data(batch, 0, i);
        assert_state(instance, HTCH_DEAD);
        assert_status(htch_despawn(batch->world, instance), HTCH_STALE);
        if (self->scratch != instance.id || body_of(instance) != self) {
            ck_abort_msg("item %zu of a batch changed when it despawned", i);
        }
    }
}

static void end_all_and_refill(const htch_batch *batch, void *user) {
    const htch_pool pool = htch_pool_of(batch->world, "ant.prefab");
    count_batch(batch, user);
    ck_assert_uint_eq(htch_despawn_all(batch->world), CROWD);
    ck_assert_uint_eq(count_all(), 0);
    assert_ok(htch_pool_clear(batch->world, pool));
    ck_assert_uint_eq(game.destroys, CROWD - batch->count);
    assert_ok(htch_spawn_many(batch->world, pool, NULL, CROWD, NULL, NULL));
    check_batch_is_dead(batch);
}

static void stamp_crowd(void) {
    for (size_t i = 0; i < CROWD; i++) {
        body_of(crowd[i])->scratch = crowd[i].id;
    }
}

/* [H5] Ended instances leave later batches, and in this one are dead, readable and not reused. */
START_TEST(the_current_batch_outlives_its_despawn) {
    spawn_crowd(_i == 0 ? "" : "'pool': {'single_use': true}");
    stamp_crowd();
    const size_t visited = visit_bodies(end_all_and_refill);
    ck_assert_uint_lt(visited, CROWD);
    ck_assert_uint_eq(count_all(), CROWD);
    for (size_t i = 0; i < CROWD; i++) {
        ck_assert_ptr_null(htch_get(game.world, crowd[i], game.body));
    }
    ck_assert_uint_eq(game.destroys, _i == 0 ? CROWD - visited : CROWD);
}
END_TEST

static void despawn_batch(const htch_batch *batch, void *user) {
    count_batch(batch, user);
    for (size_t i = 0; i < batch->count; i++) {
        despawn(htch_batch_instance(batch, i));
    }
}

static void end_all_in_inner_visit(const htch_batch *batch, void *user) {
    count_batch(batch, user);
    ck_assert_uint_eq(visit_bodies(despawn_batch), CROWD);
    assert_ok(htch_pool_clear(batch->world, htch_pool_of(batch->world, "ant.prefab")));
    check_batch_is_dead(batch);
}

/* [H5] The end of an inner visit frees nothing of the outer one's batch. */
START_TEST(an_outer_batch_outlives_an_inner_visit) {
    spawn_crowd("");
    stamp_crowd();
    ck_assert_uint_lt(visit_bodies(end_all_in_inner_visit), CROWD);
}
END_TEST

/* [H5] [S3] The same holds without hooks, and the objects are idle once the visit has returned. */
START_TEST(a_visitor_may_despawn_plain_objects) {
    const htch_pool pool = open_pool(put_prefab("ant.prefab", "{'components': {'body': {}}}"));
    assert_ok(htch_spawn_many(game.world, pool, NULL, CROWD, NULL, crowd));
    ck_assert_uint_eq(visit_bodies(despawn_batch), CROWD);
    assert_counts(pool, 0, CROWD, 0);
    assert_ok(htch_spawn_many(game.world, pool, NULL, CROWD, NULL, crowd));
    stamp_crowd();
    ck_assert_uint_lt(visit_bodies(end_all_in_inner_visit), CROWD);
}
END_TEST

static void end_and_release(const htch_batch *batch, void *user) {
    count_batch(batch, user);
    htch_despawn_all(batch->world);
    htch_release_unused(batch->world);
    check_batch_is_dead(batch);
    const probe *first = probe_of(htch_batch_instance(batch, 0));
    ck_assert_str_eq(first->name, "ant");
}

/* [H5] [R2] The visitor may release the very pool that it is visiting. */
START_TEST(a_visitor_may_release_its_pool) {
    const htch_pool pool = spawn_crowd("");
    stamp_crowd();
    assert_ok(htch_pool_close(game.world, pool));
    ck_assert_uint_lt(visit_bodies(end_and_release), CROWD);
    update(30);
    ck_assert_uint_eq(game.destroys, CROWD);
}
END_TEST

static void visit_from_on_spawn(const htch_hook_event *event) {
    (void)event;
    trace("saw:%zu", visit_bodies(despawn_batch));
}

/* [H5] [D2] A hook may visit, and what it ends there runs its own hooks afterwards. */
START_TEST(a_hook_may_visit_and_despawn) {
    const htch_pool pool = open_prefab("ant", "");
    spawn(pool);
    game.on_spawn = visit_from_on_spawn;
    spawn(pool);
    assert_trace("spawn:ant spawn:ant saw:2 despawn:ant(call) despawn:ant(call)");
    assert_counts(pool, 0, 2, 0);
}
END_TEST

static void try_to_change(const htch_batch *batch, void *user) {
    count_batch(batch, user);
    assert_status(htch_despawn(batch->world, htch_batch_instance(batch, 0)), HTCH_INVALID);
}

static bool visit_from_on_create(const htch_hook_event *event) {
    (void)event;
    trace("saw:%zu", visit_bodies(try_to_change));
    return true;
}

/* [G3] A visit from on_create gains no rights. */
START_TEST(a_visit_from_on_create_may_only_read) {
    const htch_pool pool = open_prefab("ant", "");
    spawn(pool);
    game.on_create = visit_from_on_create;
    spawn(pool);
    assert_trace("spawn:ant saw:1 spawn:ant");
}
END_TEST

void add_tests(TCase *tests) {
    use_game(tests);
    tcase_add_test(tests, each_instance_is_visited_once);
    tcase_add_test(tests, a_query_selects);
    tcase_add_test(tests, new_instances_wait_for_a_later_call);
    tcase_add_test(tests, an_activated_instance_waits_too);
    tcase_add_test(tests, a_passing_instance_is_never_visited);
    tcase_add_loop_test(tests, the_current_batch_outlives_its_despawn, 0, 2);
    tcase_add_test(tests, an_outer_batch_outlives_an_inner_visit);
    tcase_add_test(tests, a_visitor_may_despawn_plain_objects);
    tcase_add_test(tests, a_visitor_may_release_its_pool);
    tcase_add_test(tests, a_hook_may_visit_and_despawn);
    tcase_add_test(tests, a_visit_from_on_create_may_only_read);
}
