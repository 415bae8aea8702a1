/* The course of the game: loading, matches, lives and the pause. */
#ifndef DEMO_PLAY_H
#define DEMO_PLAY_H

#include "game.h"

/* Makes the world and starts to load. The caller destroys `game->world`, also after a failure. */
bool play_open(game_state *game, htch_assets *assets, bool is_spectator);
/* Once the loading is done. */
void play_begin(game_state *game);
void play_new_match(game_state *game, bool is_demo);
/* Runs the rules for `game->dt`, after the world's update. */
void play_step(game_state *game);

#endif
