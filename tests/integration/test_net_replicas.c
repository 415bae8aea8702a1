/* What a client makes of a server's spawns, syncs and despawns. */
#include "support/match.h"

#include <string.h>

/* [N1] */
START_TEST(spawns_and_despawns_go_through_the_clients_own_pool) {
    for (int round = 0; round < 3; round++) {
        const htch_instance first = node_spawn(&host, host.bolt, 1);
        const htch_instance second = node_spawn(&host, host.bolt, 2);
        assert_in_step(2);
        assert_ok(htch_despawn(host.world, second));
        assert_ok(htch_despawn(host.world, first));
        assert_in_step(0);
        assert_hooks(guest, "spawn:bolt@1 spawn:bolt@2 despawn:bolt@2(call) despawn:bolt@1(call)");
    }
    const htch_pool_stats stats = htch_pool_get_stats(guest.world, guest.bolt);
    ck_assert(stats.created == 2 && stats.destroyed == 0 && stats.idle == 2);
}
END_TEST

/* [N1] */
START_TEST(every_reason_crosses) {
    const htch_policy recycling = {.max = 1, .when_full = HTCH_WHEN_FULL_RECYCLE};
    assert_ok(htch_pool_set_policy(host.world, host.drone, &recycling));
    node_spawn_with(&host, host.bolt, (htch_spawn_desc){.auto_despawn = 1});
    assert_ok(htch_update(host.world, 1));
    const htch_instance drone = node_spawn(&host, host.drone, 1);
    node_spawn_with(&host, host.bolt, (htch_spawn_desc){.parent = drone});
    node_spawn(&host, host.drone, 2);
    ck_assert_uint_eq(htch_despawn_all(host.world), 1);
    relay();
    assert_hooks(guest, "spawn:bolt@0 despawn:bolt@0(timer) spawn:drone@1 spawn:bolt@0 "
                        "despawn:drone@1(recycled) despawn:bolt@1(parent) spawn:drone@2 "
                        "despawn:drone@2(teardown)");
}
END_TEST

/* [N1] Such objects would take the fast paths, were they not replicated. */
START_TEST(objects_with_no_hooks_are_replicated_too) {
    static const char json[] = "{'components': {'unit': {}}}";
    const htch_pool pool = node_put(&host, "plain.prefab", json);
    node_put(&guest, "plain.prefab", json);
    assert_ok(htch_pool_open(host.world, pool, &(htch_open_desc){.prewarm = 16}));
    assert_ok(htch_wait(host.world, HTCH_FOREVER));
    htch_instance made[8];
    for (int round = 0; round < 2; round++) {
        assert_ok(htch_spawn_many(host.world, pool, NULL, 5, NULL, made));
        assert_ok(htch_spawn_at(host.world, pool, (htch_vec3){1, 2, 3}, &made[5]));
        assert_ok(htch_spawn(host.world, pool, &(htch_spawn_desc){.auto_despawn = 1}, &made[6]));
        assert_ok(htch_spawn_async(host.world, pool, NULL, &made[7]));
        assert_in_step(7);
        assert_status(htch_despawn(guest.world, replica_of(made[0])), HTCH_INVALID);
        assert_ok(htch_despawn(host.world, made[0]));
        assert_ok(htch_update(host.world, 1));
        assert_in_step(6);
        ck_assert_uint_eq(htch_despawn_many(host.world, made, 8), 6);
        assert_in_step(0);
    }
}
END_TEST

/* [N1] */
START_TEST(a_clients_pool_prewarms_and_is_released) {
    const htch_policy policy = {.prewarm = 8, .memory_release_ttl = 5};
    assert_ok(htch_pool_set_policy(guest.world, guest.bolt, &policy));
    for (int round = 0; round < 2; round++) {
        const htch_instance bolt = node_spawn(&host, host.bolt, 0);
        assert_in_step(1);
        ck_assert_uint_eq(htch_pool_get_stats(guest.world, guest.bolt).idle, 7);
        assert_ok(htch_despawn(host.world, bolt));
        assert_in_step(0);
        ck_assert_double_eq(htch_pool_get_stats(guest.world, guest.bolt).release_in, 5);
        assert_ok(htch_update(guest.world, 5));
        ck_assert(!htch_pool_get_stats(guest.world, guest.bolt).loaded);
    }
}
END_TEST

