/* Despawning: one at a time, from hooks, and in bulk. */
#include "support/game.h"

static const htch_spawn_desc plain;
static htch_instance first, second, third;

/* [D1] Hooks run in reverse order with the reason, once, and the object becomes idle. */
START_TEST(a_despawn_runs_hooks_in_reverse) {
    const htch_pool pool =
        open_pool(put_prefab("ship.prefab", "{'components': {'probe': {}, 'echo': {}}}"));
    const htch_instance ship = spawn(pool);
    despawn(ship);
    assert_status(htch_despawn(game.world, ship), HTCH_STALE);
    assert_trace("spawn:probe spawn:echo despawn:echo(call) despawn:probe(call)");
    assert_counts(pool, 0, 1, 0);
}
END_TEST

/* [D1] on_despawn runs only if on_spawn ran. */
START_TEST(an_inactive_instance_ends_without_hooks) {
    const htch_pool pool = open_prefab("ship", "'children': {'gun': {" PROBE("gun") "}}");
    despawn(spawn_with(pool, (htch_spawn_desc){.inactive = true}));
    assert_trace("");
    assert_counts(pool, 0, 1, 0);
}
END_TEST

static void check_still_attached(const htch_hook_event *event) {
    assert_state(event->instance, HTCH_DEAD);
    assert_status(htch_despawn(event->world, event->instance), HTCH_STALE);
    ck_assert_ptr_eq(probe_of(event->instance), event->data);
    ck_assert_ptr_nonnull(htch_get_transform(event->world, event->instance));
    ck_assert_uint_eq(htch_get_pool(event->world, event->instance).id, event->pool.id);
    ck_assert_uint_eq(htch_get_parent(event->world, event->instance).id, first.id);
    htch_transform global;
    assert_ok(htch_get_global_transform(event->world, event->instance, &global));
    ck_assert_float_eq(global.position.x, 7);
    trace("read");
}

/* [D1] [D2] In its own on_despawn an instance is dead, but readable and not yet detached. */
START_TEST(an_instance_is_readable_in_its_on_despawn) {
    const htch_pool pool = open_prefab("ship", "");
    first = spawn_with(pool, (htch_spawn_desc){.position.x = 7});
    const htch_instance child = spawn_with(pool, (htch_spawn_desc){.parent = first});
    game.on_despawn = check_still_attached;
    despawn(child);
    assert_mentions(game.trace, "read");
    ck_assert_ptr_null(htch_get(game.world, child, game.probe));
    ck_assert_uint_eq(htch_get_parent(game.world, child).id, 0);
}
END_TEST

static void end_the_others(const htch_hook_event *event) {
    if (!is_named(event, "bomb")) {
        return;
    }
    despawn(second);
    despawn(first);
    assert_state(first, HTCH_DEAD);
    assert_status(htch_despawn(event->world, first), HTCH_STALE);
    ck_assert_str_eq(probe_of(first)->name, "first");
    trace("asked");
}

/* [D2] Dead at once; the hooks follow in the order asked, before the outermost call returns. */
START_TEST(a_despawn_from_a_hook_runs_its_hooks_afterwards) {
    const htch_pool pool = open_prefab("bomb", "");
    first = spawn_named(pool, "first", plain);
    second = spawn_named(pool, "second", plain);
    const htch_instance bomb = spawn_with(pool, (htch_spawn_desc){.inactive = _i == 1});
    forget_trace();
    game.on_spawn = end_the_others;
    game.on_despawn = end_the_others;
    if (_i == 0) {
        spawn(pool);
    } else if (_i == 1) {
        assert_ok(htch_activate(game.world, bomb));
    } else {
        despawn(bomb);
    }
    assert_trace(_i < 2 ? "spawn:bomb asked despawn:second(call) despawn:first(call)"
                        : "despawn:bomb(call) asked despawn:second(call) despawn:first(call)");
}
END_TEST

static void end_the_parent(const htch_hook_event *event) {
    if (is_named(event, "gun")) {
        despawn(htch_get_parent(event->world, event->instance));
    }
}

/* [D2] A tree that has begun on_spawn finishes it first. */
START_TEST(a_tree_finishes_on_spawn_before_it_ends) {
    const htch_pool pool = open_pool(put_prefab(
        "ship.prefab",
        "{'components': {'probe': {}, 'echo': {}}, 'children': {'gun': {" PROBE("gun") "}}}"));
    game.on_spawn = end_the_parent;
    assert_state(spawn(pool), HTCH_DEAD);
    assert_trace("spawn:gun spawn:probe spawn:echo "
                 "despawn:echo(call) despawn:probe(call) despawn:gun(parent)");
}
END_TEST

