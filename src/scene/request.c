/* One call of htch_scene_spawn, from its file to its completion. A worker reads and checks the
 * file. Updates then ask for all that it names, reserve its entries, and commit them. Whatever
 * fails on the way ends in the same place: the objects are given back, and the completion says why.
 */
#include <string.h>

#include "assets/kind.h"
#include "base/memory.h"
#include "prefab/error_location.h"
#include "scene/stage.h"

/* An asset or a pool that the scene keeps loaded until it completes. */
typedef struct scene_need {
    struct scene_request *request;
    const scene_reference *reference;
    asset_waiter waiter;
    htch_asset asset;
    pool_lease lease;
    htch_status status;
    const char *error; /* NULL if there was no memory to keep it */
} scene_need;

typedef struct scene_request {
    world_job job;
    htch_world *world;
    htch_assets *assets;
    memory_arena arena; /* holds this struct too */
    const char *key;
    htch_scene_desc desc;

    asset_waiter waiter;
    scene_document *document;
    byte_buffer teardowns; /* those that came before it was known what they would match */

    scene_need *needs; /* by reference */
    htch_pool *pools;  /* by reference */
    const scene_reference *unasked;
    size_t needs_left; /* asked for, and not answered yet */
    bool has_all;
    uint64_t checked_changes; /* the manager's count when the assets were last seen current */

    scene_stage stage;
    bool is_committing;
    htch_status status;
    const char *error; /* NULL where the status says it all */
} scene_request;

/* --- The file, which is read as an asset that no other request ever shares --- */

static htch_status read_on_worker(asset_job *job) {
    const scene_file file = {.allocator = job->allocator,
                             .files = htch__job_files(job),
                             .key = job->key,
                             .bytes = job->bytes,
                             .size = job->size,
                             .max_size = job->limits->json_size};
    scene_document **box = htch__calloc(job->allocator, 1, sizeof(scene_document *));
    job->data = box;
    const htch_status status = box != NULL ? htch__scene_read(&file, box) : HTCH_NO_MEMORY;
    return status == HTCH_INVALID ? HTCH_BAD_DATA : status;
}

static void free_box(htch_assets *assets, asset_job *job) {
    (void)assets;
    scene_document **box = job->data;
    htch__scene_free(*box);
    htch__free(job->allocator, box, sizeof(scene_document *));
}

static const asset_kind scene_kind = {
    .name = "scene",
    .is_leaf = true,
    .is_text = true,
    .step = read_on_worker,
    .free_data = free_box,
};

/* --- Failing --- */

/* Cancels what is still loading, and lets go of what has arrived. */
static void let_go(scene_request *request) {
    htch__assets_cancel(request->assets, &request->waiter);
    for (uint32_t i = 0; request->needs != NULL && i < request->document->reference_count; i++) {
        scene_need *need = &request->needs[i];
        htch__assets_cancel(request->assets, &need->waiter);
        htch__asset_drop(request->assets, need->asset, DROP_AND_CACHE);
        need->asset = (htch_asset){0};
        htch__lease_end(request->world, &need->lease);
    }
}

/* The first failure is the one that is reported. `error` may be NULL. It runs no game code. */
static void fail(scene_request *request, htch_status status, const char *error) {
    if (request->status != HTCH_OK) {
        return;
    }
    request->status = status;
    request->error = error != NULL ? htch__arena_copy(&request->arena, error) : NULL;
    htch__stage_release(&request->stage);
    let_go(request);
    htch__job_wake(request->world, &request->job);
}

static void fail_with_last_error(scene_request *request, htch_status status) {
    const bool has_message = status != HTCH_CANCELLED && status != HTCH_NO_MEMORY;
    fail(request, status, has_message ? htch_last_error() : NULL);
}

static bool has_group(const scene_request *request, uint32_t group) {
    const scene_document *document = request->document;
    for (uint32_t i = 0; request->desc.group == 0 && i < document->entry_count; i++) {
        if (document->entries[i].group == group) {
            return true;
        }
    }
    return false;
}

/* An entry that gives a `node` is in that child's private pool. */
static bool has_pool(const scene_request *request, uint32_t id) {
    const char *path = NULL;
    const htch_pool root = htch__batch_root_pool(request->world, (htch_pool){id}, &path);
    for (uint32_t i = 0; i < request->document->entry_count; i++) {
        const scene_entry *entry = &request->document->entries[i];
        if (request->pools[entry->prefab].id == root.id) {
            const value *node = entry->node;
            if (strcmp(node != NULL ? node->string.text : "", path) == 0) {
                return true;
            }
        }
    }
    return false;
}

