/* Flies the ship when nobody else does. */
#ifndef DEMO_AUTOPILOT_H
#define DEMO_AUTOPILOT_H

#include "game.h"

controls autopilot_controls(game_state *game);

#endif
