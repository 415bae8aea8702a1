/* The frame loop. */
#ifndef DEMO_APP_H
#define DEMO_APP_H

#include "game.h"
#include "network.h"
#include "options.h"
#include "overlay.h"
#include "screen.h"

typedef struct demo_app {
    demo_options options;
    demo_screen screen;
    game_state game;
    demo_network *network;
    frame_times times;
    bool hides_pools, is_done;
    uint64_t frame_start;
} demo_app;

/* Shows the loading bar and then plays, until the player quits or the frames are used up. Returns
 * false if the game failed. */
bool app_run(demo_app *app);
/* Draws the game as it stands. */
void app_draw(demo_app *app);

#endif