static void spawn_a_successor(const htch_hook_event *event) {
    game.on_despawn = NULL;
    second = spawn(event->pool);
    ck_assert_ptr_ne(probe_of(second), event->data);
    ck_assert(is_named(event, "old"));
}

/* [D1] [D2] An object is not reused while its on_despawn hooks run. */
START_TEST(a_hook_never_gets_its_own_object) {
    const htch_pool pool = open_prefab("ship", "");
    game.on_despawn = spawn_a_successor;
    despawn(spawn_named(pool, "old", plain));
    assert_state(second, HTCH_ACTIVE);
    assert_counts(pool, 1, 1, 0);
}
END_TEST

static void try_to_revive(const htch_hook_event *event) {
    const htch_instance self = event->instance;
    const htch_spawn_desc under_self = {.parent = self};
    assert_status(htch_activate(event->world, self), HTCH_STALE);
    assert_status(htch_despawn_after(event->world, self, 1), HTCH_STALE);
    assert_status(htch_discard(event->world, self), HTCH_STALE);
    assert_status(htch_set_parent(event->world, self, first), HTCH_STALE);
    assert_status(htch_set_parent(event->world, first, self), HTCH_STALE);
    assert_status(htch_spawn(event->world, event->pool, &under_self, NULL), HTCH_STALE);
    assert_status(htch_spawn_async(event->world, event->pool, &under_self, NULL), HTCH_STALE);
    trace("refused");
}

/* [D2] A dead instance that is still readable cannot be changed or given children. */
START_TEST(an_ending_instance_takes_no_changes) {
    const htch_pool pool = open_prefab("ship", "");
    first = spawn(pool);
    game.on_despawn = try_to_revive;
    despawn(spawn(pool));
    assert_mentions(game.trace, "refused");
    assert_counts(pool, 1, 1, 0);
}
END_TEST

static void spawn_another(const htch_hook_event *event) {
    const htch_status status = htch_spawn(event->world, event->pool, NULL, NULL);
    if (status != HTCH_OK) {
        assert_status(status, HTCH_TOO_LARGE);
        assert_mentions(htch_last_error(), "32");
    }
}

/* [L] Hooks run inside hooks to a depth of 32, and then the world goes on as before. */
START_TEST(hooks_nest_to_a_limit) {
    const htch_pool pool = open_prefab("cell", "");
    game.on_spawn = spawn_another;
    spawn(pool);
    assert_counts(pool, 32, 0, 0);
    spawn(pool);
    assert_counts(pool, 64, 0, 0);
}
END_TEST

static void spawn_from_init(const htch_spawn_event *event, void *user) {
    const htch_spawn_desc desc = {.init = spawn_from_init, .user = user};
    const htch_status status = htch_spawn(event->world, event->pool, &desc, NULL);
    if (status != HTCH_OK) {
        assert_status(status, HTCH_TOO_LARGE);
    }
}

static void activate_next(const htch_hook_event *event) {
    const htch_instance next = {body_of(event->instance)->scratch};
    const htch_status status = htch_activate(event->world, next);
    if (status != HTCH_OK) {
        assert_status(status, HTCH_TOO_LARGE);
        assert_state(next, HTCH_INACTIVE);
    }
}

/* [L] `init` and activation count towards the same limit. */
START_TEST(init_and_activation_nest_to_the_limit) {
    const htch_pool pool = open_prefab("cell", "");
    spawn_with(pool, (htch_spawn_desc){.init = spawn_from_init});
    ck_assert_uint_eq(game.spawns, 32);

    htch_instance next = {0};
    for (int i = 0; i < 40; i++) {
        const htch_instance cell = spawn_with(pool, (htch_spawn_desc){.inactive = true});
        body_of(cell)->scratch = next.id;
        next = cell;
    }
    game.on_spawn = activate_next;
    assert_ok(htch_activate(game.world, next));
    ck_assert_uint_eq(game.spawns, 64);
}
END_TEST

/* [D1] Of many, those that have ended are skipped and not counted. */
START_TEST(despawning_many_skips_the_ended) {
    const htch_pool pool = open_prefab("ship", "");
    const htch_instance a = spawn_named(pool, "a", plain);
    const htch_instance b = spawn_named(pool, "b", (htch_spawn_desc){.parent = a});
    const htch_instance c = spawn_named(pool, "c", plain);
    const htch_instance list[] = {c, {0}, a, b, c, {12345}};
    forget_trace();
    ck_assert_uint_eq(htch_despawn_many(game.world, list, 6), 2);
    assert_trace("despawn:c(call) despawn:a(call) despawn:b(parent)");
    assert_counts(pool, 0, 3, 0);
}
END_TEST

