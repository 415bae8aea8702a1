/* Races for ThreadSanitizer to look at. Without it they still check every count. */
#include <stdio.h>
#include <string.h>

#include <uv.h>

#include <hatchery/hatchery.h>

#include "support/check_main.h"
#include "support/test_allocator.h"
#include "support/zip_builder.h"

#define FILE_COUNT 24
#define ROUNDS 12
#define STEPS 200

typedef struct race {
    const char *archive;
    uint32_t random;
    bool watch;
    test_allocator heap;
    size_t accepted, completed, succeeded, wrong;
} race;

static uint32_t next_random(race *state, uint32_t bound) {
    state->random = state->random * 1664525U + 1013904223U;
    return (state->random >> 8U) % bound;
}

/* Prefab N has a base that all share, and needs N.txt, whose text is its own key. */
static const char *save_archive(void) {
    zip_builder zip = {0};
    zip_add_text(&zip, "base.prefab", "{}");
    for (int i = 0; i < FILE_COUNT; i++) {
        char key[32];
        char text[128];
        (void)snprintf(key, sizeof key, "%d.txt", i);
        zip_add_text(&zip, key, key);
        (void)snprintf(text, sizeof text,
                       "{\"base\": \"@base.prefab\", \"components\": {\"a\": {\"b\": \"@%s\"}}}",
                       key);
        (void)snprintf(key, sizeof key, "%d.prefab", i);
        zip_add_text(&zip, key, text);
    }
    return zip_save(&zip, "game.zip");
}

static void on_loaded(const htch_load_event *event, void *user) {
    race *state = user;
    state->completed++;
    if (event->status == HTCH_OK) {
        const char *text = htch_asset_bytes(event->assets, event->asset, NULL);
        state->succeeded++;
        state->wrong += text != NULL && strcmp(text, event->key) != 0;
        state->wrong += htch_asset_release(event->assets, event->asset) != HTCH_OK;
    } else {
        state->wrong += event->status != HTCH_CANCELLED && event->status != HTCH_SHUT_DOWN &&
                        event->status != HTCH_NOT_FOUND;
    }
}

static void ignore_log(htch_log_level level, const char *message, void *user) {
    (void)level;
    (void)message;
    (void)user;
}

static void request_any(race *state, htch_assets *assets, htch_request *out) {
    char key[32];
    const uint32_t number = next_random(state, FILE_COUNT);
    (void)snprintf(key, sizeof key, "%u.%s", number, next_random(state, 2) ? "txt" : "prefab");
    const htch_load_desc desc = {on_loaded, state, (int)next_random(state, 3)};
    state->accepted += htch_load_async(assets, key, &desc, out) == HTCH_OK;
}

static void take_step(race *state, htch_assets *assets, htch_request *requests) {
    const uint32_t choice = next_random(state, 40);
    htch_request *request = &requests[next_random(state, 8)];
    if (choice < 20) {
        request_any(state, assets, request);
    } else if (choice < 28) {
        (void)htch_load_cancel(assets, *request);
    } else if (choice < 35) {
        (void)htch_assets_wait(assets, choice == 34 ? HTCH_FOREVER : 0);
    } else if (choice < 37) {
        (void)htch_assets_sweep(assets);
    } else if (choice < 38) {
        (void)htch_put(assets, "base.prefab", "{}", 2);
    } else {
        (void)htch_unmount(assets, state->archive);
        (void)htch_assets_update(assets);
        state->wrong += htch_mount(assets, state->archive, NULL) != HTCH_OK;
    }
}

static void run_race(void *argument) {
    race *state = argument;
    test_allocator_init(&state->heap);
    const htch_assets_desc desc = {
        .workers = 3,
        .watch = state->watch,
        .log = ignore_log,
        .allocator = &state->heap.allocator,
    };
    for (int round = 0; round < ROUNDS; round++) {
        htch_assets *assets = NULL;
        htch_request requests[8] = {0};
        state->wrong += htch_assets_create(&desc, &assets) != HTCH_OK;
        state->wrong += htch_mount(assets, state->archive, NULL) != HTCH_OK;
        for (int step = 0; step < STEPS; step++) {
            take_step(state, assets, requests);
        }
        state->wrong += htch_assets_destroy(assets) != HTCH_OK;
    }
}

static void check_race(const race *state) {
    ck_assert_uint_eq(state->wrong, 0);
    ck_assert_uint_eq(state->completed, state->accepted);
    ck_assert_uint_gt(state->succeeded, 0);
    ck_assert_uint_eq(atomic_load(&state->heap.blocks), 0);
}

/* [G2] [A2] [X3] With and without `watch`. */
START_TEST(loads_race_cancel_unmount_and_shutdown) {
    race state = {.archive = save_archive(), .random = 1, .watch = _i == 1};
    run_race(&state);
    check_race(&state);
}
END_TEST

/* [G7] */
START_TEST(two_managers_run_on_two_threads) {
    const char *archive = save_archive();
    race states[2] = {
        {.archive = archive, .random = 2},
        {.archive = archive, .random = 3, .watch = true},
    };
    uv_thread_t threads[2];
    for (size_t i = 0; i < 2; i++) {
        ck_assert_int_eq(uv_thread_create(&threads[i], run_race, &states[i]), 0);
    }
    for (size_t i = 0; i < 2; i++) {
        ck_assert_int_eq(uv_thread_join(&threads[i]), 0);
        check_race(&states[i]);
    }
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, loads_race_cancel_unmount_and_shutdown, 0, 2);
    tcase_add_test(tests, two_managers_run_on_two_threads);
}
