/* Tests as a game would write them: with no files, no window and no sleeping, and with reads that
 * are slow or fail on demand.
 *
 *     build/examples/game_tests
 */
#include <hatchery/hatchery.h>

#include <stdio.h>
#include <string.h>

typedef struct fixture {
    htch_assets *assets;
    htch_world *world;
    htch_pool bombs;
    htch_status disk; /* what each read gets */
} fixture;

static htch_status on_read(const char *key, void *user) {
    const fixture *test = user;
    (void)key;
    return test->disk;
}

static bool set_up(fixture *test) {
    static const char bomb[] = "{\"pool\": {\"auto_despawn\": 60}}";
    const htch_assets_desc desc = {.update_budget = HTCH_FOREVER, .pixels = HTCH_PIXELS_SKIP};
    const bool ok = htch_assets_create(&desc, &test->assets) == HTCH_OK &&
                    htch_put(test->assets, "bomb.prefab", bomb, strlen(bomb)) == HTCH_OK &&
                    htch_assets_on_read(test->assets, on_read, test) == HTCH_OK &&
                    htch_world_create(test->assets, NULL, &test->world) == HTCH_OK;
    test->bombs = htch_pool_of(test->world, "bomb.prefab");
    return ok;
}

static bool a_bomb_lasts_a_minute(fixture *test) {
    htch_instance bomb;
    htch_spawn_async(test->world, test->bombs, NULL, &bomb);
    htch_wait(test->world, 10);
    htch_update(test->world, 59);
    const bool was_alive = htch_get_state(test->world, bomb) == HTCH_ACTIVE;
    htch_update(test->world, 1);
    return was_alive && htch_get_state(test->world, bomb) == HTCH_DEAD;
}

static bool a_slow_disk_keeps_the_loading_screen_up(fixture *test) {
    test->disk = HTCH_NOT_LOADED;
    htch_pool_open(test->world, test->bombs, NULL);
    htch_update(test->world, 1);
    const bool was_loading = htch_pool_progress(test->world, test->bombs) < 1;
    test->disk = HTCH_OK;
    return was_loading && htch_pool_wait(test->world, test->bombs, 10) == HTCH_OK;
}

static void on_opened(const htch_open_event *event, void *user) {
    *(htch_status *)user = event->status;
}

static bool a_bad_disk_reaches_the_error_screen(fixture *test) {
    test->disk = HTCH_IO_ERROR;
    static htch_status shown;
    htch_pool_open(test->world, test->bombs,
                   &(htch_open_desc){.on_complete = on_opened, .user = &shown});
    return htch_pool_wait(test->world, test->bombs, 10) == HTCH_IO_ERROR && shown == HTCH_IO_ERROR;
}

static bool run(const char *name, bool (*body)(fixture *test)) {
    fixture test = {.disk = HTCH_OK};
    const bool has_passed = set_up(&test) && body(&test);
    printf("%s: %s\n", name, has_passed ? "passed" : "FAILED");
    htch_world_destroy(test.world);
    htch_assets_destroy(test.assets);
    return has_passed;
}

int main(void) {
    bool ok = run("time", a_bomb_lasts_a_minute);
    ok = run("slow disk", a_slow_disk_keeps_the_loading_screen_up) && ok;
    ok = run("bad disk", a_bad_disk_reaches_the_error_screen) && ok;
    return ok ? 0 : 1;
}