/* Ends group 1, the pool of ships, or everything. */
static size_t tear_down(int kind) {
    if (kind == 0) {
        return htch_despawn_group(game.world, 1);
    }
    if (kind == 1) {
        return htch_despawn_pool(game.world, htch_pool_of(game.world, "ship.prefab"));
    }
    return htch_despawn_all(game.world);
}

/* [D7] A teardown ends active, inactive and pending alike, and nothing that does not match. */
START_TEST(a_teardown_ends_what_matches) {
    const htch_pool ships = open_prefab("ship", "");
    const htch_pool rocks = open_prefab("rock", "");
    first = spawn_with(ships, (htch_spawn_desc){.group = 1});
    second = spawn_with(ships, (htch_spawn_desc){.group = 1, .inactive = true});
    outcome pending = {0};
    third = request_spawn(ships, (htch_spawn_desc){.group = 1}, &pending);
    const htch_instance rock = spawn_with(rocks, (htch_spawn_desc){.group = 2, .inactive = true});
    forget_trace();

    ck_assert_uint_eq(tear_down(_i), _i == 2 ? 4 : 3);
    assert_trace("despawn:ship(teardown)");
    assert_state(second, HTCH_DEAD);
    assert_state(third, HTCH_DEAD);
    assert_state(rock, _i == 2 ? HTCH_DEAD : HTCH_INACTIVE);
    ck_assert_uint_eq(pending.calls, 0);
    update(0);
    assert_outcome(pending, HTCH_CANCELLED);
    ck_assert_uint_eq(tear_down(_i), 0);
}
END_TEST

/* [D7] It also cancels spawns whose pool has not loaded. */
START_TEST(a_teardown_cancels_cold_spawns) {
    outcome pending = {0};
    request_spawn(define_prefab("ship", ""), (htch_spawn_desc){.group = 1}, &pending);
    ck_assert_uint_eq(tear_down(_i), 1);
    wait_for_requests();
    assert_outcome(pending, HTCH_CANCELLED);
}
END_TEST

static void respawn(const htch_hook_event *event) {
    const htch_spawn_desc same = {.group = 1};
    const htch_pool rocks = htch_pool_of(event->world, "rock.prefab");
    trace("%s", htch_status_name(htch_spawn(event->world, event->pool, &same, NULL)));
    trace("%s", htch_status_name(htch_spawn_async(event->world, event->pool, &same, NULL)));
    trace("%s", htch_status_name(htch_spawn_many(event->world, event->pool, &same, 2, NULL, NULL)));
    trace("%s", htch_status_name(htch_spawn_at(event->world, rocks, (htch_vec3){0}, NULL)));
}

/* [D7] While it runs, a new spawn that would match is cancelled, and others work. */
START_TEST(a_teardown_refuses_new_matches) {
    const htch_pool ships = open_prefab("ship", "");
    open_pool(put_prefab("rock.prefab", "{}"));
    despawn(spawn(htch_pool_of(game.world, "rock.prefab")));
    spawn_with(ships, (htch_spawn_desc){.group = 1});
    forget_trace();
    game.on_despawn = respawn;
    tear_down(_i);
    assert_trace(_i == 2 ? "despawn:ship(teardown) cancelled cancelled cancelled cancelled"
                         : "despawn:ship(teardown) cancelled cancelled cancelled ok");
    assert_state(spawn_with(ships, (htch_spawn_desc){.group = 1}), HTCH_ACTIVE);
}
END_TEST

static void tear_down_or_respawn(const htch_hook_event *event) {
    if (is_named(event, "boss")) {
        ck_assert_uint_eq(htch_despawn_group(event->world, 1), 1);
    } else {
        (void)htch_spawn(event->world, event->pool, &(htch_spawn_desc){.group = 1}, NULL);
    }
}

/* [D7] [D2] A scene's end is one call from a hook too, where its own hooks run later. */
START_TEST(a_teardown_from_a_hook_leaves_nothing) {
    const htch_pool ships = open_prefab("ship", "");
    spawn_with(ships, (htch_spawn_desc){.group = 1});
    game.on_despawn = tear_down_or_respawn;
    despawn(spawn_named(ships, "boss", plain));
    game.on_despawn = NULL;
    ck_assert_uint_eq(stats_of(ships).live, 0);
    assert_state(spawn_with(ships, (htch_spawn_desc){.group = 1}), HTCH_ACTIVE);
}
END_TEST

