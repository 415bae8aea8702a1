#include "prefab/references.h"

#include "base/memory.h"

reference_collector htch__collector_begin(reference_list *list, struct file_system *files,
                                          memory_arena *keys) {
    return (reference_collector){
        .list = list,
        .files = files,
        .keys = keys,
        .seen = htch__value_map(keys->allocator),
        .by_key.allocator = keys->allocator,
        .deferred_by_key.allocator = keys->allocator,
        .links.allocator = keys->allocator,
    };
}

void htch__collector_end(reference_collector *collector) {
    htch__value_map_free(&collector->seen);
    htch__table_free(&collector->by_key);
    htch__table_free(&collector->deferred_by_key);
    htch__table_free(&collector->links);
}

static bool number_link(reference_collector *collector, value *link) {
    folded_key folded;
    htch__key_fold(link->reference.key, &folded);
    const value *first = htch__table_get(&collector->links, folded.text);
    if (first != NULL) {
        link->reference.index = first->reference.index;
        return true;
    }
    reference_list *list = collector->list;
    const value **links = htch__grow(collector->keys->allocator, list->links, &list->link_capacity,
                                     list->link_count + 1, sizeof(const value *));
    if (links == NULL) {
        return false;
    }
    list->links = links;
    link->reference.index = (uint32_t)list->link_count;
    links[list->link_count++] = link;
    const char *name = htch__arena_string(&collector->seen.arena, folded.text, folded.length);
    return name != NULL && htch__table_set(&collector->links, name, link);
}

static htch_status add_new(reference_collector *collector, const value_layer *written, value *out) {
    file_reference read;
    const htch_status status = htch__document_resolve(written->origin->document, collector->files,
                                                      written->content, &read);
    if (status != HTCH_OK) {
        htch__origin_append(written->origin);
        return status;
    }
    string_table *by_key = read.is_deferred ? &collector->deferred_by_key : &collector->by_key;
    const value *same = htch__table_get(by_key, read.key.text);
    if (same != NULL) {
        out->reference = same->reference;
        return HTCH_OK;
    }
    reference_list *list = collector->list;
    prefab_reference *items = htch__grow(collector->keys->allocator, list->items, &list->capacity,
                                         list->count + 1, sizeof *items);
    if (items == NULL) {
        return HTCH_NO_MEMORY;
    }
    list->items = items;
    out->reference = (value_reference){
        .key = htch__arena_string(collector->keys, read.key.text, read.key.length),
        .index = (uint32_t)list->count,
        .is_link = read.names_prefab && !read.is_deferred,
        .is_deferred = read.is_deferred,
    };
    items[list->count++] = (prefab_reference){.written = written->content, .merged = out};
    if (out->reference.key == NULL || (out->reference.is_link && !number_link(collector, out))) {
        return HTCH_NO_MEMORY;
    }
    const bool is_kept =
        list->count <= REFERENCE_PLACES_MAX || htch__table_set(by_key, out->reference.key, out);
    return is_kept ? HTCH_OK : HTCH_NO_MEMORY;
}

htch_status htch__collector_add(reference_collector *collector, const value_layer *written,
                                value *out) {
    out->kind = VALUE_REFERENCE;
    if (collector->list->count >= REFERENCE_PLACES_MAX) {
        return add_new(collector, written, out);
    }
    value_reference *known =
        htch__value_map_entry(&collector->seen, written->content, sizeof *known);
    if (known == NULL) {
        return HTCH_NO_MEMORY;
    }
    out->reference = *known;
    const htch_status status = known->key == NULL ? add_new(collector, written, out) : HTCH_OK;
    if (status == HTCH_OK) {
        *known = out->reference;
    }
    return status;
}

void htch__references_free(const htch_allocator *allocator, reference_list *list) {
    htch__free(allocator, list->items, list->capacity * sizeof(prefab_reference));
    htch__free(allocator, list->links, list->link_capacity * sizeof(const value *));
    *list = (reference_list){0};
}

size_t htch__references_memory(const reference_list *list) {
    return list->capacity * sizeof(prefab_reference) + list->link_capacity * sizeof(const value *);
}
