/* The player's ship and the drones that join it. */
#ifndef DEMO_SHIP_H
#define DEMO_SHIP_H

#include "game.h"

#define SHIP_KEY "shooter/ships/player.prefab"

void ship_launch(game_state *game);
void ship_step(game_state *game);
/* Whether the ship is the instance or one of its ancestors. */
bool ship_carries(const game_state *game, htch_instance instance);
bool ship_has_shield(const game_state *game);
/* Called as the ship ends, so that its drones do not end with it. */
void ship_free_drones(game_state *game);

#endif
