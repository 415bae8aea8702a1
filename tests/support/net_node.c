#include "support/net_node.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/compiler.h"
#include "base/table.h"
#include "support/text.h"

typedef struct node_mark {
    const char *name;
} node_mark;

void node_require(bool condition, const char *text, const char *file, int line) {
    if (!condition) {
        (void)fprintf(stderr, "%s:%d: %s is false (%s)\n", file, line, text, htch_last_error());
        abort();
    }
}

/* --- Callbacks --- */

static void trace_hook(net_node *node, const htch_hook_event *event, const char *hook) {
    static const char *const reasons[] = {"",           "(call)",     "(timer)",    "(parent)",
                                          "(recycled)", "(teardown)", "(shutdown)", "(disconnect)"};
    if (strlen(node->trace) < sizeof node->trace - 1) {
        const node_mark *mark = event->data;
        char word[128];
        (void)snprintf(word, sizeof word, "%s:%s@%g%s", hook, mark->name,
                       htch_get_transform(event->world, event->instance)->position.x,
                       reasons[event->reason]);
        append_separated(node->trace, sizeof node->trace, " ", word);
    }
}

static bool create_mark(const htch_hook_event *event, void *user) {
    const net_node *node = user;
    return node->on_create == NULL || node->on_create(event);
}

static void spawn_mark(const htch_hook_event *event, void *user) {
    net_node *node = user;
    node->spawns++;
    trace_hook(node, event, "spawn");
    if (node->on_spawn != NULL) {
        node->on_spawn(event);
    }
}

static void despawn_mark(const htch_hook_event *event, void *user) {
    net_node *node = user;
    node->despawns++;
    trace_hook(node, event, "despawn");
    if (node->on_despawn != NULL) {
        node->on_despawn(event);
    }
}

bool node_hook_is(const htch_hook_event *event, const char *name) {
    const node_mark *mark = event->data;
    return strcmp(mark->name, name) == 0;
}

static void write_log(htch_log_level level, const char *message, void *user) {
    net_node *node = user;
    if (level != HTCH_LOG_INFO) {
        append_separated(node->log, sizeof node->log, "\n", message);
    }
}

static double tell_time(void *user) {
    net_node *node = user;
    node->now += node->tick;
    return node->now;
}

/* --- Life --- */

static void register_mark(net_node *node) {
    const htch_field name = HTCH_FIELD(node_mark, name, HTCH_FIELD_STRING);
    const htch_component_desc desc = {
        .name = "mark",
        .size = sizeof(node_mark),
        .fields = &name,
        .field_count = 1,
        .on_create = create_mark,
        .on_spawn = spawn_mark,
        .on_despawn = despawn_mark,
        .user = node,
    };
    must(htch_component_register(node->world, &desc, &node->mark) == HTCH_OK);
}

static void register_unit(net_node *node, htch_field_type speed_type) {
    static const char *const teams[] = {"red", "blue", "green", NULL};
    const htch_field fields[] = {
        HTCH_FIELD(node_unit, label, HTCH_FIELD_STRING),
        HTCH_ARRAY_FIELD(node_unit, range, HTCH_FIELD_F64, 2),
        HTCH_FIELD(node_unit, score, HTCH_FIELD_I64),
        HTCH_FIELD(node_unit, health, HTCH_FIELD_I32),
        HTCH_FIELD(node_unit, speed, speed_type),
        HTCH_ENUM_FIELD(node_unit, team, teams),
        HTCH_FIELD(node_unit, tint, HTCH_FIELD_COLOR),
        HTCH_FIELD(node_unit, armed, HTCH_FIELD_BOOL),
    };
    const htch_component_desc desc = {
        .name = "unit",
        .size = sizeof(node_unit),
        .fields = fields,
        .field_count = COUNT_OF(fields),
        .defaults = &(node_unit){.label = "plain", .health = 100},
        .replicated = true,
    };
    must(htch_component_register(node->world, &desc, &node->unit) == HTCH_OK);
}

htch_pool node_put(net_node *node, const char *key, const char *json) {
    char text[4096];
    const size_t length = strlen(json);
    must(length < sizeof text);
    memcpy(text, json, length + 1);
    make_quotes_double(text);
    must(htch_put(node->assets, key, text, length) == HTCH_OK);
    return htch_pool_of(node->world, key);
}

