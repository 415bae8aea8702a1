#include "world/hooks.h"

#include <string.h>

#include "base/error.h"
#include "base/limits.h"
#include "world/pool/table.h"

/* What htch_hook_sibling finds behind the event. */
typedef struct hook_call {
    htch_hook_event event;
    const object_layout *layout;
    uint8_t *object;
} hook_call;

typedef void (*hook_function)(const htch_hook_event *event, void *user);

static hook_call begin_call(htch_world *world, slot_ref slot) {
    return (hook_call){
        .event = {.world = world, .pool = slot.page->store->pool->id},
        .layout = slot.page->store->layout,
        .object = htch__slot_object(slot),
    };
}

static void call_hook(hook_call *call, const object_part *part, hook_function hook) {
    if (hook != NULL) {
        call->event.data = call->object + part->offset;
        hook(&call->event, part->type->desc.user);
    }
}

void *htch_hook_sibling(const htch_hook_event *event, htch_component component) {
    if (event == NULL) {
        htch__error_set("htch_hook_sibling needs the event that the hook was given");
        return NULL;
    }
    const hook_call *call = (const hook_call *)event;
    const uint32_t offset = htch__layout_offset(call->layout, component);
    return offset != NO_OFFSET ? call->object + offset : NULL;
}

static void destroy_parts(hook_call *call, uint32_t count) {
    for (uint32_t i = count; i-- > 0;) {
        const object_part *part = &call->layout->parts[i];
        call_hook(call, part, part->type->desc.on_destroy);
    }
}

static bool matches_template(const hook_call *call) {
    for (uint32_t i = 0; i < call->layout->reset_count; i++) {
        const byte_span span = call->layout->resets[i];
        if (memcmp(call->object + span.offset, call->layout->template + span.offset, span.size) !=
            0) {
            return false;
        }
    }
    return true;
}

static COLD void undo_create(hook_call *call, uint32_t created, const object_part *culprit) {
    htch__error_prepend("%s: on_create of component \"%s\" failed: ",
                        htch__pool_at(call->event.world, call->event.pool)->key,
                        culprit->type->desc.name);
    saved_error error;
    htch__error_save(&error);
    destroy_parts(call, created);
    htch__error_restore(&error);
}

static bool create_part(hook_call *call, uint32_t index) {
    const object_part *part = &call->layout->parts[index];
    const htch_component_desc *desc = &part->type->desc;
    if (desc->on_create == NULL) {
        return true;
    }
    call->event.data = call->object + part->offset;
    htch__error_clear();
    if (!desc->on_create(&call->event, desc->user)) {
        htch__error_set("%s", htch__hook_failure_reason());
        undo_create(call, index, part);
        return false;
    }
    if (!matches_template(call)) {
        htch__error_set("it wrote outside the kept fields, which every spawn resets; declare the "
                        "field with HTCH_KEPT_FIELD, or set it in on_spawn");
        undo_create(call, index + 1, part);
        return false;
    }
    return true;
}

bool htch__hooks_create(htch_world *world, slot_ref slot) {
    hook_call call = begin_call(world, slot);
    const call_scope outer = htch__gate_enter(world->gate, SCOPE_RESOURCE_HOOK);
    bool created = true;
    for (uint32_t i = 0; i < call.layout->part_count && created; i++) {
        created = create_part(&call, i);
    }
    htch__gate_leave(world->gate, outer);
    return created;
}

void htch__hooks_destroy(htch_world *world, slot_ref slot) {
    hook_call call = begin_call(world, slot);
    const call_scope outer = htch__gate_enter(world->gate, SCOPE_RESOURCE_HOOK);
    destroy_parts(&call, call.layout->part_count);
    htch__gate_leave(world->gate, outer);
}

/* While the depth is above zero, despawns wait in the queue. */
static call_scope enter_hook(htch_world *world) {
    world->hook_depth++;
    return htch__gate_enter(world->gate, SCOPE_CALLBACK);
}

static void leave_hook(htch_world *world, call_scope outer) {
    htch__gate_leave(world->gate, outer);
    world->hook_depth--;
}

void htch__hooks_spawn(htch_world *world, slot_ref slot) {
    hook_call call = begin_call(world, slot);
    call.event.instance = htch__slot_handle(slot);
    const call_scope outer = enter_hook(world);
    for (uint32_t i = 0; i < call.layout->part_count; i++) {
        const object_part *part = &call.layout->parts[i];
        call_hook(&call, part, part->type->desc.on_spawn);
    }
    leave_hook(world, outer);
}

void htch__hooks_despawn(htch_world *world, slot_ref slot) {
    hook_call call = begin_call(world, slot);
    call.event.instance = htch__slot_handle(slot);
    call.event.reason = htch__slot_reason(slot);
    const htch_reason outer_reason = world->ending_reason;
    world->ending_reason = call.event.reason;
    const call_scope outer = enter_hook(world);
    for (uint32_t i = call.layout->part_count; i-- > 0;) {
        const object_part *part = &call.layout->parts[i];
        call_hook(&call, part, part->type->desc.on_despawn);
    }
    leave_hook(world, outer);
    world->ending_reason = outer_reason;
}

void htch__hooks_init(htch_world *world, slot_ref slot, const htch_spawn_desc *desc, size_t index) {
    const htch_spawn_event event = {
        .world = world,
        .pool = slot.page->store->pool->id,
        .instance = htch__slot_handle(slot),
        .index = index,
    };
    const call_scope outer = enter_hook(world);
    desc->init(&event, desc->user);
    leave_hook(world, outer);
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
