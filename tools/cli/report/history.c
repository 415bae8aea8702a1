/* docs/formats.md lists the events. Those that this file does not know are skipped, so that a later
 * library can add some without a new version. */
#include "report/history.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "files/key.h"
#include "report/trace_file.h"
#include "text.h"
#include "trace/event.h"

#define MICROSECOND 1e-6
#define COUNT_MAX 1e15
/* A trace rounds the game's time, and an alarm may ring a little early. */
#define TTL_SLACK 0.002

const char *const htch__step_names[STEP_KIND_COUNT] = {"wait", "read", "decode", "finish"};

/* What the trace last said of one pool of one world. */
typedef struct pool_state {
    size_t history; /* its index */
    usage_counts usage;
    seen_settings settings;
    uint64_t prewarm, peak;
    double live, objects, load_start;
    bool is_released, was_released_early;
    double last_used; /* by the game's clock, while it is released */
} pool_state;

typedef struct history_reader {
    play_history *history;
    size_t pool_capacity, load_capacity, step_capacity, state_capacity;
    bool has_version, has_end;
    string_set keys, places; /* A place is a world's number and a key. */
    pool_state *states;
    byte_buffer place;
    update_history next_update; /* An update is recorded at its end, after all that it did. */
} history_reader;

/* The members that every event has. */
typedef struct event_fields {
    const char *phase, *category, *name;
    const value *facts;
    uint64_t process;
    double time, seconds;
} event_fields;

/* --- Members --- */

static const char *text_in(const value *object, const char *name) {
    const value *member = htch__value_member(object, name);
    return member != NULL && member->kind == VALUE_STRING ? member->string.text : "";
}

static double number_in(const value *object, const char *name, double absent) {
    const value *member = htch__value_member(object, name);
    if (member == NULL || member->kind != VALUE_NUMBER) {
        return absent;
    }
    return fmin(fmax(member->number.real, 0), COUNT_MAX);
}

static uint64_t count_in(const value *object, const char *name) {
    return (uint64_t)number_in(object, name, 0);
}

static bool is(const char *text, const char *other) {
    return strcmp(text, other) == 0;
}

static const char *keep(play_history *history, const char *text) {
    size_t index = 0;
    (void)htch__string_set_add(&history->texts, text, &index);
    return history->texts.items[index];
}

/* --- Pools --- */

static size_t find_pool(history_reader *reader, const char *key) {
    play_history *history = reader->history;
    clean_key clean;
    folded_key folded;
    const bool is_key = htch__key_clean(key, &clean) == HTCH_OK;
    if (is_key) {
        htch__key_fold(clean.text, &folded);
    }
    size_t index = 0;
    if (htch__string_set_add(&reader->keys, is_key ? folded.text : key, &index)) {
        history->pools = htch__array_reserve(history->pools, &reader->pool_capacity, index + 1,
                                             sizeof *history->pools);
        history->pools[history->pool_count++] =
            (pool_history){.key = keep(history, key), .short_prewarm = UINT64_MAX};
    }
    return index;
}

static pool_state *find_state(history_reader *reader, uint64_t process, const char *key) {
    reader->place.size = 0;
    htch__buffer_format(&reader->place, "%" PRIu64 " ", process);
    htch__buffer_text(&reader->place, key);
    size_t index = 0;
    if (htch__string_set_add(&reader->places, chars_of(&reader->place), &index)) {
        reader->states = htch__array_reserve(reader->states, &reader->state_capacity, index + 1,
                                             sizeof *reader->states);
        reader->states[index] = (pool_state){.history = find_pool(reader, key)};
    }
    return &reader->states[index];
}

static pool_state *state_in(history_reader *reader, const event_fields *event) {
    return find_state(reader, event->process, text_in(event->facts, "key"));
}

static pool_history *history_of(const history_reader *reader, const pool_state *state) {
    return &reader->history->pools[state->history];
}

