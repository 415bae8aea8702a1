/* Dependencies alone cannot form a cycle, so each cycle has the link of a game's asset in it, and
 * all its members lead to links. No other entry is ever looked at here.
 *
 * The members load as any others do, until they wait only for one another. One step on the owning
 * thread then finishes them all, dependencies first. If one of them fails, those that hold it are
 * unloaded again before that step ends, so no request ever gets an asset that lacks a link.
 *
 * Counting holds would never free them. A member that loses a hold therefore joins the cache's
 * queues as if it were unheld, and when its turn comes a walk sees whether it is still wanted. If
 * it is still loading, the next check makes that walk, so that a cancelled cycle reads no more
 * files. */
#include "assets/cycles.h"

#include "assets/failure.h"
#include "assets/graph.h"
#include "assets/loader.h"
#include "assets/reload.h"
#include "assets/state.h"
#include "assets/wait_groups.h"

static void hold_members(asset_entry *members) {
    for (asset_entry *member = members; member != NULL; member = member->next_member) {
        htch__entry_hold(member);
        member->group.is_finishing = true;
    }
}

static void drop_members(asset_entry *members) {
    for (asset_entry *member = members, *next; member != NULL; member = next) {
        next = member->next_member;
        member->group.is_finishing = false;
        htch__entry_drop(member, DROP_AND_CACHE);
    }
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

static asset_entry *holder_at(const list_node *node) {
    return CONTAINER_OF(node, entry_edge, holder_link)->holder;
}

/* It goes breadth first, so that a message names a short way to the fault. */
static void spread_failure(asset_entry *failed) {
    graph_walk walk;
    htch__walk_begin(&walk, failed);
    for (asset_entry *entry = failed; entry != NULL; entry = entry->walk.next) {
        const list_node *dependents = &entry->dependents;
        for (list_node *node = dependents->next; node != dependents; node = node->next) {
            asset_entry *holder = holder_at(node);
            if (holder->group.is_finishing && holder->failure.status == HTCH_OK) {
                htch__failure_inherit(holder, first_failing_edge(holder));
            }
            htch__walk_add(&walk, entry, holder->group.is_finishing ? holder : NULL);
        }
    }
}

/* Each member holds all the others, so one failure is the whole cycle's. */
static void spread_failures(asset_entry *members) {
    for (asset_entry *member = members; member != NULL; member = member->next_member) {
        const entry_edge *edge =
            member->failure.status == HTCH_OK ? first_failing_edge(member) : NULL;
        if (edge != NULL) {
            htch__failure_inherit(member, edge);
        }
        if (member->failure.status != HTCH_OK) {
            spread_failure(member);
            return;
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
        if (htch__edge_is_link(edge)) {
            htch__wait_end(edge);
        }
    }
}

/* A member whose dependencies have all ended joins the stack `ready`, whose new top is returned. */
static asset_entry *push_if_ready(asset_entry *member, asset_entry *ready) {
    if (!member->group.is_finishing || member->group.has_had_turn || member->unsettled > 0) {
        return ready;
    }
    member->group.has_had_turn = true;
    member->next_member = ready;
    return member;
}

/* Returns the members, with the last to be finished first. Unlocks. */
static asset_entry *finish_in_order(asset_entry *members) {
    asset_entry *ready = NULL;
    for (asset_entry *member = members, *next; member != NULL; member = next) {
        next = member->next_member;
        ready = push_if_ready(member, ready);
    }
    asset_entry *finished = NULL;
    while (ready != NULL) {
        asset_entry *member = ready;
        ready = member->next_member;
        member->next_member = finished;
        finished = member;
        htch__load_finish(member);
        const list_node *dependents = &member->dependents;
        for (list_node *node = dependents->next; node != dependents; node = node->next) {
            ready = push_if_ready(holder_at(node), ready);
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
    if (!htch__group_is_stuck(start)) {
        htch__load_route(start);
        return;
    }
    asset_entry *members = htch__group_take_members(start);
    hold_members(members);
    for (asset_entry *member = members; member != NULL; member = member->next_member) {
        prepare_member(member);
    }
    spread_failures(members);
    members = finish_in_order(members);
    fail_holders_of_failures(members);
    drop_members(members);
}

static asset_entry *entry_at(const list_node *node) {
    return CONTAINER_OF(node, asset_entry, group.check_link);
}

/* Giving up a load can take any other out of the list, or add one. */
static void give_up_unwanted(list_node *unchecked) {
    list_node seen;
    htch__list_init(&seen);
    for (list_node *node; (node = htch__list_pop(unchecked)) != NULL;) {
        asset_entry *entry = entry_at(node);
        htch__list_push(&seen, node);
        if (entry->suspected_at != 0 && htch__cycle_may_hold(entry) && entry->holds > 0) {
            htch__cycles_collect(entry);
        }
    }
    htch__list_splice(unchecked, &seen);
}

void htch__cycles_check(work_item *item) {
    cycle_state *cycles = CONTAINER_OF(item, cycle_state, check);
    give_up_unwanted(&cycles->unchecked);
    for (list_node *node; (node = htch__list_pop(&cycles->unchecked)) != NULL;) {
        htch__list_push(&cycles->checked, node);
        if (htch__group_check(entry_at(node))) {
            htch__load_give_to_owner(entry_at(node), finish_on_owner);
        }
    }
}

static list_node *pop_any_load(cycle_state *cycles) {
    list_node *node = htch__list_pop(&cycles->unchecked);
    return node != NULL ? node : htch__list_pop(&cycles->checked);
}

void htch__cycles_abandon(htch_assets *assets) {
    for (list_node *node; (node = pop_any_load(&assets->cycles)) != NULL;) {
        asset_entry *entry = entry_at(node);
        htch__entry_hold(entry);
        entry->content.leads_to_links = false;
        for (size_t i = 0; i < entry->content.edge_count; i++) {
            htch__edge_detach(entry->content.edges[i], DROP_AND_CACHE);
        }
        htch__entry_drop(entry, DROP_AND_CACHE);
    }
}

/* --- Freeing together --- */

/* A walk stops at entries that were spared after its suspect came under suspicion. That keeps a
 * sweep from going along one held chain again for each of its members. */
typedef struct suspect_walk {
    graph_walk entries;
    const asset_entry *suspect;
    uint64_t valid_at; /* What it finds was so at this time, and may miss a later loss of a hold. */
} suspect_walk;

/* A cancelled load leaves what has loaded in the cache. */
static void count_hold(suspect_walk *walk, asset_entry *entry) {
    if (entry == NULL || !htch__cycle_may_hold(entry) ||
        htch__entry_is_loading(entry) != htch__entry_is_loading(walk->suspect)) {
        return;
    }
    if (entry == walk->suspect || entry->spared_at < walk->suspect->suspected_at) {
        htch__walk_add(&walk->entries, NULL, entry);
        entry->walk.count++;
    } else if (entry->spared_at < walk->valid_at) {
        walk->valid_at = entry->spared_at;
    }
}

/* Walks all that the suspect holds, and counts the holds that come from within. */
static suspect_walk walk_suspects(asset_entry *suspect) {
    suspect_walk walk = {.suspect = suspect};
    htch__walk_begin(&walk.entries, suspect);
    walk.valid_at = walk.entries.mark;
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

/* Nobody may come to hold an entry that is about to lose its links, and no hook may load one. */
static void doom(asset_entry *entry) {
    entry->is_doomed = true;
    entry->content.leads_to_links = false;
    htch__cache_forget(entry);
    if (entry->state == ENTRY_LOADED) {
        htch__reload_abandon(entry);
    } else if (entry->failure.status == HTCH_OK) {
        entry->failure = (entry_failure){.status = HTCH_CANCELLED, .origin = entry};
    }
}

static void lift_suspicion(asset_entry *entry) {
    entry->suspected_at = 0;
    if (entry->state == ENTRY_LOADED) {
        htch__list_remove(&entry->queue_link);
    }
}

void htch__cycles_collect(asset_entry *suspect) {
    const drop_mode mode = suspect->frees_dependencies ? DROP_AND_FREE : DROP_AND_CACHE;
    const suspect_walk walk = walk_suspects(suspect);
    for (asset_entry *entry = suspect; entry != NULL; entry = entry->walk.next) {
        if (entry->holds > entry->walk.count) {
            spare(&walk.entries, entry);
        }
    }
    for (asset_entry *entry = suspect; entry != NULL; entry = entry->walk.next) {
        if (is_suspected(&walk.entries, entry)) {
            lift_suspicion(entry);
            doom(entry);
        } else if (entry->suspected_at < walk.valid_at) {
            lift_suspicion(entry);
            entry->spared_at = walk.valid_at;
        }
    }
    for (asset_entry *entry = suspect; entry != NULL; entry = entry->walk.next) {
        if (is_suspected(&walk.entries, entry)) {
            cut_links(&walk.entries, entry, mode);
        }
    }
}