static bool is_matched(const scene_request *request, teardown scope) {
    if (scope.kind == TEARDOWN_ALL ||
        (scope.kind == TEARDOWN_GROUP && scope.id == request->desc.group)) {
        return true;
    }
    return request->needs != NULL && (scope.kind == TEARDOWN_GROUP ? has_group(request, scope.id)
                                                                   : has_pool(request, scope.id));
}

static void on_teardown(world_job *job, teardown scope) {
    scene_request *request = CONTAINER_OF(job, scene_request, job);
    if (request->status != HTCH_OK) {
        return;
    }
    if (request->is_committing) {
        /* Once its instances live, a teardown ends them as it would any others. */
        request->stage.batch.is_cancelled |= request->stage.has_begun && is_matched(request, scope);
    } else if (is_matched(request, scope)) {
        fail(request, scope.reason == HTCH_REASON_SHUTDOWN ? HTCH_SHUT_DOWN : HTCH_CANCELLED, NULL);
    } else if (request->needs == NULL) {
        htch__buffer_append(&request->teardowns, &scope, sizeof scope);
    }
}

static htch_status check_early_teardowns(const scene_request *request) {
    for (size_t at = 0; at < request->teardowns.size; at += sizeof(teardown)) {
        teardown scope;
        memcpy(&scope, request->teardowns.bytes + at, sizeof scope);
        if (is_matched(request, scope)) {
            return HTCH_CANCELLED;
        }
    }
    return request->teardowns.failed ? HTCH_NO_MEMORY : HTCH_OK;
}

/* --- Completing --- */

static void destroy(scene_request *request) {
    htch__stage_free(&request->stage);
    htch__scene_free(request->document);
    htch__buffer_free(&request->teardowns);
    memory_arena arena = request->arena;
    htch__arena_free(&arena);
}

static void explain(const scene_request *request, saved_error *out) {
    if (request->error != NULL) {
        htch__error_set("%s", request->error);
    } else if (request->status == HTCH_CANCELLED) {
        htch__error_set("%s: the scene was cancelled", request->key);
    } else if (request->status == HTCH_SHUT_DOWN) {
        htch__error_set("%s: the world shut down before the scene was spawned", request->key);
    } else {
        htch__error_set("%s: out of memory", request->key);
    }
    htch__error_save(out);
}

static void call_back(const scene_request *request) {
    const htch_status status = request->status;
    htch_scene_event event = {.world = request->world, .key = request->key, .status = status};
    saved_error error;
    if (status == HTCH_OK) {
        event.count = request->document->entry_count;
        event.instances = request->stage.batch.handles;
        event.names = request->document->names;
    } else {
        explain(request, &error);
        event.error = error.text;
    }
    if (request->desc.on_complete != NULL) {
        call_guard *guard = htch__assets_call_guard(request->assets);
        const call_scope outer = htch__guard_enter(guard, SCOPE_CALLBACK);
        request->desc.on_complete(&event, request->desc.user);
        htch__guard_leave(guard, outer);
    } else if (status != HTCH_OK && status != HTCH_CANCELLED && status != HTCH_SHUT_DOWN) {
        htch__assets_log(request->assets, HTCH_LOG_ERROR, "%s", event.error);
    }
}

static void complete(scene_request *request) {
    let_go(request);
    htch__job_end(request->world, &request->job);
    call_back(request);
    destroy(request);
}

/* --- Loading what the scene names --- */

static void note_result(scene_need *need, htch_status status, const char *error) {
    scene_request *request = need->request;
    need->status = status;
    need->error = error != NULL ? htch__arena_copy(&request->arena, error) : NULL;
    if (--request->needs_left == 0) {
        htch__job_wake(request->world, &request->job);
    }
}

static void on_asset(asset_waiter *waiter, htch_status status, const char *error,
                     htch_asset asset) {
    scene_need *need = CONTAINER_OF(waiter, scene_need, waiter);
    need->asset = asset;
    note_result(need, status, error);
}

static void on_opened(const htch_open_event *event, void *user) {
    note_result(user, event->status, event->error);
}

