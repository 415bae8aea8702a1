#include "scene.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char one_body[] = "{\"components\": {\"body\": {\"velocity\": [1, 2, 3]}}}";

const plain_object object_template = {
    .transform = {.rotation = {.w = 1}, .scale = {1, 1, 1}},
    .motion = {.velocity = {1, 2, 3}},
};

static void touch_body(const htch_hook_event *event, void *user) {
    (void)user;
    body *self = event->data;
    self->rest[0] += 1;
}

static htch_pool open_pool(const scene *game, const char *key, const char *prefab,
                           uint32_t prewarm) {
    require(htch_put(game->assets, key, prefab, strlen(prefab)) == HTCH_OK, "htch_put");
    const htch_pool pool = htch_pool_of(game->world, key);
    const htch_open_desc desc = {.prewarm = prewarm};
    require(htch_pool_open(game->world, pool, &desc) == HTCH_OK, "htch_pool_open");
    return pool;
}

scene scene_open(const scene_desc *desc) {
    static const htch_field fields[] = {HTCH_ARRAY_FIELD(body, velocity, HTCH_FIELD_F32, 3)};
    const htch_component_desc component = {
        .name = "body",
        .size = sizeof(body),
        .align = _Alignof(body),
        .fields = fields,
        .field_count = 1,
        .on_spawn = desc->has_hooks ? touch_body : NULL,
        .on_despawn = desc->has_hooks ? touch_body : NULL,
    };
    const htch_assets_desc assets = {.allocator = desc->allocator};
    const htch_world_desc world = {.policy = &desc->policy};
    scene game = {0};
    require(htch_assets_create(&assets, &game.assets) == HTCH_OK, "htch_assets_create");
    require(htch_world_create(game.assets, &world, &game.world) == HTCH_OK, "htch_world_create");
    require(htch_component_register(game.world, &component, &game.motion) == HTCH_OK,
            "registering");
    game.pool = open_pool(&game, "object.prefab", desc->prefab != NULL ? desc->prefab : one_body,
                          (uint32_t)desc->prewarm);
    require(htch_wait(game.world, HTCH_FOREVER) == HTCH_OK, "htch_wait");
    require(htch_pool_get_stats(game.world, game.pool).loaded, "loading the pool");
    return game;
}

htch_pool scene_add_pool(const scene *game, size_t number, uint32_t prewarm) {
    char key[48];
    (void)snprintf(key, sizeof key, "object%zu.prefab", number);
    return open_pool(game, key, one_body, prewarm);
}

htch_instance *scene_fill(const scene *game, size_t count) {
    htch_instance *instances = must_allocate(count, sizeof *instances);
    uint32_t *order = shuffled_numbers(count);
    for (size_t i = 0; i < count; i++) {
        require(htch_spawn(game->world, game->pool, NULL, &instances[order[i]]) == HTCH_OK,
                "a spawn");
    }
    free(order);
    return instances;
}

uint32_t scene_live(const scene *game) {
    return htch_pool_get_stats(game->world, game->pool).live;
}

void scene_close(const scene *game) {
    require(htch_world_destroy(game->world) == HTCH_OK, "htch_world_destroy");
    require(htch_assets_destroy(game->assets) == HTCH_OK, "htch_assets_destroy");
}