static void arm(const htch_spawn_event *event, void *user) {
    *node_unit_of(&host, event->instance) = *(const node_unit *)user;
    htch_get_transform(event->world, event->instance)->scale = (htch_vec3){2, 3, 4};
}

static void wound(const htch_hook_event *event) {
    node_unit *unit = htch_hook_sibling(event, host.unit);
    unit->health--;
}

/* [N2] Each end runs its own on_spawn, so what that does is not sent as well. */
START_TEST(a_spawn_carries_the_values_from_just_before_on_spawn) {
    node_unit unit = {"secret", {0.1, INFINITY}, INT64_MIN,    -7,
                      2.5F,     TEAM_GREEN,      {1, 2, 3, 4}, true};
    host.on_spawn = wound;
    guest.on_spawn = wound;
    const htch_instance drone = node_spawn_with(
        &host, host.drone,
        (htch_spawn_desc){
            .init = arm, .user = &unit, .position = {1, 2, 3}, .rotation = {0, 0.6F, 0, 0.8F}});
    assert_in_step(1);
    const node_unit *copy = node_unit_of(&guest, replica_of(drone));
    ck_assert(copy->range[0] == 0.1 && isinf(copy->range[1]) && copy->score == INT64_MIN);
    ck_assert(copy->health == -8 && copy->speed == 2.5F && copy->team == TEAM_GREEN && copy->armed);
    ck_assert_mem_eq(copy->tint, unit.tint, sizeof unit.tint);
    ck_assert_str_eq(copy->label, "plain");
    const htch_transform expected = {{1, 2, 3}, {0, 0.6F, 0, 0.8F}, {2, 3, 4}};
    ck_assert_mem_eq(htch_get_transform(guest.world, replica_of(drone)), &expected,
                     sizeof expected);
}
END_TEST

/* [N2] */
START_TEST(only_an_active_instance_of_a_replicated_pool_is_sent) {
    const htch_spawn_desc inactive = {.inactive = true};
    const htch_instance drone = node_spawn_with(&host, host.drone, inactive);
    assert_ok(htch_despawn(host.world, node_spawn_with(&host, host.bolt, inactive)));
    assert_status(htch_server_sync(host.server, node_spawn(&host, host.rock, 0)), HTCH_INVALID);
    assert_ok(htch_server_sync(host.server, drone));
    assert_in_step(0);
    htch_get_transform(host.world, drone)->position.x = 9;
    assert_ok(htch_activate(host.world, drone));
    assert_in_step(1);
    assert_hooks(guest, "spawn:drone@9");
}
END_TEST

/* [N2] */
START_TEST(a_sync_sends_the_current_values_and_runs_no_hook) {
    const htch_instance ship = node_spawn(&host, host.ship, 5);
    assert_mirrored(4);
    node_unit_of(&host, ship)->health = 1;
    node_unit_of(&host, host_child(ship, "turret/barrel"))->armed = true;
    /* Back to the prefab's own position, which is not written out. */
    htch_get_transform(host.world, ship)->position.x = 0;
    relay();
    ck_assert_int_eq(node_unit_of(&guest, replica_of(ship))->health, 100);
    assert_ok(htch_server_sync(host.server, ship));
    assert_mirrored(4);
    ck_assert_int_eq(node_unit_of(&guest, replica_of(ship))->health, 1);
}
END_TEST

/* [N2] */
START_TEST(the_transform_is_the_servers_whatever_the_clients_prefab_says) {
    node_put(&guest, "bolt.prefab", "{'transform': {'position': [7, 7], 'scale': 3}}");
    node_spawn(&host, host.bolt, 0);
    assert_in_step(1);
}
END_TEST

