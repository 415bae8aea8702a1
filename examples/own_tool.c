/* A game's own tool: all of `hatchery`, but it knows the game's components.
 *
 *     build/examples/own_tool check -m build/samples/game.zip effects/fireball.prefab
 *     build/examples/own_tool schema
 */
#include <hatchery/tool.h>

typedef struct sprite {
    htch_asset image;
    uint8_t tint[4];
    int32_t layer;
} sprite;

typedef struct projectile {
    float speed;
    htch_pool on_hit;
} projectile;

static const htch_field sprite_fields[] = {
    HTCH_FIELD(sprite, image, HTCH_FIELD_ASSET),
    HTCH_FIELD(sprite, tint, HTCH_FIELD_COLOR),
    HTCH_FIELD(sprite, layer, HTCH_FIELD_I32),
};

static const htch_field projectile_fields[] = {
    HTCH_FIELD(projectile, speed, HTCH_FIELD_F32),
    HTCH_FIELD(projectile, on_hit, HTCH_FIELD_POOL),
};

/* A real game keeps this in a file of its own, which both the game and the tool link. */
static bool register_components(htch_world *world) {
    const htch_component_desc sprite_desc = {
        .name = "sprite",
        .size = sizeof(sprite),
        .fields = sprite_fields,
        .field_count = sizeof sprite_fields / sizeof *sprite_fields,
    };
    const htch_component_desc projectile_desc = {
        .name = "projectile",
        .size = sizeof(projectile),
        .fields = projectile_fields,
        .field_count = sizeof projectile_fields / sizeof *projectile_fields,
    };
    const htch_field_desc image = {.doc = "A texture or a sheet's frames.",
                                   .asset_type = "texture"};
    htch_component sprite_id;
    return htch_component_register(world, &sprite_desc, &sprite_id) == HTCH_OK &&
           htch_field_describe(world, sprite_id, "image", &image) == HTCH_OK &&
           htch_component_register(world, &projectile_desc, NULL) == HTCH_OK;
}

static bool setup(htch_assets *assets, htch_world *world, void *user) {
    (void)assets;
    (void)user;
    return register_components(world);
}

int main(int argc, char **argv) {
    return htch_tool_main(argc, argv, setup, NULL);
}
