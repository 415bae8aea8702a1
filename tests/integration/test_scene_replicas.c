/* Scenes on a server, and saves on a client. */
#include <stdlib.h>
#include <string.h>

#include "support/match.h"
#include "support/scene_fixture.h"
#include "support/text.h"

static void require_restored(const htch_hook_event *event) {
    ck_assert(event->restored);
}

static void forbid_restored(const htch_hook_event *event) {
    ck_assert(!event->restored);
}

static htch_instance spawn_on_host(const char *entries) {
    char text[1024] = "{'hatchery_scene': 1, 'saved': true, 'instances': [";
    append_separated(text, sizeof text, " ", entries);
    append_separated(text, sizeof text, " ", "]}");
    make_quotes_double(text);
    assert_ok(htch_put(host.assets, "a.scene", text, strlen(text)));
    scene_outcome result = {0};
    const htch_scene_desc desc = {.on_complete = record_scene, .user = &result};
    assert_ok(htch_scene_spawn(host.world, "a.scene", &desc));
    assert_ok(htch_wait(host.world, HTCH_FOREVER));
    assert_scene(&result, HTCH_OK);
    return result.instances[0];
}

static const struct {
    const char *entries;
    size_t lives;
} scenes[] = {
    {"{'prefab': '@bolt.prefab', 'parent': '#s/turret'}, {'prefab': '@ship.prefab', 'name': 's',"
     " 'components': {'unit': {'health': 3}}}",
     5},
    {"{'prefab': '@ship.prefab', 'children': {'turret': null}}", 2},
    {"{'prefab': '@ship.prefab', 'node': 'turret', 'transform': {'position': [4, 0]}}", 2},
    {"{'prefab': '@ship.prefab', 'node': 'turret/barrel', 'parent': '#s'},"
     "{'prefab': '@ship.prefab', 'name': 's', 'children': {'turret': {'children': {'barrel': "
     "null}}}}",
     4},
};

/* [C6] [N2] [N4] */
START_TEST(a_servers_scene_reaches_its_clients) {
    host.on_spawn = require_restored;
    guest.on_spawn = forbid_restored;
    spawn_on_host(scenes[_i].entries);
    assert_in_step(scenes[_i].lives);
    rejoin((node_desc){0}, (htch_client_desc){0});
    assert_in_step(scenes[_i].lives);
    htch_despawn_all(host.world);
    assert_in_step(0);
}
END_TEST

/* [N2] [N4] A child of an active entry is sent once it is activated, and under its parent. */
START_TEST(a_late_child_reaches_clients) {
    const htch_instance ship = spawn_on_host(
        _i == 0 ? "{'prefab': '@ship.prefab', 'children': {'turret': {'inactive': true}}}"
                : "{'prefab': '@ship.prefab', 'inactive': true, 'children': {'turret': "
                  "{'inactive': false}}}");
    assert_in_step(2);
    assert_ok(
        htch_activate(host.world, _i == 0 ? htch_get_child(host.world, ship, "turret") : ship));
    assert_in_step(4);
    rejoin((node_desc){0}, (htch_client_desc){0});
    assert_in_step(4);
}
END_TEST

/* [C5] What stands under a replica is saved where it is. */
START_TEST(replicas_are_not_saved) {
    const htch_instance ship = node_spawn(&host, host.ship, 5);
    relay();
    node_load(&guest);
    node_spawn_with(&guest, guest.rock, (htch_spawn_desc){.parent = replica_of(ship)});
    char *text = NULL;
    assert_ok(htch_scene_save(guest.world, NULL, keep_text, &text));
    assert_mentions(text,
                    "[\n    {\"prefab\": \"@rock.prefab\", \"transform\": {\"position\": [5, 0");
    ck_assert_ptr_null(strstr(text, "ship"));
    free(text);
}
END_TEST

void add_tests(TCase *tests) {
    use_match(tests);
    tcase_add_loop_test(tests, a_servers_scene_reaches_its_clients, 0,
                        sizeof scenes / sizeof *scenes);
    tcase_add_loop_test(tests, a_late_child_reaches_clients, 0, 2);
    tcase_add_test(tests, replicas_are_not_saved);
}