/* [N3] */
START_TEST(messages_keep_one_order_while_a_prefab_loads) {
    assert_ok(htch_pool_open(guest.world, guest.bolt, NULL));
    assert_ok(htch_wait(guest.world, HTCH_FOREVER));
    node_spawn(&host, host.bolt, 1);
    node_spawn(&host, host.drone, 2);
    node_spawn(&host, host.bolt, 3);
    assert_ok(htch_server_flush(host.server));
    assert_ok(pipe_deliver(&line, guest.client));
    assert_hooks(guest, "");
    assert_mirrored(3);
}
END_TEST

/* [N3] [G10] */
START_TEST(a_pool_released_after_its_spawn_arrived_is_loaded_again) {
    assert_ok(htch_despawn(host.world, node_spawn(&host, host.bolt, 1)));
    assert_mirrored(0);
    node_spawn(&host, host.bolt, 2);
    assert_ok(htch_server_flush(host.server));
    assert_ok(pipe_deliver(&line, guest.client));
    ck_assert_uint_eq(htch_release_unused(guest.world), 1);
    assert_mirrored(1);
}
END_TEST

/* [N3] [G8] */
START_TEST(an_update_out_of_time_applies_one_message) {
    node_load(&guest);
    assert_ok(htch_spawn_many(host.world, host.bolt, NULL, 3, NULL, NULL));
    assert_ok(htch_server_flush(host.server));
    assert_ok(pipe_deliver(&line, guest.client));
    guest.tick = 1;
    for (size_t updates = 1; updates <= 3; updates++) {
        assert_ok(htch_update(guest.world, 0));
        ck_assert_uint_eq(guest.spawns, updates);
    }
}
END_TEST

static bool refuse_drones(const htch_hook_event *event) {
    return !node_hook_is(event, "drone") || htch_fail("no room in the hangar");
}

/* [N3] */
START_TEST(a_spawn_whose_on_create_fails_is_logged_and_skipped) {
    guest.on_create = refuse_drones;
    const htch_instance drone = node_spawn(&host, host.drone, 1);
    node_spawn_with(&host, host.bolt, (htch_spawn_desc){.parent = drone});
    node_spawn(&host, host.bolt, 2);
    relay();
    assert_hooks(guest, "spawn:bolt@2");
    assert_mentions(guest.log, "no room in the hangar");
}
END_TEST

/* [N3] It is missing, and then broken. */
START_TEST(a_prefab_that_failed_is_logged_once_and_tried_again) {
    rejoin((node_desc){.lacks_ship = true}, (htch_client_desc){0});
    if (_i == 1) {
        node_put(&guest, "ship.prefab", "{");
    }
    for (int round = 0; round < 2; round++) {
        assert_ok(htch_despawn(host.world, node_spawn(&host, host.ship, 1)));
        relay();
        ck_assert_int_eq(strstr(guest.log, "ship.prefab") != NULL, round == 0);
        guest.log[0] = '\0';
    }
    node_put(&guest, "ship.prefab", "{'components': {'mark': {'name': 'raft'}, 'unit': {}}}");
    node_spawn(&host, host.ship, 2);
    relay();
    assert_hooks(guest, "spawn:raft@2");
}
END_TEST

/* [N3] The guest's game has never named this pool. */
START_TEST(a_key_with_no_pool_yet_is_tried_again) {
    static const char json[] = "{\"components\": {\"mark\": {\"name\": \"mine\"}}}";
    const htch_pool mines = node_put(&host, "mine.prefab", json);
    assert_ok(htch_load(host.assets, "mine.prefab", NULL));
    assert_ok(htch_spawn_many(host.world, mines, NULL, 2, NULL, NULL));
    relay();
    assert_mentions(guest.log, "mine.prefab");
    guest.log[0] = '\0';
    node_spawn(&host, mines, 1);
    relay();
    ck_assert_str_eq(guest.log, "");

    assert_ok(htch_put(guest.assets, "mine.prefab", json, strlen(json)));
    node_spawn(&host, mines, 2);
    relay();
    assert_hooks(guest, "spawn:mine@2");
}
END_TEST

