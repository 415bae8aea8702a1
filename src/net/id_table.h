/* Network ids and the local handles of the same instances, each found by the other. The table grows
 * and shrinks a little with each change, so no call takes longer because it is large. */
#ifndef HTCH_NET_ID_TABLE_H
#define HTCH_NET_ID_TABLE_H

#include <hatchery/base.h>

typedef struct id_table {
    const htch_allocator *allocator;
    struct id_row **pages;
    size_t page_capacity;
    uint32_t count;     /* of pairs, which fill the first rows */
    uint32_t row_count; /* each row is also a bucket */
    uint32_t mask;      /* the fewest low bits that can number the rows */
    uint64_t salt;      /* so that a server cannot choose ids that collide */
} id_table;

void htch__ids_init(id_table *ids, const htch_allocator *allocator);
void htch__ids_free(id_table *ids);

/* Neither the id nor the handle is 0, or there already. False when out of memory. */
bool htch__ids_add(id_table *ids, uint64_t id, htch_instance instance);
/* Returns the id that the instance had, or 0. It never allocates. */
uint64_t htch__ids_remove(id_table *ids, htch_instance instance);

/* Both give zero for one that is not there. */
uint64_t htch__id_of(const id_table *ids, htch_instance instance);
htch_instance htch__instance_of(const id_table *ids, uint64_t id);

#endif
