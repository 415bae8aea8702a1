/* Dependencies alone cannot form a cycle, so each cycle has the link of a game's asset in it, and
 * all its members lead to links. No other entry is ever looked at here.
 *
 * The members load as any others do, until they wait only for one another. One step on the owning
 * thread then finishes them all, dependencies first. If one of them fails, those that hold it are
 * unloaded again before that step ends, so no request ever gets an asset that lacks a link.
 *
 * Counting holds would never free them. A member that loses a hold therefore joins the cache's
 * queues as if it were unheld, and when its turn comes a walk sees whether it is still wanted. */
#include "assets/cycles.h"

#include "assets/failure.h"
#include "assets/graph.h"
#include "assets/loader.h"
#include "assets/reload.h"
#include "assets/state.h"

static asset_entry *awaited_by(const entry_edge *edge) {
    return htch__list_is_linked(&edge->wait_link) ? edge->target : NULL;
}

static void hold_members(asset_entry *members) {
    for (asset_entry *member = members; member != NULL; member = member->next_member) {
        htch__entry_hold(member);
    }
}

static void drop_members(asset_entry *members) {
    for (asset_entry *member = members, *next; member != NULL; member = next) {
        next = member->next_member;
        htch__entry_drop(member, DROP_AND_CACHE);
    }
}

/* --- Seeing that a cycle waits for nothing else --- */

/* Walks all that `start` waits for, and returns the first that can go on by itself, or NULL. */
static asset_entry *find_obstacle(asset_entry *start, uint64_t check) {
    graph_walk walk;
    htch__walk_begin(&walk, start);
    for (asset_entry *entry = start; entry != NULL; entry = entry->walk.next) {
        for (size_t i = 0; i < entry->content.edge_count; i++) {
            asset_entry *awaited = awaited_by(entry->content.edges[i]);
            htch__walk_add(&walk, entry, awaited);
            if (awaited != NULL && awaited != start &&
                (awaited->state != ENTRY_WAITING || awaited->unsettled == 0 ||
                 awaited->linking.blocked_in == check)) {
                return awaited;
            }
        }
    }
    return NULL;
}

/* --- Failing together --- */

static const entry_edge *first_failing_edge(const asset_entry *entry) {
    for (size_t i = 0; i < entry->content.edge_count; i++) {
        const entry_edge *edge = entry->content.edges[i];
        if (edge->target != NULL && edge->target->failure.status != HTCH_OK) {
            return edge;
        }
    }
    return NULL;
}

static void spread_failures(asset_entry *members) {
    for (bool has_spread = true; has_spread;) {
        has_spread = false;
        for (asset_entry *member = members; member != NULL; member = member->next_member) {
            const entry_edge *edge =
                member->failure.status == HTCH_OK ? first_failing_edge(member) : NULL;
            if (edge != NULL) {
                htch__failure_inherit(member, edge);
                has_spread = true;
            }
        }
    }
}

/* Unlocks. */
static void take_back(asset_entry *member) {
    htch_assets *assets = member->assets;
    htch__reload_abandon(member);
    if (member->kind->unload != NULL) {
        htch__assets_unlock(assets);
        member->kind->unload(assets, &member->content.job);
        htch__assets_lock(assets);
    }
    htch__entry_set_state(member, ENTRY_FAILED);
    htch__cache_forget(member);
    htch__list_remove(&member->queue_link);
    htch__list_remove(&member->reload.link);
}

/* Among the failed, only the edges that explain a failure stay, and those form no cycle. */
static void leave_cycle(asset_entry *member) {
    member->is_published = false;
    member->game_holds = 0;
    for (size_t i = 0; i < member->content.edge_count; i++) {
        entry_edge *edge = member->content.edges[i];
        if (edge != member->failure.blamed && edge->target != NULL &&
            edge->target->state == ENTRY_FAILED && edge->target->content.leads_to_links) {
            htch__edge_detach(edge, DROP_AND_CACHE);
            htch__edge_update(edge);
        }
    }
}

/* `members` has dependents first. Unlocks. */
static void fail_holders_of_failures(asset_entry *members) {
    spread_failures(members);
    for (asset_entry *member = members; member != NULL; member = member->next_member) {
        if (member->state == ENTRY_LOADED && member->failure.status != HTCH_OK) {
            take_back(member);
        }
    }
    for (asset_entry *member = members; member != NULL; member = member->next_member) {
        if (member->state == ENTRY_FAILED) {
            leave_cycle(member);
        }
    }
}

/* --- Finishing together --- */

/* A prefab has nothing left to do, so its handle can work in the on_load of what links to it. */
static void prepare_member(asset_entry *member) {
    htch__entry_set_state(member, ENTRY_WORKING);
    if (member->failure.status == HTCH_OK && !htch__entry_reserve_handle(member)) {
        htch__failure_record(member, HTCH_NO_MEMORY);
    }
    member->is_published = member->handle.id != 0 && member->kind == member->assets->prefab_kind;
    for (size_t i = 0; i < member->content.edge_count; i++) {
        entry_edge *edge = member->content.edges[i];
        if (htch__edge_is_link(edge) && awaited_by(edge) != NULL) {
            htch__list_remove(&edge->wait_link);
            member->unsettled--;
        }
    }
}