static uint64_t hook_ids[4];
static size_t hook_count;

static void note_id(const htch_hook_event *event) {
    hook_ids[hook_count++] = node_id(event->world == host.world ? &host : &guest, event->instance);
}

/* [N5] */
START_TEST(an_id_names_one_life_on_every_machine) {
    host.on_spawn = host.on_despawn = guest.on_spawn = guest.on_despawn = note_id;
    const htch_instance bolt = node_spawn(&host, host.bolt, 0);
    const uint64_t id = htch_server_id(host.server, bolt);
    ck_assert(id != 0 && htch_server_instance(host.server, id).id == bolt.id);
    relay();
    const htch_instance replica = htch_client_instance(guest.client, id);
    ck_assert_uint_eq(htch_client_id(guest.client, replica), id);
    assert_ok(htch_despawn(host.world, bolt));
    relay();
    ck_assert_mem_eq(hook_ids, ((uint64_t[]){id, id, id, id}), sizeof hook_ids);

    hook_count = 0;
    ck_assert_uint_ne(htch_server_id(host.server, node_spawn(&host, host.bolt, 0)), id);
    relay();
    ck_assert(htch_server_id(host.server, bolt) == 0 && htch_client_id(guest.client, replica) == 0);
    for (uint64_t none = 0; none <= id; none += id) {
        ck_assert_uint_eq(htch_server_instance(host.server, none).id, 0);
        ck_assert_uint_eq(htch_client_instance(guest.client, none).id, 0);
    }
}
END_TEST

/* [N6] */
START_TEST(replicas_have_no_timers_and_ignore_max) {
    const htch_policy policy = {.max = 2, .when_full = HTCH_WHEN_FULL_RECYCLE, .auto_despawn = 1};
    assert_ok(htch_pool_set_policy(guest.world, guest.bolt, &policy));
    htch_instance bolts[5];
    assert_ok(htch_spawn_many(host.world, host.bolt, NULL, 5, NULL, bolts));
    assert_in_step(5);
    ck_assert(isinf(htch_get_time_left(guest.world, replica_of(bolts[0]))));
    /* The client's own spawns keep to `max`, and recycle only each other. */
    assert_ok(htch_spawn_many(guest.world, guest.bolt, NULL, 2, NULL, NULL));
    node_spawn(&guest, guest.bolt, 0);
    ck_assert_uint_eq(htch_pool_get_stats(guest.world, guest.bolt).live, 7);
    assert_ok(htch_update(guest.world, 10));
    assert_in_step(5);
    ck_assert_uint_eq(htch_despawn_many(host.world, bolts, 5), 5);
    assert_in_step(0);
    ck_assert_uint_eq(htch_pool_get_stats(guest.world, guest.bolt).destroyed, 0);
}
END_TEST

/* [N6] */
START_TEST(only_the_server_ends_times_or_moves_a_replica) {
    const htch_instance ship = node_spawn(&host, host.ship, 0);
    relay();
    const htch_instance local = node_spawn(&guest, guest.ship, 0);
    const htch_instance replicas[] = {replica_of(ship), replica_of(host_child(ship, "trail"))};
    for (size_t i = 0; i < 2; i++) {
        assert_status(htch_despawn(guest.world, replicas[i]), HTCH_INVALID);
        assert_mentions(htch_last_error(), "on the server");
        assert_status(htch_discard(guest.world, replicas[i]), HTCH_INVALID);
        assert_status(htch_despawn_after(guest.world, replicas[i], 1), HTCH_INVALID);
        assert_status(htch_set_parent(guest.world, replicas[i], local), HTCH_INVALID);
    }
    ck_assert_uint_eq(htch_despawn_many(guest.world, replicas, 2), 0);
    ck_assert_uint_eq(htch_despawn_pool(guest.world, guest.ship), 1);
    ck_assert_uint_eq(htch_despawn_all(guest.world), 0);
    assert_in_step(4);
}
END_TEST