static void put_prefabs(net_node *node, bool lacks_ship) {
    node->bolt = node_put(node, "bolt.prefab", "{'components': {'mark': {'name': 'bolt'}}}");
    node->rock = node_put(node, "rock.prefab",
                          "{'components': {'mark': {'name': 'rock'}},"
                          " 'pool': {'replicated': false}}");
    node->drone =
        node_put(node, "drone.prefab", "{'components': {'mark': {'name': 'drone'}, 'unit': {}}}");
    node->ship = htch_pool_of(node->world, "ship.prefab");
    if (!lacks_ship) {
        (void)node_put(node, "ship.prefab",
                       "{'components': {'mark': {'name': 'ship'}, 'unit': {}}, 'children': {"
                       "  'turret': {'components': {'mark': {'name': 'turret'}},"
                       "             'transform': {'position': [1, 0]}, 'children': {"
                       "    'barrel': {'components': {'mark': {'name': 'barrel'}, 'unit': {}},"
                       "               'transform': {'position': [2, 0]}}}},"
                       "  'trail': {'components': {'mark': {'name': 'trail'}},"
                       "            'transform': {'position': [-4, 0]}}}}");
    }
}

void node_open(net_node *node, node_desc desc) {
    *node = (net_node){0};
    const htch_assets_desc assets = {.workers = 1,
                                     .log = write_log,
                                     .clock = tell_time,
                                     .user = node,
                                     .allocator = desc.allocator};
    must(htch_assets_create(&assets, &node->assets) == HTCH_OK);
    const htch_world_desc world = {.policy = &(htch_policy){.replicated = desc.is_server}};
    must(htch_world_create(node->assets, &world, &node->world) == HTCH_OK);
    register_mark(node);
    register_unit(node, desc.has_other_fields ? HTCH_FIELD_I32 : HTCH_FIELD_F32);
    put_prefabs(node, desc.lacks_ship);
}

void node_close(net_node *node) {
    must(node->client == NULL || htch_client_destroy(node->client) == HTCH_OK);
    node->client = NULL;
    must(node->server == NULL || htch_server_destroy(node->server) == HTCH_OK);
    node->server = NULL;
    must(node->world == NULL || htch_world_destroy(node->world) == HTCH_OK);
    must(node->assets == NULL || htch_assets_destroy(node->assets) == HTCH_OK);
    must(node->despawns == node->spawns);
    *node = (net_node){0};
}

void node_load(net_node *node) {
    const htch_pool pools[] = {node->bolt, node->rock, node->drone, node->ship};
    for (size_t i = 0; i < COUNT_OF(pools); i++) {
        must(htch_pool_open(node->world, pools[i], NULL) == HTCH_OK);
    }
    must(htch_wait(node->world, HTCH_FOREVER) == HTCH_OK);
}

/* --- Instances --- */

htch_instance node_spawn(net_node *node, htch_pool pool, float x) {
    return node_spawn_with(node, pool, (htch_spawn_desc){.position.x = x});
}

htch_instance node_spawn_with(net_node *node, htch_pool pool, htch_spawn_desc desc) {
    htch_instance instance;
    must(htch_spawn(node->world, pool, &desc, &instance) == HTCH_OK);
    return instance;
}

node_unit *node_unit_of(net_node *node, htch_instance instance) {
    return htch_get(node->world, instance, node->unit);
}

uint64_t node_id(net_node *node, htch_instance instance) {
    return node->client != NULL ? htch_client_id(node->client, instance)
                                : htch_server_id(node->server, instance);
}

typedef struct summary_walk {
    net_node *node;
    node_summary summary;
} summary_walk;

static uint64_t add_bytes(uint64_t hash, const void *bytes, size_t size) {
    const uint64_t both[] = {hash, htch__hash(bytes, size)};
    return htch__hash(both, sizeof both);
}

static uint64_t hash_life(net_node *node, htch_instance instance) {
    const uint64_t ids[] = {node_id(node, instance),
                            node_id(node, htch_get_parent(node->world, instance))};
    htch_transform transform = *htch_get_transform(node->world, instance);
    if (ids[1] == 0) {
        must(htch_get_global_transform(node->world, instance, &transform) == HTCH_OK);
    }
    const char *key = htch_pool_key(node->world, htch_get_pool(node->world, instance));
    const uint64_t hash = add_bytes(add_bytes(htch__hash(ids, sizeof ids), key, strlen(key)),
                                    &transform, sizeof transform);
    const node_unit *unit = node_unit_of(node, instance);
    const size_t sent_size = offsetof(node_unit, armed) + sizeof(bool) - offsetof(node_unit, range);
    return unit != NULL
               ? add_bytes(hash, (const uint8_t *)unit + offsetof(node_unit, range), sent_size)
               : hash;
}

static void summarise_batch(const htch_batch *batch, void *user) {
    summary_walk *walk = user;
    for (size_t i = 0; i < batch->count; i++) {
        if (node_id(walk->node, htch_batch_instance(batch, i)) != 0) {
            walk->summary.count++;
            walk->summary.digest += hash_life(walk->node, htch_batch_instance(batch, i));
        }
    }
}

node_summary node_summarise(net_node *node) {
    summary_walk walk = {.node = node};
    must(htch_each(node->world, NULL, summarise_batch, &walk) == HTCH_OK);
    return walk.summary;
}
