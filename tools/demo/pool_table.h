/* The game's pools, for the overlay and the terminal. */
#ifndef DEMO_POOL_TABLE_H
#define DEMO_POOL_TABLE_H

#include <hatchery/hatchery.h>

#define MAX_POOL_ROWS 64

typedef struct pool_row {
    const char *key;
    char name[12];
    htch_pool_stats stats;
} pool_row;

typedef struct pool_table {
    pool_row rows[MAX_POOL_ROWS];
    size_t count;
} pool_table;

/* Gives a row to each pool that has been needed, a mod's too, in the order of their keys. */
pool_table pool_table_of(htch_world *world);
void pool_table_print(htch_world *world);

#endif
