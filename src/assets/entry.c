#include "assets/entry.h"

#include <stdio.h>
#include <string.h>

#include "assets/manager.h"
#include "base/memory.h"
#include "files/key.h"

htch_status htch__resolve_key(htch_assets *assets, const char *key, file_source **out) {
    *out = NULL;
    clean_key file;
    htch__key_file(key, &file);
    return htch__files_resolve(assets->files, file.text, out);
}

const char *htch__choose_key(htch_assets *assets, const asset_reference *reference) {
    if (reference->fallbacks[0] == NULL) {
        return reference->key;
    }
    for (size_t i = 0; i <= FALLBACKS_MAX; i++) {
        const char *key = i == 0 ? reference->key : reference->fallbacks[i - 1];
        if (key == NULL) {
            break;
        }
        file_source *source = NULL;
        const htch_status status = htch__resolve_key(assets, key, &source);
        htch__source_release(source);
        if (status != HTCH_NOT_FOUND) {
            return status == HTCH_OK ? key : NULL;
        }
    }
    return reference->key;
}

static size_t entry_size(const char *key, const char *cache_key) {
    return sizeof(asset_entry) + strlen(key) + 1 + strlen(cache_key) + 1;
}

static asset_entry *allocate_entry(htch_assets *assets, const char *key, const char *cache_key) {
    asset_entry *entry = htch__calloc(assets->allocator, 1, entry_size(key, cache_key));
    if (entry == NULL) {
        return NULL;
    }
    entry->content.key = htch__string_copy(assets->allocator, key);
    if (entry->content.key == NULL) {
        htch__free(assets->allocator, entry, entry_size(key, cache_key));
        return NULL;
    }
    const size_t key_size = strlen(key) + 1;
    memcpy(entry->key, key, key_size);
    memcpy(entry->key + key_size, cache_key, strlen(cache_key) + 1);
    entry->cache_key = entry->key + key_size;
    return entry;
}

asset_entry *htch__entry_create(htch_assets *assets, const asset_kind *kind, const char *key,
                                const char *cache_key) {
    file_source *source = NULL;
    if (htch__resolve_key(assets, key, &source) == HTCH_NO_MEMORY) {
        return NULL;
    }
    char own_spelling[FOLDED_KEY_MAX + KEY_MAX + 1];
    if (source != NULL) {
        const char *fragment = htch__key_fragment(key);
        (void)snprintf(own_spelling, sizeof own_spelling, "%s%s", htch__source_key(source),
                       fragment != NULL ? fragment : "");
    }
    asset_entry *entry = allocate_entry(assets, source != NULL ? own_spelling : key, cache_key);
    if (entry == NULL) {
        htch__source_release(source);
        return NULL;
    }
    entry->assets = assets;
    entry->kind = kind;
    entry->state = ENTRY_WAITING;
    entry->holds = 1;
    entry->source = source;
    htch__list_init(&entry->askers);
    htch__list_init(&entry->waiters);

    entry_content *content = &entry->content;
    content->job = (asset_job){
        .kind = kind,
        .allocator = assets->allocator,
        .limits = &assets->limits,
        .key = content->key,
    };
    content->arena.allocator = assets->allocator;
    content->checked_epoch = htch__assets_epoch(assets);
    if (source != NULL) {
        content->identity = htch__source_identity(source);
        content->file_size = htch__source_size(source);
    }
    return entry;
}

void htch__entry_free(asset_entry *entry) {
    const htch_allocator *allocator = entry->assets->allocator;
    entry_content *content = &entry->content;
    if (content->job.data != NULL) {
        entry->kind->free_data(entry->assets, &content->job);
    }
    htch__handles_remove(&entry->assets->asset_handles, entry->handle.id);
    htch__source_release(entry->source);
    htch__free(allocator, content->edges, content->edge_capacity * sizeof(entry_edge *));
    htch__arena_free(&content->arena);
    htch__string_free(allocator, content->key);
    htch__string_free(allocator, entry->result.error);
    htch__string_free(allocator, entry->failure.cause);
    htch__free(allocator, entry, entry_size(entry->key, entry->cache_key));
}

/* Points `*text`, unless it is NULL, at a copy. */
static bool keep_string(memory_arena *arena, const char **text) {
    if (*text == NULL) {
        return true;
    }
    *text = htch__arena_copy(arena, *text);
    return *text != NULL;
}

static bool keep_strings(memory_arena *arena, asset_reference *reference) {
    for (size_t i = 0; i < FALLBACKS_MAX; i++) {
        if (!keep_string(arena, &reference->fallbacks[i])) {
            return false;
        }
    }
    return keep_string(arena, &reference->key) && keep_string(arena, &reference->written) &&
           keep_string(arena, &reference->file);
}

htch_status htch__job_refer(asset_job *job, const asset_reference *reference, uint32_t *index) {
    asset_entry *entry = htch__job_entry(job);
    entry_edge *edge = htch__arena_alloc(&entry->content.arena, sizeof *edge);
    if (edge == NULL) {
        return HTCH_NO_MEMORY;
    }
    *edge = (entry_edge){.reference = *reference, .holder = entry};
    if (!keep_strings(&entry->content.arena, &edge->reference)) {
        return HTCH_NO_MEMORY;
    }
    if (reference->written == NULL) {
        edge->reference.written = edge->reference.key;
    }
    if (reference->file == NULL) {
        edge->reference.file = job->key;
    }

    step_result *result = &entry->result;
    if (result->last_declared != NULL) {
        result->last_declared->next_declared = edge;
    } else {
        result->first_declared = edge;
    }
    result->last_declared = edge;
    if (index != NULL) {
        *index = (uint32_t)(entry->content.edge_count + result->declared_count);
    }
    result->declared_count++;
    return HTCH_OK;
}

bool htch__entry_adopt_edges(asset_entry *entry) {
    entry_content *content = &entry->content;
    step_result *result = &entry->result;
    if (result->declared_count == 0) {
        return true;
    }
    entry_edge **edges =
        htch__grow(entry->assets->allocator, content->edges, &content->edge_capacity,
                   content->edge_count + result->declared_count, sizeof(entry_edge *));
    if (edges == NULL) {
        return false;
    }
    content->edges = edges;
    for (entry_edge *edge = result->first_declared; edge != NULL; edge = edge->next_declared) {
        edges[content->edge_count++] = edge;
    }
    result->first_declared = NULL;
    result->last_declared = NULL;
    result->declared_count = 0;
    return true;
}

const asset_entry *htch__job_part(const asset_job *job, uint32_t index) {
    return htch__job_entry(job)->content.edges[index]->target;
}

const void *htch__part_data(const asset_entry *part) {
    return part->content.job.data;
}
