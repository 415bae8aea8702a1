/* What replication keeps and costs as prefabs change, and as the numbers grow. */
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "net/id_table.h"
#include "os/allocator.h"
#include "support/match.h"
#include "support/test_allocator.h"

#define RELOADS 25

/* --- Shapes --- */

static void load_as(net_node *node, const char *key, const char *json) {
    const htch_pool pool = htch_pool_of(node->world, key);
    (void)htch_pool_close(node->world, pool);
    (void)htch_release_unused(node->world);
    assert_ok(htch_put(node->assets, key, json, strlen(json)));
    assert_ok(htch_pool_open(node->world, pool, NULL));
    assert_ok(htch_wait(node->world, HTCH_FOREVER));
}

/* A prefab whose children are named for `first` and on, counting up or down by `step`. */
static void load_with_children(net_node *node, const char *key, int first, int step, int count) {
    byte_buffer json = {.allocator = htch__default_allocator()};
    htch__buffer_text(&json, "{\"children\": {");
    for (int i = 0; i < count; i++) {
        const int name = first + (i * step);
        htch__buffer_format(&json, "\"c%d\": {\"transform\": {\"position\": [%d, 0]}},", name,
                            name);
    }
    htch__buffer_text(&json, "}}");
    load_as(node, key, (const char *)json.bytes);
    htch__buffer_free(&json);
}

static htch_instance spawn_key(const char *key) {
    return node_spawn(&host, htch_pool_of(host.world, key), 0);
}

/* [N7] */
START_TEST(reloads_that_move_things_use_up_no_shapes) {
    rejoin((node_desc){0}, (htch_client_desc){.max_keys = 2});
    for (int i = 0; i < RELOADS; i++) {
        char json[128];
        (void)snprintf(json, sizeof json,
                       "{\"children\": {\"lamp\": {\"transform\": {\"scale\": %d}}}}", i + 1);
        load_as(&host, "post.prefab", json);
        load_as(&guest, "post.prefab", json);
        const htch_instance post = spawn_key("post.prefab");
        assert_in_step(2);
        assert_ok(htch_despawn(host.world, post));
        assert_in_step(0);
    }
}
END_TEST

/* [N4] [N7] With and without an earlier peer, which keeps the old shapes and must stay in step. */
START_TEST(shapes_of_earlier_revisions_lock_no_client_out) {
    static net_pipe early;
    assert_ok(htch_server_add_peer(host.server, &early));
    for (int i = 0; i < RELOADS; i++) {
        load_with_children(&host, "post.prefab", i, 1, 1);
        assert_ok(htch_despawn(host.world, spawn_key("post.prefab")));
    }
    if (_i == 0) {
        assert_ok(htch_server_remove_peer(host.server, &early));
    }
    const htch_instance post = spawn_key("post.prefab");
    rejoin((node_desc){0}, (htch_client_desc){.max_keys = 3});
    load_with_children(&guest, "post.prefab", RELOADS - 1, 1, 1);
    assert_in_step(2);

    const htch_instance drone = node_spawn(&host, host.drone, 5);
    assert_ok(htch_despawn(host.world, node_spawn(&host, host.drone, 6)));
    assert_ok(htch_set_parent(host.world, drone, post));
    node_unit_of(&host, drone)->health = 7;
    assert_ok(htch_server_sync(host.server, drone));
    assert_in_step(3);

    if (_i == 1) {
        rejoin((node_desc){0}, (htch_client_desc){0});
        load_with_children(&guest, "post.prefab", RELOADS - 1, 1, 1);
        assert_ok(pipe_deliver(&early, guest.client));
        assert_ok(htch_wait(guest.world, HTCH_FOREVER));
        ck_assert_uint_eq(node_summarise(&guest).digest, node_summarise(&host).digest);
    }
    pipe_free(&early);
}
END_TEST

/* [N7] */
START_TEST(shapes_of_released_prefabs_lock_no_client_out) {
    static net_pipe early;
    assert_ok(htch_server_add_peer(host.server, &early));
    load_with_children(&host, "castle.prefab", 0, 1, 1100);
    assert_ok(htch_despawn(host.world, spawn_key("castle.prefab")));
    assert_ok(htch_pool_close(host.world, htch_pool_of(host.world, "castle.prefab")));
    ck_assert_uint_ge(htch_release_unused(host.world), 1);
    node_spawn(&host, host.bolt, 0);
    rejoin((node_desc){0}, (htch_client_desc){.max_keys = 1});
    assert_in_step(1);
    pipe_free(&early);
}
END_TEST

