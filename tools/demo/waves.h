/* Each wave is a prefab that links to its enemies, so opening its pool loads them all. The next
 * wave loads while this one is played, and the last one's pools count down to their release. */
#ifndef DEMO_WAVES_H
#define DEMO_WAVES_H

#include "game.h"

/* Goes back to the first wave, which begins as soon as it has loaded. */
void waves_restart(game_state *game);
void waves_step(game_state *game);

#endif
