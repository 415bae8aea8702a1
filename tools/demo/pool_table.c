#include "pool_table.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A mod chooses the name, so only plain ASCII is kept of it. */
static void name_row(pool_row *row) {
    const char *slash = strrchr(row->key, '/');
    const char *name = slash != NULL ? slash + 1 : row->key;
    const size_t length = strcspn(name, ".");
    for (size_t i = 0; i + 1 < sizeof row->name && i < length; i++) {
        const bool is_plain = name[i] >= ' ' && name[i] <= '~';
        row->name[i] = (char)(is_plain ? name[i] : '?');
    }
}

static int by_key(const void *left, const void *right) {
    return strcmp(((const pool_row *)left)->key, ((const pool_row *)right)->key);
}

pool_table pool_table_of(htch_world *world) {
    htch_pool pools[MAX_POOL_ROWS];
    const size_t count = htch_world_pools(world, pools, MAX_POOL_ROWS);
    pool_table table = {0};
    for (size_t i = 0; i < count && i < MAX_POOL_ROWS; i++) {
        const htch_pool_stats stats = htch_pool_get_stats(world, pools[i]);
        if (stats.loaded || stats.created > 0) {
            pool_row *row = &table.rows[table.count++];
            *row = (pool_row){.key = htch_pool_key(world, pools[i]), .stats = stats};
            name_row(row);
        }
    }
    qsort(table.rows, table.count, sizeof *table.rows, by_key);
    return table;
}

static void print_row(const pool_row *row) {
    const htch_pool_stats *stats = &row->stats;
    printf("%-12s %5u %5u %5u %8" PRIu64 " %8" PRIu64 " %7.1f", row->name, stats->live, stats->idle,
           stats->peak, stats->spawned, stats->created, (double)stats->bytes / 1024);
    if (isfinite(stats->release_in)) {
        printf("  in %.1f s", stats->release_in);
    }
    puts(stats->loaded ? "" : "  released");
}

void pool_table_print(htch_world *world) {
    const pool_table table = pool_table_of(world);
    puts("pool          live  idle  peak  spawned  created     KiB  release");
    for (size_t i = 0; i < table.count; i++) {
        print_row(&table.rows[i]);
    }
}
