#include "support/site.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/compiler.h"
#include "base/table.h"
#include "support/text.h"

typedef struct site_mark {
    const char *name;
} site_mark;

void site_require(bool condition, const char *text, const char *file, int line) {
    if (!condition) {
        (void)fprintf(stderr, "%s:%d: %s is false (%s)\n", file, line, text, htch_last_error());
        abort();
    }
}

/* --- Callbacks --- */

static void trace_hook(net_site *site, const htch_hook_event *event, const char *hook) {
    static const char *const reasons[] = {"",           "(call)",     "(timer)",    "(parent)",
                                          "(recycled)", "(teardown)", "(shutdown)", "(disconnect)"};
    if (strlen(site->trace) < sizeof site->trace - 1) {
        const site_mark *mark = event->data;
        char word[128];
        (void)snprintf(word, sizeof word, "%s:%s@%g%s", hook, mark->name,
                       htch_get_transform(event->world, event->instance)->position.x,
                       reasons[event->reason]);
        append_separated(site->trace, sizeof site->trace, " ", word);
    }
}

static bool create_mark(const htch_hook_event *event, void *user) {
    const net_site *site = user;
    return site->on_create == NULL || site->on_create(event);
}

static void spawn_mark(const htch_hook_event *event, void *user) {
    net_site *site = user;
    site->spawns++;
    trace_hook(site, event, "spawn");
    if (site->on_spawn != NULL) {
        site->on_spawn(event);
    }
}

static void despawn_mark(const htch_hook_event *event, void *user) {
    net_site *site = user;
    site->despawns++;
    trace_hook(site, event, "despawn");
    if (site->on_despawn != NULL) {
        site->on_despawn(event);
    }
}

bool site_hook_is(const htch_hook_event *event, const char *name) {
    const site_mark *mark = event->data;
    return strcmp(mark->name, name) == 0;
}

static void write_log(htch_log_level level, const char *message, void *user) {
    net_site *site = user;
    if (level != HTCH_LOG_INFO) {
        append_separated(site->log, sizeof site->log, "\n", message);
    }
}

static double tell_time(void *user) {
    net_site *site = user;
    site->now += site->tick;
    return site->now;
}

/* --- Life --- */

static void register_mark(net_site *site) {
    const htch_field name = HTCH_FIELD(site_mark, name, HTCH_FIELD_STRING);
    const htch_component_desc desc = {
        .name = "mark",
        .size = sizeof(site_mark),
        .fields = &name,
        .field_count = 1,
        .on_create = create_mark,
        .on_spawn = spawn_mark,
        .on_despawn = despawn_mark,
        .user = site,
    };
    must(htch_component_register(site->world, &desc, &site->mark) == HTCH_OK);
}

static void register_unit(net_site *site, htch_field_type speed_type) {
    static const char *const teams[] = {"red", "blue", "green", NULL};
    const htch_field fields[] = {
        HTCH_FIELD(site_unit, label, HTCH_FIELD_STRING),
        HTCH_ARRAY_FIELD(site_unit, range, HTCH_FIELD_F64, 2),
        HTCH_FIELD(site_unit, score, HTCH_FIELD_I64),
        HTCH_FIELD(site_unit, health, HTCH_FIELD_I32),
        HTCH_FIELD(site_unit, speed, speed_type),
        HTCH_ENUM_FIELD(site_unit, team, teams),
        HTCH_FIELD(site_unit, tint, HTCH_FIELD_COLOR),
        HTCH_FIELD(site_unit, armed, HTCH_FIELD_BOOL),
    };
    const htch_component_desc desc = {
        .name = "unit",
        .size = sizeof(site_unit),
        .fields = fields,
        .field_count = COUNT_OF(fields),
        .defaults = &(site_unit){.label = "plain", .health = 100},
        .replicated = true,
    };
    must(htch_component_register(site->world, &desc, &site->unit) == HTCH_OK);
}

htch_pool site_put(net_site *site, const char *key, const char *json) {
    char text[4096];
    const size_t length = strlen(json);
    must(length < sizeof text);
    memcpy(text, json, length + 1);
    make_quotes_double(text);
    must(htch_put(site->assets, key, text, length) == HTCH_OK);
    return htch_pool_of(site->world, key);
}

