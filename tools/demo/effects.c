#include "effects.h"

#define STARS_AT_START 130
#define STARS_PER_SECOND 8
#define COMET_KEY "shooter/effects/comet.prefab"
#define COMET_INTERVAL 21
/* Its pool is opened this far into each interval. */
#define COMET_NOTICE 0.9f
#define MAX_PUFFS_PER_STEP 8
#define SHAKE_DECAY 7

/* A nearer star is larger, brighter and faster. */
static void add_star(game_state *game, float y, float nearness) {
    const pose place = {game_random(game, 0, FIELD_WIDTH), y, 180};
    const htch_instance star = game_launch(game, htch_pool_of(game->world, STAR_KEY), place, 0);
    sprite *look = htch_get(game->world, star, game->ids.sprite);
    motion *move = htch_get(game->world, star, game->ids.motion);
    if (look != NULL && move != NULL) {
        look->zoom *= 0.5f + 0.5f * nearness;
        look->tint[3] = (uint8_t)(130 + 125 * nearness);
        move->vy *= 0.15f + 0.85f * nearness * nearness;
        htch_despawn_after(game->world, star, (FIELD_HEIGHT + 10 - y) / fmaxf(move->vy, 1));
    }
}

void effects_fill_sky(game_state *game) {
    for (int i = 0; i < STARS_AT_START; i++) {
        const float y = game_random(game, 0, FIELD_HEIGHT);
        add_star(game, y, powf(game_random(game, 0, 1), 2));
    }
}

static void on_comet(const htch_spawn_event *event, void *user) {
    if (event->status != HTCH_OK && event->status != HTCH_SHUT_DOWN) {
        game_fail(user, event->error);
    }
}

/* Scenery is not worth keeping in memory, and it can wait for a load that is late. */
static void add_comet(game_state *game, htch_pool comets) {
    const htch_spawn_desc desc = {
        .position = {FIELD_WIDTH + 20, game_random(game, 0, FIELD_HEIGHT / 3.0f), 0},
        .auto_despawn = 7,
        .on_complete = on_comet,
        .user = game,
    };
    if (htch_spawn_async(game->world, comets, &desc, NULL) != HTCH_OK) {
        game_fail(game, htch_last_error());
    }
}

static void step_comet(game_state *game) {
    const htch_pool comets = htch_pool_of(game->world, COMET_KEY);
    game->comets_due += game->dt / COMET_INTERVAL;
    if (game->comets_due >= COMET_NOTICE && !game->is_comet_open) {
        game->is_comet_open = htch_pool_open_linked(game->world, comets, NULL) == HTCH_OK;
    }
    if (game->comets_due >= 1) {
        add_comet(game, comets);
        htch_pool_close(game->world, comets);
        game->is_comet_open = false;
        game->comets_due--;
    }
}

void effects_burst(const htch_hook_event *event, void *user) {
    game_state *game = user;
    const emitter *source = event->data;
    if (event->restored) {
        return; /* it burst before the game was saved */
    }
    pose place = game_pose(game, event->instance);
    for (int i = 0; i < source->burst; i++) {
        place.angle = game_random(game, 0, 360);
        game_launch(game, source->particle, place, 0);
    }
    game->shake = fmaxf(game->shake, source->shake);
}

static void emit(game_state *game, actor self, void *user) {
    (void)user;
    emitter *source = self.data;
    source->due = fminf(source->due + source->rate * game->dt, MAX_PUFFS_PER_STEP);
    while (source->due >= 1) {
        pose place = game_pose(game, self.instance);
        place.angle += game_random(game, 172, 188);
        game_launch(game, source->particle, place, 0);
        source->due--;
    }
}

static void grow_older(game_state *game, actor self, void *user) {
    (void)user;
    sprite *look = self.data;
    look->age += game->dt;
}

void effects_step(game_state *game) {
    game->stars_due += STARS_PER_SECOND * game->dt;
    if (game->stars_due >= 1) {
        add_star(game, -5, game_random(game, 0, 1));
        game->stars_due--;
    }
    step_comet(game);
    game->shake *= expf(-SHAKE_DECAY * game->dt);
    game_each(game, game->ids.sprite, grow_older, NULL);
    game_each_in_order(game, game->ids.emitter, emit, NULL);
}
