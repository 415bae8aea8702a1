#include "report/advice.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "terminal.h"

/* The next play will differ a little, so a proposal is this much above what was seen. */
#define PREWARM_MARGIN_PERCENT 10
#define TTL_MARGIN 1.25
/* A prewarm is far above its peak at this many times the proposal, and this many objects more. */
#define WASTEFUL_FACTOR 2
#define WASTEFUL_OBJECTS 10
#define FREQUENT_RELOADS 2

static const char open_it[] = "before play with htch_pool_open, or with htch_pool_open_linked on a "
                              "prefab that links to it";

static const char *plural(uint64_t count) {
    return htch__plural(count == 1 ? 1 : 0);
}

/* --- Proposals --- */

static uint64_t peak_with_margin(const pool_history *pool) {
    return pool->peak + (pool->peak * PREWARM_MARGIN_PERCENT + 99) / 100;
}

static void propose_prewarm(pool_proposal *proposal) {
    const pool_history *pool = proposal->pool;
    byte_buffer *reason = &proposal->reason;
    proposal->prewarm = peak_with_margin(pool);
    if (pool->peak == 0) {
        htch__buffer_text(reason, "Nothing was spawned from it.");
        return;
    }
    htch__buffer_format(reason, "At most %" PRIu64 " in use", pool->peak);
    if ((double)proposal->prewarm > pool->settings.max) {
        proposal->prewarm = (uint64_t)pool->settings.max;
        htch__buffer_format(reason, ", and its max is %" PRIu64 ".", proposal->prewarm);
    } else {
        htch__buffer_format(reason, ", plus %d%%.", PREWARM_MARGIN_PERCENT);
    }
}

/* A pool that stayed loaded tells nothing of how much shorter its TTL could be. */
static void propose_ttl(pool_proposal *proposal) {
    const pool_history *pool = proposal->pool;
    byte_buffer *reason = &proposal->reason;
    proposal->ttl = fmax(pool->settings.ttl, ceil(pool->longest_gap * TTL_MARGIN));
    if (proposal->ttl > pool->settings.ttl) {
        htch__buffer_format(reason, " Needed again up to %s after %s.",
                            htch__format_duration(pool->longest_gap).chars,
                            pool->settings.trims ? "it was trimmed" : "its last use");
        htch__buffer_text(reason, pool->settings.is_ttl_from_spawn
                                      ? " A spawn supplies its TTL, so change it there."
                                      : "");
    } else if (pool->reloads > 0) {
        htch__buffer_text(reason, " A longer TTL would not have kept it loaded.");
    } else {
        htch__buffer_text(reason, " Never reloaded.");
    }
}

static pool_proposal propose(const pool_history *pool) {
    pool_proposal proposal = {.pool = pool, .reason = new_text()};
    propose_prewarm(&proposal);
    propose_ttl(&proposal);
    proposal.should_open = pool->usage.waited > 0 || pool->usage.not_loaded > 0 ||
                           (pool->was_unprepared && !pool->settings.is_single_use);
    return proposal;
}

/* --- Findings --- */

static play_finding *add_finding(play_advice *advice, finding_kind kind, const char *key,
                                 uint64_t count) {
    advice->findings = htch__array_reserve(advice->findings, &advice->finding_capacity,
                                           advice->finding_count + 1, sizeof *advice->findings);
    play_finding *finding = &advice->findings[advice->finding_count++];
    *finding = (play_finding){kind, key, count, new_text(), new_text()};
    return finding;
}

static void begin_sentence(byte_buffer *text) {
    htch__buffer_text(text, text->size > 0 ? " " : "");
}

/* Only children and a client's replicas can outnumber `max`, which no prewarm passes. */
static void cure_size(byte_buffer *cure, const pool_proposal *proposal) {
    const pool_history *pool = proposal->pool;
    const bool passes_max = (double)pool->peak > pool->settings.max;
    if (passes_max && !pool->settings.recycles) {
        htch__buffer_format(cure, "Set prewarm to %" PRIu64 ", and max too, since that limits it.",
                            peak_with_margin(pool));
        return;
    }
    if (pool->peak > pool->short_prewarm && proposal->prewarm > pool->short_prewarm) {
        htch__buffer_format(cure, "Set prewarm to %" PRIu64 ".", proposal->prewarm);
    }
    if (passes_max) {
        begin_sentence(cure);
        htch__buffer_text(cure,
                          "No prewarm covers what passes max, such as the spare children that "
                          "a spawn takes before it recycles. The pool keeps those for reuse.");
    }
}