static void change_scene(const htch_hook_event *event) {
    if (is_named(event, "boss")) {
        ck_assert_uint_eq(htch_despawn_group(event->world, 1), 2);
        assert_ok(htch_set_parent(event->world, second, (htch_instance){0}));
        third = spawn_with(event->pool, (htch_spawn_desc){.group = 1});
    } else if (event->instance.id == first.id) {
        assert_ok(htch_set_parent(event->world, third, (htch_instance){0}));
    }
}

/* [D7] Reparenting neither saves an instance that a teardown matched, nor ends one of the next
 * scene. */
START_TEST(a_teardown_from_a_hook_ends_just_what_it_matched) {
    const htch_pool ships = open_prefab("ship", "");
    first = spawn_with(ships, (htch_spawn_desc){.group = 1});
    second = spawn_with(ships, (htch_spawn_desc){.group = 1, .parent = first});
    game.on_despawn = change_scene;
    despawn(spawn_named(ships, "boss", plain));
    game.on_despawn = NULL;
    assert_state(second, HTCH_DEAD);
    assert_state(third, HTCH_ACTIVE);
}
END_TEST

static void end_everything(const htch_hook_event *event) {
    htch_despawn_all(event->world);
}

/* [D7] [S10] A teardown from on_spawn ends the rest of a batch too. */
START_TEST(a_teardown_may_interrupt_a_batch) {
    const htch_pool pool = open_prefab("ship", "'children': {'gun': {" PROBE("gun") "}}");
    game.on_spawn = end_everything;
    game.on_despawn = end_everything;
    assert_ok(htch_spawn_many(game.world, pool, NULL, 300, NULL, NULL));
    assert_counts(pool, 0, 300, 0);
    ck_assert_uint_eq(game.despawns, game.spawns);
}
END_TEST

/* [D7] Group 0 and pool "none" match nothing. */
START_TEST(none_matches_nothing) {
    const htch_instance ship = spawn(open_prefab("ship", ""));
    ck_assert_uint_eq(htch_despawn_group(game.world, 0), 0);
    ck_assert_uint_eq(htch_despawn_pool(game.world, (htch_pool){0}), 0);
    assert_state(ship, HTCH_ACTIVE);
}
END_TEST

/* [D7] A prefab's children take its group, and keep it when they are detached. */
START_TEST(children_take_the_group) {
    const htch_pool pool = open_prefab("ship", "'children': {'trail': {" PROBE("trail") "}}");
    const htch_instance ship = spawn_with(pool, (htch_spawn_desc){.group = UINT32_MAX});
    assert_ok(htch_set_parent(game.world, child_of(ship, "trail"), (htch_instance){0}));
    despawn(ship);
    forget_trace();
    ck_assert_uint_eq(htch_despawn_group(game.world, UINT32_MAX), 1);
    assert_trace("despawn:trail(teardown)");
}
END_TEST

void add_tests(TCase *tests) {
    use_game(tests);
    tcase_add_test(tests, a_despawn_runs_hooks_in_reverse);
    tcase_add_test(tests, an_inactive_instance_ends_without_hooks);
    tcase_add_test(tests, an_instance_is_readable_in_its_on_despawn);
    tcase_add_loop_test(tests, a_despawn_from_a_hook_runs_its_hooks_afterwards, 0, 3);
    tcase_add_test(tests, a_tree_finishes_on_spawn_before_it_ends);
    tcase_add_test(tests, a_hook_never_gets_its_own_object);
    tcase_add_test(tests, an_ending_instance_takes_no_changes);
    tcase_add_test(tests, hooks_nest_to_a_limit);
    tcase_add_test(tests, init_and_activation_nest_to_the_limit);
    tcase_add_test(tests, despawning_many_skips_the_ended);
    tcase_add_loop_test(tests, a_teardown_ends_what_matches, 0, 3);
    tcase_add_loop_test(tests, a_teardown_cancels_cold_spawns, 0, 3);
    tcase_add_loop_test(tests, a_teardown_refuses_new_matches, 0, 3);
    tcase_add_test(tests, a_teardown_from_a_hook_leaves_nothing);
    tcase_add_test(tests, a_teardown_from_a_hook_ends_just_what_it_matched);
    tcase_add_test(tests, a_teardown_may_interrupt_a_batch);
    tcase_add_test(tests, none_matches_nothing);
    tcase_add_test(tests, children_take_the_group);
}
