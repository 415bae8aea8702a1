/* Turns the entries of a scene whose files have all arrived into a batch of reserved trees. */
#ifndef HTCH_SCENE_STAGE_H
#define HTCH_SCENE_STAGE_H

#include "scene/document.h"
#include "world/scene_seam.h"

typedef struct scene_stage {
    htch_assets *assets;
    const scene_document *document;
    const htch_scene_desc *desc;
    const htch_pool *pools; /* by reference; none for a prefab that is skipped */
    spawn_batch batch;      /* It has a tree for each entry, and a pool for each reference. */
    memory_arena arena;
    uint32_t laid_out, reserved; /* how many entries are done */
    bool has_begun;
    fault_handler *faults; /* only in a rehearsal */
    /* The causes that a lenient scene has logged. */
    string_table logged;
    memory_arena log_arena;
} scene_stage;

/* Reserves entries until all are done or the budget is spent. Messages have a place in the scene.
 */
htch_status htch__stage_reserve(scene_stage *stage, time_budget *budget);
/* Recycles, and brings every entry alive. */
htch_status htch__stage_commit(scene_stage *stage);
/* Gives back the objects of a stage that was not committed. It runs no game code. */
void htch__stage_release(scene_stage *stage);
void htch__stage_free(scene_stage *stage);

/* Tells `faults` all that would fail the reserving of the entries, but for a pool's `max`. It
 * reserves nothing, so of `pools`, which are by reference, only the blueprints are set. */
htch_status htch__stage_rehearse(htch_world *world, const scene_document *document,
                                 batch_pool *pools, fault_handler *faults);

/* Logs the last error as a warning, unless one with the same cause has been logged. */
void htch__stage_log_skip(scene_stage *stage);

#endif