/* A shape with no instance, as the bolt's here, reaches a joiner only through a shared stream. */
START_TEST(peers_share_a_stream_while_its_older_shapes_are_in_use) {
    static net_pipe late;
    assert_ok(htch_despawn(host.world, node_spawn(&host, host.bolt, 0)));
    load_as(&host, "post.prefab", "{\"children\": {\"lamp\": {}}}");
    const htch_instance old_post = spawn_key("post.prefab");
    node_put(&host, "post.prefab", "{'children': {'sign': {}}}");
    assert_ok(htch_assets_refresh(host.assets));
    assert_ok(htch_wait(host.world, HTCH_FOREVER));
    (void)host_child(spawn_key("post.prefab"), "sign");
    const bool is_in_use = _i == 0;
    if (!is_in_use) {
        assert_ok(htch_despawn(host.world, old_post));
    }
    assert_ok(htch_server_add_peer(host.server, &late));
    assert_ok(htch_server_flush(host.server));
    ck_assert_uint_eq(pipe_count(&late, "lamp"), is_in_use);
    ck_assert_uint_eq(pipe_count(&late, "bolt.prefab"), is_in_use);
    pipe_free(&late);
}
END_TEST

/* [N2] */
START_TEST(a_client_finds_children_in_any_order) {
    load_with_children(&host, "wall.prefab", 0, 1, 500);
    load_with_children(&guest, "wall.prefab", 499, -1, 500);
    const htch_instance wall = spawn_key("wall.prefab");
    assert_in_step(501);
    ck_assert_uint_eq(htch_get_child(guest.world, replica_of(wall), "c17").id,
                      replica_of(host_child(wall, "c17")).id);
}
END_TEST

/* --- Ids --- */

#define PAIRS 100000U

static htch_instance handle_for(uint64_t id) {
    return (htch_instance){id << 32 | 7};
}

/* Every third id, and then the others: each step moves pairs and frees rows. */
static void remove_all(id_table *ids) {
    for (uint64_t first = 1; first <= 3; first++) {
        bool is_right = true;
        for (uint64_t id = first; id <= PAIRS; id += 3) {
            is_right &= htch__ids_remove(ids, handle_for(id)) == id;
        }
        for (uint64_t id = 1; id <= PAIRS; id++) {
            const bool is_left = (id - 1) % 3 >= first;
            is_right &= htch__id_of(ids, handle_for(id)) == (is_left ? id : 0);
            is_right &= htch__instance_of(ids, id).id == (is_left ? handle_for(id).id : 0);
        }
        ck_assert(is_right);
    }
}

/* [N5] No one change takes a large block, which it would have to fill, and the memory goes back. */
START_TEST(the_id_table_grows_and_shrinks_in_small_steps) {
    static test_allocator heap;
    test_allocator_init(&heap);
    id_table ids;
    htch__ids_init(&ids, &heap.allocator);
    for (int wave = 0; wave < 2; wave++) {
        size_t largest_step = 0;
        for (uint64_t id = 1; id <= PAIRS; id++) {
            const size_t before = heap.bytes;
            must(htch__ids_add(&ids, id, handle_for(id)));
            largest_step = htch__max_size(largest_step, heap.bytes - before);
        }
        ck_assert_uint_le(largest_step, (size_t)66 << 10);
        ck_assert_uint_le(heap.bytes, (size_t)34 * PAIRS);
        remove_all(&ids);
        ck_assert_uint_le(heap.bytes, (size_t)260 << 10);
    }
    htch__ids_free(&ids);
    ck_assert_uint_eq(heap.blocks, 0);
}
END_TEST

void add_tests(TCase *tests) {
    use_match(tests);
    tcase_add_test(tests, reloads_that_move_things_use_up_no_shapes);
    tcase_add_loop_test(tests, shapes_of_earlier_revisions_lock_no_client_out, 0, 2);
    tcase_add_test(tests, shapes_of_released_prefabs_lock_no_client_out);
    tcase_add_loop_test(tests, peers_share_a_stream_while_its_older_shapes_are_in_use, 0, 2);
    tcase_add_test(tests, a_client_finds_children_in_any_order);
    tcase_add_test(tests, the_id_table_grows_and_shrinks_in_small_steps);
}
