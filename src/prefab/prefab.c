/* Prefabs in the asset cache. A file is read once, as a document, which its prefab and every
 * variant share. Each round of a prefab's load finds the bases that the last one made known, and
 * the final round merges. Documents hold no other documents, so a cycle among them never reaches
 * the cache. */
#include "prefab/prefab.h"

#include <hatchery/inspect.h>

#include "assets/kind.h"
#include "assets/subscriber.h"
#include "base/error.h"
#include "base/memory.h"
#include "codec/json/json.h"
#include "prefab/merge.h"

typedef struct prefab_asset {
    merged_prefab merged;
    value_map bases;          /* of base_request, while it loads */
    uint32_t first_reference; /* the manager's number for the first of `merged.references` */
} prefab_asset;

typedef struct base_request {
    bool is_made;
    uint32_t round, index;
} base_request;

static asset_reference reference_to(const char *key, reference_role role, const value *written) {
    return (asset_reference){
        .role = role,
        .key = key,
        .written = written->string.text,
        .file = htch__value_file(written),
        .place = htch__value_place(written),
    };
}

/* --- Documents --- */

typedef struct mention_list {
    asset_job *job;
    size_t count;
    string_table by_text; /* once there are REFERENCE_PLACES_MAX */
} mention_list;

static htch_status mention(mention_list *mentions, const value *written) {
    const char *text = written->string.text;
    file_reference read;
    if (htch__table_get(&mentions->by_text, text) != NULL) {
        return HTCH_OK;
    }
    const htch_status status = htch__reference_read(htch__job_files(mentions->job), written, &read);
    if (status != HTCH_OK) {
        /* A malformed reference is an error only in a prefab that keeps it. */
        return status == HTCH_NO_MEMORY ? status : HTCH_OK;
    }
    if (++mentions->count > REFERENCE_PLACES_MAX &&
        !htch__table_set(&mentions->by_text, text, mentions)) {
        return HTCH_NO_MEMORY;
    }
    const reference_role role = read.is_deferred ? REFERENCE_DEFERRED : REFERENCE_MENTION;
    const asset_reference reference = reference_to(read.key.text, role, written);
    return htch__job_refer(mentions->job, &reference, NULL);
}

static htch_status mention_all(mention_list *mentions, const value *content) {
    const size_t count =
        htch__value_is_list(content) && content->has_at_sign ? content->list.count : 0;
    htch_status status = htch__is_reference(content) ? mention(mentions, content) : HTCH_OK;
    for (size_t i = 0; status == HTCH_OK && i < count; i++) {
        status = mention_all(mentions, &content->list.items[i]);
    }
    return status;
}

static htch_status mention_tree(mention_list *mentions, const value *node) {
    const value *components = htch__value_member(node, "components");
    const value *children = htch__value_member(node, "children");
    const size_t count =
        children != NULL && children->kind == VALUE_OBJECT ? children->list.count : 0;
    htch_status status = components != NULL ? mention_all(mentions, components) : HTCH_OK;
    for (size_t i = 0; status == HTCH_OK && i < count; i++) {
        status = mention_tree(mentions, &children->list.items[i]);
    }
    return status;
}

static htch_status read_document(asset_job *job) {
    prefab_document *document = NULL;
    const document_file file = {job->allocator,         job->key, job->bytes, job->size,
                                job->limits->json_size, NULL};
    htch_status status = htch__document_read(&file, &document);
    if (status == HTCH_BAD_DATA && !htch__key_has_prefab_extension(job->key)) {
        htch__error_append("; a base must be a prefab, and by its name this file is not one");
    }
    if (status != HTCH_OK) {
        return status;
    }
    job->data = document;
    job->data_size = document->arena.bytes;
    mention_list mentions = {.job = job, .by_text.allocator = job->allocator};
    status = mention_tree(&mentions, document->root);
    htch__table_free(&mentions.by_text);
    return status;
}

static void free_document(htch_assets *assets, asset_job *job) {
    (void)assets;
    htch__document_free(job->data);
}

static const asset_kind document_kind = {
    .name = "prefab document",
    .is_part = true,
    .is_text = true,
    .step = read_document,
    .free_data = free_document,
};

/* --- Prefabs --- */

static htch_status request_base(asset_job *job, const prefab_document *holder, const value *written,
                                base_request *request) {
    file_reference read;
    const htch_status status = htch__document_resolve(holder, NULL, written, &read);
    if (status != HTCH_OK) {
        return status;
    }
    asset_reference base = reference_to(read.key.text, REFERENCE_BASE, written);
    base.kind = &document_kind;
    *request = (base_request){.is_made = true, .round = job->round};
    job->wants_another_round = true;
    return htch__job_refer(job, &base, &request->index);
}

static htch_status find_base(void *context, const prefab_document *holder, const value *written,
                             const prefab_document **out) {
    asset_job *job = context;
    prefab_asset *asset = job->data;
    base_request *request = htch__value_map_entry(&asset->bases, written, sizeof *request);
    if (request == NULL) {
        return HTCH_NO_MEMORY;
    }
    if (!request->is_made) {
        return request_base(job, holder, written, request);
    }
    if (request->round < job->round) {
        *out = htch__part_data(htch__job_part(job, request->index));
    }
    return HTCH_OK;
}

