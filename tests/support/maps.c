#include "support/maps.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

size_t maps_in_use;
bool traces_maps;

static bool decode(htch_decode *job, void *user) {
    (void)user;
    static const char letters[] = "?dblf!"; /* by htch_reference_kind */
    level_map map = {0};
    const char *at = job->bytes;
    (void)sscanf(at, "%15s", map.name);
    while ((at = strchr(at, ' ')) != NULL) {
        char key[64] = "";
        const htch_reference_kind kind = (htch_reference_kind)(strchr(letters, *++at) - letters);
        (void)sscanf(at + 2, "%63s", key);
        map.has_base = map.has_base || kind == HTCH_REFERENCE_BASE;
        if (htch_decode_refer(job, key, kind) != HTCH_OK) {
            return htch_fail(htch_last_error());
        }
    }
    job->data = malloc(sizeof map);
    return job->data != NULL && memcpy(job->data, &map, sizeof map) != NULL;
}

static bool on_load(const htch_type_event *event, void *user) {
    (void)user;
    level_map *map = event->data;
    map->count = event->dependency_count;
    for (size_t i = 0; i < map->count; i++) {
        map->places[i] = event->dependencies[i];
        if (map->places[i].id != 0 && htch_asset_key(event->assets, map->places[i]) == NULL) {
            ck_abort_msg("%s has a stale dependency in its on_load", event->key);
        }
    }
    map->base = map->has_base ? htch_asset_data(event->assets, map->places[0]) : NULL;
    if (strcmp(map->name, "bad") == 0) {
        return htch_fail("a bad map");
    }
    maps_in_use++;
    return true;
}

static void on_unload(const htch_type_event *event, void *user) {
    (void)event;
    (void)user;
    maps_in_use--;
}

static void free_map(void *data, void *user) {
    (void)user;
    const level_map *map = data;
    if (traces_maps) {
        trace("free:%s(%s)", map->name, map->base != NULL ? map->base->name : "");
    }
    free(data);
}

void register_maps(void) {
    const htch_type_desc desc = {.name = "map",
                                 .extensions = (const char *const[]){".map", NULL},
                                 .decode = decode,
                                 .on_load = on_load,
                                 .on_unload = on_unload,
                                 .free_data = free_map};
    traces_maps = true;
    assert_ok(htch_type_register(game.assets, &desc));
}

void put_map(const char *key, const char *text) {
    assert_ok(htch_put(game.assets, key, text, strlen(text)));
}

const level_map *map_of(htch_asset asset) {
    return htch_asset_data(game.assets, asset);
}

void refresh_and_wait(void) {
    assert_ok(htch_assets_refresh(game.assets));
    wait_for_requests();
    update(0);
}

htch_pool put_linking(const char *key, const char *link) {
    return put_prefab(key, "{'components': {'body': {'link': '@%s'}}}", link);
}

htch_pool put_holding(const char *key, const char *asset) {
    return put_prefab(key, "{'components': {'body': {'image': '@%s'}}}", asset);
}
