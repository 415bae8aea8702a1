/* A map from the Tiled editor, as a custom type. Its tilesets' images are dependencies. An
 * object names its prefab in the file property "prefab", which is a link, and each of its class
 * properties gives values to the component of that name.
 *
 *     build/examples/tiled build/samples/game.zip
 */
#include <hatchery/hatchery.h>

#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct chest {
    int32_t gold;
    htch_items loot; /* of strings */
} chest;

static htch_component chest_id;

typedef struct tiled_map {
    json_t *document; /* A renderer would draw the tile layers from here. */
    json_t *objects;  /* the values of each that has a prefab, for htch_set_json */
    size_t tileset_count;
    htch_asset *assets; /* each tileset's image, and then each object's prefab */
} tiled_map;

static const char *text_of(const json_t *object, const char *name) {
    const char *text = json_string_value(json_object_get(object, name));
    return text != NULL ? text : "";
}

/* Tiled's paths are relative to the map. */
static bool refer(htch_decode *job, const char *path, htch_reference_kind kind) {
    char key[1024];
    if (snprintf(key, sizeof key, "./%s", path) >= (int)sizeof key) {
        return htch_fail("a path is too long");
    }
    return htch_decode_refer(job, key, kind) == HTCH_OK;
}

static bool read_object(htch_decode *job, const json_t *object, tiled_map *map) {
    const char *prefab = NULL;
    json_t *components = json_object();
    const json_t *properties = json_object_get(object, "properties");
    for (size_t i = 0; i < json_array_size(properties); i++) {
        const json_t *property = json_array_get(properties, i);
        const char *name = text_of(property, "name");
        if (strcmp(name, "prefab") == 0) {
            prefab = text_of(property, "value");
        } else if (strcmp(text_of(property, "type"), "class") == 0) {
            json_object_set(components, name, json_object_get(property, "value"));
        }
    }
    if (prefab == NULL) {
        json_decref(components);
        return true;
    }
    json_t *values =
        json_pack("{s:{s:[O,O]}, s:o}", "transform", "position", json_object_get(object, "x"),
                  json_object_get(object, "y"), "components", components);
    if (json_array_append_new(map->objects, values) != 0) {
        return htch_fail("an object needs an x and a y");
    }
    return refer(job, prefab, HTCH_REFERENCE_LINK);
}

/* A group layer has layers of its own. */
static bool read_layers(htch_decode *job, const json_t *parent, tiled_map *map) {
    const json_t *layers = json_object_get(parent, "layers");
    bool ok = true;
    for (size_t i = 0; ok && i < json_array_size(layers); i++) {
        const json_t *objects = json_object_get(json_array_get(layers, i), "objects");
        for (size_t j = 0; ok && j < json_array_size(objects); j++) {
            ok = read_object(job, json_array_get(objects, j), map);
        }
        ok = ok && read_layers(job, json_array_get(layers, i), map);
    }
    return ok;
}

static bool read_map(htch_decode *job, tiled_map *map) {
    json_error_t error;
    map->document = json_loadb(job->bytes, job->size, 0, &error);
    if (map->document == NULL) {
        return htch_fail(error.text);
    }
    map->objects = json_array();
    const json_t *tilesets = json_object_get(map->document, "tilesets");
    for (; map->tileset_count < json_array_size(tilesets); map->tileset_count++) {
        const char *image = text_of(json_array_get(tilesets, map->tileset_count), "image");
        if (*image == '\0') {
            return htch_fail("a tileset must be embedded in the map, and have one image");
        }
        if (!refer(job, image, HTCH_REFERENCE_DEPENDENCY)) {
            return false;
        }
    }
    return read_layers(job, map->document, map);
}

static void free_map(void *data, void *user) {
    (void)user;
    tiled_map *map = data;
    json_decref(map->document);
    json_decref(map->objects);
    free(map->assets);
    free(map);
}

