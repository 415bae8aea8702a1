/* How a server or a client follows a world. With no observer, a world pays one test for each
 * activation off the fast path, and one for each update. */
#ifndef HTCH_WORLD_OBSERVER_H
#define HTCH_WORLD_OBSERVER_H

#include "world/work.h"
#include "world/world.h"

/* Any function may be NULL. Only `take_turn` may change the world or run hooks. */
typedef struct world_observer {
    /* These slots of one prefab's tree are active now, and their on_spawn hooks come next. */
    void (*activated)(struct world_observer *self, const uint32_t *slots, size_t count);
    void (*moved)(struct world_observer *self, slot_ref slot);
    /* Only for a slot that some observer has marked SLOT_OBSERVED: after its on_despawn hooks, and
     * before those of its children. */
    void (*ended)(struct world_observer *self, slot_ref slot);
    void (*take_turn)(struct world_observer *self, update_work *work);
    bool is_waiting; /* for a load, so htch_wait must go on */

    htch_world *world; /* NULL once it has shut down */
    struct world_observer *next;
    guarded_allocator guard; /* its own, because it may outlive the world */
} world_observer;

/* Allocates a zeroed struct of `size` bytes that starts with an observer, and adds that to the
 * world. NULL when out of memory. */
void *htch__observer_create(htch_world *world, size_t size);
void htch__observer_free(world_observer *observer, size_t size);

/* As htch__world_check, for a public function of a server or client, which may be NULL. */
htch_status htch__observer_check(const world_observer *observer, call_kind kind,
                                 const char *function);

void htch__observe_activation(htch_world *world, const uint32_t *slots, size_t count);
void htch__observe_move(htch_world *world, slot_ref slot);
void htch__observe_end(htch_world *world, slot_ref slot);
void htch__observers_take_turns(htch_world *world, update_work *work);
bool htch__observers_are_waiting(const htch_world *world);
void htch__observers_detach(htch_world *world);

/* `visit` may kill, but not settle or spawn. */
void htch__each_active_slot(htch_world *world, void (*visit)(slot_ref slot, void *user),
                            void *user);

#endif
