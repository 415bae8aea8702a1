/* Random calls race the workers. Whatever they were, every request completes once, and in the end
 * a load gives what the files say. The fixture checks for leaks. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <uv.h>

#include "support/assets_fixture.h"
#include "support/zip_builder.h"

#define KEYS 12
#define PREFABS 6 /* the first keys; the rest are notes */
#define CALLS 3000
#define REQUESTS 16

static uint64_t random_state;
static size_t asked, completed;
static char texts[KEYS][160];

static size_t below(size_t limit) {
    random_state = random_state * 6364136223846793005U + 1442695040888963407U;
    return (size_t)(random_state >> 33U) % limit;
}

static const char *key_of(size_t number) {
    static char keys[KEYS][32];
    (void)snprintf(keys[number], sizeof keys[number], "%zu/%zu.%s", number % 3, number,
                   number < PREFABS ? "prefab" : "note");
    return keys[number];
}

static size_t between(size_t first, size_t end) {
    return first + below(end - first);
}

/* A sound file refers only to later keys, but for its link. Any other may close a cycle, or be
 * broken. Each has a number of its own. */
static void put_file(size_t key, bool is_sound) {
    char *text = texts[key];
    const size_t size = sizeof texts[key];
    if (!is_sound && below(8) == 0) {
        (void)snprintf(text, size, "bad");
    } else if (key == KEYS - 1) {
        (void)snprintf(text, size, "size:%zu", below(1000));
    } else if (key >= PREFABS) {
        const size_t needed = between(is_sound ? key + 1 : PREFABS, KEYS);
        (void)snprintf(text, size, "needs:%s size:%zu", key_of(needed), below(1000));
    } else if (key == PREFABS - 1) {
        (void)snprintf(text, size, "{\"pool\": {\"max\": %zu}}", between(100, 1000));
    } else {
        const char *base = key_of(between(is_sound ? key + 1 : 0, PREFABS));
        const char *note = key_of(between(PREFABS, KEYS));
        (void)snprintf(
            text, size,
            "{\"base\": \"@%s\", \"components\": {\"a\": {\"b\": \"@%s\", \"c\": \"@%s\"}}}", base,
            note, key_of(below(PREFABS)));
    }
    (void)htch_put(fixture.assets, key_of(key), text, strlen(text));
}

static void on_loaded(const htch_load_event *event, void *user) {
    (void)user;
    completed++;
    if (event->status == HTCH_OK) {
        (void)htch_asset_release(event->assets, event->asset);
    }
}

static void use_pool(htch_world *world, const char *key) {
    const htch_spawn_desc spawn = {.auto_despawn = 1, .memory_release_ttl = 1};
    (void)htch_spawn_async(world, htch_pool_of(world, key), &spawn, NULL);
}

static void change_sources(size_t key, const char *mod) {
    switch (below(8)) {
    case 0:
        (void)htch_unput(fixture.assets, key_of(key));
        break;
    case 1:
        if (htch_unmount(fixture.assets, mod) != HTCH_OK) {
            (void)htch_mount(fixture.assets, mod, NULL);
        }
        break;
    case 2:
        (void)htch_assets_refresh(fixture.assets);
        break;
    default:
        put_file(key, below(3) > 0);
    }
}

static void make_a_call(htch_world *world, const char *mod) {
    static htch_request requests[REQUESTS];
    const size_t key = below(KEYS);
    const htch_load_desc load = {.on_complete = on_loaded, .priority = (int)below(3)};
    switch (below(12)) {
    case 0:
    case 1:
    case 2:
        asked += htch_load_async(fixture.assets, key_of(key), &load, &requests[below(REQUESTS)]) ==
                 HTCH_OK;
        break;
    case 3:
        (void)htch_load_cancel(fixture.assets, requests[below(REQUESTS)]);
        break;
    case 4:
        (void)htch_load(fixture.assets, key_of(key), NULL);
        break;
    case 5:
        use_pool(world, key_of(key % PREFABS));
        break;
    case 6:
        (void)htch_assets_add_weight(fixture.assets, 2);
        uv_sleep(below(8) == 0 ? 1 : 0);
        break;
    case 7:
    case 8:
        (void)htch_update(world, 0.5);
        break;
    default:
        change_sources(key, mod);
    }
}

static void check_max(const char *json, size_t size, void *user) {
    (void)size;
    (void)user;
    const char *max = strstr(json, "\"max\":");
    ck_assert_ptr_nonnull(max);
    ck_assert_int_eq(strtol(max + strlen("\"max\":"), NULL, 10),
                     strtol(strrchr(texts[PREFABS - 1], ':') + 1, NULL, 10));
}

static void check_against_files(void) {
    for (size_t key = 0; key < KEYS; key++) {
        const htch_asset asset = fixture_load(key_of(key));
        if (key < PREFABS) {
            assert_ok(htch_prefab_json(fixture.assets, asset, check_max, NULL));
        } else {
            ck_assert_str_eq(fixture_text(asset), texts[key]);
        }
        assert_ok(htch_asset_release(fixture.assets, asset));
    }
}

/* [G2] [A2] [U3] [U4] [U5] With and without `watch`, a memory budget, and a refresh at the end. */
START_TEST(any_calls_end_with_what_the_files_say) {
    random_state = (uint64_t)_i;
    fixture_start((htch_assets_desc){
        .workers = 3, .watch = _i % 2 == 1, .memory_budget = _i % 3 == 0 ? 5000 : 0});
    const char *mod = zip_of_text("mod.zip", key_of(KEYS - 2), "from the mod");
    htch_world *world = NULL;
    const htch_world_desc desc = {.ignore_unknown_components = true};
    assert_ok(htch_world_create(fixture.assets, &desc, &world));
    for (size_t call = 0; call < CALLS; call++) {
        make_a_call(world, mod);
        fixture_forget();
        fixture.log[0] = '\0';
    }
    for (size_t key = 0; key < KEYS; key++) {
        put_file(key, true);
    }
    if (_i % 4 == 0) {
        assert_ok(htch_assets_refresh(fixture.assets));
    }
    assert_ok(htch_wait(world, HTCH_FOREVER));
    ck_assert_uint_eq(completed, asked);
    check_against_files();
    assert_ok(htch_world_destroy(world));
    fixture_wait();
    assert_ok(htch_assets_sweep(fixture.assets));
    ck_assert_uint_eq(fixture_stats().loaded, 0);
}
END_TEST

void add_tests(TCase *tests) {
    use_assets_fixture(tests);
    const char *seeds = getenv("HATCHERY_SEEDS");
    tcase_add_loop_test(tests, any_calls_end_with_what_the_files_say, 0,
                        seeds != NULL ? (int)strtol(seeds, NULL, 10) : 12);
}