static void read_objects(history_reader *reader, const event_fields *event) {
    pool_state *state = find_state(reader, event->process, event->name);
    pool_history *pool = history_of(reader, state);
    const double live = number_in(event->facts, "live", 0);
    const double objects = live + number_in(event->facts, "idle", 0);
    const double change = fmax(fabs(live - state->live), fabs(objects - state->objects));
    if (change > reader->next_update.busiest_change) {
        reader->next_update.busiest_change = change;
        reader->next_update.busiest_pool = pool->key;
    }
    pool->live_now += live - state->live;
    pool->objects_now += objects - state->objects;
    state->live = live;
    state->objects = objects;
    htch__series_set(&pool->live, event->time, pool->live_now);
    htch__series_set(&pool->objects, event->time, pool->objects_now);
}

/* A trace gives running totals. Returns how much this one has risen. */
static uint64_t add_rise(uint64_t *sum, uint64_t *last, uint64_t now) {
    const uint64_t rise = now > *last ? now - *last : 0;
    *sum += rise;
    *last += rise;
    return rise;
}

/* A menu may show the game's prefab from a small pool, whose `max` must not bound the proposal. */
static void follow_busiest_world(pool_history *pool, const pool_state *state) {
    if (state->settings.is_known && (state->peak >= pool->peak || !pool->settings.is_known)) {
        pool->settings = state->settings;
    }
    pool->peak = state->peak > pool->peak ? state->peak : pool->peak;
}

static void read_usage(history_reader *reader, const event_fields *event) {
    const value *facts = event->facts;
    pool_state *state = state_in(reader, event);
    pool_history *pool = history_of(reader, state);
    usage_counts *sum = &pool->usage;
    usage_counts *last = &state->usage;
    const uint64_t created =
        add_rise(&sum->created_late, &last->created_late, count_in(facts, "created_late")) +
        add_rise(&sum->children_created_late, &last->children_created_late,
                 count_in(facts, "children_created_late"));
    (void)add_rise(&sum->waited, &last->waited, count_in(facts, "waited"));
    (void)add_rise(&sum->refused, &last->refused, count_in(facts, "refused"));
    (void)add_rise(&sum->not_loaded, &last->not_loaded, count_in(facts, "not_loaded"));
    if (created > 0) {
        pool->was_unprepared = pool->was_unprepared || count_in(facts, "was_opened") == 0;
        pool->short_prewarm = (uint64_t)fmin((double)pool->short_prewarm, (double)state->prewarm);
    }
    state->peak = count_in(facts, "peak");
    follow_busiest_world(pool, state);
}

static void read_settings(history_reader *reader, const event_fields *event) {
    const value *facts = event->facts;
    pool_state *state = state_in(reader, event);
    pool_history *pool = history_of(reader, state);
    state->prewarm = count_in(facts, "prewarm");
    if (state->prewarm >= pool->prewarm) {
        pool->prewarm = state->prewarm;
        pool->is_prewarm_from_open = count_in(facts, "prewarm_from_open") != 0;
    }
    state->settings = (seen_settings){
        .is_known = true,
        .is_single_use = count_in(facts, "single_use") != 0,
        .trims = isfinite(number_in(facts, "trim_interval", HTCH_FOREVER)),
        .recycles = count_in(facts, "recycles") != 0,
        .is_ttl_from_spawn = count_in(facts, "ttl_from_spawn") != 0,
        .max = number_in(facts, "max", HTCH_FOREVER),
        .ttl = number_in(facts, "memory_release_ttl", HTCH_FOREVER),
    };
    follow_busiest_world(pool, state);
}

static void read_release(history_reader *reader, const event_fields *event) {
    const value *facts = event->facts;
    pool_state *state = state_in(reader, event);
    const double unused_for = number_in(facts, "unused_for", 0);
    state->is_released = true;
    state->was_released_early = unused_for + TTL_SLACK < number_in(facts, "ttl", 0);
    state->last_used = number_in(facts, "time", 0) - unused_for;
}