/* Returns the members, with the last to be finished first. Unlocks. */
static asset_entry *finish_in_order(asset_entry *unfinished) {
    asset_entry *finished = NULL;
    while (unfinished != NULL) {
        for (asset_entry **place = &unfinished; *place != NULL;) {
            asset_entry *member = *place;
            if (member->unsettled > 0) {
                place = &member->next_member;
                continue;
            }
            *place = member->next_member;
            member->next_member = finished;
            finished = member;
            htch__load_finish(member);
        }
    }
    return finished;
}

/* A change of source may have given a member more to do since this was queued. */
static void finish_on_owner(work_item *item) {
    asset_entry *start = CONTAINER_OF(item, asset_entry, work);
    if (start->holds == 0) {
        htch__entry_discard(start);
        return;
    }
    if (!htch__list_is_empty(&start->linking.unsearched) ||
        find_obstacle(start, ++start->assets->cycles.checks) != NULL) {
        htch__load_route(start);
        return;
    }
    asset_entry *members = htch__walk_keep(start);
    hold_members(members);
    for (asset_entry *member = members; member != NULL; member = member->next_member) {
        prepare_member(member);
    }
    spread_failures(members);
    members = finish_in_order(members);
    fail_holders_of_failures(members);
    drop_members(members);
}

void htch__cycles_check(work_item *item) {
    cycle_state *cycles = CONTAINER_OF(item, cycle_state, check);
    const uint64_t check = ++cycles->checks;
    for (list_node *node = cycles->closers.next; node != &cycles->closers; node = node->next) {
        asset_entry *closer = CONTAINER_OF(node, asset_entry, linking.closer_link);
        if (closer->state != ENTRY_WAITING || closer->linking.blocked_in == check) {
            continue;
        }
        asset_entry *blocked = find_obstacle(closer, check);
        if (blocked == NULL) {
            htch__load_give_to_owner(closer, finish_on_owner);
        }
        /* The walks from the other closers can stop at these. */
        for (; blocked != NULL; blocked = blocked->walk.from) {
            blocked->linking.blocked_in = check;
        }
    }
}

void htch__cycles_abandon(htch_assets *assets) {
    for (list_node *node; (node = htch__list_pop(&assets->cycles.closers)) != NULL;) {
        asset_entry *closer = CONTAINER_OF(node, asset_entry, linking.closer_link);
        htch__entry_hold(closer);
        for (size_t i = 0; i < closer->content.edge_count; i++) {
            htch__edge_detach(closer->content.edges[i], DROP_AND_CACHE);
        }
        htch__entry_drop(closer, DROP_AND_CACHE);
    }
}

/* --- Freeing together --- */

static void count_hold(graph_walk *walk, asset_entry *entry) {
    if (entry != NULL && entry->content.leads_to_links) {
        htch__walk_add(walk, NULL, entry);
        entry->walk.count++;
    }
}

/* Walks all that the suspect holds, and counts the holds that come from within. */
static graph_walk walk_suspects(asset_entry *suspect) {
    graph_walk walk;
    htch__walk_begin(&walk, suspect);
    for (asset_entry *entry = suspect; entry != NULL; entry = entry->walk.next) {
        for (size_t i = 0; i < entry->content.edge_count; i++) {
            count_hold(&walk, entry->content.edges[i]->target);
            count_hold(&walk, entry->content.edges[i]->old_target);
        }
    }
    return walk;
}

static bool is_suspected(const graph_walk *walk, const asset_entry *entry) {
    return entry != NULL && entry->walk.mark == walk->mark;
}

/* A suspect loses its mark and joins the stack `pending`, whose new top is returned. */
static asset_entry *push_survivor(const graph_walk *walk, asset_entry *entry,
                                  asset_entry *pending) {
    if (!is_suspected(walk, entry)) {
        return pending;
    }
    entry->walk.mark = 0;
    entry->next_member = pending;
    return entry;
}

static void spare(const graph_walk *walk, asset_entry *survivor) {
    for (asset_entry *pending = push_survivor(walk, survivor, NULL); pending != NULL;) {
        const entry_content *content = &pending->content;
        pending = pending->next_member;
        for (size_t i = 0; i < content->edge_count; i++) {
            pending = push_survivor(walk, content->edges[i]->target, pending);
            pending = push_survivor(walk, content->edges[i]->old_target, pending);
        }
    }
}

/* Without the links among them, they are freed like any others, dependents first. */
static void cut_links(const graph_walk *walk, asset_entry *entry, drop_mode mode) {
    for (size_t i = 0; i < entry->content.edge_count; i++) {
        entry_edge *edge = entry->content.edges[i];
        if (htch__edge_is_link(edge) && is_suspected(walk, edge->target)) {
            htch__edge_detach(edge, mode);
        }
    }
}

void htch__cycles_collect(asset_entry *suspect) {
    const drop_mode mode = suspect->frees_dependencies ? DROP_AND_FREE : DROP_AND_CACHE;
    const graph_walk walk = walk_suspects(suspect);
    for (asset_entry *entry = suspect; entry != NULL; entry = entry->walk.next) {
        htch__list_remove(&entry->queue_link);
        if (entry->game_holds > 0 || entry->holds > entry->walk.count) {
            spare(&walk, entry);
        }
    }
    for (asset_entry *entry = suspect; entry != NULL; entry = entry->walk.next) {
        if (is_suspected(&walk, entry)) {
            entry->content.leads_to_links = false;
            htch__cache_forget(entry);
        }
    }
    for (asset_entry *entry = suspect; entry != NULL; entry = entry->walk.next) {
        if (is_suspected(&walk, entry)) {
            cut_links(&walk, entry, mode);
        }
    }
}