static reference_role role_of(const value_reference *reference) {
    if (reference->is_deferred) {
        return REFERENCE_DEFERRED;
    }
    return reference->is_link ? REFERENCE_LINK : REFERENCE_DEPENDENCY;
}

static htch_status declare_references(asset_job *job, prefab_asset *asset) {
    const reference_list *list = &asset->merged.references;
    htch_status status = HTCH_OK;
    for (size_t i = 0; status == HTCH_OK && i < list->count; i++) {
        const value_reference *merged = &list->items[i].merged->reference;
        const asset_reference reference =
            reference_to(merged->key, role_of(merged), list->items[i].written);
        status = htch__job_refer(job, &reference, i == 0 ? &asset->first_reference : NULL);
    }
    return status;
}

static htch_status merge_round(asset_job *job) {
    if (job->round == 0) {
        prefab_asset *fresh = htch__alloc(job->allocator, sizeof *fresh);
        if (fresh == NULL) {
            return HTCH_NO_MEMORY;
        }
        *fresh = (prefab_asset){.bases = htch__value_map(job->allocator)};
        job->data = fresh;
    }
    prefab_asset *asset = job->data;
    const prefab_document *document = htch__part_data(htch__job_part(job, 0));
    const htch_status status =
        htch__prefab_merge(document, (base_finder){find_base, job, htch__job_files(job), NULL},
                           job->allocator, job->limits->json_size, &asset->merged);
    if (status != HTCH_OK || job->wants_another_round) {
        return status;
    }
    htch__value_map_free(&asset->bases);
    job->data_size = sizeof *asset + asset->merged.arena.bytes +
                     htch__references_memory(&asset->merged.references);
    return declare_references(job, asset);
}

static void free_prefab(htch_assets *assets, asset_job *job) {
    (void)assets;
    prefab_asset *asset = job->data;
    htch__merged_free(&asset->merged);
    htch__value_map_free(&asset->bases);
    htch__free(job->allocator, asset, sizeof *asset);
}

static const asset_kind prefab_kind = {
    .name = "prefab",
    .part = &document_kind,
    .step = merge_round,
    .free_data = free_prefab,
};

const asset_kind *htch__prefab_kind(void) {
    return &prefab_kind;
}

const prefab *htch__prefab_of(htch_assets *assets, htch_asset asset) {
    const prefab_asset *data = htch__asset_data_of(assets, asset, &prefab_kind);
    return data != NULL ? &data->merged.tree : NULL;
}

htch_asset htch__prefab_dependency(htch_assets *assets, htch_asset asset, const value *reference) {
    const prefab_asset *data = htch__asset_data_of(assets, asset, &prefab_kind);
    if (data == NULL || reference->reference.is_link) {
        return (htch_asset){0};
    }
    const uint32_t index = data->first_reference + reference->reference.index;
    return htch__asset_dependency(assets, asset, index);
}

static uint64_t position_of(const value *written) {
    return (uint64_t)written->line << 32 | written->column;
}

/* One file can reach a node twice, as its base and as an ancestor's. A value then belongs to the
 * last "components" that starts before it. */
uint32_t htch__prefab_described_node(const prefab_node *node, const value *written) {
    const components_origin *best = NULL;
    for (uint32_t i = 0; i < node->origin_count; i++) {
        const value *start = node->origins[i].written;
        if (htch__value_file(start) == htch__value_file(written) &&
            position_of(start) <= position_of(written) &&
            (best == NULL || position_of(start) >= position_of(best->written))) {
            best = &node->origins[i];
        }
    }
    return best != NULL ? best->node : 0;
}

htch_status htch_prefab_json(htch_assets *assets, htch_asset asset,
                             void (*receive)(const char *text, size_t size, void *user),
                             void *user) {
    if (assets == NULL || receive == NULL) {
        return FAILURE(HTCH_INVALID, "htch_prefab_json: `assets` and `receive` cannot be NULL");
    }
    call_guard *guard = htch__assets_call_guard(assets);
    const htch_status status = htch__guard_check(guard, CALL_READ, __func__);
    if (status != HTCH_OK) {
        return status;
    }
    const char *key = htch_asset_key(assets, asset);
    if (key == NULL) {
        return FAILURE(HTCH_STALE, "htch_prefab_json: the handle names no loaded asset");
    }
    const prefab *tree = htch__prefab_of(assets, asset);
    if (tree == NULL) {
        return FAILURE(HTCH_INVALID, "%s is not a prefab", key);
    }
    byte_buffer text = {.allocator = htch__assets_allocator(assets)};
    htch__json_write(&text, tree->root, (json_style){.indented = true, .escape_at = true});
    const bool is_whole = !text.failed;
    if (is_whole) {
        htch__guard_give_text(guard, SCOPE_CALLBACK, &text, receive, user);
    }
    htch__buffer_free(&text);
    return is_whole ? HTCH_OK : htch__no_memory();
}
