/* Moves whatever has a velocity. */
#ifndef DEMO_MOTION_H
#define DEMO_MOTION_H

#include "game.h"

void motion_step(game_state *game);

#endif
