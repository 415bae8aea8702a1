/* Each wave is a prefab that links to its enemies, so a linked open prewarms them all. The next
 * wave loads while this one is played, and the last one's pools count down to their release. */
#ifndef DEMO_WAVES_H
#define DEMO_WAVES_H

#include "game.h"

/* Loads the wave that follows the one on the field, or the first if there is none. */
void waves_restart(game_state *game);
void waves_step(game_state *game);

#endif
