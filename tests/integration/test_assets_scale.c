/* Sizes at which anything quadratic or recursive would hang or crash. */
#include <stdio.h>
#include <string.h>

#include <uv.h>

#include "support/assets_fixture.h"

#define REQUEST_COUNT 100000
#define CHAIN_LENGTH 30000

static size_t completions[HTCH_HOOK_FAILED + 1];

static void count_completion(const htch_load_event *event, void *user) {
    (void)user;
    completions[event->status]++;
}

/* These helpers do not assert, because each assertion that passes writes to a file. */
static const char *numbered(size_t number, const char *extension) {
    static char key[32];
    (void)snprintf(key, sizeof key, "%zu%s", number, extension);
    return key;
}

static htch_request request(const char *key, int priority) {
    const htch_load_desc desc = {.on_complete = count_completion, .priority = priority};
    htch_request made = {0};
    (void)htch_load_async(fixture.assets, key, &desc, &made);
    return made;
}

/* Each note needs the next, and the last one says `end`. */
static void put_chain(const char *end) {
    for (size_t i = 0; i < CHAIN_LENGTH; i++) {
        char text[64];
        (void)snprintf(text, sizeof text, "needs:%s", numbered(i + 1, ".note"));
        (void)htch_put(fixture.assets, numbered(i, ".note"), text, strlen(text));
    }
    fixture_put(numbered(CHAIN_LENGTH, ".note"), end);
}

START_TEST(a_hundred_thousand_requests_can_be_pending) {
    static htch_request requests[REQUEST_COUNT];
    fixture_start((htch_assets_desc){.workers = 1});
    fixture_block_worker();
    for (size_t i = 0; i < REQUEST_COUNT; i++) {
        (void)htch_put(fixture.assets, numbered(i, ".txt"), "x", 1);
        requests[i] = request(numbered(i, ".txt"), (int)(i % 7));
    }
    for (size_t i = 0; i < REQUEST_COUNT; i += 2) {
        (void)htch_load_cancel(fixture.assets, requests[i]);
    }
    fixture_unblock();
    fixture_wait();
    ck_assert_uint_eq(completions[HTCH_OK], REQUEST_COUNT / 2);
    ck_assert_uint_eq(completions[HTCH_CANCELLED], REQUEST_COUNT / 2);
    ck_assert_uint_eq(fixture_stats().files_read, REQUEST_COUNT / 2 + 1);
}
END_TEST

/* Asking for every link, the last first, is the worst order for finding cycles. */
static void request_chain_backwards(void) {
    for (size_t i = CHAIN_LENGTH + 1; i > 0; i--) {
        (void)htch_load_async(fixture.assets, numbered(i - 1, ".note"), NULL, NULL);
    }
}

START_TEST(a_long_chain_loads_goes_stale_and_is_freed) {
    fixture_start((htch_assets_desc){.workers = 2});
    put_chain("block");
    request_chain_backwards();
    while (atomic_load(&fixture.decoded) < CHAIN_LENGTH) {
        (void)htch_assets_wait(fixture.assets, 0.01);
    }
    assert_ok(htch_assets_update(fixture.assets));
    assert_ok(htch_load_cancel(fixture.assets, request("0.note", 9)));
    fixture_unblock();
    fixture_wait();
    ck_assert_uint_eq(fixture_stats().loaded, CHAIN_LENGTH + 1);

    fixture_put(numbered(CHAIN_LENGTH, ".note"), "");
    ck_assert(!htch_is_loaded(fixture.assets, "0.note"));
    assert_ok(htch_assets_sweep(fixture.assets));
    ck_assert_uint_eq(fixture_stats().loaded, 0);
}
END_TEST

/* [G6] */
START_TEST(a_long_cycle_gives_a_short_message) {
    fixture_start((htch_assets_desc){0});
    put_chain("needs:0.note");
    for (size_t i = 0; i < CHAIN_LENGTH; i++) {
        request(numbered(i, ".note"), 0);
    }
    assert_status(htch_load(fixture.assets, "0.note", NULL), HTCH_BAD_DATA);
    assert_mentions(htch_last_error(), "cycle");
    ck_assert_uint_lt(strlen(htch_last_error()), 2000);
    fixture_wait();
    ck_assert_uint_eq(completions[HTCH_BAD_DATA], CHAIN_LENGTH);
}
END_TEST

/* Each result claims 32 MiB. */
START_TEST(workers_pause_while_results_pile_up) {
    fixture_start((htch_assets_desc){.workers = 2});
    for (size_t i = 0; i < 50; i++) {
        fixture_put(numbered(i, ".note"), "size:33554432");
        request(numbered(i, ".note"), 0);
    }
    fixture_await_decodes(2);
    uv_sleep(100);
    ck_assert_uint_le(atomic_load(&fixture.decodes), 3);
    fixture_wait();
    ck_assert_uint_eq(completions[HTCH_OK], 50);
}
END_TEST

void add_tests(TCase *tests) {
    use_assets_fixture(tests);
    tcase_add_test(tests, a_hundred_thousand_requests_can_be_pending);
    tcase_add_test(tests, a_long_chain_loads_goes_stale_and_is_freed);
    tcase_add_test(tests, a_long_cycle_gives_a_short_message);
    tcase_add_test(tests, workers_pause_while_results_pile_up);
}
