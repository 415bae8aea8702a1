/* The generator. Each call_*() makes one random call, and checks its outcome against the model. */
#ifndef HTCH_MODEL_CALLS_H
#define HTCH_MODEL_CALLS_H

#include "model.h"
#include "report.h"

/* Counts an operation and traces it. */
#define CALL(...) (count_operation(), TRACE(__VA_ARGS__))

/* A handle to pass, and its life unless it is stale or made up. */
typedef struct target {
    htch_instance handle;
    life *life;
} target;

/* generator.c */
void choose_calls(void);
void make_any_call(void);
void act_in_callback(life *subject);
void count_operation(void);
family *any_family(void);
target any_target(void);
uint32_t status_of_use(const life *subject);
uint32_t or_shut_down(uint32_t allowed);

/* hooks.c */
void register_components(void);
void check_objects_destroyed(void);
void on_init(const htch_spawn_event *event, void *user);

/* spawns.c */
bool binds_spawns(const teardown *ending);
void call_spawn(void);
void call_spawn_at(void);
void call_spawn_many(void);
void call_spawn_async(void);
void call_activate(void);

/* despawns.c */
void call_despawn(void);
void call_discard(void);
void call_despawn_many(void);
void call_despawn_group(void);
void call_despawn_pool(void);
void call_despawn_all(void);
void call_despawn_after(void);
void call_set_parent(void);

/* pool_calls.c */
void call_set_policy(void);
void call_open(void);
void call_close(void);
void call_grow(void);
void call_clear(void);
void call_release_unused(void);
void call_private_pool(void);

/* values.c */
void call_set_json(void);
void call_get_json(void);

/* scenes.c */
void call_scene_spawn(void);
void finish_scene_reads(void);
void check_scenes_completed(uint64_t before_update);
void check_no_scene_is_late(void);

/* saves.c */
void call_save(void);
void call_look_inside(void);

/* visits.c */
void call_each(void);

/* updates.c */
void check_completion_time(uint64_t request_update);
void on_spawn_complete(const htch_spawn_event *event, void *user);
void call_update(void);
void call_wait(void);
void call_post(void);
void check_requests_completed(uint64_t before_update);

/* polls.c */
void begin_polling(void);
double polled_time(void);
void maybe_ask_when_due(void);
htch_status poll_after(double dt);

/* manager.c */
void create_assets(const htch_allocator *allocator);
void wait_for_worker(void);
void call_load(void);
void call_sweep(void);
void check_loads_completed(uint64_t before_update);

/* episode.c */
uint64_t run_episode(uint64_t seed);

#endif
