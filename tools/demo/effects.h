/* Stars, comets, trails and sparks. Each machine makes its own. */
#ifndef DEMO_EFFECTS_H
#define DEMO_EFFECTS_H

#include "game.h"

#define STAR_KEY "shooter/effects/star.prefab"

void effects_fill_sky(game_state *game);
void effects_step(game_state *game);
/* An emitter's on_spawn. */
void effects_burst(const htch_hook_event *event, void *user);

#endif
