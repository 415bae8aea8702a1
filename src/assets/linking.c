#include "assets/linking.h"

#include "assets/cache.h"
#include "assets/graph.h"
#include "assets/state.h"

/* --- Holding all that links reach --- */

bool htch__linking_queue_search(entry_edge *edge) {
    if (!htch__edge_is_link(edge) || !edge->target->has_links) {
        return false;
    }
    htch__list_remove(&edge->search_link);
    htch__list_push(&edge->holder->linking.unsearched, &edge->search_link);
    return true;
}

static bool declare_links_of(asset_entry *entry, const asset_entry *prefab) {
    string_table *declared = &entry->linking.indirect_keys;
    for (size_t i = 0; i < prefab->content.edge_count; i++) {
        asset_reference link = prefab->content.edges[i]->reference;
        if (link.role != REFERENCE_LINK || htch__table_get(declared, link.key) != NULL) {
            continue;
        }
        link.role = REFERENCE_DEPENDENCY;
        link.declared_as = HTCH_REFERENCE_LINK;
        link.is_indirect = true;
        if (htch__job_refer(&entry->content.job, &link, NULL) != HTCH_OK ||
            !htch__table_set(declared, entry->declared.last->reference.key, entry)) {
            return false;
        }
    }
    return true;
}

bool htch__linking_search(asset_entry *entry) {
    bool has_memory = true;
    for (list_node *node; (node = htch__list_pop(&entry->linking.unsearched)) != NULL;) {
        const entry_edge *edge = CONTAINER_OF(node, entry_edge, search_link);
        has_memory = has_memory && declare_links_of(entry, edge->target);
    }
    has_memory = has_memory && htch__entry_adopt_edges(entry);
    entry->declared = (declared_edges){0};
    return has_memory;
}

/* --- Knowing which entries lead to links --- */

asset_entry *htch__linking_mark(asset_entry *entry) {
    graph_walk walk;
    htch__walk_begin(&walk, entry);
    for (asset_entry *current = entry; current != NULL; current = current->walk.next) {
        const bool is_news = current == entry || !current->content.leads_to_links;
        const list_node *dependents = &current->dependents;
        current->content.leads_to_links = true;
        for (list_node *node = dependents->next; is_news && node != dependents; node = node->next) {
            const entry_edge *edge = CONTAINER_OF(node, entry_edge, holder_link);
            htch__walk_add(&walk, current, htch__edge_is_link(edge) ? NULL : edge->holder);
        }
    }
    return htch__walk_keep(entry)->next_member;
}

/* --- What a world needs, to treat these links as it does a prefab's --- */

static bool leads_on(const entry_edge *edge) {
    if (edge->target == NULL || edge->reference.is_indirect) {
        return false;
    }
    return htch__edge_is_link(edge) || edge->target->content.leads_to_links;
}

bool htch__asset_next_link(htch_assets *assets, htch_asset asset, size_t *cursor, asset_link *out) {
    const entry_content *content = &htch__cache_entry(assets, asset)->content;
    while (content->leads_to_links && *cursor < content->edge_count) {
        const entry_edge *edge = content->edges[(*cursor)++];
        if (leads_on(edge)) {
            *out = (asset_link){.key = edge->target->key, .is_prefab = htch__edge_is_link(edge)};
            return true;
        }
    }
    return false;
}

static bool is_linked_to(const asset_entry *entry) {
    const list_node *dependents = &entry->dependents;
    for (list_node *node = dependents->next; node != dependents; node = node->next) {
        const entry_edge *edge = CONTAINER_OF(node, entry_edge, holder_link);
        const bool is_step = htch__edge_is_link(edge) || leads_on(edge);
        if (is_step && edge->holder->is_published && !htch__entry_is_unheld(edge->holder)) {
            return true;
        }
    }
    return false;
}

/* The cache has only the latest entry of a key, but the index has every user of its file. */
htch_asset htch__assets_find_linked(htch_assets *assets, const char *key) {
    folded_key folded;
    htch__key_fold(key, &folded);
    htch_asset newest = {0};
    htch__assets_lock(assets);
    const indexed_file *file = htch__table_get(&assets->index.by_key, folded.text);
    for (list_node *node = file != NULL ? file->uses.next : NULL;
         file != NULL && node != &file->uses; node = node->next) {
        const file_use *use = CONTAINER_OF(node, file_use, link);
        if (use == &use->entry->own_file && use->entry->is_published && is_linked_to(use->entry)) {
            newest = use->entry->handle;
        }
    }
    htch__assets_unlock(assets);
    return newest;
}
