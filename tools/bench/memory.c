#include "memory.h"

#include "meter.h"
#include "scene.h"
#include "sections.h"

static void spawn_all(const scene *game, size_t count, bool has_timer_and_group) {
    for (size_t i = 0; i < count; i++) {
        const htch_spawn_desc desc = {.auto_despawn = 1 + (double)(i % 9000) / 1000, .group = 1};
        htch_spawn(game->world, game->pool, has_timer_and_group ? &desc : NULL, NULL);
    }
    require(scene_live(game) == count, "filling the pool");
}

double bookkeeping_bytes(size_t count, bool has_timer_and_group) {
    meter held = {0};
    const htch_allocator allocator = meter_allocator(&held);
    const scene game = scene_open(&(scene_desc){.prewarm = count, .allocator = &allocator});
    spawn_all(&game, count, has_timer_and_group);
    const double each = (double)held.bytes / (double)count - (double)sizeof(plain_object);
    scene_close(&game);
    return each;
}

/* The pool grows on demand, with timers and groups, and is released by its TTL. */
static double share_returned(size_t count) {
    const scene game = scene_open(&(scene_desc){.policy = {.memory_release_ttl = 1}});
    const double before = resident_bytes();
    spawn_all(&game, count, true);
    htch_pool_close(game.world, game.pool);
    const double peak = resident_bytes();
    while (htch_pool_get_stats(game.world, game.pool).bytes > 0) {
        htch_update(game.world, 1.0 / 60);
    }
    const double after = resident_bytes();
    scene_close(&game);
    return (peak - after) / (peak - before);
}

void bench_memory(void) {
    const size_t count = scaled(1000000);
    report_title("Memory, with 1,000,000 objects");
    report("resident growth returned after the release", 100 * share_returned(count), "%",
           (target){AT_LEAST, 95});
    report("bookkeeping for each object", bookkeeping_bytes(count, false), "bytes",
           (target){AT_MOST, 16});
    report("the same with a timer and a group", bookkeeping_bytes(count, true), "bytes",
           (target){AT_MOST, 32});
}
