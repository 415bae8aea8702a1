/* The game's pools, for the overlay and the terminal. */
#ifndef DEMO_POOL_TABLE_H
#define DEMO_POOL_TABLE_H

#include <hatchery/hatchery.h>

#define MAX_POOL_ROWS 64

typedef struct pool_row {
    htch_pool pool;
    char name[12];
    htch_pool_stats stats;
} pool_row;

typedef struct pool_table {
    htch_world *world;
    pool_row rows[MAX_POOL_ROWS];
    size_t count;
} pool_table;

/* Gives each prefab under shooter/, a mod's too, a row. */
void pool_table_open(pool_table *table, htch_world *world);
void pool_table_refresh(pool_table *table);
/* False for a base, and for a pool that has not been needed yet. */
bool pool_row_is_used(const pool_row *row);
void pool_table_print(const pool_table *table);

#endif
