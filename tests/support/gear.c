#include "support/gear.h"

#include "base/compiler.h"

htch_status register_gear(htch_world *world, gear_hook *on_spawn, htch_component *out) {
    static const char *const modes[] = {"off", "on", NULL};
    static const htch_field count = {"", 0, sizeof(int32_t), HTCH_FIELD_I32, 1, NULL};
    static const htch_field fields[] = {
        HTCH_FIELD(gear, target, HTCH_FIELD_INSTANCE), HTCH_FIELD(gear, label, HTCH_FIELD_STRING),
        HTCH_FIELD(gear, counts, HTCH_FIELD_LIST),     HTCH_FIELD(gear, skin, HTCH_FIELD_ASSET),
        HTCH_FIELD(gear, drops, HTCH_FIELD_POOL),      HTCH_FIELD(gear, weight, HTCH_FIELD_F64),
        HTCH_FIELD(gear, worth, HTCH_FIELD_I64),       HTCH_ENUM_FIELD(gear, mode, modes),
    };
    const htch_component_desc desc = {.name = "gear",
                                      .size = sizeof(gear),
                                      .fields = fields,
                                      .field_count = COUNT_OF(fields),
                                      .on_spawn = on_spawn};
    const htch_field_desc list = {
        .item_size = sizeof(int32_t), .item_fields = &count, .item_field_count = 1};
    const htch_status status = htch_component_register(world, &desc, out);
    return status == HTCH_OK ? htch_field_describe(world, *out, "counts", &list) : status;
}