static void read_loaded(history_reader *reader, const event_fields *event) {
    const value *facts = event->facts;
    pool_state *state = state_in(reader, event);
    pool_history *pool = history_of(reader, state);
    pool->loads++;
    if (!state->is_released) {
        return;
    }
    const double gap = number_in(facts, "time", 0) - state->last_used;
    state->is_released = false;
    pool->reloads++;
    pool->early_reloads += state->was_released_early;
    if (!state->was_released_early && gap <= BRIDGED_GAP_MAX) {
        pool->longest_gap = fmax(pool->longest_gap, gap);
    }
}

static void read_failure(history_reader *reader, const event_fields *event) {
    pool_history *pool = history_of(reader, state_in(reader, event));
    pool->failures++;
    pool->failure = keep(reader->history, text_in(event->facts, "status"));
}

static void read_load_start(history_reader *reader, const event_fields *event) {
    state_in(reader, event)->load_start = event->time;
}

static void read_load_end(history_reader *reader, const event_fields *event) {
    const pool_state *state = state_in(reader, event);
    pool_history *pool = history_of(reader, state);
    pool->longest_load = fmax(pool->longest_load, event->time - state->load_start);
}

/* --- Loads --- */

static void read_load(history_reader *reader, const event_fields *event) {
    play_history *history = reader->history;
    const char *status = text_in(event->facts, "status");
    history->loads = htch__array_reserve(history->loads, &reader->load_capacity,
                                         history->load_count + 1, sizeof *history->loads);
    history->loads[history->load_count++] = (load_history){
        .id = count_in(event->facts, "load"),
        .file_size = count_in(event->facts, "file_size"),
        .bytes = count_in(event->facts, "bytes"),
        .key = keep(history, text_in(event->facts, "key")),
        .type = keep(history, text_in(event->facts, "type")),
        .failure = is(status, htch_status_name(HTCH_OK)) ? NULL : keep(history, status),
        .start = event->time,
        .seconds = event->seconds,
    };
}

static void read_step(history_reader *reader, const event_fields *event) {
    play_history *history = reader->history;
    step_kind kind = STEP_WAIT;
    while (kind < STEP_FINISH && !is(event->name, htch__step_names[kind])) {
        kind++;
    }
    history->steps = htch__array_reserve(history->steps, &reader->step_capacity,
                                         history->step_count + 1, sizeof *history->steps);
    history->steps[history->step_count++] =
        (load_step){count_in(event->facts, "load"), event->time, event->seconds, kind};

    update_history *update = &reader->next_update;
    update->finishes += kind == STEP_FINISH;
    if (kind == STEP_FINISH && event->seconds >= update->longest_finish.seconds) {
        const char *key = keep(history, text_in(event->facts, "key"));
        update->longest_finish = (update_part){key, event->seconds};
    }
}

/* What it finished was no update's doing. */
static void read_blocking_load(history_reader *reader, const event_fields *event) {
    (void)event;
    reader->next_update.finishes = 0;
    reader->next_update.longest_finish = (update_part){0};
}

/* --- Updates --- */

static void read_part(history_reader *reader, const event_fields *event) {
    update_history *update = &reader->next_update;
    size_t index = 0;
    while (index < update->part_count && !is(update->parts[index].name, event->name)) {
        index++;
    }
    if (index == update->part_count && index < UPDATE_PARTS_MAX) {
        update->parts[update->part_count++].name = keep(reader->history, event->name);
    }
    if (index < update->part_count) {
        update->parts[index].seconds += event->seconds;
    }
}

static void rank_update(update_ranking *ranking, const update_history *update) {
    size_t place = ranking->count < SLOWEST_UPDATES ? (size_t)ranking->count : SLOWEST_UPDATES;
    ranking->count++;
    for (; place > 0 && ranking->slowest[place - 1].seconds < update->seconds; place--) {
        if (place < SLOWEST_UPDATES) {
            ranking->slowest[place] = ranking->slowest[place - 1];
        }
    }
    if (place < SLOWEST_UPDATES) {
        ranking->slowest[place] = *update;
    }
}

