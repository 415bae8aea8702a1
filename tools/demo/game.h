/* The state of the game, and what all its systems use. Nothing here or in them knows of SDL. */
#ifndef DEMO_GAME_H
#define DEMO_GAME_H

#include "components.h"

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define FIELD_WIDTH 900
#define FIELD_HEIGHT 720
#define RADIANS_PER_DEGREE 0.017453293f
#define FIRST_WAVE "shooter/waves/wave_1.prefab"
/* All that a new match sweeps away. */
#define MATCH_GROUP 1

typedef struct controls {
    float x, y; /* from -1 to 1 */
    bool fire;
} controls;

typedef enum wave_readiness {
    WAVE_NONE,
    WAVE_LOADING,
    WAVE_READY,
} wave_readiness;

typedef struct game_state {
    htch_assets *assets;
    htch_world *world;
    component_ids ids;
    bool is_spectator; /* a host runs the rules, and this game only moves what it is sent */
    bool has_failed;
    bool is_comet_open;
    bool is_loading_save; /* the rules wait for it */

    match match;
    controls controls;
    htch_instance ship, wave, scoreboard;
    htch_pool wave_pool, next_wave_pool; /* both are open, with their links */
    wave_readiness next_wave;
    float dt, clock, shipless_time, retry_time, stars_due, comets_due, shake;
    uint64_t random;
} game_state;

/* One instance, as a system sees it. */
typedef struct actor {
    htch_instance instance;
    htch_transform *transform;
    void *data; /* the component that was asked for */
} actor;

typedef void (*actor_visit)(game_state *game, actor self, void *user);

/* A place on the field. */
typedef struct pose {
    float x, y, angle;
} pose;

/* Visits each active instance that has the component. */
void game_each(game_state *game, htch_component component, actor_visit visit, void *user);
/* The same, from the top of the field down, for rules whose order matters. The order of htch_each
 * changes with the pools' sizes, and a match must not. `visit` may despawn, but must then leave the
 * actor's pointers alone. */
void game_each_in_order(game_state *game, htch_component component, actor_visit visit, void *user);
/* Spawns at `place`, moving the way that it faces. With no pool or no room it returns none. */
htch_instance game_launch(game_state *game, htch_pool pool, pose place, uint32_t group);
/* The origin, for an instance that has ended. */
pose game_pose(const game_state *game, htch_instance instance);
bool game_is_alive(const game_state *game, htch_instance instance);
/* The same numbers come in every run. */
float game_random(game_state *game, float low, float high);
void game_fail(game_state *game, const char *why);

htch_quat rotation_of(float angle);
float angle_of(htch_quat rotation);
/* The angle of the direction (x, y). */
float heading_of(float x, float y);
float clamp(float value, float low, float high);

#endif
