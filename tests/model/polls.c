/* A polled world's real time, and the promise that it needs no poll before it is due or wakes. */
#include <stdatomic.h>
#include <uv.h>

#include "calls.h"
#include "dice.h"

/* A worker wakes the loop just after its result can be seen. */
#define WAKE_PATIENCE_MS 5000
#define FIRST_REAL_TIME 1000

static double elapsed, time_scale;
/* No poll before this time has work, unless there has been a wake since it was promised. */
static double promised;
static atomic_bool was_woken;

double polled_time(void) {
    return FIRST_REAL_TIME + elapsed;
}

static void on_wake(void *user) {
    (void)user;
    atomic_store(&was_woken, true);
}

void begin_polling(void) {
    time_scale = 1;
    promised = 0;
    elapsed = 0;
    if (model.profile.polled) {
        EXPECT_STATUS(htch_assets_set_wake(model.assets, on_wake, NULL), BIT(HTCH_OK));
        EXPECT_STATUS(htch_world_poll(model.world), BIT(HTCH_OK));
        EXPECT_STATUS(htch_update(model.world, 0), BIT(HTCH_INVALID)); /* [W1] */
    }
}

static void ask_when_due(void) {
    atomic_store(&was_woken, false);
    const double due = htch_world_next_due(model.world);
    TRACE("next due in %g", due);
    EXPECT(due >= 0, "[W2] the world is due in %g s", due);
    promised = elapsed + due;
}

/* A loop asks after each poll. The calls that it makes before it asks again depend on the wake. */
void maybe_ask_when_due(void) {
    static const double scales[] = {0.25, 1, 1, 3};
    if (!model.profile.polled) {
        return;
    }
    /* The dice roll whatever the worker has done so far, or a seed would not replay. */
    const bool heeds_wake = one_in(2);
    if (promised <= elapsed || (atomic_load(&was_woken) && heeds_wake)) {
        ask_when_due();
    }
    if (one_in(100)) {
        time_scale = ANY_OF(scales);
        TRACE("time scale %g", time_scale);
        EXPECT_STATUS(htch_world_set_time_scale(model.world, time_scale), BIT(HTCH_OK));
    }
}

static uint64_t mix(uint64_t digest, uint64_t number) {
    return digest * 1000003 + number;
}

/* Sums up all that a poll could do. */
static uint64_t digest_of_world(void) {
    uint64_t digest = mix(model.observations, htch_assets_get_stats(model.assets).bytes);
    for (size_t i = 0; i < FAMILIES; i++) {
        for (size_t node = 0; node < NODES; node++) {
            const htch_pool_stats stats =
                htch_pool_get_stats(model.world, model.families[i].pools[node].id);
            digest = mix(mix(mix(digest, stats.loaded), stats.live), stats.pending);
            digest = mix(mix(mix(digest, stats.created), stats.destroyed), stats.bytes);
        }
    }
    return digest;
}

static bool wakes_soon(void) {
    for (int waited = 0; waited < WAKE_PATIENCE_MS && !atomic_load(&was_woken); waited++) {
        uv_sleep(1);
    }
    return atomic_load(&was_woken);
}

/* [W1] [W2] [W3] */
htch_status poll_after(double dt) {
    elapsed += dt / time_scale;
    const bool is_early = elapsed + ROUNDING < promised && !atomic_load(&was_woken);
    const uint64_t before = is_early ? digest_of_world() : 0;
    const htch_status status = htch_world_poll(model.world);
    EXPECT(!is_early || digest_of_world() == before || wakes_soon(),
           "[W2] a poll had work %g s before it was due, and with no wake", promised - elapsed);
    promised = 0;
    return status;
}