static void read_update(history_reader *reader, const event_fields *event) {
    play_history *history = reader->history;
    update_history *update = &reader->next_update;
    update->start = event->time;
    update->seconds = event->seconds;
    update->world = count_in(event->facts, "world");
    history->has_several_worlds = history->has_several_worlds || update->world > 1;
    update->spawned = count_in(event->facts, "spawned");
    update->despawned = count_in(event->facts, "despawned");
    update->created = count_in(event->facts, "created");
    update->destroyed = count_in(event->facts, "destroyed");
    if (is(event->name, "update")) {
        htch__series_spike(&history->update_seconds, event->time, event->seconds);
        rank_update(&history->updates, update);
    } else {
        rank_update(&history->updates_in_waits, update);
    }
    *update = (update_history){0};
}

/* --- Any event --- */

static void read_memory(history_reader *reader, const event_fields *event) {
    play_history *history = reader->history;
    const double assets = number_in(event->facts, "assets", 0);
    htch__series_set(&history->asset_bytes, event->time, assets);
    htch__series_set(&history->all_bytes, event->time,
                     assets + number_in(event->facts, "pools", 0));
}

static void read_mark(history_reader *reader, const event_fields *event) {
    play_history *history = reader->history;
    if (history->mark_count < MARKS_KEPT) {
        history->marks[history->mark_count] = (game_mark){htch__copy_of(event->name), event->time};
    }
    history->mark_count++;
}

static void read_dropped(history_reader *reader, const event_fields *event) {
    reader->history->dropped_events += count_in(event->facts, "events");
}

static htch_status not_ours(void) {
    return FAILURE(HTCH_BAD_DATA,
                   "this is not a trace that htch_trace_start wrote: its first event "
                   "is not \"hatchery_trace\"");
}

static htch_status read_version(history_reader *reader, const event_fields *event) {
    const uint64_t version = count_in(event->facts, "version");
    if (!is(event->name, "hatchery_trace") || version == 0) {
        return not_ours();
    }
    if (version > TRACE_VERSION) {
        return FAILURE(HTCH_UNSUPPORTED,
                       "this trace has version %" PRIu64 ", and this tool reads up to %d", version,
                       TRACE_VERSION);
    }
    reader->has_version = true;
    return HTCH_OK;
}

static const struct known_event {
    const char *category, *phase;
    const char *name; /* NULL for any */
    void (*read)(history_reader *reader, const event_fields *event);
} known_events[] = {
    {"pool", "C", NULL, read_objects},
    {"part", "X", NULL, read_part},
    {"update", "X", "update", read_update},
    {"update", "X", "update in a wait", read_update},
    {"memory", "C", "memory", read_memory},
    {"pool", "i", "pool usage", read_usage},
    {"pool", "i", "pool settings", read_settings},
    {"pool", "i", "pool release", read_release},
    {"pool", "i", "pool loaded", read_loaded},
    {"pool", "i", "pool failed", read_failure},
    {"pool", "b", "pool load", read_load_start},
    {"pool", "e", "pool load", read_load_end},
    {"load", "b", "load", read_load},
    {"load", "b", "wait", read_step},
    {"load", "X", "read", read_step},
    {"load", "X", "decode", read_step},
    {"load", "X", "finish", read_step},
    {"load", "X", "blocking load", read_blocking_load},
    {"mark", "i", NULL, read_mark},
    {"trace", "i", "dropped", read_dropped},
};

static void read_if_known(history_reader *reader, const event_fields *event) {
    for (size_t i = 0; i < COUNT_OF(known_events); i++) {
        const struct known_event *known = &known_events[i];
        if (is(event->phase, known->phase) && is(event->category, known->category) &&
            (known->name == NULL || is(event->name, known->name))) {
            known->read(reader, event);
            return;
        }
    }
}

