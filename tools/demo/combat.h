/* Guns, hits and wrecks. */
#ifndef DEMO_COMBAT_H
#define DEMO_COMBAT_H

#include "game.h"

void combat_step(game_state *game);
/* A wreck's on_despawn. */
void combat_leave_wreck(const htch_hook_event *event, void *user);

#endif