typedef struct squad {
    htch_items ranks;
    htch_instance leader;
    int32_t size;
} squad;

static htch_component register_squad(net_node *node, const char *prefab) {
    static const htch_field fields[] = {
        HTCH_FIELD(squad, ranks, HTCH_FIELD_LIST),
        HTCH_FIELD(squad, leader, HTCH_FIELD_INSTANCE),
        HTCH_FIELD(squad, size, HTCH_FIELD_I32),
    };
    const htch_component_desc desc = {.name = "squad",
                                      .size = sizeof(squad),
                                      .fields = fields,
                                      .field_count = 3,
                                      .replicated = true};
    const htch_field rank = {.name = "", .size = 1, .type = HTCH_FIELD_U8};
    const htch_field_desc ranks = {.item_size = 1, .item_fields = &rank, .item_field_count = 1};
    htch_component id;
    assert_ok(htch_component_register(node->world, &desc, &id));
    assert_ok(htch_field_describe(node->world, id, "ranks", &ranks));
    assert_ok(htch_pool_open(node->world, node_put(node, "squad.prefab", prefab), NULL));
    assert_ok(htch_wait(node->world, HTCH_FOREVER));
    return id;
}

/* [V1] [V4] A replica has its own prefab's list, and its own handles. */
START_TEST(lists_and_instance_fields_are_not_sent) {
    static const char prefab[] = "{'components': {'squad': {'ranks': [1], 'leader': '#'}}}";
    register_squad(&host, prefab);
    rejoin((node_desc){0}, (htch_client_desc){0});
    const htch_component id = register_squad(&guest, prefab);
    const htch_instance original = node_spawn(&host, htch_pool_of(host.world, "squad.prefab"), 0);
    assert_ok(htch_set_json(
        host.world, original,
        "{\"components\": {\"squad\": {\"ranks\": [1, 2], \"leader\": null, \"size\": 7}}}"));
    assert_ok(htch_server_sync(host.server, original));
    relay();
    const squad *copy = htch_get(guest.world, replica_of(original), id);
    ck_assert(copy->size == 7 && copy->ranks.count == 1);
    ck_assert_uint_eq(copy->leader.id, replica_of(original).id);
}
END_TEST

void add_tests(TCase *tests) {
    use_match(tests);
    tcase_add_test(tests, spawns_and_despawns_go_through_the_clients_own_pool);
    tcase_add_test(tests, every_reason_crosses);
    tcase_add_test(tests, objects_with_no_hooks_are_replicated_too);
    tcase_add_test(tests, a_clients_pool_prewarms_and_is_released);
    tcase_add_test(tests, a_spawn_carries_the_values_from_just_before_on_spawn);
    tcase_add_test(tests, only_an_active_instance_of_a_replicated_pool_is_sent);
    tcase_add_test(tests, a_sync_sends_the_current_values_and_runs_no_hook);
    tcase_add_test(tests, the_transform_is_the_servers_whatever_the_clients_prefab_says);
    tcase_add_test(tests, messages_keep_one_order_while_a_prefab_loads);
    tcase_add_test(tests, a_pool_released_after_its_spawn_arrived_is_loaded_again);
    tcase_add_test(tests, an_update_out_of_time_applies_one_message);
    tcase_add_test(tests, a_spawn_whose_on_create_fails_is_logged_and_skipped);
    tcase_add_loop_test(tests, a_prefab_that_failed_is_logged_once_and_tried_again, 0, 2);
    tcase_add_test(tests, a_key_with_no_pool_yet_is_tried_again);
    tcase_add_test(tests, an_id_names_one_life_on_every_machine);
    tcase_add_test(tests, replicas_have_no_timers_and_ignore_max);
    tcase_add_test(tests, only_the_server_ends_times_or_moves_a_replica);
    tcase_add_test(tests, lists_and_instance_fields_are_not_sent);
}
