#include "pool_table.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* A mod chooses the name, so only plain ASCII is kept of it. */
static void name_row(pool_row *row, const char *key) {
    const char *name = strrchr(key, '/') + 1;
    for (size_t i = 0; i + 1 < sizeof row->name && name[i] != '.'; i++) {
        const bool is_plain = name[i] >= ' ' && name[i] <= '~';
        row->name[i] = (char)(is_plain ? name[i] : '?');
    }
}

static bool add_row(const char *key, void *user) {
    pool_table *table = user;
    pool_row *row = &table->rows[table->count++];
    row->pool = htch_pool_of(table->world, key);
    name_row(row, key);
    return table->count < MAX_POOL_ROWS;
}

void pool_table_open(pool_table *table, htch_world *world) {
    *table = (pool_table){.world = world};
    htch_list(htch_world_assets(world), "shooter/**/*.prefab", add_row, table);
}

void pool_table_refresh(pool_table *table) {
    for (size_t i = 0; i < table->count; i++) {
        table->rows[i].stats = htch_pool_get_stats(table->world, table->rows[i].pool);
    }
}

bool pool_row_is_used(const pool_row *row) {
    return row->stats.loaded || row->stats.created > 0;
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

void pool_table_print(const pool_table *table) {
    puts("pool          live  idle  peak  spawned  created     KiB  release");
    for (size_t i = 0; i < table->count; i++) {
        if (pool_row_is_used(&table->rows[i])) {
            print_row(&table->rows[i]);
        }
    }
}