static void cure_creation(byte_buffer *cure, const pool_proposal *proposal) {
    const pool_history *pool = proposal->pool;
    if (pool->settings.is_single_use) {
        htch__buffer_text(cure, "It is single_use, so each despawn destroys an object. Turn that "
                                "off if its objects can be used again.");
        return;
    }
    cure_size(cure, proposal);
    if (proposal->should_open) {
        begin_sentence(cure);
        htch__buffer_format(cure, "A spawn came before it could prewarm, so open it %s.", open_it);
    }
    if (pool->settings.trims) {
        begin_sentence(cure);
        htch__buffer_text(cure, "Its trim_interval destroys objects unless it is kept open.");
    }
    if (cure->size == 0) {
        htch__buffer_text(cure, "Its prewarm is enough, so let its open complete before you spawn. "
                                "htch_discard, htch_pool_clear and a hot reload also leave a pool "
                                "short of objects.");
    }
}

static void find_creation(play_advice *advice, const pool_proposal *proposal) {
    const pool_history *pool = proposal->pool;
    const uint64_t of_children = pool->usage.children_created_late;
    const uint64_t count = pool->usage.created_late + of_children;
    if (count == 0) {
        return;
    }
    play_finding *finding = add_finding(advice, FINDING_CREATED_IN_PLAY, pool->key, count);
    byte_buffer *text = &finding->text;
    htch__buffer_format(text, "created %" PRIu64 " object%s in play", count, plural(count));
    if (of_children > 0) {
        htch__buffer_format(text, ", %" PRIu64 " of them for its children", of_children);
    }
    htch__buffer_format(text, ". It had up to %" PRIu64 " in use, and a prewarm of %" PRIu64 ".",
                        pool->peak, pool->short_prewarm);
    cure_creation(&finding->cure, proposal);
}

/* `fate` is what became of the spawns. */
static play_finding *add_unloaded(play_advice *advice, finding_kind kind, const pool_history *pool,
                                  uint64_t count, const char *fate) {
    play_finding *finding = add_finding(advice, kind, pool->key, count);
    htch__buffer_format(&finding->text,
                        "was not loaded when it was needed, so %" PRIu64 " spawn%s %s.", count,
                        plural(count), fate);
    return finding;
}

static void find_waits(play_advice *advice, const pool_history *pool) {
    const uint64_t count = pool->usage.waited;
    if (count == 0) {
        return;
    }
    play_finding *finding = add_unloaded(advice, FINDING_WAITED, pool, count, "waited");
    if (pool->longest_load > 0) {
        htch__buffer_format(&finding->text, " Its load took up to %s.",
                            htch__format_duration(pool->longest_load).chars);
    }
    htch__buffer_format(&finding->cure, "Open it %s.", open_it);
}

static void find_lost_spawns(play_advice *advice, const pool_history *pool) {
    const uint64_t count = pool->usage.not_loaded;
    if (count == 0) {
        return;
    }
    play_finding *finding = add_unloaded(advice, FINDING_NOT_LOADED, pool, count, "failed");
    htch__buffer_format(&finding->cure, "Open it %s, and keep it open.", open_it);
}

static void find_reloads(play_advice *advice, const pool_proposal *proposal) {
    const pool_history *pool = proposal->pool;
    if (pool->reloads < FREQUENT_RELOADS) {
        return;
    }
    play_finding *finding = add_finding(advice, FINDING_RELOADED, pool->key, pool->reloads);
    byte_buffer *cure = &finding->cure;
    htch__buffer_format(&finding->text, "was released and loaded again %" PRIu64 " times.",
                        pool->reloads);
    if (proposal->ttl > pool->settings.ttl) {
        htch__buffer_format(
            cure, "Raise memory_release_ttl from %s to %s%s, or keep the pool open.",
            htch__format_setting(pool->settings.ttl).chars,
            htch__format_setting(proposal->ttl).chars,
            pool->settings.is_ttl_from_spawn ? " in the spawn that supplies it" : "");
    }
    if (pool->early_reloads > 0) {
        begin_sentence(cure);
        htch__buffer_text(cure, "memory_budget or htch_release_unused released it before its TTL "
                                "was up: raise the budget, or keep the pool open.");
    }
    if (cure->size == 0) {
        htch__buffer_format(cure, "It is unused for long stretches, so open it %s.", open_it);
    }
}

static void find_refusals(play_advice *advice, const pool_history *pool) {
    const uint64_t count = pool->usage.refused;
    if (count == 0) {
        return;
    }
    play_finding *finding = add_finding(advice, FINDING_REFUSED, pool->key, count);
    htch__buffer_format(&finding->text, "was full, and refused %" PRIu64 " spawn%s.", count,
                        plural(count));
    htch__buffer_format(&finding->cure, "Unless that is meant, raise max%s.",
                        pool->settings.recycles
                            ? ": too few instances could be recycled"
                            : ", or set when_full to \"recycle\" so that the oldest "
                              "instance makes room");
}

