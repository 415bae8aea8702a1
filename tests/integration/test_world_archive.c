/* The main job, from real archives: mount, spawn, time out, release. */
#include "support/game.h"
#include "support/scratch.h"
#include "support/zip_builder.h"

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

static htch_component sprites, projectiles;

static void start_sample_game(void) {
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
    assert_ok(htch_component_register(game.world, &descs[0], &sprites));
    assert_ok(htch_component_register(game.world, &descs[1], &projectiles));
    assert_ok(htch_mount(game.assets, HATCHERY_GAME_ZIP, NULL));
}

static outcome spawn_and_wait(const char *key) {
    outcome result = {0};
    const htch_spawn_desc desc = {.position.x = 5, .memory_release_ttl = 15, .auto_despawn = 2};
    request_spawn(htch_pool_of(game.world, key), desc, &result);
    update_until(&result.calls, 1);
    return result;
}

static const char *image_of(htch_instance instance) {
    const sprite *self = htch_get(game.world, instance, sprites);
    ck_assert_ptr_nonnull(htch_asset_texture(game.assets, self->image));
    return htch_asset_key(game.assets, self->image);
}

static void play_frames(int frames) {
    for (int i = 0; i < frames; i++) {
        update(FRAME);
    }
}

/* [S5] [D4] [R1] [R2] */
START_TEST(a_fireball_lives_its_whole_life) {
    start_sample_game();
    const outcome result = spawn_and_wait("effects/fireball.prefab");
    assert_outcome(result, HTCH_OK);
    const htch_instance fireball = result.instance;
    const htch_pool pool = htch_get_pool(game.world, fireball);
    const projectile *flight = htch_get(game.world, fireball, projectiles);
    ck_assert_float_eq(flight->speed, 300);
    ck_assert_str_eq(image_of(fireball), "textures/fireball.png");
    ck_assert_str_eq(image_of(child_of(fireball, "trail")), "textures/smoke.png");
    spawn(flight->on_hit);

    play_frames(119);
    assert_state(fireball, HTCH_ACTIVE);
    play_frames(1);
    assert_counts(pool, 0, 4, 0);
    play_frames((15 * 60) - 1);
    ck_assert(stats_of(pool).loaded);
    play_frames(1);
    ck_assert_uint_eq(stats_of(pool).bytes, 0);
    ck_assert_uint_eq(htch_assets_get_stats(game.assets).loaded, 0);
    ck_assert_uint_eq(htch_assets_get_stats(game.assets).bytes, 0);
    ck_assert_str_eq(game.log, "");
}
END_TEST

/* [A1] A mod overrides a prefab that another uses as a child. */
START_TEST(a_mod_changes_what_spawns) {
    start_sample_game();
    assert_ok(htch_mount(game.assets, HATCHERY_MOD_ZIP, NULL));
    const htch_instance fireball = spawn_and_wait("effects/fireball.prefab").instance;
    ck_assert_str_eq(image_of(child_of(fireball, "trail")), "textures/fireball.png");
}
END_TEST

/* [G6] A damaged file fails the spawns that need it, says where it is, and affects no other. */
START_TEST(a_damaged_file_fails_only_its_users) {
    start_sample_game();
    zip_builder zip = {0};
    zip_add_text(&zip, "textures/smoke.png", "not a picture");
    zip_add_text(&zip, "cut.prefab", "{\n  \"components\": {");
    assert_ok(htch_mount(game.assets, zip_save(&zip, "broken-mod.zip"), NULL));

    const outcome fireball = spawn_and_wait("effects/fireball.prefab");
    assert_outcome(fireball, HTCH_BAD_DATA);
    assert_mentions(fireball.error, "broken-mod.zip");
    assert_mentions(fireball.error, "textures/smoke.png");
    assert_mentions(fireball.error, "effects/fireball.prefab");
    const outcome cut = spawn_and_wait("cut.prefab");
    assert_outcome(cut, HTCH_BAD_DATA);
    assert_mentions(cut.error, "cut.prefab:2:");
    const outcome misspelt = spawn_and_wait("effects/sprak.prefab");
    assert_outcome(misspelt, HTCH_NOT_FOUND);
    assert_mentions(misspelt.error, "effects/spark.prefab");
    assert_state(spawn_and_wait("effects/spark.prefab").instance, HTCH_ACTIVE);
}
END_TEST

/* [A2] A loaded pool needs its archive no longer. */
START_TEST(a_pool_outlives_its_mount) {
    start_sample_game();
    const htch_pool pool = open_pool(htch_pool_of(game.world, "effects/fireball.prefab"));
    assert_ok(htch_unmount(game.assets, HATCHERY_GAME_ZIP));
    assert_ok(htch_assets_sweep(game.assets));
    const htch_instance fireball = spawn(pool);
    const projectile *flight = htch_get(game.world, fireball, projectiles);
    ck_assert_str_eq(image_of(fireball), "textures/fireball.png");
    assert_state(spawn(flight->on_hit), HTCH_ACTIVE);
}
END_TEST

void add_tests(TCase *tests) {
    use_game(tests);
    tcase_add_test(tests, a_fireball_lives_its_whole_life);
    tcase_add_test(tests, a_mod_changes_what_spawns);
    tcase_add_test(tests, a_damaged_file_fails_only_its_users);
    tcase_add_test(tests, a_pool_outlives_its_mount);
}