static htch_status ask_for(scene_request *request, const scene_reference *reference) {
    scene_need *need = &request->needs[reference->index];
    *need = (scene_need){.request = request, .reference = reference, .waiter.on_done = on_asset};
    const int priority = request->desc.priority;
    if (reference->is_deferred) {
        return HTCH_OK;
    }
    htch_status status = HTCH_OK;
    if (reference->names_prefab) {
        const htch_open_desc desc = {.on_complete = on_opened, .user = need, .priority = priority};
        status = htch__lease_begin(request->world, request->pools[reference->index], &desc,
                                   &need->lease);
    } else {
        status = htch__assets_request(request->assets, reference->key, priority, &need->waiter);
    }
    request->needs_left += status == HTCH_OK;
    if (status != HTCH_OK) {
        htch__locate_value(request->document->root, reference->written);
    }
    return status;
}

static htch_status list_needs(scene_request *request) {
    const scene_document *document = request->document;
    const size_t count = document->reference_count;
    scene_need *needs = htch__arena_alloc(&request->arena, count * sizeof *needs);
    request->pools = htch__arena_alloc(&request->arena, count * sizeof *request->pools);
    if (needs == NULL || request->pools == NULL) {
        return HTCH_NO_MEMORY;
    }
    for (const scene_reference *at = document->references; at != NULL; at = at->next) {
        const htch_status status =
            at->names_prefab && !at->is_deferred
                ? htch__batch_find_pool(request->world, at->key, &request->pools[at->index])
                : HTCH_OK;
        if (status != HTCH_OK) {
            htch__locate_value(document->root, at->written);
            return status;
        }
    }
    request->needs = needs;
    request->unasked = document->references;
    request->stage.document = document;
    request->stage.pools = request->pools;
    request->job.remaining = document->entry_count;
    return check_early_teardowns(request);
}

/* Of several failures the first in the file is reported, whichever came first. A missing asset of a
 * lenient scene is logged where a value is skipped for it. */
static htch_status check_needs(scene_request *request) {
    for (uint32_t i = 0; i < request->document->reference_count; i++) {
        const scene_need *need = &request->needs[i];
        if (need->status == HTCH_OK) {
            continue;
        }
        if (need->error == NULL) {
            return HTCH_NO_MEMORY;
        }
        htch__error_set("%s", need->error);
        const value *written = need->reference->written;
        if (!request->desc.lenient || need->status != HTCH_NOT_FOUND) {
            htch__locate_value(request->document->root, written);
            return need->status;
        }
        if (need->reference->is_spawned) {
            htch__locate_value(written, written);
            htch__stage_log_skip(&request->stage);
        }
        request->pools[i] = (htch_pool){0};
    }
    request->has_all = true;
    return HTCH_OK;
}

/* A mount or a put may hide an asset after it has arrived, and then a value could not find it. */
static htch_status renew_assets(scene_request *request) {
    const uint64_t changes = htch__assets_changes(request->assets);
    htch_status status = HTCH_OK;
    for (uint32_t i = 0; changes != request->checked_changes && status == HTCH_OK &&
                         i < request->document->reference_count;
         i++) {
        const scene_need *need = &request->needs[i];
        if (need->asset.id != 0 && !htch__asset_is_current(request->assets, need->asset)) {
            htch__asset_drop(request->assets, need->asset, DROP_AND_CACHE);
            request->has_all = false;
            status = ask_for(request, need->reference);
        }
    }
    request->checked_changes = changes;
    return status;
}

/* --- Its turns in updates --- */

static htch_status load(scene_request *request, time_budget *budget) {
    htch_status status = request->needs == NULL ? list_needs(request) : HTCH_OK;
    while (status == HTCH_OK && request->unasked != NULL) {
        status = ask_for(request, request->unasked);
        request->unasked = request->unasked->next;
        if (htch__budget_is_spent(budget)) {
            break;
        }
    }
    const bool is_waiting = request->unasked != NULL || request->needs_left > 0;
    return status != HTCH_OK || is_waiting ? status : check_needs(request);
}

