/* Turns the "@" strings that are left after a merge into links, dependencies and deferred
 * references. */
#ifndef HTCH_PREFAB_REFERENCES_H
#define HTCH_PREFAB_REFERENCES_H

#include "prefab/layers.h"
#include "prefab/value_map.h"

/* Each place that names a file is kept, for messages and tools. That costs far more than the text,
 * so after this many places in one prefab, only a key that is new gets one. */
#define REFERENCE_PLACES_MAX 256

/* One place in one file, however many children inherit it. */
typedef struct prefab_reference {
    const value *written; /* the string in its document */
    const value *merged;  /* its first use */
} prefab_reference;

typedef struct reference_list {
    prefab_reference *items; /* a dependency's `index` is its place here */
    size_t count, capacity;
    const value **links; /* one for each distinct prefab */
    size_t link_count, link_capacity;
} reference_list;

typedef struct reference_collector {
    reference_list *list;
    struct file_system *files;
    memory_arena *keys; /* lasts as long as the list */
    value_map seen;
    /* The merged values, once there are REFERENCE_PLACES_MAX. */
    string_table by_key, deferred_by_key;
    string_table links; /* by folded key */
} reference_collector;

reference_collector htch__collector_begin(reference_list *list, struct file_system *files,
                                          memory_arena *keys);
/* Makes `out`, which must not move afterwards, the reference that `written` holds. */
htch_status htch__collector_add(reference_collector *collector, const value_layer *written,
                                value *out);
void htch__collector_end(reference_collector *collector);

void htch__references_free(const htch_allocator *allocator, reference_list *list);
/* What the list's own arrays take. */
size_t htch__references_memory(const reference_list *list);

#endif
