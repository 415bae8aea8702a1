/* A game's own types, each of which is a kind whose steps call the game. */
#include <string.h>

#include <hatchery/asset_type.h>

#include "assets/freshness.h"
#include "assets/state.h"
#include "assets/types/kinds.h"
#include "base/error.h"
#include "base/memory.h"
#include "files/key.h"

typedef struct custom_type {
    asset_kind kind;
    htch_type_desc desc;
    memory_arena arena; /* holds this struct and the desc's strings */
    struct custom_type *next;
} custom_type;

typedef struct custom_data {
    void *data;
    bool is_decoded;
    htch_asset *dependencies;
    size_t dependency_count;
} custom_data;

typedef struct decode_call {
    htch_decode decode;
    asset_job *job;
    bool ran_out_of_memory;
} decode_call;

/* So that a job that is not the one being decoded is refused without being touched. */
static THREAD_LOCAL decode_call *current_decode;

static const htch_type_desc *desc_of(const asset_job *job) {
    return &CONTAINER_OF(job->kind, const custom_type, kind)->desc;
}

/* --- Loading --- */

static htch_status check_reference(const char *key, htch_reference_kind kind,
                                   const char *function) {
    if (kind < HTCH_REFERENCE_DEPENDENCY || kind > HTCH_REFERENCE_DEFERRED) {
        return FAILURE(HTCH_INVALID, "%s: %d is not an htch_reference_kind", function, (int)kind);
    }
    if (kind == HTCH_REFERENCE_LINK && !htch__key_names_prefab(key)) {
        return FAILURE(HTCH_INVALID, "%s: a link is to a prefab, and %s is not one", function, key);
    }
    return HTCH_OK;
}

static reference_role role_of(const asset_job *job, htch_reference_kind kind) {
    if (kind == HTCH_REFERENCE_LINK &&
        atomic_load(&htch__job_entry(job)->assets->leaves_links_unloaded)) {
        return REFERENCE_LINK;
    }
    return kind == HTCH_REFERENCE_DEFERRED ? REFERENCE_DEFERRED : REFERENCE_DEPENDENCY;
}

static htch_status refer(const htch_decode *job, const char *key, htch_reference_kind kind,
                         const char *function) {
    decode_call *call = current_decode;
    if (call == NULL || job != &call->decode) {
        return FAILURE(HTCH_INVALID, "%s can be called only from decode, with its job", function);
    }
    if (key == NULL) {
        return FAILURE(HTCH_INVALID, "%s: `key` is NULL", function);
    }
    clean_key resolved;
    htch_status status = htch__key_resolve(call->job->key, key, &resolved);
    if (status == HTCH_OK) {
        status = check_reference(resolved.text, kind, function);
    }
    if (status != HTCH_OK) {
        return status;
    }
    const asset_reference reference = {
        .role = role_of(call->job, kind),
        .key = resolved.text,
        .written = key,
        .declared_as = kind,
    };
    current_decode = NULL; /* the game's allocator may not call this */
    status = htch__job_refer(call->job, &reference, NULL);
    current_decode = call;
    call->ran_out_of_memory = call->ran_out_of_memory || status != HTCH_OK;
    return status;
}

htch_status htch_decode_refer(htch_decode *job, const char *key, htch_reference_kind kind) {
    return refer(job, key, kind, __func__);
}

htch_status htch_decode_depend(htch_decode *job, const char *key) {
    return refer(job, key, HTCH_REFERENCE_DEPENDENCY, __func__);
}

static htch_status decode_custom(asset_job *job) {
    const htch_type_desc *desc = desc_of(job);
    custom_data *custom = htch__calloc(job->allocator, 1, sizeof *custom);
    if (custom == NULL) {
        return HTCH_NO_MEMORY;
    }
    job->data = custom;
    decode_call call = {{.key = job->key, .bytes = job->bytes, .size = job->size}, job, false};
    htch__error_clear();
    current_decode = &call;
    htch__thread_seal();
    custom->is_decoded = desc->decode(&call.decode, desc->user);
    htch__thread_unseal();
    current_decode = NULL;
    custom->data = call.decode.data;
    job->data_size = custom->is_decoded ? call.decode.data_size : 0;
    if (call.ran_out_of_memory) {
        return htch__no_memory();
    }
    if (!custom->is_decoded) {
        return FAILURE(HTCH_BAD_DATA, "decode of type \"%s\" failed: %s", desc->name,
                       htch__hook_failure_reason());
    }
    return HTCH_OK;
}

