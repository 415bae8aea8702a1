/* An asset manager under test, with an allocator that must be empty in the end, a clock that stands
 * still, and hooks that write a trace such as "load:a.png done:a.png(ok)".
 *
 * Files named *.note are a type of the rig's own. Each word in one is an order:
 *
 *     needs:KEY   depend on KEY           block    wait in decode for rig_unblock()
 *     size:N      count as N bytes        bad      fail in decode
 *     refuse      fail in on_load         other words do nothing
 */
#ifndef HTCH_SUPPORT_RIG_H
#define HTCH_SUPPORT_RIG_H

#include <hatchery/hatchery.h>

#include "support/check_main.h"
#include "support/test_allocator.h"

typedef struct test_rig {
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
} test_rig;

extern test_rig rig;

/* Stops the rig after each test. */
void use_rig(TCase *tests);
/* Stops any rig and starts another. Callbacks, the clock and the allocator are the rig's. */
void rig_start(htch_assets_desc desc);
/* The two halves of that, for a test that makes allocations fail. */
void rig_reset(void);
htch_status rig_create(htch_assets_desc desc);
/* Destroys the manager, and checks that hooks came in pairs and nothing leaked. */
void rig_stop(void);

/* --- Files --- */

/* Single quotes stand for double ones. */
void rig_put(const char *key, const char *text);
/* An image whose every byte is `shade`, put or written to the scratch folder. */
void rig_put_image(const char *key, int width, int height, uint8_t shade);
void rig_write_image(const char *name, int width, int height, uint8_t shade);

/* --- Workers --- */

/* Has one more worker start "blocker.N.note", and returns once it is stuck there. */
void rig_block_worker(void);
void rig_unblock(void);
/* Returns once that many decodes have begun. It runs no update. */
void rig_await_decodes(size_t count);
/* The keys decoded so far but for blockers, such as "b.note a.note". */
const char *rig_decode_order(void);

/* --- Loads --- */

typedef struct load_result {
    size_t calls;
    htch_status status;
    htch_asset asset;
    char error[1024];
} load_result;

/* Its `user` is a load_result. */
void rig_record(const htch_load_event *event, void *user);
htch_request rig_request(const char *key, int priority, load_result *result);
/* A blocking load that must succeed. */
htch_asset rig_load(const char *key);
/* The same, and the reference is released. */
htch_asset rig_cache(const char *key);
void rig_wait(void);
/* Updates until `*count` has reached `goal`. */
void rig_update_until(const size_t *count, size_t goal);
/* A note's or a plain file's text. */
const char *rig_text(htch_asset asset);
htch_assets_stats rig_stats(void);

/* Checks all that was traced since the last check. */
#define assert_traced(expected) check_traced((expected), __FILE__, __LINE__)
void check_traced(const char *expected, const char *file, int line);
void rig_forget(void);
/* Checks that the request completed exactly once, and how. */
void assert_completed(const load_result *result, htch_status status);

#endif
