#include "support/chest.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/compiler.h"

htch_component chest_id;

static char received[8192];

static const char *const woods[] = {"oak", "pine", NULL};

static const htch_field chest_fields[] = {
    HTCH_FIELD(chest, is_open, HTCH_FIELD_BOOL),
    HTCH_FIELD(chest, tilt, HTCH_FIELD_I8),
    HTCH_FIELD(chest, seed, HTCH_FIELD_U64),
    HTCH_FIELD(chest, mass, HTCH_FIELD_F32),
    HTCH_FIELD(chest, age, HTCH_FIELD_F64),
    HTCH_FIELD(chest, label, HTCH_FIELD_STRING),
    HTCH_ENUM_FIELD(chest, wood, woods),
    HTCH_FIELD(chest, tint, HTCH_FIELD_COLOR),
    HTCH_FIELD(chest, image, HTCH_FIELD_ASSET),
    HTCH_FIELD(chest, sound, HTCH_FIELD_ASSET),
    HTCH_FIELD(chest, next, HTCH_FIELD_POOL),
    HTCH_FIELD(chest, key, HTCH_FIELD_INSTANCE),
    HTCH_ARRAY_FIELD(chest, guards, HTCH_FIELD_INSTANCE, 2),
    HTCH_FIELD(chest, loot, HTCH_FIELD_LIST),
    HTCH_FIELD(chest, odds, HTCH_FIELD_LIST),
    HTCH_FIELD(chest, lock.pins, HTCH_FIELD_I32),
    HTCH_FIELD(chest, lock.maker, HTCH_FIELD_STRING),
    HTCH_KEPT_FIELD(chest, voice),
};

static const htch_field loot_fields[] = {
    HTCH_FIELD(loot, name, HTCH_FIELD_STRING), HTCH_FIELD(loot, weight, HTCH_FIELD_I32),
    HTCH_FIELD(loot, icon, HTCH_FIELD_ASSET),  HTCH_FIELD(loot, drop, HTCH_FIELD_POOL),
    HTCH_FIELD(loot, tags, HTCH_FIELD_LIST),
};

static const loot loot_defaults = {.name = "junk", .weight = 1};
static const htch_field plain_string = {"", 0, sizeof(char *), HTCH_FIELD_STRING, 1, NULL};
static const htch_field plain_float = {"", 0, sizeof(float), HTCH_FIELD_F32, 1, NULL};

static const struct {
    const char *name;
    htch_field_desc desc;
} descriptions[] = {
    {"image", {.doc = "How it looks.", .asset_type = "texture"}},
    {"loot",
     {.item_size = sizeof(loot),
      .item_fields = loot_fields,
      .item_field_count = COUNT_OF(loot_fields),
      .item_defaults = &loot_defaults}},
    {"loot[].icon", {.asset_type = "texture"}},
    {"loot[].tags",
     {.item_size = sizeof(char *), .item_fields = &plain_string, .item_field_count = 1}},
    {"odds", {.item_size = sizeof(float), .item_fields = &plain_float, .item_field_count = 1}},
};

static void read_label(const htch_hook_event *event, void *user) {
    (void)user;
    const chest *data = event->data;
    if (game.traces_resources) {
        trace("label:%s", data->label != NULL ? data->label : "none");
    }
}

htch_status register_chest(void) {
    const htch_component_desc desc = {
        .name = "chest",
        .size = sizeof(chest),
        .fields = chest_fields,
        .field_count = COUNT_OF(chest_fields),
        .defaults = &(chest){.mass = 5, .label = "chest", .lock.pins = 3},
        .on_destroy = read_label,
    };
    htch_status status = htch_component_register(game.world, &desc, &chest_id);
    for (size_t i = 0; status == HTCH_OK && i < COUNT_OF(descriptions); i++) {
        status =
            htch_field_describe(game.world, chest_id, descriptions[i].name, &descriptions[i].desc);
    }
    return status;
}

chest *chest_of(htch_instance instance) {
    chest *data = htch_get(game.world, instance, chest_id);
    ck_assert_ptr_nonnull(data);
    return data;
}

const loot *loot_of(htch_instance instance, size_t index) {
    ck_assert_uint_lt(index, chest_of(instance)->loot.count);
    return (const loot *)chest_of(instance)->loot.items + index;
}

static void replace_all(char *text, char from, char to) {
    for (char *at = strchr(text, from); at != NULL; at = strchr(at, from)) {
        *at = to;
    }
}

htch_status set_json(htch_instance instance, const char *format, ...) {
    char json[sizeof received];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(json, sizeof json, format, arguments);
    va_end(arguments);
    replace_all(json, '\'', '"');
    return htch_set_json(game.world, instance, json);
}

static void receive(const char *text, size_t size, void *user) {
    (void)user;
    ck_assert(size < sizeof received && strlen(text) == size);
    memcpy(received, text, size + 1);
    replace_all(received, '"', '\'');
}

htch_status try_get_json(htch_instance instance) {
    return htch_get_json(game.world, instance, receive, NULL);
}

const char *get_json(htch_instance instance) {
    assert_ok(try_get_json(instance));
    return received;
}