static htch_type_event event_of(htch_assets *assets, const asset_job *job) {
    const custom_data *custom = job->data;
    return (htch_type_event){assets, job->key, custom->data, custom->dependencies,
                             custom->dependency_count};
}

static bool list_dependencies(const asset_job *job) {
    custom_data *custom = job->data;
    const entry_content *content = &htch__job_entry(job)->content;
    size_t count = 0;
    while (count < content->edge_count && !content->edges[count]->reference.is_indirect) {
        count++;
    }
    if (count == 0) {
        return true;
    }
    custom->dependencies = htch__calloc(job->allocator, count, sizeof(htch_asset));
    if (custom->dependencies == NULL) {
        return false;
    }
    custom->dependency_count = count;
    for (size_t i = 0; i < count; i++) {
        const asset_entry *target = content->edges[i]->target;
        custom->dependencies[i] = target != NULL ? target->handle : (htch_asset){0};
    }
    return true;
}

static htch_status load_custom(htch_assets *assets, asset_job *job) {
    const htch_type_desc *desc = desc_of(job);
    if (!list_dependencies(job)) {
        return HTCH_NO_MEMORY;
    }
    if (desc->on_load == NULL) {
        return HTCH_OK;
    }
    const htch_type_event event = event_of(assets, job);
    htch__error_clear();
    const call_scope outer = htch__guard_enter(&assets->call_guard, SCOPE_RESOURCE_HOOK);
    const bool is_loaded = desc->on_load(&event, desc->user);
    htch__guard_leave(&assets->call_guard, outer);
    if (!is_loaded) {
        return FAILURE(HTCH_HOOK_FAILED, "on_load of type \"%s\" failed: %s", desc->name,
                       htch__hook_failure_reason());
    }
    return HTCH_OK;
}

static void unload_custom(htch_assets *assets, asset_job *job) {
    const htch_type_desc *desc = desc_of(job);
    if (desc->on_unload != NULL) {
        const htch_type_event event = event_of(assets, job);
        const call_scope outer = htch__guard_enter(&assets->call_guard, SCOPE_RESOURCE_HOOK);
        desc->on_unload(&event, desc->user);
        htch__guard_leave(&assets->call_guard, outer);
    }
}

static void free_custom(htch_assets *assets, asset_job *job) {
    const htch_type_desc *desc = desc_of(job);
    custom_data *custom = job->data;
    if (custom->is_decoded && desc->free_data != NULL) {
        const call_scope outer = htch__guard_enter(&assets->call_guard, SCOPE_SEALED);
        desc->free_data(custom->data, desc->user);
        htch__guard_leave(&assets->call_guard, outer);
    }
    htch__free(job->allocator, custom->dependencies, custom->dependency_count * sizeof(htch_asset));
    htch__free(job->allocator, custom, sizeof *custom);
}

void *htch_asset_data(htch_assets *assets, htch_asset asset) {
    const asset_entry *entry = htch__asset_read(assets, asset, __func__);
    if (entry == NULL) {
        return NULL;
    }
    if (entry->kind->step != decode_custom) {
        htch__asset_mismatch(entry, __func__, "of a type that the game registered");
        return NULL;
    }
    return ((const custom_data *)entry->content.job.data)->data;
}

/* --- Registering --- */

/* The length of the type's longest extension that `key` has, or 0. */
static size_t match_length(const custom_type *type, const char *key) {
    size_t longest = 0;
    for (const char *const *extension = type->desc.extensions; *extension != NULL; extension++) {
        if (htch__key_has_extension(key, *extension)) {
            longest = htch__max_size(longest, strlen(*extension));
        }
    }
    return longest;
}

