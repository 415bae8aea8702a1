/* Runs the components' hooks for one object, each in its scope. */
#ifndef HTCH_WORLD_HOOKS_H
#define HTCH_WORLD_HOOKS_H

#include "world/state.h"

/* This is what htch_hook_sibling finds behind the event. */
typedef struct hook_call {
    htch_hook_event event;
    slot_ref slot;
} hook_call;

/* Lists the store's on_spawn and on_despawn hooks, in the order that they run. */
bool htch__hooks_list(object_store *store, const object_layout *layout, memory_arena *arena);

/* On failure the components made so far are destroyed, and the last error names the culprit. */
bool htch__hooks_create(htch_world *world, slot_ref slot);
void htch__hooks_destroy(htch_world *world, slot_ref slot);
void htch__hooks_init(htch_world *world, slot_ref slot, const htch_spawn_desc *desc, size_t index);

/* Gives HTCH_TOO_LARGE if one more level of hooks would pass the limit. */
htch_status htch__hooks_check_depth(const htch_world *world);

/* Only a call that may change the world gets here, so its scope is no stricter than a hook's. */
static inline call_scope htch__hooks_enter(htch_world *world) {
    const call_scope outer = world->call_guard->scope;
    world->call_guard->scope = SCOPE_CALLBACK;
    world->hook_depth++;
    return outer;
}

static inline void htch__hooks_leave(htch_world *world, call_scope outer) {
    htch__guard_leave(world->call_guard, outer);
    world->hook_depth--;
}

/* Runs a store's `on_spawn` or `on_despawn` list, which is not NULL. */
static ALWAYS_INLINE void htch__hooks_run_with(htch_world *world, slot_ref slot,
                                               const hook_entry *hook, htch_reason reason,
                                               bool is_restored) {
    uint8_t *object = htch__slot_object(slot);
    hook_call call;
    call.event = (htch_hook_event){
        world, slot.page->store->pool->id, htch__slot_handle(slot), object, reason, is_restored};
    call.slot = slot;
    const call_scope outer = htch__hooks_enter(world);
    do {
        call.event.data = object + hook->offset;
        hook->call(&call.event, hook->user);
    } while ((++hook)->call != NULL);
    htch__hooks_leave(world, outer);
}

static ALWAYS_INLINE void htch__hooks_run(htch_world *world, slot_ref slot, const hook_entry *hook,
                                          htch_reason reason) {
    htch__hooks_run_with(world, slot, hook, reason, false);
}

#endif
