#include "dungeon.h"

#include <math.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* --- Components --- */

typedef struct drop {
    const char *name;
    uint8_t weight;
    htch_pool item;
    htch_items tags;
} drop;

typedef struct monster {
    bool flies;
    int8_t armor;
    uint64_t seed;
    float speed;
    double age;
    const char *title;
    uint8_t mood;
    uint8_t tint[4];
    htch_asset image;
    htch_asset lair;
    htch_pool spawn;
    htch_instance target;
    htch_instance guards[2];
    float reach[2];
    htch_items drops;
    struct {
        int32_t health;
    } stats;
    void *voice;
} monster;

static const char *const moods[] = {"calm", "angry", "@home", "calm", NULL};

static const htch_field monster_fields[] = {
    HTCH_FIELD(monster, flies, HTCH_FIELD_BOOL),
    HTCH_FIELD(monster, armor, HTCH_FIELD_I8),
    HTCH_FIELD(monster, seed, HTCH_FIELD_U64),
    HTCH_FIELD(monster, speed, HTCH_FIELD_F32),
    HTCH_FIELD(monster, age, HTCH_FIELD_F64),
    HTCH_FIELD(monster, title, HTCH_FIELD_STRING),
    HTCH_ENUM_FIELD(monster, mood, moods),
    HTCH_FIELD(monster, tint, HTCH_FIELD_COLOR),
    HTCH_FIELD(monster, image, HTCH_FIELD_ASSET),
    HTCH_FIELD(monster, lair, HTCH_FIELD_ASSET),
    HTCH_FIELD(monster, spawn, HTCH_FIELD_POOL),
    HTCH_FIELD(monster, target, HTCH_FIELD_INSTANCE),
    HTCH_ARRAY_FIELD(monster, guards, HTCH_FIELD_INSTANCE, 2),
    HTCH_ARRAY_FIELD(monster, reach, HTCH_FIELD_F32, 2),
    HTCH_FIELD(monster, drops, HTCH_FIELD_LIST),
    HTCH_FIELD(monster, stats.health, HTCH_FIELD_I32),
    HTCH_KEPT_FIELD(monster, voice),
};

static const htch_field drop_fields[] = {
    HTCH_FIELD(drop, name, HTCH_FIELD_STRING),
    HTCH_FIELD(drop, weight, HTCH_FIELD_U8),
    HTCH_FIELD(drop, item, HTCH_FIELD_POOL),
    HTCH_FIELD(drop, tags, HTCH_FIELD_LIST),
};

static const drop drop_defaults = {.weight = 1};
static const htch_field tag_field = {"", 0, sizeof(char *), HTCH_FIELD_STRING, 1, NULL};

static const struct {
    const char *name;
    htch_field_desc desc;
} descriptions[] = {
    {"speed", {.doc = "In \"pixels\" a second; it's\nnever <b>negative</b>."}},
    {"image", {.asset_type = "texture"}},
    {"drops",
     {.item_size = sizeof(drop),
      .item_fields = drop_fields,
      .item_field_count = COUNT_OF(drop_fields),
      .item_defaults = &drop_defaults}},
    {"drops[].tags",
     {.item_size = sizeof(char *), .item_fields = &tag_field, .item_field_count = 1}},
};

static void never_tell(const htch_hook_event *event, void *user) {
    (void)event;
    (void)user;
    abort();
}

static bool never_create(const htch_hook_event *event, void *user) {
    never_tell(event, user);
    return false;
}

bool dungeon_add_components(htch_world *world) {
    const htch_component_desc desc = {
        .name = "monster",
        .size = sizeof(monster),
        .fields = monster_fields,
        .field_count = COUNT_OF(monster_fields),
        .defaults = &(monster){.speed = 0.1F, .title = "rat", .mood = 1, .stats.health = 10},
        .on_create = never_create,
        .on_spawn = never_tell,
        .on_despawn = never_tell,
        .on_destroy = never_tell,
    };
    htch_component id;
    htch_status status = htch_component_register(world, &desc, &id);
    for (size_t i = 0; status == HTCH_OK && i < COUNT_OF(descriptions); i++) {
        status = htch_field_describe(world, id, descriptions[i].name, &descriptions[i].desc);
    }
    return status == HTCH_OK &&
           htch_component_register(world, &(htch_component_desc){.name = "boss"}, NULL) == HTCH_OK;
}

