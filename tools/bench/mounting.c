/* A round mounts a zip, finds one file in it and unmounts it. */
#include <math.h>
#include <physfs.h>
#include <stdlib.h>
#include <string.h>

#include <hatchery/hatchery.h>

#include "inputs.h"
#include "meter.h"
#include "race.h"
#include "sections.h"

typedef struct mounter {
    const char *zip;
    htch_assets *assets;
} mounter;

static void *set_up(const void *zip) {
    mounter *self = must_allocate(1, sizeof *self);
    self->zip = zip;
    require(htch_assets_create(NULL, &self->assets) == HTCH_OK, "htch_assets_create");
    return self;
}

static void own_round(void *state) {
    const mounter *self = state;
    htch_file_info file;
    require(htch_mount(self->assets, self->zip, NULL) == HTCH_OK &&
                htch_file_get_info(self->assets, CROWDED_ZIP_KEY, &file) == HTCH_OK &&
                htch_unmount(self->assets, self->zip) == HTCH_OK,
            "mounting");
}

static void stock_round(void *state) {
    const mounter *self = state;
    require(PHYSFS_mount(self->zip, NULL, 1) && PHYSFS_exists(CROWDED_ZIP_KEY) &&
                PHYSFS_unmount(self->zip),
            "mounting with PhysicsFS");
}

static void tear_down(void *state) {
    mounter *self = state;
    htch_assets_destroy(self->assets);
    free(self);
}

static double bytes_while_mounted(const char *zip) {
    meter counts = {0};
    const htch_allocator allocator = meter_allocator(&counts);
    htch_assets *assets = NULL;
    require(htch_assets_create(&(htch_assets_desc){.allocator = &allocator}, &assets) == HTCH_OK,
            "htch_assets_create");
    const size_t before = counts.bytes;
    require(htch_mount(assets, zip, NULL) == HTCH_OK, "htch_mount");
    const size_t growth = counts.bytes - before;
    htch_assets_destroy(assets);
    return (double)growth;
}

/* The quickest of a few tries, which are too few to count as a flood of misses. */
static double seconds_to_suggest(const char *zip) {
    mounter *self = set_up(zip);
    require(htch_mount(self->assets, zip, NULL) == HTCH_OK, "htch_mount");
    double best = HTCH_FOREVER;
    for (int i = 0; i < 5; i++) {
        htch_file_info file;
        const double start = seconds_now();
        const htch_status status = htch_file_get_info(self->assets, CROWDED_ZIP_KEY "x", &file);
        best = fmin(best, seconds_now() - start);
        require(status == HTCH_NOT_FOUND && strstr(htch_last_error(), "did you mean") != NULL,
                "suggesting");
    }
    tear_down(self);
    return best;
}

void bench_mount(void) {
    static const runner own = {"hatchery", set_up, own_round, tear_down};
    static const runner stock = {"PhysicsFS", set_up, stock_round, tear_down};
    const runner *const runners[] = {&own, &own, &stock};
    const size_t entries = scaled(100000);
    const char *usual = crowded_zip(entries);
    const char *tenfold = crowded_zip(10 * entries);
    double best[3];
    require(PHYSFS_init(NULL) != 0, "PHYSFS_init");
    race_apart(runners, 3, (const void *[]){usual, tenfold, usual}, 3, best);
    PHYSFS_deinit();

    report_title("Mounting a zip of 100,000 entries");
    report("htch_mount, one look-up and htch_unmount", best[0] * 1e3, "ms", (target){0});
    report("speed, as times stock PhysicsFS", best[2] / best[0], "x", (target){AT_LEAST, 20});
    report("a misspelt key, with its suggestion", seconds_to_suggest(usual) * 1e3, "ms",
           (target){0});
    const double bytes = bytes_while_mounted(usual);
    report("memory for each entry", bytes / (double)entries, "bytes", (target){0});
    report("ten times the entries: time", best[1] / best[0], "x", (target){0});
    report("ten times the entries: memory", bytes_while_mounted(tenfold) / bytes, "x", (target){0});
}
