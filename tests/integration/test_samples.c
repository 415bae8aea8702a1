/* The main job, on the sample archives, with real threads and files. */
#include <hatchery/hatchery.h>

#include "support/check_main.h"

#define FRAME (1.0 / 60)

typedef struct sprite {
    htch_asset image;
    uint8_t tint[4];
    int32_t layer;
} sprite;

typedef struct projectile {
    float speed;
    htch_pool on_hit;
} projectile;

static htch_assets *assets;
static htch_world *world;
static htch_component sprites, projectiles;

static void start(void) {
    static const htch_field sprite_fields[] = {
        HTCH_FIELD(sprite, image, HTCH_FIELD_ASSET),
        HTCH_FIELD(sprite, tint, HTCH_FIELD_COLOR),
        HTCH_FIELD(sprite, layer, HTCH_FIELD_I32),
    };
    static const htch_field projectile_fields[] = {
        HTCH_FIELD(projectile, speed, HTCH_FIELD_F32),
        HTCH_FIELD(projectile, on_hit, HTCH_FIELD_POOL),
    };
    const htch_component_desc descs[] = {
        {.name = "sprite", .size = sizeof(sprite), .fields = sprite_fields, .field_count = 3},
        {.name = "projectile",
         .size = sizeof(projectile),
         .fields = projectile_fields,
         .field_count = 2},
    };
    assert_ok(htch_assets_create(&(htch_assets_desc){.update_budget = HTCH_FOREVER}, &assets));
    assert_ok(htch_mount(assets, HATCHERY_GAME_ZIP, NULL));
    assert_ok(htch_world_create(assets, NULL, &world));
    assert_ok(htch_component_register(world, &descs[0], &sprites));
    assert_ok(htch_component_register(world, &descs[1], &projectiles));
}

static void stop(void) {
    assert_ok(htch_world_destroy(world));
    assert_ok(htch_assets_destroy(assets));
}

static void on_fireball(const htch_spawn_event *event, void *user) {
    ck_assert_msg(event->status == HTCH_OK, "%s", event->error);
    htch_instance *alive = user;
    *alive = event->instance;
}

static htch_instance spawn_fireball(void) {
    htch_instance alive = {0};
    const htch_spawn_desc desc = {.on_complete = on_fireball, .user = &alive};
    assert_ok(htch_spawn_async(world, htch_pool_of(world, "effects/fireball.prefab"), &desc, NULL));
    assert_ok(htch_wait(world, HTCH_FOREVER));
    ck_assert_int_eq(htch_get_state(world, alive), HTCH_ACTIVE);
    return alive;
}

static const sprite *sprite_of(htch_instance instance) {
    const sprite *found = htch_get(world, instance, sprites);
    ck_assert_ptr_nonnull(found);
    return found;
}

static void play(int frames) {
    for (int i = 0; i < frames; i++) {
        assert_ok(htch_update(world, FRAME));
    }
}

/* [F2] [H2] */
START_TEST(a_fireball_has_its_base_its_textures_and_its_child) {
    const htch_instance fireball = spawn_fireball();
    const sprite *look = sprite_of(fireball);
    ck_assert_int_eq(look->layer, 10);
    ck_assert_mem_eq(look->tint, "\xff\xcc\x88\xff", 4);
    ck_assert_int_eq(htch_asset_texture(assets, look->image)->width, 32);

    const htch_instance trail = htch_get_child(world, fireball, "trail");
    ck_assert_str_eq(htch_asset_key(assets, sprite_of(trail)->image), "textures/smoke.png");
    htch_transform place;
    assert_ok(htch_get_global_transform(world, trail, &place));
    ck_assert_float_eq(place.position.y, -16);
}
END_TEST

/* [F3] [A8] */
START_TEST(its_link_spawns_with_no_wait) {
    const projectile *shot = htch_get(world, spawn_fireball(), projectiles);
    htch_instance burst;
    assert_ok(htch_spawn(world, shot->on_hit, NULL, &burst));
    size_t count = 0;
    const htch_frame *frames = htch_asset_frames(assets, sprite_of(burst)->image, &count);
    ck_assert_uint_eq(count, 4);
    ck_assert_int_eq(frames[3].x, 144);
    ck_assert_double_eq_tol(frames[3].duration, 0.15, 1e-9);
}
END_TEST

/* [D4] [R1] [R2] */
START_TEST(it_ends_on_its_timer_and_its_memory_follows) {
    const htch_instance fireball = spawn_fireball();
    const htch_instance trail = htch_get_child(world, fireball, "trail");
    play(119);
    ck_assert_int_eq(htch_get_state(world, trail), HTCH_ACTIVE);
    play(1);
    ck_assert_int_eq(htch_get_state(world, fireball), HTCH_DEAD);
    ck_assert_int_eq(htch_get_state(world, trail), HTCH_DEAD);

    play(14 * 60);
    ck_assert(htch_is_loaded(assets, "textures/fireball.png"));
    play(2 * 60);
    ck_assert_uint_eq(htch_assets_get_stats(assets).bytes, 0);
}
END_TEST

/* [A1] */
START_TEST(the_mod_overrides_a_texture_and_a_prefab) {
    assert_ok(htch_mount(assets, HATCHERY_MOD_ZIP, NULL));
    const htch_instance fireball = spawn_fireball();
    const htch_asset image = sprite_of(fireball)->image;
    ck_assert_int_eq(htch_asset_texture(assets, image)->width, 48);
    ck_assert_uint_eq(sprite_of(htch_get_child(world, fireball, "trail"))->image.id, image.id);
    ck_assert(!htch_is_loaded(assets, "textures/smoke.png"));
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, start, stop);
    tcase_add_test(tests, a_fireball_has_its_base_its_textures_and_its_child);
    tcase_add_test(tests, its_link_spawns_with_no_wait);
    tcase_add_test(tests, it_ends_on_its_timer_and_its_memory_follows);
    tcase_add_test(tests, the_mod_overrides_a_texture_and_a_prefab);
}
