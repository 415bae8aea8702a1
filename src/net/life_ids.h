/* Network ids and the local handles of the same lives, each found by the other. */
#ifndef HTCH_NET_LIFE_IDS_H
#define HTCH_NET_LIFE_IDS_H

#include <hatchery/base.h>

typedef struct id_pair {
    uint64_t key, value; /* a key of 0 is an empty place */
} id_pair;

typedef struct life_ids {
    const htch_allocator *allocator;
    id_pair *by_id, *by_handle; /* two hash tables of one capacity, in one block */
    size_t count, capacity;
    uint64_t salt; /* so that a server cannot choose ids that collide */
} life_ids;

void htch__ids_init(life_ids *ids, const htch_allocator *allocator);
void htch__ids_free(life_ids *ids);

/* Neither is 0 or there already. False when out of memory. */
bool htch__ids_add(life_ids *ids, uint64_t id, htch_instance instance);
/* Returns the id that the instance had, or 0. */
uint64_t htch__ids_remove(life_ids *ids, htch_instance instance);

/* Zero for one that is not there. */
uint64_t htch__id_of(const life_ids *ids, htch_instance instance);
htch_instance htch__instance_of(const life_ids *ids, uint64_t id);

#endif