static htch_status read_event(const value *object, void *user) {
    history_reader *reader = user;
    const value *facts = htch__value_member(object, "args");
    const event_fields event = {
        .phase = text_in(object, "ph"),
        .category = text_in(object, "cat"),
        .name = text_in(object, "name"),
        .facts = facts,
        .process = count_in(object, "pid"),
        .time = number_in(object, "ts", NAN) * MICROSECOND,
        .seconds = number_in(object, "dur", number_in(facts, "dur", 0)) * MICROSECOND,
    };
    if (!reader->has_version) {
        return read_version(reader, &event);
    }
    reader->history->seconds = fmax(reader->history->seconds, event.time + event.seconds);
    if (is(event.phase, "M")) {
        reader->has_end = reader->has_end || is(event.name, "hatchery_trace_end");
        return HTCH_OK;
    }
    if (event.phase[0] == '\0' || isnan(event.time)) {
        return FAILURE(HTCH_BAD_DATA, "this event is damaged: it has no \"ph\" or no \"ts\"");
    }
    read_if_known(reader, &event);
    return HTCH_OK;
}

/* --- The whole --- */

static int compare_numbers(double a, double b) {
    return (a > b) - (a < b);
}

static int compare_pools(const void *left, const void *right) {
    return strcmp(((const pool_history *)left)->key, ((const pool_history *)right)->key);
}

static int compare_loads(const void *left, const void *right) {
    const load_history *a = left;
    const load_history *b = right;
    return a->start != b->start ? compare_numbers(a->start, b->start)
                                : compare_numbers((double)a->id, (double)b->id);
}

static int compare_steps(const void *left, const void *right) {
    const load_step *a = left;
    const load_step *b = right;
    return a->load != b->load ? compare_numbers((double)a->load, (double)b->load)
                              : compare_numbers(a->start, b->start);
}

htch_status htch__history_read(const char *path, play_history *out) {
    *out = (play_history){0};
    history_reader reader = {.history = out, .place = new_text()};
    const htch_status status = htch__trace_file_read(path, read_event, &reader, &out->is_cut);
    htch__string_set_free(&reader.keys);
    htch__string_set_free(&reader.places);
    htch__buffer_free(&reader.place);
    free(reader.states);
    htch__array_sort(out->pools, out->pool_count, sizeof *out->pools, compare_pools);
    htch__array_sort(out->loads, out->load_count, sizeof *out->loads, compare_loads);
    htch__array_sort(out->steps, out->step_count, sizeof *out->steps, compare_steps);
    if (status == HTCH_OK && !reader.has_version && !out->is_cut) {
        (void)not_ours();
        htch__error_prepend("%s: ", path);
        return HTCH_BAD_DATA;
    }
    out->is_cut = out->is_cut || !reader.has_end;
    return status;
}

void htch__history_free(play_history *history) {
    for (size_t i = 0; i < history->pool_count; i++) {
        htch__series_free(&history->pools[i].live);
        htch__series_free(&history->pools[i].objects);
    }
    for (size_t i = 0; i < MARKS_KEPT; i++) {
        free(history->marks[i].label);
    }
    htch__series_free(&history->asset_bytes);
    htch__series_free(&history->all_bytes);
    htch__series_free(&history->update_seconds);
    htch__string_set_free(&history->texts);
    free(history->pools);
    free(history->loads);
    free(history->steps);
}

const load_step *htch__history_steps(const play_history *history, uint64_t load, size_t *count) {
    size_t first = 0;
    for (size_t end = history->step_count; first < end;) {
        const size_t middle = first + (end - first) / 2;
        if (history->steps[middle].load < load) {
            first = middle + 1;
        } else {
            end = middle;
        }
    }
    *count = 0;
    while (first + *count < history->step_count && history->steps[first + *count].load == load) {
        ++*count;
    }
    return *count > 0 ? &history->steps[first] : NULL;
}
