/* --host and --join. Each function but the first takes NULL for a game that is played alone. */
#ifndef DEMO_NETWORK_H
#define DEMO_NETWORK_H

#include "game.h"
#include "options.h"

typedef struct demo_network demo_network;

/* Returns NULL after game_fail(). */
demo_network *network_open(game_state *game, const demo_options *options);
/* Whether this is a host that somebody is watching. */
bool network_has_spectator(const demo_network *network);
/* Before the world's update. False once the host has gone. */
bool network_receive(demo_network *network);
/* After the rules have run. */
void network_send(demo_network *network);
void network_close(demo_network *network);

#endif
