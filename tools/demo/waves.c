#include "waves.h"

#include <stdio.h>

#define RETRY_INTERVAL 2
#define RANK_SPACING 62
/* Each wave sends its enemies this much sooner than the one before. */
#define PACE_GAIN 0.06f

static void on_wave_loaded(const htch_open_event *event, void *user) {
    game_state *game = user;
    if (event->pool.id != game->next_wave_pool.id || event->status == HTCH_CANCELLED ||
        event->status == HTCH_SHUT_DOWN) {
        return;
    }
    game->next_wave = event->status == HTCH_OK ? WAVE_READY : WAVE_NONE;
    if (event->status != HTCH_OK) {
        game_fail(game, event->error);
    }
}

static void load_next(game_state *game, htch_pool pool) {
    const htch_open_desc desc = {.on_complete = on_wave_loaded, .user = game};
    game->next_wave_pool = pool;
    game->next_wave = WAVE_LOADING;
    game->retry_time = game->clock + RETRY_INTERVAL;
    if (htch_pool_open_linked(game->world, pool, &desc) != HTCH_OK) {
        game->next_wave = WAVE_NONE;
        game_fail(game, htch_last_error());
    }
}

static htch_pool wave_after(const game_state *game) {
    const wave *current = htch_get(game->world, game->wave, game->ids.wave);
    return current != NULL && current->next.id != 0 ? current->next
                                                    : htch_pool_of(game->world, FIRST_WAVE);
}

/* Takes over an open of `pool`, which may be none. */
static void hold_wave(game_state *game, htch_pool pool) {
    if (game->wave_pool.id != 0) {
        htch_pool_close(game->world, game->wave_pool);
    }
    game->wave_pool = pool;
}

/* A quick-load may have put another wave on the field, and a new match has none. */
static void hold_wave_on_field(game_state *game) {
    const htch_pool pool = htch_get_pool(game->world, game->wave);
    const bool is_open = pool.id != 0 && htch_pool_open_linked(game->world, pool, NULL) == HTCH_OK;
    hold_wave(game, is_open ? pool : (htch_pool){0});
}

void waves_restart(game_state *game) {
    if (game->next_wave != WAVE_NONE) {
        htch_pool_close(game->world, game->next_wave_pool);
    }
    hold_wave_on_field(game);
    load_next(game, wave_after(game));
}

static void mark_wave(const game_state *game) {
    char label[32];
    (void)snprintf(label, sizeof label, "wave %d", game->match.wave_number);
    htch_trace_mark(game->assets, label);
}

static void begin_next(game_state *game) {
    /* Detached, the planet drifts on. The old wave's pool stays loaded until it has gone. */
    const htch_instance planet = htch_get_child(game->world, game->wave, "planet");
    if (planet.id != 0) {
        htch_set_parent(game->world, planet, (htch_instance){0});
    }
    htch_despawn(game->world, game->wave);

    game->wave = game_launch(game, game->next_wave_pool, (pose){0}, MATCH_GROUP);
    hold_wave(game, game->next_wave_pool);
    game->match.wave_number++;
    game->match.wave_age = 0;
    mark_wave(game);

    load_next(game, wave_after(game));
}

/* In a V, point first. */
static void send_rank(game_state *game, const spawner *source) {
    const float half = (float)(source->abreast - 1) / 2;
    const float inset = source->inset + half * RANK_SPACING;
    const float middle = game_random(game, inset, FIELD_WIDTH - inset);
    for (int i = 0; i < source->abreast; i++) {
        const float offset = ((float)i - half) * RANK_SPACING;
        const pose place = {middle + offset, -110 - fabsf(offset) * 0.7f, 180};
        game_launch(game, source->enemy, place, MATCH_GROUP);
    }
}

static void run_spawner(game_state *game, actor self, void *user) {
    spawner *source = self.data;
    bool *is_over = user;
    if (source->rounds == 0) {
        return;
    }
    *is_over = false;
    source->delay -= game->dt * (1 + PACE_GAIN * (float)game->match.wave_number);
    if (source->delay <= 0) {
        source->delay = source->interval;
        source->rounds--;
        send_rank(game, source);
    }
}

static void find_enemy(game_state *game, actor self, void *user) {
    (void)game;
    const hull *body = self.data;
    bool *is_over = user;
    *is_over = *is_over && body->friendly;
}

void waves_step(game_state *game) {
    bool is_over = true;
    game->match.wave_age += game->dt;
    game_each_in_order(game, game->ids.spawner, run_spawner, &is_over);
    game_each(game, game->ids.hull, find_enemy, &is_over);

    if (is_over && game->next_wave == WAVE_READY) {
        begin_next(game);
    } else if (game->next_wave == WAVE_NONE && game->clock > game->retry_time) {
        load_next(game, game->next_wave_pool); /* under --watch, the file may have been mended */
    }
}