static bool decode(htch_decode *job, void *user) {
    tiled_map *map = calloc(1, sizeof *map);
    if (map == NULL) {
        return htch_fail("no memory for a map");
    }
    if (!read_map(job, map)) {
        free_map(map, user);
        return false;
    }
    job->data = map;
    job->data_size = job->size;
    return true;
}

static bool on_load(const htch_type_event *event, void *user) {
    (void)user;
    tiled_map *map = event->data;
    map->assets = calloc(event->dependency_count + 1, sizeof(htch_asset));
    for (size_t i = 0; map->assets != NULL && i < event->dependency_count; i++) {
        map->assets[i] = event->dependencies[i];
    }
    return map->assets != NULL || htch_fail("no memory for a map");
}

/* The map holds its links, so each spawn is at once. An object wakes only when it has its values.
 */
static bool spawn_map(htch_assets *assets, htch_world *world, const tiled_map *map) {
    for (size_t i = 0; i < map->tileset_count; i++) {
        printf("tiles from %s\n", htch_asset_key(assets, map->assets[i]));
    }
    bool ok = true;
    for (size_t i = 0; ok && i < json_array_size(map->objects); i++) {
        const char *prefab = htch_asset_key(assets, map->assets[map->tileset_count + i]);
        char *values = json_dumps(json_array_get(map->objects, i), 0);
        htch_instance object;
        ok = htch_spawn(world, htch_pool_of(world, prefab), &(htch_spawn_desc){.inactive = true},
                        &object) == HTCH_OK &&
             htch_set_json(world, object, values) == HTCH_OK &&
             htch_activate(world, object) == HTCH_OK;
        free(values);
    }
    return ok;
}

static void announce_chest(const htch_hook_event *event, void *user) {
    (void)user;
    const chest *self = event->data;
    const htch_vec3 at = htch_get_transform(event->world, event->instance)->position;
    printf("a chest at %g, %g with %d gold", at.x, at.y, self->gold);
    const char *const *loot = self->loot.items;
    for (size_t i = 0; i < self->loot.count; i++) {
        printf(", %s", loot[i]);
    }
    printf("\n");
}

static bool register_chest(htch_world *world) {
    static const htch_field fields[] = {
        HTCH_FIELD(chest, gold, HTCH_FIELD_I32),
        HTCH_FIELD(chest, loot, HTCH_FIELD_LIST),
    };
    const htch_component_desc desc = {
        .name = "chest",
        .size = sizeof(chest),
        .fields = fields,
        .field_count = 2,
        .on_spawn = announce_chest,
    };
    const htch_field item = {.name = "", .size = sizeof(char *), .type = HTCH_FIELD_STRING};
    const htch_field_desc strings = {
        .item_size = sizeof(char *),
        .item_fields = &item,
        .item_field_count = 1,
    };
    return htch_component_register(world, &desc, &chest_id) == HTCH_OK &&
           htch_field_describe(world, chest_id, "loot", &strings) == HTCH_OK;
}

int main(int argc, char **argv) {
    const htch_type_desc type = {
        .name = "map",
        .extensions = (const char *const[]){".tmj", NULL},
        .decode = decode,
        .on_load = on_load,
        .free_data = free_map,
    };
    htch_assets *assets = NULL;
    htch_world *world = NULL;
    htch_asset map = {0};

    const bool ok = htch_assets_create(NULL, &assets) == HTCH_OK &&
                    htch_mount(assets, argc > 1 ? argv[1] : "game.zip", NULL) == HTCH_OK &&
                    htch_mount(assets, EXAMPLE_DATA, NULL) == HTCH_OK &&
                    htch_type_register(assets, &type) == HTCH_OK &&
                    htch_world_create(assets, NULL, &world) == HTCH_OK && register_chest(world) &&
                    htch_load(assets, "maps/cave.tmj", &map) == HTCH_OK &&
                    spawn_map(assets, world, htch_asset_data(assets, map));
    if (!ok) {
        (void)fprintf(stderr, "%s\n", htch_last_error());
    }
    htch_asset_release(assets, map);
    htch_world_destroy(world);
    htch_assets_destroy(assets);
    return ok ? 0 : 1;
}
