#include "assets/entry.h"

#include <stdio.h>
#include <string.h>

#include "assets/state.h"
#include "base/memory.h"
#include "files/key.h"

static size_t entry_size(const char *key, const char *cache_key, const char *mount) {
    return sizeof(asset_entry) + strlen(key) + 1 + strlen(cache_key) + 1 + strlen(mount) + 1;
}

/* Returns where the copy ends. */
static char *copy_to(char *place, const char *text) {
    const size_t size = strlen(text) + 1;
    memcpy(place, text, size);
    return place + size;
}

/* The key as its file spells it, with any `#name` as it was asked for. */
static const char *own_spelling(const asset_kind *kind, const char *key, const file_source *source,
                                char *room, size_t size) {
    if (source == NULL) {
        return key;
    }
    const char *fragment = htch__kind_fragment(kind, key);
    if (fragment[0] == '\0') {
        return htch__source_key(source);
    }
    (void)snprintf(room, size, "%s%s", htch__source_key(source), fragment);
    return room;
}

asset_entry *htch__entry_create(htch_assets *assets, const asset_kind *kind, const char *key,
                                const char *cache_key, file_source *source) {
    char room[FOLDED_KEY_MAX + KEY_MAX + 1];
    const char *spelling = own_spelling(kind, key, source, room, sizeof room);
    const char *mount = kind->is_part && source != NULL ? htch__source_mount(source) : "";
    asset_entry *entry = htch__calloc(assets->allocator, 1, entry_size(spelling, cache_key, mount));
    if (entry == NULL) {
        return NULL;
    }
    char *place = copy_to(entry->key, spelling);
    entry->cache_key = place;
    place = copy_to(place, cache_key);
    entry->mount = place;
    (void)copy_to(place, mount);

    entry->assets = assets;
    entry->kind = kind;
    entry->state = ENTRY_WORKING;
    entry->holds = 1;
    entry->serial = ++assets->loader.entry_count;
    entry->created_at = htch__trace_time(assets->tracing.recorder);
    entry->checked_epoch = assets->index.epoch;
    htch__list_init(&entry->dependents);
    htch__list_init(&entry->waiting_dependents);
    htch__list_init(&entry->waiters);
    htch__list_init(&entry->linking.unsearched);
    entry->group = (entry_group){.leader = entry, .size = 1};
    htch__list_init(&entry->group.exits);
    entry->linking.indirect_keys.allocator = assets->allocator;
    entry->content.job = (asset_job){
        .kind = kind,
        .allocator = assets->allocator,
        .limits = &assets->limits,
        .key = entry->key,
        .wants_another_round = true,
    };
    entry->content.arena.allocator = assets->allocator;
    if (source != NULL) {
        entry->source = htch__source_retain(source);
        entry->content.file_size = htch__source_size(source);
    }
    return entry;
}

void htch__entry_free(asset_entry *entry) {
    const htch_allocator *allocator = entry->assets->allocator;
    entry_content *content = &entry->content;
    if (content->job.data != NULL) {
        entry->kind->free_data(entry->assets, &content->job);
    }
    if (entry->handle.id != 0) {
        htch__handles_remove(&entry->assets->asset_handles, entry->handle.id);
    }
    htch__source_release(entry->source);
    htch__free(allocator, content->edges, content->edge_capacity * sizeof(entry_edge *));
    htch__table_free(&entry->linking.indirect_keys);
    htch__arena_free(&content->arena);
    htch__string_free(allocator, content->draft_key);
    htch__string_free(allocator, entry->failure.cause);
    htch__free(allocator, entry, entry_size(entry->key, entry->cache_key, entry->mount));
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

    declared_edges *declared = &entry->declared;
    if (declared->last != NULL) {
        declared->last->next_declared = edge;
    } else {
        declared->first = edge;
    }
    declared->last = edge;
    if (index != NULL) {
        *index = (uint32_t)(entry->content.edge_count + declared->count);
    }
    declared->count++;
    return HTCH_OK;
}

bool htch__entry_adopt_edges(asset_entry *entry) {
    entry_content *content = &entry->content;
    declared_edges *declared = &entry->declared;
    if (declared->count == 0) {
        return true;
    }
    entry_edge **edges =
        htch__grow(entry->assets->allocator, content->edges, &content->edge_capacity,
                   content->edge_count + declared->count, sizeof(entry_edge *));
    if (edges == NULL) {
        return false;
    }
    content->edges = edges;
    for (entry_edge *edge = declared->first; edge != NULL; edge = edge->next_declared) {
        edges[content->edge_count++] = edge;
    }
    *declared = (declared_edges){0};
    return true;
}

struct file_system *htch__job_files(const asset_job *job) {
    return htch__job_entry(job)->assets->files;
}

const asset_entry *htch__job_part(const asset_job *job, uint32_t index) {
    return htch__job_entry(job)->content.edges[index]->target;
}

const void *htch__part_data(const asset_entry *part) {
    return part->content.job.data;
}
