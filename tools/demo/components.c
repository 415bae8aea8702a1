#include "components.h"

#include "combat.h"
#include "effects.h"

#define COMPONENT(T)                                                                               \
    .name = #T, .size = sizeof(T), .fields = T##_fields, .field_count = COUNT_OF(T##_fields)

/* clang-format off */
static const htch_field sprite_fields[] = {
    HTCH_FIELD(sprite, image, HTCH_FIELD_ASSET),
    HTCH_FIELD(sprite, tint, HTCH_FIELD_COLOR),
    HTCH_FIELD(sprite, layer, HTCH_FIELD_I32),
    HTCH_FIELD(sprite, zoom, HTCH_FIELD_F32),
    HTCH_FIELD(sprite, growth, HTCH_FIELD_F32),
    HTCH_FIELD(sprite, flicker, HTCH_FIELD_F32),
    HTCH_FIELD(sprite, glows, HTCH_FIELD_BOOL),
    HTCH_FIELD(sprite, fades, HTCH_FIELD_BOOL),
    HTCH_FIELD(sprite, age, HTCH_FIELD_F32),
};

static const htch_field motion_fields[] = {
    HTCH_FIELD(motion, speed, HTCH_FIELD_F32),
    HTCH_FIELD(motion, scatter, HTCH_FIELD_F32),
    HTCH_FIELD(motion, drag, HTCH_FIELD_F32),
    HTCH_FIELD(motion, spin, HTCH_FIELD_F32),
    HTCH_FIELD(motion, sway, HTCH_FIELD_F32),
    HTCH_FIELD(motion, homing, HTCH_FIELD_F32),
    HTCH_FIELD(motion, stop_y, HTCH_FIELD_F32),
    HTCH_FIELD(motion, margin, HTCH_FIELD_F32),
    HTCH_FIELD(motion, vx, HTCH_FIELD_F32),
    HTCH_FIELD(motion, vy, HTCH_FIELD_F32),
    HTCH_FIELD(motion, age, HTCH_FIELD_F32),
};

static const htch_field hull_fields[] = {
    HTCH_FIELD(hull, health, HTCH_FIELD_I16),
    HTCH_FIELD(hull, damage, HTCH_FIELD_I32),
    HTCH_FIELD(hull, score, HTCH_FIELD_U16),
    HTCH_FIELD(hull, radius, HTCH_FIELD_F32),
    HTCH_FIELD(hull, friendly, HTCH_FIELD_BOOL),
    HTCH_FIELD(hull, flash, HTCH_FIELD_F32),
};

static const htch_field shot_fields[] = {
    HTCH_FIELD(shot, damage, HTCH_FIELD_U8),
    HTCH_FIELD(shot, friendly, HTCH_FIELD_BOOL),
};

static const htch_field gun_fields[] = {
    HTCH_FIELD(gun, shot, HTCH_FIELD_POOL),
    HTCH_FIELD(gun, interval, HTCH_FIELD_F32),
    HTCH_FIELD(gun, cooldown, HTCH_FIELD_F32),
    HTCH_FIELD(gun, count, HTCH_FIELD_U8),
    HTCH_FIELD(gun, spread, HTCH_FIELD_F32),
    HTCH_FIELD(gun, aimed, HTCH_FIELD_BOOL),
    HTCH_FIELD(gun, manual, HTCH_FIELD_BOOL),
};

static const htch_field emitter_fields[] = {
    HTCH_FIELD(emitter, particle, HTCH_FIELD_POOL),
    HTCH_FIELD(emitter, burst, HTCH_FIELD_U8),
    HTCH_FIELD(emitter, rate, HTCH_FIELD_F32),
    HTCH_FIELD(emitter, shake, HTCH_FIELD_F32),
};

static const htch_field wreck_fields[] = {
    HTCH_FIELD(wreck, effect, HTCH_FIELD_POOL),
    HTCH_FIELD(wreck, pieces, HTCH_FIELD_POOL),
    HTCH_FIELD(wreck, prize, HTCH_FIELD_POOL),
    HTCH_FIELD(wreck, piece_count, HTCH_FIELD_U8),
    HTCH_FIELD(wreck, prize_chance, HTCH_FIELD_F32),
};

static const htch_field drone_fields[] = {
    HTCH_FIELD(drone, orbit, HTCH_FIELD_F32),
};

static const htch_field wave_fields[] = {
    HTCH_FIELD(wave, title, HTCH_FIELD_STRING),
    HTCH_FIELD(wave, next, HTCH_FIELD_POOL),
};

static const htch_field spawner_fields[] = {
    HTCH_FIELD(spawner, enemy, HTCH_FIELD_POOL),
    HTCH_FIELD(spawner, delay, HTCH_FIELD_F32),
    HTCH_FIELD(spawner, interval, HTCH_FIELD_F32),
    HTCH_FIELD(spawner, inset, HTCH_FIELD_F32),
    HTCH_FIELD(spawner, rounds, HTCH_FIELD_U8),
    HTCH_FIELD(spawner, abreast, HTCH_FIELD_U8),
};

static const htch_field match_fields[] = {
    HTCH_FIELD(match, score, HTCH_FIELD_U32),
    HTCH_FIELD(match, lives, HTCH_FIELD_I32),
    HTCH_FIELD(match, wave_number, HTCH_FIELD_I32),
    HTCH_FIELD(match, wave_age, HTCH_FIELD_F32),
    HTCH_FIELD(match, is_paused, HTCH_FIELD_BOOL),
    HTCH_FIELD(match, is_demo, HTCH_FIELD_BOOL),
};

static const htch_field bookmark_fields[] = {
    HTCH_FIELD(bookmark, ship, HTCH_FIELD_INSTANCE),
    HTCH_FIELD(bookmark, wave, HTCH_FIELD_INSTANCE),
    HTCH_FIELD(bookmark, shipless_time, HTCH_FIELD_F32),
};
/* clang-format on */

bool components_register(htch_world *world, void *game, component_ids *ids) {
    const struct {
        htch_component *id;
        htch_component_desc desc;
    } table[] = {
        {&ids->sprite,
         {COMPONENT(sprite), .defaults = &(sprite){.tint = {255, 255, 255, 255}, .zoom = 1}}},
        {&ids->motion,
         {COMPONENT(motion), .defaults = &(motion){.margin = 60}, .replicated = true}},
        {&ids->hull, {COMPONENT(hull), .replicated = true}},
        {&ids->shot, {COMPONENT(shot), .defaults = &(shot){.damage = 1}}},
        {&ids->gun, {COMPONENT(gun), .defaults = &(gun){.count = 1}}},
        {&ids->emitter, {COMPONENT(emitter), .on_spawn = effects_burst, .user = game}},
        {&ids->wreck, {COMPONENT(wreck), .on_despawn = combat_leave_wreck, .user = game}},
        {&ids->drone, {COMPONENT(drone)}},
        {&ids->wave, {COMPONENT(wave), .defaults = &(wave){.title = ""}}},
        {&ids->spawner,
         {COMPONENT(spawner), .defaults = &(spawner){.inset = 70, .rounds = 1, .abreast = 1}}},
        {&ids->match, {COMPONENT(match), .replicated = true}},
        {&ids->bookmark, {COMPONENT(bookmark)}},
    };
    for (size_t i = 0; i < COUNT_OF(table); i++) {
        if (htch_component_register(world, &table[i].desc, table[i].id) != HTCH_OK) {
            return false;
        }
    }
    return true;
}