static void put_prefabs(net_site *site, bool lacks_ship) {
    site->bolt = site_put(site, "bolt.prefab", "{'components': {'mark': {'name': 'bolt'}}}");
    site->rock = site_put(site, "rock.prefab",
                          "{'components': {'mark': {'name': 'rock'}},"
                          " 'pool': {'replicated': false}}");
    site->drone =
        site_put(site, "drone.prefab", "{'components': {'mark': {'name': 'drone'}, 'unit': {}}}");
    site->ship = htch_pool_of(site->world, "ship.prefab");
    if (!lacks_ship) {
        (void)site_put(site, "ship.prefab",
                       "{'components': {'mark': {'name': 'ship'}, 'unit': {}}, 'children': {"
                       "  'turret': {'components': {'mark': {'name': 'turret'}},"
                       "             'transform': {'position': [1, 0]}, 'children': {"
                       "    'barrel': {'components': {'mark': {'name': 'barrel'}, 'unit': {}},"
                       "               'transform': {'position': [2, 0]}}}},"
                       "  'trail': {'components': {'mark': {'name': 'trail'}},"
                       "            'transform': {'position': [-4, 0]}}}}");
    }
}

void site_open(net_site *site, site_desc desc) {
    *site = (net_site){0};
    const htch_assets_desc assets = {.workers = 1,
                                     .log = write_log,
                                     .clock = tell_time,
                                     .user = site,
                                     .allocator = desc.allocator};
    must(htch_assets_create(&assets, &site->assets) == HTCH_OK);
    const htch_world_desc world = {.policy = &(htch_policy){.replicated = desc.is_server}};
    must(htch_world_create(site->assets, &world, &site->world) == HTCH_OK);
    register_mark(site);
    register_unit(site, desc.has_other_fields ? HTCH_FIELD_I32 : HTCH_FIELD_F32);
    put_prefabs(site, desc.lacks_ship);
}

void site_close(net_site *site) {
    must(site->client == NULL || htch_client_destroy(site->client) == HTCH_OK);
    site->client = NULL;
    must(site->server == NULL || htch_server_destroy(site->server) == HTCH_OK);
    site->server = NULL;
    must(site->world == NULL || htch_world_destroy(site->world) == HTCH_OK);
    must(site->assets == NULL || htch_assets_destroy(site->assets) == HTCH_OK);
    must(site->despawns == site->spawns);
    *site = (net_site){0};
}

void site_load(net_site *site) {
    const htch_pool pools[] = {site->bolt, site->rock, site->drone, site->ship};
    for (size_t i = 0; i < COUNT_OF(pools); i++) {
        must(htch_pool_open(site->world, pools[i], NULL) == HTCH_OK);
    }
    must(htch_wait(site->world, HTCH_FOREVER) == HTCH_OK);
}

/* --- Instances --- */

htch_instance site_spawn(net_site *site, htch_pool pool, float x) {
    return site_spawn_with(site, pool, (htch_spawn_desc){.position.x = x});
}

htch_instance site_spawn_with(net_site *site, htch_pool pool, htch_spawn_desc desc) {
    htch_instance instance;
    must(htch_spawn(site->world, pool, &desc, &instance) == HTCH_OK);
    return instance;
}

site_unit *site_unit_of(net_site *site, htch_instance instance) {
    return htch_get(site->world, instance, site->unit);
}

uint64_t site_id(net_site *site, htch_instance instance) {
    return site->client != NULL ? htch_client_id(site->client, instance)
                                : htch_server_id(site->server, instance);
}

typedef struct summary_walk {
    net_site *site;
    site_summary summary;
} summary_walk;

static uint64_t add_bytes(uint64_t hash, const void *bytes, size_t size) {
    const uint64_t both[] = {hash, htch__hash(bytes, size)};
    return htch__hash(both, sizeof both);
}

static uint64_t hash_life(net_site *site, htch_instance instance) {
    const uint64_t ids[] = {site_id(site, instance),
                            site_id(site, htch_get_parent(site->world, instance))};
    htch_transform transform = *htch_get_transform(site->world, instance);
    if (ids[1] == 0) {
        must(htch_get_global_transform(site->world, instance, &transform) == HTCH_OK);
    }
    const char *key = htch_pool_key(site->world, htch_get_pool(site->world, instance));
    const uint64_t hash = add_bytes(add_bytes(htch__hash(ids, sizeof ids), key, strlen(key)),
                                    &transform, sizeof transform);
    const site_unit *unit = site_unit_of(site, instance);
    const size_t sent_size = offsetof(site_unit, armed) + sizeof(bool) - offsetof(site_unit, range);
    return unit != NULL
               ? add_bytes(hash, (const uint8_t *)unit + offsetof(site_unit, range), sent_size)
               : hash;
}

static void summarise_batch(const htch_batch *batch, void *user) {
    summary_walk *walk = user;
    for (size_t i = 0; i < batch->count; i++) {
        if (site_id(walk->site, htch_batch_instance(batch, i)) != 0) {
            walk->summary.count++;
            walk->summary.digest += hash_life(walk->site, htch_batch_instance(batch, i));
        }
    }
}

site_summary site_summarise(net_site *site) {
    summary_walk walk = {.site = site};
    must(htch_each(site->world, NULL, summarise_batch, &walk) == HTCH_OK);
    return walk.summary;
}
