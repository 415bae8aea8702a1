/* A load's memory is known only when it ends, so each is admitted on an estimate from its file's
 * size. Many small files are under way at once, and of large ones just enough to keep every worker
 * busy. */
#include "bulk.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "heap.h"
#include "keys.h"
#include "terminal.h"

#define MIB ((uint64_t)1 << 20)
#define ROOMY_BYTES (128 * MIB)
#define LARGEST_TEXTURE (1024 * MIB)
#define DEFLATE_BEST_RATIO 1032
#define MOST_UNDER_WAY 128
/* This thread may wait milliseconds for a core, and the workers must not run dry meanwhile. They
 * pause by themselves when their results pile up. */
#define QUEUED_FOR_EACH_WORKER 4
/* Sweeping often keeps the work in the processor's cache, but a heavy cache may hold textures that
 * the next assets share. */
#define FEW_BETWEEN_SWEEPS 32
#define MOST_BETWEEN_SWEEPS 1024
#define LIGHT_CACHE_BYTES (2 * MIB)

typedef struct bulk bulk;

typedef struct job {
    bulk *owner;
    struct job *next;
    bulk_result result;
    char *error;
    uint64_t estimate;
} job;

struct bulk {
    session *tool;
    const string_set *keys;
    size_t started, visited;
    uint64_t estimate;     /* of all that are under way */
    uint64_t memory_limit; /* which only a load on its own may pass */
    job *waiting;          /* made, but not yet admitted */
    job *ended;
    htch_asset kept; /* the latest with dependencies: its neighbours tend to share them */
};

static uint64_t size_of_file(const session *tool, const char *key) {
    htch_file_info file;
    return htch_file_get_info(tool->assets, key, &file) == HTCH_OK ? file.size : 0;
}

/* What has dependencies needs no estimate: those load one asset after another, and the workers
 * pause when their results pile up. */
static job *new_job(bulk *all) {
    const char *key = all->keys->items[all->started];
    const char *type = htch_key_type(all->tool->assets, key);
    job *made = htch__array_new(1, sizeof *made);
    made->owner = all;
    made->result = (bulk_result){.index = all->started, .key = key};
    made->result.type = type != NULL ? type : "bytes";
    const bool is_texture = strcmp(made->result.type, "texture") == 0;
    made->result.may_refer = !is_texture && strcmp(made->result.type, "bytes") != 0;
    if (!made->result.may_refer) {
        const uint64_t size = size_of_file(all->tool, key);
        const uint64_t ratio = is_texture ? DEFLATE_BEST_RATIO : 1;
        made->estimate = size < LARGEST_TEXTURE / ratio ? size * ratio : LARGEST_TEXTURE;
    }
    return made;
}

static bool has_room_for(const bulk *all, const job *next) {
    const size_t under_way = all->started - all->visited;
    const uint64_t total = all->estimate + next->estimate;
    if (total <= ROOMY_BYTES) {
        return under_way < MOST_UNDER_WAY;
    }
    const bool workers_need_it = under_way < QUEUED_FOR_EACH_WORKER * (size_t)all->tool->workers;
    return under_way == 0 || (workers_need_it && total <= all->memory_limit);
}

static void end_job(job *ended, htch_status status, const char *error) {
    ended->error = htch__copy_of(error);
    const session *tool = ended->owner->tool;
    ended->result.file_size = status == HTCH_OK
                                  ? htch_asset_get_info(tool->assets, ended->result.asset).file_size
                                  : size_of_file(tool, ended->result.key);
    ended->result.status = status;
    ended->result.error = ended->error;
    ended->next = ended->owner->ended;
    ended->owner->ended = ended;
}

static void on_loaded(const htch_load_event *event, void *user) {
    job *ended = user;
    ended->result.asset = event->asset;
    end_job(ended, event->status, event->error);
}

static void start_jobs(bulk *all) {
    while (all->started < all->keys->count && !ferror(stdout)) {
        job *next = all->waiting != NULL ? all->waiting : new_job(all);
        all->waiting = has_room_for(all, next) ? NULL : next;
        if (all->waiting != NULL) {
            return;
        }
        all->started++;
        all->estimate += next->estimate;
        const htch_load_desc desc = {.on_complete = on_loaded, .user = next};
        const htch_status status =
            htch_load_async(all->tool->assets, next->result.key, &desc, NULL);
        if (status != HTCH_OK) {
            end_job(next, status, htch_last_error());
        }
    }
}

static void release(const bulk *all, htch_asset asset) {
    if (asset.id != 0) {
        htch_asset_release(all->tool->assets, asset);
    }
}

static bool is_time_to_sweep(const bulk *all) {
    if (all->visited % FEW_BETWEEN_SWEEPS != 0) {
        return false;
    }
    return all->visited % MOST_BETWEEN_SWEEPS == 0 ||
           htch_assets_get_stats(all->tool->assets).bytes < LIGHT_CACHE_BYTES;
}

/* What has dependencies is mostly left to the memory budget, and the rest is freed at once. */
static void retire(bulk *all, job *done) {
    if (done->result.may_refer) {
        release(all, all->kept);
        all->kept = done->result.asset;
    } else {
        release(all, done->result.asset);
    }
    all->visited++;
    all->estimate -= done->estimate;
    /* While a load is under way, the memory that a sweep frees is kept for the next. */
    start_jobs(all);
    if (!done->result.may_refer || is_time_to_sweep(all)) {
        htch_assets_sweep(all->tool->assets);
    }
    free(done->error);
    free(done);
}

static uint64_t memory_limit(void) {
    const uint64_t total = uv_get_total_memory();
    const uint64_t allowed = uv_get_constrained_memory();
    return (allowed != 0 && allowed < total ? allowed : total) / 2;
}

void htch__bulk_load(session *tool, const string_set *keys,
                     void (*visit)(const bulk_result *result, void *user), void *user) {
    bulk all = {.tool = tool, .keys = keys, .memory_limit = memory_limit()};
    start_jobs(&all);
    while (all.visited < all.started) {
        htch__progress_show(all.visited, keys->count);
        while (all.ended == NULL) {
            uv_run(&tool->loop, UV_RUN_ONCE);
        }
        job *done = all.ended;
        all.ended = done->next;
        visit(&done->result, user);
        retire(&all, done);
    }
    release(&all, all.kept);
    free(all.waiting);
    htch__progress_hide();
}
