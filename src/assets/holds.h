/* A list of who holds what, which is made only to answer htch_asset_why. A hold is just a count, so
 * each holder is asked to list its own. Both ends of a hold are addresses: of an asset's entry, or
 * of anything that stands between assets and the game, such as a pool's revision. */
#ifndef HTCH_ASSETS_HOLDS_H
#define HTCH_ASSETS_HOLDS_H

#include "assets/subscriber.h"

/* Appends a phrase such as "the pool of ship.prefab (1 open)", with users' text as it is. Returns
 * whether the holder lasts by itself, as an open pool does and a cached prefab does not. */
typedef bool holder_describer(const void *subject, byte_buffer *text);

typedef struct asset_holder {
    const void *subject; /* No other holder has this address. */
    holder_describer *describe;
} asset_holder;

typedef enum hold_flag {
    HOLD_LINK = 1 << 0,
    /* It usually repeats a longer chain to the same holder, and is told only if there is none. */
    HOLD_SHORTCUT = 1 << 1,
    HOLD_STAND_IN = 1 << 2, /* The holder is a world's name for the asset, and is not told. */
    HOLD_COUNTED = 1 << 3,  /* The number of such holds is worth telling. */
} hold_flag;

typedef struct listed_hold {
    const void *held;
    asset_holder holder;
    size_t count;
    uint32_t flags;
    uint32_t world; /* its subscriber's number, or 0 for the manager's own */
} listed_hold;

typedef struct hold_list {
    htch_assets *assets;
    byte_buffer holds; /* each a listed_hold */
    uint32_t world;    /* that is listing its holds now */
} hold_list;

/* Each does nothing if nothing is held. They expect the manager's lock to be held. */
void htch__holds_add(hold_list *list, const void *held, asset_holder holder, uint32_t flags);
void htch__holds_add_asset(hold_list *list, htch_asset asset, asset_holder holder, uint32_t flags);
void htch__holds_add_preload(hold_list *list, const link_preload *preload, asset_holder holder);

static inline listed_hold *htch__holds_begin(const hold_list *list) {
    return (listed_hold *)(void *)list->holds.bytes;
}

static inline size_t htch__holds_count(const hold_list *list) {
    return list->holds.size / sizeof(listed_hold);
}

#endif
