/* The structs that the prefabs in assets/game/shooter fill. Lengths are pixels, y points down, and
 * angles are degrees clockwise from up. */
#ifndef DEMO_COMPONENTS_H
#define DEMO_COMPONENTS_H

#include <hatchery/hatchery.h>

typedef struct sprite {
    htch_asset image;
    uint8_t tint[4];
    int32_t layer;
    float zoom;
    float growth;  /* of the zoom, per second */
    float flicker; /* of the zoom, as a share of it */
    bool glows;    /* adds its light to what is behind it */
    bool fades;    /* as its timer runs out */
    float age;
} sprite;

typedef struct motion {
    float speed;   /* at launch */
    float scatter; /* the share of the speed that a launch may lose by chance */
    float drag, spin, sway;
    float homing; /* degrees per second, towards the player */
    float stop_y; /* where it comes to rest; 0 is nowhere */
    float margin; /* how far it may leave the field */
    float vx, vy, age;
} motion;

/* What can be hit. */
typedef struct hull {
    int16_t health;
    uint16_t score;
    int32_t damage;
    float radius;
    bool friendly;
    float flash; /* the time left of showing a hit */
} hull;

typedef struct shot {
    uint8_t damage;
    bool friendly;
} shot;

typedef struct gun {
    htch_pool shot;
    float interval, cooldown;
    uint8_t count;
    float spread; /* between the shots of one volley */
    bool aimed;
    bool manual; /* fires on the player's trigger, while attached to the ship */
} gun;

typedef struct emitter {
    htch_pool particle;
    uint8_t burst; /* at its spawn, in all directions */
    float rate;    /* per second, backwards */
    float shake;
    float due;
} emitter;

/* What is left of something that is destroyed. */
typedef struct wreck {
    htch_pool effect, pieces, prize;
    uint8_t piece_count;
    float prize_chance;
} wreck;

/* Joins the ship that touches it. */
typedef struct drone {
    float orbit;
} drone;

typedef struct wave {
    const char *title;
    htch_pool next; /* deferred: a link would load every later wave with this one */
} wave;

typedef struct spawner {
    htch_pool enemy;
    float delay, interval;
    float inset; /* from the sides of the field */
    uint8_t rounds, abreast;
} spawner;

/* What the head-up display shows. */
typedef struct match {
    uint32_t score;
    int32_t lives, wave_number;
    float wave_age;
    bool is_paused;
    bool is_demo; /* the autopilot flies */
} match;

/* The rest of the game's own state, for a save. */
typedef struct bookmark {
    htch_instance ship, wave;
    float shipless_time;
} bookmark;

typedef struct component_ids {
    htch_component sprite, motion, hull, shot, gun, emitter, wreck, drone, wave, spawner, match;
    htch_component bookmark;
} component_ids;

/* The hooks are given `game`. */
bool components_register(htch_world *world, void *game, component_ids *ids);

#endif
