/* htch_check: runs what a pool's load or a scene's spawn would run on a file, but loads and spawns
 * nothing, and goes on after each fault. */
#include <string.h>

#include "assets/kind.h"
#include "base/memory.h"
#include "prefab/error_location.h"
#include "scene/inspect.h"
#include "scene/stage.h"
#include "world/rehearsal.h"

typedef struct found_fault {
    htch_fault fault;
    size_t turn; /* in which it was found */
} found_fault;

typedef struct file_check {
    fault_handler handler;
    htch_world *world;
    htch_assets *assets;
    const char *key;
    const htch_check_desc *desc;
    byte_buffer found; /* each a found_fault */
    memory_arena arena;
    saved_error base_error;
    htch_status base_status; /* of the first base that could not be read */
} file_check;

/* --- Faults --- */

/* Steps over the "file:line:column: " or "file: " that starts the last error. */
static const char *message_without_place(const char *file) {
    const char *message = htch_last_error();
    if (strncmp(message, file, strlen(file)) != 0) {
        return message;
    }
    const char *rest = message + strlen(file);
    rest += strspn(rest, ":0123456789");
    return rest[-1] == ':' && rest[0] == ' ' ? rest + 1 : message;
}

static void keep_fault(fault_handler *handler, htch_status status) {
    file_check *check = CONTAINER_OF(handler, file_check, handler);
    const error_place *place = htch__error_place();
    const char *file = place->file[0] != '\0' ? place->file : check->key;
    const found_fault found = {
        .fault = {.status = status,
                  .file = htch__arena_copy(&check->arena, file),
                  .line = place->line,
                  .column = place->column,
                  .message = htch__arena_copy(&check->arena, message_without_place(file))},
        .turn = handler->count,
    };
    check->found.failed |= found.fault.file == NULL || found.fault.message == NULL;
    htch__buffer_append(&check->found, &found, sizeof found);
}

static void ignore_fault(fault_handler *handler, htch_status status) {
    (void)handler;
    (void)status;
}

static int compare_numbers(uint64_t a, uint64_t b) {
    return (a > b) - (a < b);
}

static int compare_places(const htch_fault *a, const htch_fault *b) {
    const int order = strcmp(a->file, b->file);
    return order != 0 ? order
                      : compare_numbers((uint64_t)a->line << 32 | a->column,
                                        (uint64_t)b->line << 32 | b->column);
}

static int by_place_and_turn(const void *left, const void *right) {
    const found_fault *a = left;
    const found_fault *b = right;
    const int order = compare_places(&a->fault, &b->fault);
    return order != 0 ? order : compare_numbers(a->turn, b->turn);
}

/* What was found later at the same place is the same fault again, or follows from it. */
static htch_status report_faults(file_check *check) {
    htch__buffer_sort(&check->found, sizeof(found_fault), by_place_and_turn);
    const found_fault *found = (const void *)check->found.bytes;
    const size_t count = check->found.size / sizeof *found;
    for (size_t i = 0; check->desc->on_fault != NULL && i < count; i++) {
        if (i == 0 || compare_places(&found[i - 1].fault, &found[i].fault) != 0) {
            call_guard *guard = htch__assets_call_guard(check->assets);
            const call_scope outer = htch__guard_enter(guard, SCOPE_RESOURCE_HOOK);
            check->desc->on_fault(&found[i].fault, check->desc->user);
            htch__guard_leave(guard, outer);
        }
    }
    if (count > 0) {
        htch__error_set("%s", found->fault.message);
        htch__error_locate(found->fault.file, found->fault.line, found->fault.column);
        return found->fault.status;
    }
    if (check->base_status != HTCH_OK) {
        htch__error_restore(&check->base_error);
    }
    return check->base_status;
}

/* --- References --- */

static void tell_reference(const htch_reference *reference, void *context) {
    file_check *check = context;
    if (reference->error != NULL && check->base_status == HTCH_OK) {
        check->base_status = reference->status;
        htch__error_set("%s", reference->error);
        htch__error_locate(reference->file, reference->line, reference->column);
        htch__error_save(&check->base_error);
    }
    if (check->desc->on_reference != NULL) {
        call_guard *guard = htch__assets_call_guard(check->assets);
        const call_scope outer = htch__guard_enter(guard, SCOPE_RESOURCE_HOOK);
        check->desc->on_reference(reference, check->desc->user);
        htch__guard_leave(guard, outer);
    }
}

/* --- Prefabs --- */

static htch_status check_prefab(file_check *check) {
    prefab_reading reading = {check->assets, &check->handler, tell_reference, .context = check};
    const bool may_use_cache = check->desc->on_reference == NULL;
    prefab_blueprint blueprint;
    const htch_status status =
        htch__rehearse_prefab(check->world, &reading, check->key, may_use_cache, &blueprint);
    if (status == HTCH_OK) {
        htch__blueprint_free(&blueprint);
    }
    return status;
}

/* --- Scenes --- */