static void find_waste(play_advice *advice, const pool_proposal *proposal) {
    const pool_history *pool = proposal->pool;
    if (pool->prewarm < proposal->prewarm * WASTEFUL_FACTOR ||
        pool->prewarm < proposal->prewarm + WASTEFUL_OBJECTS) {
        return;
    }
    play_finding *finding =
        add_finding(advice, FINDING_OVER_PREWARMED, pool->key, pool->prewarm - pool->peak);
    htch__buffer_format(&finding->text,
                        "was prewarmed to %" PRIu64 " objects, but had at most %" PRIu64 " in use.",
                        pool->prewarm, pool->peak);
    htch__buffer_format(
        &finding->cure,
        "Lower prewarm to %" PRIu64 "%s, if this play was as busy as the game gets.",
        proposal->prewarm, pool->is_prewarm_from_open ? " in the open that asks for it" : "");
}

/* `keys` has those of the findings from `first` on. */
static play_finding *failure_of(play_advice *advice, size_t first, string_set *keys,
                                const char *key, const char *status) {
    size_t index = 0;
    if (htch__string_set_add(keys, key, &index)) {
        play_finding *finding = add_finding(advice, FINDING_LOAD_FAILED, key, 0);
        htch__buffer_format(&finding->text, "failed to load, with \"%.32s\".", status);
        htch__buffer_text(&finding->cure,
                          "The error that the game got names the cause. If that is in a file, so "
                          "does the check command of the game's own tool.");
    }
    return &advice->findings[first + index];
}

/* A pool fails when its prefab does, and that counts once. */
static void find_failed_loads(play_advice *advice, const play_history *history) {
    string_set keys = {0};
    const size_t first = advice->finding_count;
    for (size_t i = 0; i < history->load_count; i++) {
        const load_history *load = &history->loads[i];
        if (load->failure != NULL) {
            failure_of(advice, first, &keys, load->key, load->failure)->count++;
        }
    }
    for (size_t i = 0; i < history->pool_count; i++) {
        const pool_history *pool = &history->pools[i];
        if (pool->failures > 0) {
            play_finding *finding = failure_of(advice, first, &keys, pool->key, pool->failure);
            finding->count = pool->failures > finding->count ? pool->failures : finding->count;
        }
    }
    htch__string_set_free(&keys);
}

static int compare_findings(const void *left, const void *right) {
    const play_finding *a = left;
    const play_finding *b = right;
    if (a->kind != b->kind) {
        return a->kind < b->kind ? -1 : 1;
    }
    if (a->count != b->count) {
        return a->count > b->count ? -1 : 1;
    }
    return strcmp(a->key, b->key);
}

/* A pool that was never loaded in the trace has no settings, and gets no proposal. */
play_advice htch__advise(const play_history *history) {
    play_advice advice = {0};
    advice.proposals = htch__array_new(history->pool_count, sizeof *advice.proposals);
    for (size_t i = 0; i < history->pool_count; i++) {
        const pool_history *pool = &history->pools[i];
        const bool cannot_load = pool->failures > 0 && !pool->settings.is_known;
        if (!cannot_load) {
            find_lost_spawns(&advice, pool);
            find_waits(&advice, pool);
        }
        if (pool->settings.is_known) {
            pool_proposal *proposal = &advice.proposals[advice.proposal_count++];
            *proposal = propose(pool);
            find_creation(&advice, proposal);
            find_reloads(&advice, proposal);
            find_refusals(&advice, pool);
            find_waste(&advice, proposal);
        }
    }
    find_failed_loads(&advice, history);
    htch__array_sort(advice.findings, advice.finding_count, sizeof *advice.findings,
                     compare_findings);
    return advice;
}

void htch__advice_free(play_advice *advice) {
    for (size_t i = 0; i < advice->proposal_count; i++) {
        htch__buffer_free(&advice->proposals[i].reason);
    }
    for (size_t i = 0; i < advice->finding_count; i++) {
        htch__buffer_free(&advice->findings[i].text);
        htch__buffer_free(&advice->findings[i].cure);
    }
    free(advice->proposals);
    free(advice->findings);
}

const char *htch__finding_kind_name(finding_kind kind) {
    static const char *const names[] = {
        [FINDING_NOT_LOADED] = "not_loaded",   [FINDING_CREATED_IN_PLAY] = "created_in_play",
        [FINDING_WAITED] = "waited",           [FINDING_RELOADED] = "reloaded",
        [FINDING_REFUSED] = "refused",         [FINDING_OVER_PREWARMED] = "over_prewarmed",
        [FINDING_LOAD_FAILED] = "load_failed",
    };
    return names[kind];
}

void htch__add_caveat(byte_buffer *out, const play_history *history) {
    if (history->is_cut) {
        htch__buffer_format(out, "The trace was cut short after %s, and is read up to there.",
                            htch__format_duration(history->seconds).chars);
    }
    if (history->dropped_events > 0) {
        begin_sentence(out);
        htch__buffer_format(out, "The disk stalled, so the trace lacks %" PRIu64 " event%s.",
                            history->dropped_events, plural(history->dropped_events));
    }
}
