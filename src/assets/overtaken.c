/* A game may mount, unmount or put between a request and the next update, and expect the change to
 * reach the load's dependencies. A reference that such a change overtakes is therefore followed
 * again, and if a round has used it, the rounds start anew. */
#include "assets/overtaken.h"

#include "assets/failure.h"
#include "assets/state.h"
#include "assets/types/kinds.h"

static bool is_overtaken(const entry_edge *edge) {
    const asset_entry *target = edge->target;
    if (target == NULL) {
        return false;
    }
    const bool has_right_kind =
        edge->reference.kind != NULL ||
        htch__kind_is_certain(target->assets, edge->chosen_key, target->kind);
    return !has_right_kind || htch__entry_is_overtaken(target);
}

static size_t first_followed_edge(const asset_entry *entry) {
    return entry->kind->part != NULL ? 1 : 0;
}

/* Only a kind that has a part can start anew without reading its file again. */
static void restart_rounds(asset_entry *entry) {
    asset_job *job = &entry->content.job;
    htch__entry_detach_edges(entry, 1);
    entry->content.edge_count = 1;
    htch__uses_free(&entry->assets->index, &entry->content.choices);
    htch__failure_clear(entry);
    if (job->data != NULL) {
        entry->kind->free_data(entry->assets, job);
    }
    job->data = NULL;
    job->data_size = 0;
    job->round = 0;
    job->wants_another_round = true;
}

void htch__load_take_back_overtaken(asset_entry *entry) {
    for (size_t i = first_followed_edge(entry); i < entry->content.edge_count; i++) {
        entry_edge *edge = entry->content.edges[i];
        if (is_overtaken(edge)) {
            entry->must_restart = entry->must_restart || edge->target->kind->is_part;
            htch__edge_detach(edge, DROP_AND_CACHE);
            htch__edge_update(edge);
        }
    }
    if (entry->must_restart && htch__entry_own_part(entry) != NULL) {
        restart_rounds(entry);
    }
    if (entry->failure.status == HTCH_OK) {
        entry->next_edge = first_followed_edge(entry);
    }
    entry->must_refollow = false;
    entry->must_restart = false;
    entry->has_refollowed = true;
    htch__list_remove(&entry->queue_link);
    htch__list_push(&entry->assets->loader.followed, &entry->queue_link);
}

static void recheck(asset_entry *entry) {
    while (htch__check_files_of(entry)) {
    }
    for (size_t i = first_followed_edge(entry); i < entry->content.edge_count; i++) {
        const entry_edge *edge = entry->content.edges[i];
        while (edge->target != NULL && htch__check_files_of(edge->target)) {
        }
        if (is_overtaken(edge)) {
            htch__entry_queue_refollow(entry);
        }
    }
}

/* Checking one entry can take any other out of the list, so they wait in one of their own. */
void htch__loads_recheck(htch_assets *assets) {
    list_node *followed = &assets->loader.followed;
    list_node waiting;
    htch__list_init(&waiting);
    htch__list_splice(&waiting, followed);
    htch__assets_lock(assets);
    for (list_node *node; (node = htch__list_pop(&waiting)) != NULL;) {
        asset_entry *entry = CONTAINER_OF(node, asset_entry, queue_link);
        if (htch__entry_can_refollow(entry)) {
            htch__list_push(followed, node);
            recheck(entry);
        }
    }
    htch__assets_unlock(assets);
}
