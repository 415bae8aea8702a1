#include "play.h"

#include "autopilot.h"
#include "combat.h"
#include "effects.h"
#include "motion.h"
#include "quick_save.h"
#include "ship.h"
#include "waves.h"

#define MATCH_KEY "shooter/match.prefab"
#define LIVES 3
#define RESPAWN_DELAY 1.5f
#define GAME_OVER_DELAY 5

/* These, and all that they link to, stay prewarmed for the whole game. The rest come and go with
 * the waves. */
static const char *const standing_pools[] = {
    MATCH_KEY,
    BOOKMARK_KEY,
    SHIP_KEY,
    STAR_KEY,
    "shooter/shots/laser.prefab",
    "shooter/effects/exhaust.prefab",
    "shooter/effects/explosion.prefab",
    "shooter/effects/spark.prefab",
};

static void on_opened(const htch_open_event *event, void *user) {
    if (event->status != HTCH_OK && event->status != HTCH_SHUT_DOWN) {
        game_fail(user, event->error);
    }
}

bool play_open(game_state *game, htch_assets *assets, bool is_spectator) {
    *game = (game_state){.assets = assets, .is_spectator = is_spectator};
    /* The cap keeps a mistake in a mod from filling the memory. */
    const htch_policy policy = {.max = 2000, .memory_release_ttl = 8};
    if (htch_world_create(assets, &(htch_world_desc){.policy = &policy}, &game->world) != HTCH_OK ||
        !components_register(game->world, game, &game->ids)) {
        return false;
    }
    const htch_open_desc desc = {.on_complete = on_opened, .user = game};
    for (size_t i = 0; i < COUNT_OF(standing_pools); i++) {
        const htch_pool pool = htch_pool_of(game->world, standing_pools[i]);
        if (htch_pool_open_linked(game->world, pool, &desc) != HTCH_OK) {
            return false;
        }
    }
    if (!is_spectator) {
        waves_restart(game);
    }
    return true;
}

void play_new_match(game_state *game, bool is_demo) {
    htch_despawn_group(game->world, MATCH_GROUP);
    game->match = (match){.lives = LIVES, .is_demo = is_demo};
    game->shipless_time = 0;
    waves_restart(game);
    ship_launch(game);
}

void play_begin(game_state *game) {
    effects_fill_sky(game);
    if (!game->is_spectator) {
        game->scoreboard = game_launch(game, htch_pool_of(game->world, MATCH_KEY), (pose){0}, 0);
        play_new_match(game, true);
    }
}

static void replace_lost_ship(game_state *game) {
    if (game->shipless_time == 0) {
        game->match.lives--;
    }
    game->shipless_time += game->dt;
    if (game->match.lives > 0 && game->shipless_time > RESPAWN_DELAY) {
        game->shipless_time = 0;
        ship_launch(game);
    } else if (game->shipless_time > GAME_OVER_DELAY) {
        play_new_match(game, true);
    }
}

static void run_rules(game_state *game) {
    if (game->match.is_demo) {
        game->controls = autopilot_controls(game);
    }
    ship_step(game);
    combat_step(game);
    waves_step(game);
    if (!game_is_alive(game, game->ship)) {
        replace_lost_ship(game);
    }
}

/* The score and the pause reach a spectator as a replicated component. */
static void share_match(game_state *game, actor self, void *user) {
    (void)user;
    match *shared = self.data;
    if (game->is_spectator) {
        game->match = *shared;
        game->scoreboard = self.instance;
    } else {
        *shared = game->match;
    }
}

void play_step(game_state *game) {
    if (game->dt > 0 && !game->is_loading_save) {
        game->clock += game->dt;
        motion_step(game);
        if (!game->is_spectator) {
            run_rules(game);
        }
        effects_step(game);
    }
    game_each(game, game->ids.match, share_match, NULL);
}
