/* Network ids and the local handles of the same lives, each found by the other. */
#ifndef HTCH_NET_ID_TABLE_H
#define HTCH_NET_ID_TABLE_H

#include <hatchery/base.h>

typedef struct id_pair {
    uint64_t key, value; /* a key of 0 is an empty place */
} id_pair;

typedef struct id_table {
    const htch_allocator *allocator;
    id_pair *by_id, *by_handle; /* two hash tables of one capacity, in one block */
    size_t count, capacity;
    uint64_t salt; /* so that a server cannot choose ids that collide */
} id_table;

void htch__ids_init(id_table *ids, const htch_allocator *allocator);
void htch__ids_free(id_table *ids);

/* Neither is 0 or there already. False when out of memory. */
bool htch__ids_add(id_table *ids, uint64_t id, htch_instance instance);
/* Returns the id that the instance had, or 0. */
uint64_t htch__ids_remove(id_table *ids, htch_instance instance);

/* Zero for one that is not there. */
uint64_t htch__id_of(const id_table *ids, htch_instance instance);
htch_instance htch__instance_of(const id_table *ids, uint64_t id);

#endif
