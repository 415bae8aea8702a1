/* What one life keeps for the values that were set on it: strings, lists, assets and prefabs.
 *
 * A store in which some life holds anything sends every death the slow way, which is where the
 * values are let go. So the short ways need not ask. */
#ifndef HTCH_WORLD_HELD_VALUES_H
#define HTCH_WORLD_HELD_VALUES_H

#include "assets/holds.h"
#include "world/pool/links.h"

/* One field's value. */
typedef struct held_value {
    struct held_value *next; /* of the same life */
    pool_record *pool;       /* whose memory it counts as */
    struct held_part *parts;
    uint32_t offset, size; /* of the field in its object */
    uint8_t bytes[];       /* as they were set */
} held_value;

/* NULL when out of memory. */
held_value *htch__held_create(htch_world *world, pool_record *pool, uint32_t offset, uint32_t size);
void htch__held_free(htch_world *world, held_value *held);

/* Each gives NULL or false when out of memory. */
void *htch__held_allocate(htch_world *world, held_value *held, size_t size);
bool htch__held_add_asset(htch_world *world, held_value *held, htch_asset asset);
bool htch__held_add_link(htch_world *world, held_value *held, held_prefab *link);
/* Notes that the pool at this address, in `bytes` or in a list, was set as "@?key". */
bool htch__held_add_deferred(htch_world *world, held_value *held, const uint8_t *address);
/* Appends those addresses, each as a uintptr_t. */
void htch__held_list_deferred(const held_value *held, byte_buffer *addresses);

/* Gives the value to the slot's life, in place of any for that field. The store has SIDE_HELD. */
void htch__held_attach(htch_world *world, slot_ref slot, held_value *held);
/* The value that the slot's life has for the field at `offset`, or NULL. */
const held_value *htch__held_find(slot_ref slot, uint32_t offset);
/* Lets go of all that an ended life held. Only for a store that has `holding_lives`. */
void htch__held_release(htch_world *world, slot_ref slot);

/* Both add the assets and prefabs that are held: by one value, and by all of a slot's. */
void htch__held_list(const held_value *held, hold_list *list, asset_holder holder);
void htch__held_list_life(slot_ref slot, hold_list *list, asset_holder holder);

#endif
