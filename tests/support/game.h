/* A small game for the tests of worlds: an asset manager, a world, prefabs made in code, and
 * components whose hooks write a trace such as "spawn:ship despawn:ship(timer)".
 *
 * The manager's clock stands still until a test moves it, so no budget runs out by chance. */
#ifndef HTCH_SUPPORT_GAME_H
#define HTCH_SUPPORT_GAME_H

#include <hatchery/hatchery.h>

#include "support/check_main.h"

/* The components "probe" and "echo", registered in that order. Their hooks trace `name`. */
typedef struct probe {
    const char *name;
    int32_t value;
    uint32_t serial; /* kept: on_create numbers the objects from 1 */
} probe;

/* The component "body", which has no hooks. */
typedef struct body {
    htch_asset image;
    htch_pool link;
    int32_t health; /* default 100 */
    bool armed;
    uint64_t scratch; /* not a field */
} body;

/* A prefab's members for a probe of that name. */
#define PROBE(name) "'components': {'probe': {'name': '" name "'}}"

typedef struct test_game {
    htch_assets *assets;
    htch_world *world;
    htch_component probe, echo, body;
    double now, tick;      /* real time, which moves by `tick` each time it is read */
    bool traces_resources; /* also trace create, destroy, load, unload, reload, sweep, dispose */
    char trace[2048];
    char log[4096]; /* errors and warnings */
    size_t creates, destroys, spawns, despawns, reloads;
    /* A test's own code, which a probe's hooks run once they have traced. */
    bool (*on_create)(const htch_hook_event *event);
    void (*on_spawn)(const htch_hook_event *event);
    void (*on_despawn)(const htch_hook_event *event);
    void (*on_destroy)(const htch_hook_event *event);
    /* Run for "load", "unload", "reload", "sweep", "dispose" and "log". */
    void (*on_manager_event)(const char *what);
    void (*on_clock)(void);
} test_game;

extern test_game game;

/* Starts the game before each test, and stops it after. */
void use_game(TCase *tests);
/* Stops any game and starts another. Either desc may be NULL; callbacks and the clock are ours. */
void start_game(const htch_assets_desc *assets, const htch_world_desc *world);
/* Destroys what is not NULL, and checks that the hooks came in pairs. */
void stop_game(void);
/* Another world with the same components. The caller destroys it. */
htch_world *add_world(const htch_world_desc *desc);

/* --- Files. Single quotes in JSON stand for double ones --- */

/* `format` is printf's. Returns the key's pool. */
htch_pool put_prefab(const char *key, const char *format, ...);
void put_texture(const char *key);
/* Puts NAME.prefab: a probe of that name, a body, and any further `members`. */
htch_pool define_prefab(const char *name, const char *members);
/* The same, and it is loaded into the asset cache, where nobody holds it. */
htch_pool cache_prefab(const char *name, const char *members);
/* The same, and its pool is opened. */
htch_pool open_prefab(const char *name, const char *members);

/* --- Calls that must succeed --- */

htch_asset load_asset(const char *key);
htch_pool open_pool(htch_pool pool);
void close_pool(htch_pool pool);
void set_policy(htch_pool pool, htch_policy policy);
htch_instance spawn(htch_pool pool);
htch_instance spawn_with(htch_pool pool, htch_spawn_desc desc);
/* Its probe has `name` for this life. */
htch_instance spawn_named(htch_pool pool, const char *name, htch_spawn_desc desc);
void despawn(htch_instance instance);
void update(double dt);
void wait_for_requests(void);
/* Updates with `dt` 0 until `*count` has reached `goal`. */
void update_until(const size_t *count, size_t goal);
probe *probe_of(htch_instance instance);
body *body_of(htch_instance instance);
htch_instance child_of(htch_instance instance, const char *name);
htch_pool_stats stats_of(htch_pool pool);
size_t count_matches(htch_query query);
/* A visitor that adds to the size_t at `user`. */
void count_batch(const htch_batch *batch, void *user);

/* --- Completions --- */

typedef struct outcome {
    const char *name; /* if given, the completion traces "NAME:STATUS" */
    size_t calls;
    htch_status status;
    htch_instance instance;
    char error[1024];
} outcome;

/* Their `user` is an outcome. */
void record_spawn(const htch_spawn_event *event, void *user);
void record_open(const htch_open_event *event, void *user);
htch_instance request_spawn(htch_pool pool, htch_spawn_desc desc, outcome *result);
void request_open(htch_pool pool, uint32_t prewarm, outcome *result);

/* --- Checks --- */

/* Adds a word to the trace; `format` is printf's. */
void trace(const char *format, ...);
void forget_trace(void);
/* Whether the hook's probe has this name. */
bool is_named(const htch_hook_event *event, const char *name);

/* Checks all that was traced since the last check. */
#define assert_trace(expected) check_trace((expected), __FILE__, __LINE__)
#define assert_state(instance, expected) check_state((instance), (expected), __FILE__, __LINE__)
#define assert_counts(pool, live, idle, pending)                                                   \
    check_counts((pool), (live), (idle), (pending), __FILE__, __LINE__)
/* Checks that the request completed exactly once, and how. */
#define assert_outcome(result, expected) check_outcome(&(result), (expected), __FILE__, __LINE__)

void check_trace(const char *expected, const char *file, int line);
void check_state(htch_instance instance, htch_state expected, const char *file, int line);
void check_counts(htch_pool pool, uint32_t live, uint32_t idle, uint32_t pending, const char *file,
                  int line);
void check_outcome(const outcome *result, htch_status expected, const char *file, int line);

#endif
