/* What a trace says of a game, summed up. Times are real seconds since the trace began, unless they
 * are said to be the game's, which are those of a world's clock. */
#ifndef HTCH_CLI_HISTORY_H
#define HTCH_CLI_HISTORY_H

#include "report/series.h"
#include "string_set.h"

#define SLOWEST_UPDATES 10
#define UPDATE_PARTS_MAX 16
#define MARKS_KEPT 200
/* A TTL is no cure for a pool that is unused for longer than this many of the game's seconds. */
#define BRIDGED_GAP_MAX 600

typedef struct usage_counts {
    uint64_t created_late, children_created_late, waited, refused, not_loaded;
} usage_counts;

typedef struct seen_settings {
    bool is_known, is_single_use, trims, recycles, is_ttl_from_spawn;
    double max, ttl; /* HTCH_FOREVER for none */
} seen_settings;

/* One key's pools, in all worlds together, however each world spells it. */
typedef struct pool_history {
    const char *key;
    uint64_t peak; /* of the objects in use at once, in one world */
    usage_counts usage;
    bool was_unprepared;     /* It created objects after a spawn, and not an open, had loaded it. */
    uint64_t short_prewarm;  /* the least that it had when it created any */
    uint64_t loads, reloads; /* a reload follows a release */
    uint64_t early_reloads;  /* those whose release came before the TTL was up */
    double longest_gap; /* of the game's time, from last use to a reload that a TTL could spare */
    double longest_load;
    uint64_t failures;   /* of its loads and prewarms */
    const char *failure; /* the name of the last one's status */

    seen_settings settings; /* the last of the world that had the peak */
    uint64_t prewarm;       /* the most that it had */
    bool is_prewarm_from_open;

    double live_now, objects_now;
    time_series live, objects;
} pool_history;

typedef enum step_kind {
    STEP_WAIT,
    STEP_READ,
    STEP_DECODE,
    STEP_FINISH,
    STEP_KIND_COUNT,
} step_kind;

extern const char *const htch__step_names[STEP_KIND_COUNT];

typedef struct load_step {
    uint64_t load;
    double start, seconds;
    step_kind kind;
} load_step;

typedef struct load_history {
    uint64_t id, file_size, bytes;
    const char *key, *type;
    const char *failure; /* the name of its status, or NULL */
    double start, seconds;
} load_history;

typedef struct update_part {
    const char *name;
    double seconds;
} update_part;

typedef struct update_history {
    double start, seconds;
    uint64_t world; /* from 1; 0 for an update of the manager alone */
    update_part parts[UPDATE_PARTS_MAX];
    size_t part_count;
    uint64_t finishes;
    update_part longest_finish; /* named by its key */
    /* These count from the update before. */
    uint64_t spawned, despawned, created, destroyed;
    const char *busiest_pool; /* whose counts changed most, or NULL */
    double busiest_change;
} update_history;

typedef struct update_ranking {
    uint64_t count;
    update_history slowest[SLOWEST_UPDATES]; /* the slowest first */
} update_ranking;

typedef struct game_mark {
    char *label;
    double time;
} game_mark;

typedef struct play_history {
    bool is_cut;
    uint64_t dropped_events;
    double seconds;
    bool has_several_worlds;

    pool_history *pools; /* in order of key */
    size_t pool_count;
    load_history *loads; /* in order of start */
    size_t load_count;
    load_step *steps; /* in order of load, and then of start */
    size_t step_count;
    update_ranking updates, updates_in_waits;
    game_mark marks[MARKS_KEPT]; /* the first ones */
    uint64_t mark_count;
    time_series asset_bytes, all_bytes, update_seconds;
    string_set texts; /* owns the keys and names */
} play_history;

/* Free the history whatever this returns. */
htch_status htch__history_read(const char *path, play_history *out);
void htch__history_free(play_history *history);

/* The steps of one load. */
const load_step *htch__history_steps(const play_history *history, uint64_t load, size_t *count);

#endif
