/* An asset manager under test, with an allocator that must be empty in the end, a clock that stands
 * still, and hooks that write a trace such as "load:a.png done:a.png(ok)".
 *
 * Files named *.note are a type of the fixture's own. Each word in one is an order:
 *
 *     needs:KEY   depend on KEY           block    wait in decode for fixture_unblock()
 *     size:N      count as N bytes        bad      fail in decode
 *     refuse      fail in on_load         other words do nothing
 */
#ifndef HTCH_SUPPORT_ASSETS_FIXTURE_H
#define HTCH_SUPPORT_ASSETS_FIXTURE_H

#include <hatchery/hatchery.h>

#include "support/check_main.h"
#include "support/test_allocator.h"

typedef struct assets_fixture {
    htch_assets *assets;
    test_allocator heap;
    double now, tick; /* the clock moves by `tick` each time it is read */
    char trace[2048]; /* load, unload, done, reload, sweep and dispose */
    char log[8192];
    size_t logs, reloads, loads, unloads, frees;
    atomic_size_t decodes; /* begun */
    atomic_size_t decoded; /* succeeded */
    /* Runs in each of those hooks, and in "decode", "free", "log" and "clock". */
    void (*on_event)(const char *what);
} assets_fixture;

extern assets_fixture fixture;

/* Stops the fixture after each test. */
void use_assets_fixture(TCase *tests);
/* Stops any fixture and starts another. Callbacks, the clock and the allocator are the fixture's.
 */
void fixture_start(htch_assets_desc desc);
/* The two halves of that, for a test that makes allocations fail. */
void fixture_reset(void);
htch_status fixture_create(htch_assets_desc desc);
/* Destroys the manager, and checks that hooks came in pairs and nothing leaked. */
void fixture_stop(void);

/* --- Files --- */

/* Single quotes stand for double ones. */
void fixture_put(const char *key, const char *text);
/* An image whose every byte is `shade`, put or written to the scratch folder. */
void fixture_put_image(const char *key, int width, int height, uint8_t shade);
void fixture_write_image(const char *name, int width, int height, uint8_t shade);

/* --- Workers --- */

/* Has one more worker start "blocker.N.note", and returns once it is stuck there. */
void fixture_block_worker(void);
void fixture_unblock(void);
/* Returns once that many decodes have begun. It runs no update. */
void fixture_await_decodes(size_t count);
/* Has on_read hold the read of `key` and no other. NULL lets it go. */
void fixture_hold_read(const char *key);
/* The keys decoded so far but for blockers, such as "b.note a.note". */
const char *fixture_decode_order(void);

/* --- Loads --- */

typedef struct load_result {
    size_t calls;
    htch_status status;
    htch_asset asset;
    char error[1024];
} load_result;

/* Its `user` is a load_result. */
void fixture_record(const htch_load_event *event, void *user);
htch_request fixture_request(const char *key, int priority, load_result *result);
/* A blocking load that must succeed. */
htch_asset fixture_load(const char *key);
/* The same, and the reference is released. */
htch_asset fixture_cache(const char *key);
void fixture_wait(void);
/* Updates until `*count` has reached `goal`. */
void fixture_update_until(const size_t *count, size_t goal);
/* A note's or a plain file's text. */
const char *fixture_text(htch_asset asset);
htch_assets_stats fixture_stats(void);

/* Checks all that was traced since the last check. */
#define assert_traced(expected) check_traced((expected), __FILE__, __LINE__)
void check_traced(const char *expected, const char *file, int line);
void fixture_forget(void);
/* Checks that the request completed exactly once, and how. */
void assert_completed(const load_result *result, htch_status status);

#endif
