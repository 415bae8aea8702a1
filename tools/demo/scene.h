/* Draws the sky and every sprite. */
#ifndef DEMO_SCENE_H
#define DEMO_SCENE_H

#include "game.h"
#include "screen.h"

void scene_draw(const demo_screen *screen, game_state *game);

#endif
