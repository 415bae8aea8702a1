/* Random play at a node whose pools are open, the same on every run. Start with `{.node = node}`.
 */
#ifndef HTCH_SUPPORT_RANDOM_PLAY_H
#define HTCH_SUPPORT_RANDOM_PLAY_H

#include "support/net_node.h"

#define RANDOM_PLAY_SIZE 512

typedef struct random_play {
    net_node *node;
    uint64_t random;
    htch_instance lives[RANDOM_PLAY_SIZE]; /* some have ended */
} random_play;

/* Spawns, activates, syncs, reparents and despawns, `moves` times in all, and then updates. */
void random_play_frame(random_play *play, size_t moves);

#endif
