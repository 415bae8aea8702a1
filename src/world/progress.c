#include "world/progress.h"

#include "world/prewarm.h"

/* A load or an open counts for this many prewarmed objects. */
#define STEP_WEIGHT 16

static uint64_t objects_to_prewarm(const list_node *pools) {
    uint64_t objects = 0;
    for (list_node *node = pools->next; node != pools; node = node->next) {
        objects += htch__prewarm_remaining(CONTAINER_OF(node, pool_record, busy_link));
    }
    return objects;
}

static uint64_t remaining_work(const htch_world *world, load_progress loads) {
    const uint64_t steps =
        loads.started - loads.finished + world->load_count + world->open_request_count;
    uint64_t objects = objects_to_prewarm(&world->busy) + objects_to_prewarm(&world->starved) +
                       objects_to_prewarm(&world->served);
    if (world->serving != NULL && !htch__list_is_linked(&world->serving->busy_link)) {
        objects += htch__prewarm_remaining(world->serving);
    }
    return steps * STEP_WEIGHT + objects;
}

double htch__progress_sample(htch_world *world) {
    progress_meter *meter = &world->progress;
    const load_progress loads = htch__assets_progress(world->assets);
    const uint64_t made = (loads.finished + meter->steps_made) * STEP_WEIGHT + meter->objects_made;
    const double done = (double)(made - meter->sampled);
    const double remaining = (double)remaining_work(world, loads);
    meter->sampled = made;
    if (remaining == 0) {
        meter->fraction = 0;
        return 1;
    }
    /* What is left of the bar is shared among the work that was left. */
    meter->fraction += (1 - meter->fraction) * done / (done + remaining);
    meter->fraction = fmin(meter->fraction, nextafterf(1, 0));
    return meter->fraction;
}

double htch_progress(htch_world *world) {
    if (htch__world_check(world, CALL_READ, __func__) != HTCH_OK) {
        return 0;
    }
    return htch__progress_sample(world);
}
