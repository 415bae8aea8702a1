/* The asset manager, whose own callbacks make calls on the world too. */
#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <uv.h>

#include "calls.h"
#include "dice.h"
#include "prefabs.h"

enum {
    MAX_LOADS = 8,
};

/* It is lost in rounding, so it is spent even by a clock that stands still. */
#define TINY_BUDGET 1e-30

typedef struct load_request {
    htch_request handle;
    uint64_t update;
    bool is_open, cancelled;
} load_request;

/* It stays in the cache, so no worker's timing decides when a load of it completes. */
static const char note_key[] = "note.txt";
static load_request loads[MAX_LOADS];
static double real_time;
static atomic_bool has_reached_fence;

/* Any budget is spent at once, so an update does the least that it may, the same in every run. */
static double read_clock(void *user) {
    (void)user;
    real_time += 1;
    return model.profile.polled ? polled_time() : real_time;
}

static void on_log(htch_log_level level, const char *message, void *user) {
    (void)level;
    (void)user;
    TRACE("log: %s", message);
}

static void act_for_manager(void) {
    EXPECT(model.depth == 0, "[G3] the manager called back from inside a callback");
    if (!model.world || model.reloads_due > 0) {
        return;
    }
    settle();
    model.in_manager = true;
    model.depth++;
    act_in_callback(NULL);
    model.depth--;
    model.in_manager = false;
}

static void on_sweep(void *user) {
    (void)user;
    TRACE("on_sweep");
    act_for_manager();
}

/* [A9] */
static void on_reload(htch_asset asset, const char *key, void *user) {
    (void)asset;
    (void)user;
    TRACE("on_reload %s", key);
    EXPECT(model.profile.watch, "[A2] %s was reloaded without watch", key);
    for (size_t i = 0; i < FAMILIES; i++) {
        if (strcmp(model.families[i].key, key) == 0) {
            pool_was_reloaded(&model.families[i]);
        }
    }
    act_for_manager();
}

/* [X1] */
static void on_dispose(void *user) {
    (void)user;
    check_requests_completed(UINT64_MAX);
    check_loads_completed(UINT64_MAX);
    check_objects_destroyed();
    EXPECT(htch_is_loaded(model.assets, note_key), "[X1] an asset was freed before on_dispose");
}

static bool decode_fence(htch_decode *job, void *user) {
    (void)job;
    (void)user;
    atomic_store(&has_reached_fence, true);
    return true;
}

static void register_fences(void) {
    const htch_type_desc desc = {.name = "fence",
                                 .extensions = (const char *const[]){".fence", NULL},
                                 .decode = decode_fence};
    EXPECT_STATUS(htch_type_register(model.assets, &desc), BIT(HTCH_OK));
}

/* No other request can share a scene's read. But the only worker comes to a file of the lowest
 * priority once it has read all the others. */
void wait_for_worker(void) {
    char key[32];
    (void)snprintf(key, sizeof key, "%" PRIu64 ".fence", ++model.sequence);
    atomic_store(&has_reached_fence, false);
    EXPECT_STATUS(htch_put(model.assets, key, "", 0), BIT(HTCH_OK));
    EXPECT_STATUS(htch_load_async(model.assets, key, &(htch_load_desc){.priority = -1}, NULL),
                  BIT(HTCH_OK));
    while (!atomic_load(&has_reached_fence)) {
        uv_sleep(0);
    }
    EXPECT_STATUS(htch_load(model.assets, key, NULL), BIT(HTCH_OK));
}

void create_assets(const htch_allocator *allocator) {
    real_time = 0;
    memset(loads, 0, sizeof loads);
    const htch_assets_desc desc = {
        .workers = 1,
        .update_budget = model.profile.budgeted ? TINY_BUDGET : HTCH_FOREVER,
        .memory_budget = model.profile.tight_memory ? 1 : 0,
        .sweep_interval = HTCH_FOREVER,
        .watch = model.profile.watch,
        .on_reload = on_reload,
        .on_sweep = on_sweep,
        .on_dispose = on_dispose,
        .log = on_log,
        .clock = read_clock,
        .allocator = allocator,
    };
    htch_asset note;
    EXPECT_STATUS(htch_assets_create(&desc, &model.assets), BIT(HTCH_OK));
    register_fences();
    EXPECT_STATUS(htch_put(model.assets, note_key, "note", 4), BIT(HTCH_OK));
    EXPECT_STATUS(htch_load(model.assets, note_key, &note), BIT(HTCH_OK));
}

/* [G2] [G10] */
static void on_load_complete(const htch_load_event *event, void *user) {
    load_request *request = user;
    TRACE("load completes: %s", htch_status_name(event->status));
    EXPECT(request->is_open, "[G2] a load completed twice");
    if (!model.reloading) {
        check_completion_time(request->update);
    }
    const htch_status outcome = model.shutting_down ? HTCH_SHUT_DOWN : HTCH_OK;
    EXPECT_STATUS(event->status, BIT(request->cancelled ? HTCH_CANCELLED : outcome));
    if (event->status == HTCH_OK) {
        EXPECT_STATUS(htch_asset_release(model.assets, event->asset), BIT(HTCH_OK));
    }
    request->is_open = false;
    act_for_manager();
}

static void cancel_load(load_request *request) {
    CALL("load_cancel");
    const bool can_cancel = request->is_open && !request->cancelled;
    const htch_status status = htch_load_cancel(model.assets, request->handle);
    EXPECT_STATUS(status, or_shut_down(BIT(can_cancel ? HTCH_OK : HTCH_STALE)));
    request->cancelled |= status == HTCH_OK;
}

void call_load(void) {
    load_request *request = &ANY_OF(loads);
    if (request->is_open || one_in(8)) {
        cancel_load(request);
    } else if (!model.shutting_down) {
        CALL("load_async");
        *request = (load_request){.update = model.updates, .is_open = true};
        const htch_load_desc desc = {.on_complete = on_load_complete, .user = request};
        EXPECT_STATUS(htch_load_async(model.assets, note_key, &desc, &request->handle),
                      BIT(HTCH_OK));
    }
}

void check_loads_completed(uint64_t before_update) {
    for (size_t i = 0; i < MAX_LOADS; i++) {
        EXPECT(!loads[i].is_open || loads[i].update >= before_update,
               "[G2] a load did not complete");
    }
}

void call_sweep(void) {
    CALL("sweep");
    EXPECT_STATUS(htch_assets_sweep(model.assets), or_shut_down(BIT(HTCH_OK)));
}