/* What the entries of one reference are checked against. */
typedef struct scene_prefab {
    prefab_blueprint blueprint; /* empty if the prefab cannot be read whole */
    const char *key;
    uint32_t max;
    uint64_t entry_count;
} scene_prefab;

/* A prefab's own faults are for a check of that prefab. */
static htch_status rehearse(const file_check *check, const char *key, scene_prefab *out) {
    fault_handler ignoring = {.on_fault = ignore_fault};
    prefab_reading reading = {.assets = check->assets, .faults = &ignoring};
    prefab_blueprint blueprint;
    const htch_status status = htch__rehearse_prefab(check->world, &reading, key, true, &blueprint);
    if (status != HTCH_OK) {
        return htch__excuse(&ignoring, status);
    }
    if (blueprint.is_partial) {
        htch__blueprint_free(&blueprint);
        return HTCH_OK;
    }
    *out = (scene_prefab){blueprint, key, htch__rehearse_max(check->world, key, &blueprint), 0};
    return HTCH_OK;
}

/* Recycling cannot help here, since a scene's entries all start together. */
static void check_room(file_check *check, const scene_document *document, scene_prefab *prefabs) {
    for (uint32_t i = 0; i < document->entry_count; i++) {
        const scene_entry *entry = &document->entries[i];
        scene_prefab *used = &prefabs[entry->prefab];
        const bool is_root = entry->node == NULL || entry->node->string.length == 0;
        if (used->key != NULL && is_root && used->entry_count++ == used->max) {
            htch__error_set("%s is full: the scene needs more than its max of %u", used->key,
                            (unsigned)used->max);
            htch__locate_value(document->root, entry->values);
            (void)htch__excuse(&check->handler, HTCH_FULL);
        }
    }
}

static htch_status check_values(file_check *check, const scene_document *document,
                                const scene_prefab *prefabs, batch_pool *pools) {
    prefab_blueprint unknown;
    htch_status status = htch__rehearse_unknown(check->world, &unknown);
    if (status != HTCH_OK) {
        return status;
    }
    for (uint32_t i = 0; i < document->reference_count; i++) {
        pools[i].blueprint = prefabs[i].key != NULL ? &prefabs[i].blueprint : &unknown;
    }
    status = htch__stage_rehearse(check->world, document, pools, &check->handler);
    htch__blueprint_free(&unknown);
    return status;
}

static htch_status check_entries(file_check *check, const scene_document *document) {
    const size_t count = document->reference_count;
    scene_prefab *prefabs = htch__arena_alloc(&check->arena, count * sizeof *prefabs);
    batch_pool *pools = htch__arena_alloc(&check->arena, count * sizeof *pools);
    if (prefabs == NULL || pools == NULL) {
        return HTCH_NO_MEMORY;
    }
    htch_status status = HTCH_OK;
    for (const scene_reference *at = document->references; at != NULL && status == HTCH_OK;
         at = at->next) {
        status = at->is_spawned ? rehearse(check, at->key, &prefabs[at->index]) : HTCH_OK;
    }
    if (status == HTCH_OK) {
        check_room(check, document, prefabs);
        status = check_values(check, document, prefabs, pools);
    }
    for (size_t i = 0; i < count; i++) {
        htch__blueprint_free(&prefabs[i].blueprint);
    }
    return status;
}

static htch_status check_scene(file_check *check) {
    scene_document *document = NULL;
    htch_status status =
        htch__scene_read_now(check->assets, check->key, &check->handler, &document);
    if (status == HTCH_OK) {
        htch__scene_visit_references(document->uses, tell_reference, check);
        status = check_entries(check, document);
    }
    htch__scene_free(document);
    return status;
}

/* --- The call --- */

static htch_status check_file(file_check *check) {
    const bool is_prefab = strcmp(htch_key_type(check->assets, check->key), "prefab") == 0;
    const htch_status status = is_prefab ? check_prefab(check) : check_scene(check);
    if (status == HTCH_INVALID) {
        return status;
    }
    if (htch__excuse(&check->handler, status) != HTCH_OK || check->found.failed) {
        return htch__no_memory_in(check->key);
    }
    return report_faults(check);
}

htch_status htch_check(htch_world *world, const char *key, const htch_check_desc *desc) {
    static const htch_check_desc defaults = {0};
    htch_status status = htch__world_check_request(world, __func__);
    clean_key clean;
    if (status == HTCH_OK) {
        status = htch__key_clean(key, &clean);
    }
    if (status != HTCH_OK) {
        return status;
    }
    htch_assets *assets = htch_world_assets(world);
    file_check check = {
        .handler.on_fault = keep_fault,
        .world = world,
        .assets = assets,
        .key = clean.text,
        .desc = desc != NULL ? desc : &defaults,
        .found.allocator = htch__assets_allocator(assets),
        .arena.allocator = htch__assets_allocator(assets),
    };
    status = check_file(&check);
    htch__buffer_free(&check.found);
    htch__arena_free(&check.arena);
    return status;
}
