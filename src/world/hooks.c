#include "world/hooks.h"

#include <string.h>

#include "base/error.h"
#include "base/limits.h"

static const hook_entry *list_hooks(const object_layout *layout, bool is_spawn,
                                    memory_arena *arena) {
    hook_entry *hooks = htch__arena_alloc(arena, (layout->component_count + 1) * sizeof *hooks);
    size_t count = 0;
    for (uint32_t i = 0; hooks != NULL && i < layout->component_count; i++) {
        const placed_component *part =
            &layout->components[is_spawn ? i : layout->component_count - 1 - i];
        const htch_component_desc *desc = &part->type->desc;
        const hook_entry hook = {is_spawn ? desc->on_spawn : desc->on_despawn, desc->user,
                                 part->offset};
        if (hook.call != NULL) {
            hooks[count++] = hook;
        }
    }
    return hooks;
}

bool htch__hooks_list(object_store *store, const object_layout *layout, memory_arena *arena) {
    store->on_spawn = layout->has_on_spawn ? list_hooks(layout, true, arena) : NULL;
    store->on_despawn = layout->has_on_despawn ? list_hooks(layout, false, arena) : NULL;
    return layout->has_on_spawn == (store->on_spawn != NULL) &&
           layout->has_on_despawn == (store->on_despawn != NULL);
}

void *htch_hook_sibling(const htch_hook_event *event, htch_component component) {
    if (event == NULL) {
        htch__error_set("htch_hook_sibling needs the event that the hook was given");
        return NULL;
    }
    const slot_ref slot = ((const hook_call *)event)->slot;
    const uint32_t offset = htch__layout_offset(slot.page->store->layout, component);
    return offset != NO_OFFSET ? htch__slot_object(slot) + offset : NULL;
}

/* --- on_create and on_destroy --- */

static hook_call begin_resource_call(htch_world *world, slot_ref slot) {
    return (hook_call){.event = {.world = world, .pool = slot.page->store->pool->id}, .slot = slot};
}

/* Points the event at one of the object's components, and returns that component's desc. */
static const htch_component_desc *select_component(hook_call *call, uint32_t index) {
    const placed_component *part = &call->slot.page->store->layout->components[index];
    call->event.data = htch__slot_object(call->slot) + part->offset;
    return &part->type->desc;
}

static void destroy_components(hook_call *call, uint32_t count) {
    for (uint32_t i = count; i-- > 0;) {
        const htch_component_desc *desc = select_component(call, i);
        if (desc->on_destroy != NULL) {
            desc->on_destroy(&call->event, desc->user);
        }
    }
}

static bool matches_template(slot_ref slot) {
    const object_layout *layout = slot.page->store->layout;
    const uint8_t *object = htch__slot_object(slot);
    for (uint32_t i = 0; i < layout->reset_count; i++) {
        const byte_span span = layout->resets[i];
        if (memcmp(object + span.offset, layout->template + span.offset, span.size) != 0) {
            return false;
        }
    }
    return true;
}

static COLD void undo_create(hook_call *call, uint32_t created, const char *culprit) {
    htch__error_prepend(
        "%s: on_create of component \"%s\" failed: ", call->slot.page->store->pool->key, culprit);
    saved_error error;
    htch__error_save(&error);
    destroy_components(call, created);
    htch__error_restore(&error);
}

static bool create_component(hook_call *call, uint32_t index) {
    const htch_component_desc *desc = select_component(call, index);
    if (desc->on_create == NULL) {
        return true;
    }
    htch__error_clear();
    if (!desc->on_create(&call->event, desc->user)) {
        htch__error_set("%s", htch__hook_failure_reason());
        undo_create(call, index, desc->name);
        return false;
    }
    if (!matches_template(call->slot)) {
        htch__error_set("it wrote outside the kept fields, which every spawn resets; declare the "
                        "field with HTCH_KEPT_FIELD, or set it in on_spawn");
        undo_create(call, index + 1, desc->name);
        return false;
    }
    return true;
}

bool htch__hooks_create(htch_world *world, slot_ref slot) {
    hook_call call = begin_resource_call(world, slot);
    const call_scope outer = htch__guard_enter(world->call_guard, SCOPE_RESOURCE_HOOK);
    bool created = true;
    for (uint32_t i = 0; i < slot.page->store->layout->component_count && created; i++) {
        created = create_component(&call, i);
    }
    htch__guard_leave(world->call_guard, outer);
    return created;
}

void htch__hooks_destroy(htch_world *world, slot_ref slot) {
    hook_call call = begin_resource_call(world, slot);
    const call_scope outer = htch__guard_enter(world->call_guard, SCOPE_RESOURCE_HOOK);
    destroy_components(&call, slot.page->store->layout->component_count);
    htch__guard_leave(world->call_guard, outer);
}

/* --- init --- */

void htch__hooks_init(htch_world *world, slot_ref slot, const htch_spawn_desc *desc, size_t index) {
    const htch_spawn_event event = {
        .world = world,
        .pool = slot.page->store->pool->id,
        .instance = htch__slot_handle(slot),
        .index = index,
    };
    const call_scope outer = htch__hooks_enter(world);
    desc->init(&event, desc->user);
    htch__hooks_leave(world, outer);
}

htch_status htch__hooks_check_depth(const htch_world *world) {
    if (world->hook_depth >= HOOK_DEPTH_MAX) {
        return FAILURE(HTCH_TOO_LARGE,
                       "hooks are nested %d deep, which is the limit; spawn from a hook with "
                       "htch_spawn_async, or stop the chain",
                       HOOK_DEPTH_MAX);
    }
    return HTCH_OK;
}