static bool run(world_job *job, time_budget *budget) {
    scene_request *request = CONTAINER_OF(job, scene_request, job);
    htch_status status = request->status;
    if (status == HTCH_OK && !request->has_all) {
        status = load(request, budget);
    }
    if (status == HTCH_OK && request->has_all) {
        status = renew_assets(request);
    }
    if (status == HTCH_OK && !request->has_all) {
        return request->unasked != NULL;
    }
    if (status == HTCH_OK) {
        status = htch__stage_reserve(&request->stage, budget);
        job->remaining = request->document->entry_count - request->stage.reserved;
    }
    if (status == HTCH_OK && job->remaining > 0) {
        return true;
    }
    if (status == HTCH_OK) {
        request->is_committing = true;
        status = htch__stage_commit(&request->stage);
    }
    if (status != HTCH_OK) {
        fail_with_last_error(request, status);
    }
    complete(request);
    return false;
}

static void on_file(asset_waiter *waiter, htch_status status, const char *error, htch_asset asset) {
    scene_request *request = CONTAINER_OF(waiter, scene_request, waiter);
    if (status != HTCH_OK) {
        fail(request, status, error);
        return;
    }
    scene_document **box = htch__asset_data_of(request->assets, asset, &scene_kind);
    request->document = *box;
    *box = NULL;
    htch__asset_drop(request->assets, asset, DROP_AND_FREE);
    htch__job_wake(request->world, &request->job);
}

/* --- For htch_asset_why --- */

static bool describe(const void *subject, byte_buffer *text) {
    const scene_request *request = subject;
    htch__buffer_format(text, "the scene %s, until it has spawned", request->key);
    return true;
}

static void list_holds(const world_job *job, hold_list *list) {
    const scene_request *request = CONTAINER_OF(job, scene_request, job);
    const asset_holder holder = {request, describe};
    htch__holds_add(list, request->waiter.entry, holder, 0);
    for (uint32_t i = 0; request->needs != NULL && i < request->document->reference_count; i++) {
        const scene_need *need = &request->needs[i];
        htch__holds_add(list, need->waiter.entry, holder, 0);
        htch__holds_add_asset(list, need->asset, holder, 0);
        htch__lease_list(&need->lease, list, holder);
    }
    const spawn_batch *batch = &request->stage.batch;
    for (size_t i = 0; request->stage.has_begun && i < batch->tree_count; i++) {
        htch__patch_list_holds(&batch->trees[i].patch, list, holder);
    }
}

/* --- The call --- */

static scene_request *create(htch_world *world, const char *key, const htch_scene_desc *desc) {
    htch_assets *assets = htch_world_assets(world);
    const htch_allocator *allocator = htch__assets_allocator(assets);
    memory_arena arena = {.allocator = allocator};
    scene_request *request = htch__arena_alloc(&arena, sizeof *request);
    const char *copy = htch__arena_copy(&arena, key);
    if (request == NULL || copy == NULL) {
        htch__arena_free(&arena);
        return NULL;
    }
    *request = (scene_request){
        .job = {.run = run, .on_teardown = on_teardown, .list_holds = list_holds},
        .world = world,
        .assets = assets,
        .arena = arena,
        .key = copy,
        .desc = *desc,
        .waiter.on_done = on_file,
        .checked_changes = htch__assets_changes(assets),
        .teardowns.allocator = allocator,
        .stage = {.assets = assets,
                  .desc = &request->desc,
                  .batch.world = world,
                  .arena.allocator = allocator,
                  .logged.allocator = allocator,
                  .log_arena.allocator = allocator},
    };
    return request;
}

htch_status htch_scene_spawn(htch_world *world, const char *key, const htch_scene_desc *desc) {
    static const htch_scene_desc defaults = {0};
    desc = desc != NULL ? desc : &defaults;
    htch_status status = htch__world_check_request(world, __func__);
    if (status == HTCH_OK && key == NULL) {
        status = FAILURE(HTCH_INVALID, "%s: `key` is NULL", __func__);
    }
    if (status != HTCH_OK) {
        return status;
    }
    scene_request *request = create(world, key, desc);
    if (request == NULL) {
        return HTCH_NO_MEMORY;
    }
    htch__job_begin(world, &request->job);
    if (request->status == HTCH_OK) {
        status = htch__assets_request_afresh(request->assets, &scene_kind, key, desc->priority,
                                             &request->waiter);
    } else {
        status = FAILURE(HTCH_CANCELLED,
                         "%s: the scene was cancelled, because its group or everything is being "
                         "despawned",
                         key);
    }
    if (status != HTCH_OK) {
        htch__job_end(world, &request->job);
        destroy(request);
    }
    return status;
}
