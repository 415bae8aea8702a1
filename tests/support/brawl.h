/* Random play at a site whose pools are open, the same on every run. Start with `{.site = site}`.
 */
#ifndef HTCH_SUPPORT_BRAWL_H
#define HTCH_SUPPORT_BRAWL_H

#include "support/site.h"

#define BRAWL_SIZE 512

typedef struct net_brawl {
    net_site *site;
    uint64_t random;
    htch_instance lives[BRAWL_SIZE]; /* some have ended */
} net_brawl;

/* Spawns, activates, syncs, reparents and despawns, `moves` times in all, and then updates. */
void brawl_frame(net_brawl *brawl, size_t moves);

#endif