/* --- A component whose names and defaults are hard to put in a schema --- */

typedef struct oddity {
    float sight;
    double unknown, vast;
    uint64_t mask;
    const char *words[2];
    htch_asset skins[2];
    htch_items limits;
} oddity;

static const htch_field oddity_fields[] = {
    HTCH_FIELD(oddity, sight, HTCH_FIELD_F32),
    {"$ref", offsetof(oddity, unknown), sizeof(double), HTCH_FIELD_F64, 1, NULL},
    {"it's \"a/b\"", offsetof(oddity, vast), sizeof(double), HTCH_FIELD_F64, 1, NULL},
    HTCH_FIELD(oddity, mask, HTCH_FIELD_U64),
    HTCH_ARRAY_FIELD(oddity, words, HTCH_FIELD_STRING, 2),
    HTCH_ARRAY_FIELD(oddity, skins, HTCH_FIELD_ASSET, 2),
    HTCH_FIELD(oddity, limits, HTCH_FIELD_LIST),
};

bool dungeon_add_oddity(htch_world *world) {
    static const float limits[] = {1, INFINITY};
    const htch_component_desc desc = {
        .name = "odd~{one}",
        .size = sizeof(oddity),
        .fields = oddity_fields,
        .field_count = COUNT_OF(oddity_fields),
        .defaults = &(oddity){INFINITY, NAN, 1e19, UINT64_MAX, {"one"}, .limits = {limits, 2}},
    };
    const htch_field_desc floats = {
        .item_size = sizeof(float),
        .item_fields = &(htch_field){"", 0, sizeof(float), HTCH_FIELD_F32, 1, NULL},
        .item_field_count = 1,
    };
    htch_component id;
    return htch_component_register(world, &desc, &id) == HTCH_OK &&
           htch_field_describe(world, id, "limits", &floats) == HTCH_OK;
}

/* --- Maps --- */

static atomic_int live_maps, decoded_maps;

static bool refer(htch_decode *job, const char *word, const char *key) {
    static const char *const words[] = {"needs", "base", "link", "later"};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (strcmp(word, words[i]) == 0) {
            return htch_decode_refer(job, key, HTCH_REFERENCE_DEPENDENCY + i) == HTCH_OK;
        }
    }
    return htch_fail("that is no kind of reference");
}

static bool decode_map(htch_decode *job, void *user) {
    (void)user;
    char word[16];
    char key[128];
    int length = 0;
    decoded_maps++;
    for (const char *at = job->bytes; sscanf(at, "%15s %127s%n", word, key, &length) == 2;
         at += length) {
        if (!refer(job, word, key)) {
            return false;
        }
    }
    live_maps++;
    return true;
}

static void free_map(void *data, void *user) {
    (void)data;
    (void)user;
    live_maps--;
}

static void never_unload(const htch_type_event *event, void *user) {
    (void)event;
    (void)user;
    abort();
}

static bool never_load(const htch_type_event *event, void *user) {
    never_unload(event, user);
    return false;
}

bool dungeon_add_maps(htch_assets *assets) {
    const htch_type_desc desc = {
        .name = "map",
        .extensions = (const char *const[]){".map", ".json", NULL},
        .decode = decode_map,
        .on_load = never_load,
        .on_unload = never_unload,
        .free_data = free_map,
    };
    return htch_type_register(assets, &desc) == HTCH_OK;
}

int dungeon_live_maps(void) {
    return live_maps;
}

int dungeon_decoded_maps(void) {
    return decoded_maps;
}
