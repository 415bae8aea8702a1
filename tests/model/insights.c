/* Compares the listing calls, htch_asset_why and the counters with the model. */
#include <inttypes.h>
#include <string.h>

#include "calls.h"
#include "dice.h"

/* --- [I1] Listings --- */

static htch_instance listed[MAX_LIVES];

/* With the right count, this shows that the list has each of them once and nothing else. */
static void expect_listed(const life *subject, size_t count) {
    size_t at = 0;
    while (at < count && listed[at].id != subject->handle.id) {
        at++;
    }
    EXPECT(at < count, "[I1] %" PRIx64 " is not listed", subject->handle.id);
}

static void compare_instances(const pool *subject) {
    const size_t count = htch_pool_instances(model.world, subject->id, listed, MAX_LIVES);
    size_t expected = 0;
    for (uint32_t i = 0; i < model.life_count; i++) {
        if (life_pool(model.lives[i]) == subject && life_is_live(model.lives[i])) {
            expect_listed(model.lives[i], count);
            expected++;
        }
    }
    EXPECT(count == expected, "[I1] %s lists %zu, not %zu", subject->family->key, count, expected);
}

void compare_children(const life *parent) {
    const size_t count = htch_get_children(model.world, parent->handle, listed, MAX_LIVES);
    size_t expected = 0;
    for (uint32_t i = 0; i < model.life_count; i++) {
        if (model.lives[i]->parent == parent && life_is_live(model.lives[i])) {
            expect_listed(model.lives[i], count);
            expected++;
        }
    }
    EXPECT(count == expected, "[I1] %" PRIx64 " lists %zu children, not %zu", parent->handle.id,
           count, expected);
}

static void compare_root_pools(void) {
    htch_pool pools[FAMILIES];
    EXPECT(htch_world_pools(model.world, pools, FAMILIES) >= FAMILIES, "[I1] a pool is missing");
    for (size_t i = 0; i < FAMILIES; i++) {
        EXPECT(pools[i].id == model.families[i].pools[0].id.id, "[I1] pool %zu is another", i);
    }
}

/* --- [I2] Holders --- */

/* Only a call further up the stack holds a prefab without a name. */
static void check_holders(const char *text, size_t size, void *user) {
    const family *owner = user;
    EXPECT(strlen(text) == size && (model.depth > 0 || !strstr(text, "work that is under way")),
           "[I2] a holder has no name in:\n%s", text);
    const bool is_its_source = owner->loaded && !owner->has_other_source && !model.shutting_down;
    EXPECT(!is_its_source || strstr(text, "the pool of"), "[I2] no pool holds it in:\n%s", text);
}

static void compare_holders(family *owner) {
    observe_pool(owner);
    const htch_asset asset = htch_asset_find(model.assets, owner->key);
    EXPECT_STATUS(htch_asset_why(model.assets, asset, check_holders, owner),
                  BIT(asset.id != 0 ? HTCH_OK : HTCH_STALE));
}

void call_look_inside(void) {
    family *owner = any_family();
    CALL("look inside %s", owner->key);
    observe();
    compare_root_pools();
    compare_instances(&ANY_OF(owner->pools));
    compare_holders(owner);
}

/* --- [I4] Counters --- */

static htch_pool_counters counters_of(const pool *subject) {
    htch_pool_counters counters;
    EXPECT_STATUS(htch_pool_get_counters(model.world, subject->id, &counters), BIT(HTCH_OK));
    return counters;
}

static void expect_between(const pool *subject, const char *name, uint64_t value, uint64_t least,
                           uint64_t most) {
    EXPECT(least <= value && value <= most,
           "[I4] %s has %s %" PRIu64 ", not %" PRIu64 " to %" PRIu64,
           htch_pool_key(model.world, subject->id), name, value, least, most);
}

/* A request that was refused as its pool loaded is told later, and a scene does not tell which of
 * its pools was full. */
static void compare_root_counters(const pool *root, const htch_pool_counters *now) {
    const family *owner = root->family;
    const family_tally *tally = &owner->tally;
    expect_between(root, "opens", now->opens, owner->opens, owner->opens);
    expect_between(root, "loads", now->loads, tally->loads, tally->loads + tally->maybe_loads);
    expect_between(root, "waited", now->waited, tally->waited, tally->waited);
    expect_between(root, "refused", now->refused, tally->refused,
                   tally->refused + tally->maybe_refused);
    expect_between(root, "recycled", now->recycled, tally->recycled,
                   tally->recycled + tally->maybe_recycled);
}

/* `least_late` and `most_late` bound the objects that spawns have created since the last time. */
void compare_counters(pool *subject, const htch_pool_stats *stats, uint64_t least_late,
                      uint64_t most_late) {
    const htch_pool_counters now = counters_of(subject);
    const htch_pool_counters *before = &subject->counters;
    expect_between(subject, "created_late", now.created_late, before->created_late + least_late,
                   before->created_late + most_late);
    expect_between(subject, "peak_since_reset", now.peak_since_reset,
                   larger(before->peak_since_reset, stats->live),
                   smaller(before->peak_since_reset + subject->step.taken, stats->peak));
    if (subject == subject->family->pools) {
        compare_root_counters(subject, &now);
    }
    subject->counters = now;
}

/* It comes between steps, and waits until no request is out, whose counting it would cut in two. */
void maybe_reset_counters(void) {
    if (!one_in(200)) {
        return;
    }
    for (size_t i = 0; i < FAMILIES; i++) {
        if (has_requests(&model.families[i])) {
            return;
        }
    }
    CALL("reset the counters");
    EXPECT_STATUS(htch_world_reset_counters(model.world), BIT(HTCH_OK));
    for (family *owner = model.families; owner < model.families + FAMILIES; owner++) {
        owner->tally = (family_tally){0};
        for (pool *subject = owner->pools; subject < owner->pools + NODES; subject++) {
            const uint32_t live = htch_pool_get_stats(model.world, subject->id).live;
            subject->counters = (htch_pool_counters){.peak_since_reset = live};
        }
    }
}