const asset_kind *htch__custom_kind_of_key(const htch_assets *assets, const char *key,
                                           size_t *longest) {
    const asset_kind *best = NULL;
    *longest = 0;
    for (const custom_type *type = assets->custom_types; type != NULL; type = type->next) {
        const size_t length = match_length(type, key);
        if (length > *longest) {
            best = &type->kind;
            *longest = length;
        }
    }
    return best;
}

htch_status htch__check_extension(const htch_assets *assets, const char *extension) {
    if (extension[0] != '.' || extension[1] == '\0' || strpbrk(extension, "/\\") != NULL) {
        return FAILURE(HTCH_INVALID, "\"%s\" is no extension; write it like \".ogg\"", extension);
    }
    for (const custom_type *type = assets->custom_types; type != NULL; type = type->next) {
        if (match_length(type, extension) == strlen(extension)) {
            return FAILURE(HTCH_EXISTS, "the type \"%s\" has the extension \"%s\" already",
                           type->desc.name, extension);
        }
    }
    return HTCH_OK;
}

static htch_status check_type(const htch_assets *assets, const htch_type_desc *desc) {
    if (desc == NULL || desc->name == NULL || desc->name[0] == '\0' || desc->decode == NULL ||
        desc->extensions == NULL || desc->extensions[0] == NULL) {
        return FAILURE(HTCH_INVALID, "a type needs a `name`, `extensions` and `decode`");
    }
    for (const custom_type *type = assets->custom_types; type != NULL; type = type->next) {
        if (strcmp(type->desc.name, desc->name) == 0) {
            return FAILURE(HTCH_EXISTS, "the type \"%s\" is registered already", desc->name);
        }
    }
    htch_status status = HTCH_OK;
    for (size_t i = 0; status == HTCH_OK && desc->extensions[i] != NULL; i++) {
        status = htch__check_extension(assets, desc->extensions[i]);
    }
    return status;
}

static custom_type *create_type(const htch_allocator *allocator, const htch_type_desc *desc) {
    memory_arena arena = {.allocator = allocator};
    custom_type *type = htch__arena_alloc(&arena, sizeof *type);
    const char *name = htch__arena_copy(&arena, desc->name);
    const char *const *extensions = htch__arena_copy_list(&arena, desc->extensions);
    if (type == NULL || name == NULL || extensions == NULL) {
        htch__arena_free(&arena);
        return NULL;
    }
    type->kind = (asset_kind){
        .name = name,
        .step = decode_custom,
        .finish = load_custom,
        .unload = unload_custom,
        .free_data = free_custom,
    };
    type->desc = *desc;
    type->desc.name = name;
    type->desc.extensions = extensions;
    type->arena = arena;
    return type;
}

htch_status htch_type_register(htch_assets *assets, const htch_type_desc *desc) {
    htch_status status = htch__assets_admit_running(assets, CALL_CHANGE, __func__);
    if (status != HTCH_OK) {
        return status;
    }
    status = check_type(assets, desc);
    if (status != HTCH_OK) {
        htch__error_prepend("%s: ", __func__);
        return status;
    }
    custom_type *type = create_type(assets->allocator, desc);
    if (type == NULL) {
        return HTCH_NO_MEMORY;
    }
    if (assets->call_guard.is_tool) {
        type->desc.on_load = NULL;
        type->desc.on_unload = NULL;
    }
    htch__assets_lock(assets);
    type->next = assets->custom_types;
    assets->custom_types = type;
    htch__note_types_changed(assets);
    htch__assets_unlock(assets);
    /* Never written twice, because by then a worker may be reading it. */
    if (!assets->call_guard.has_worker_callbacks) {
        assets->call_guard.has_worker_callbacks = true;
    }
    return HTCH_OK;
}

void htch__custom_types_free(htch_assets *assets) {
    while (assets->custom_types != NULL) {
        memory_arena arena = assets->custom_types->arena;
        assets->custom_types = assets->custom_types->next;
        htch__arena_free(&arena);
    }
}
