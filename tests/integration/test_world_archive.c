/* Spawning from real archives that are damaged, or that go away. */
#include "support/game.h"
#include "support/zip_builder.h"

static void start_sample_game(void) {
    start_game(NULL, &(htch_world_desc){.ignore_unknown_components = true});
    assert_ok(htch_mount(game.assets, HATCHERY_GAME_ZIP, NULL));
}

static outcome spawn_and_wait(const char *key) {
    outcome result = {0};
    request_spawn(htch_pool_of(game.world, key), (htch_spawn_desc){0}, &result);
    update_until(&result.calls, 1);
    return result;
}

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
    assert_state(child_of(spawn(pool), "trail"), HTCH_ACTIVE);
    assert_state(spawn(htch_pool_of(game.world, "effects/burst.prefab")), HTCH_ACTIVE);
}
END_TEST

void add_tests(TCase *tests) {
    use_game(tests);
    tcase_add_test(tests, a_damaged_file_fails_only_its_users);
    tcase_add_test(tests, a_pool_outlives_its_mount);
}
