/* What is written over the field: the score, the banners and the loading bar. */
#ifndef DEMO_HUD_H
#define DEMO_HUD_H

#include "game.h"
#include "screen.h"

void hud_draw_loading(const demo_screen *screen, float done);
void hud_draw(const demo_screen *screen, game_state *game);

#endif
