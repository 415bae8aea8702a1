#include "assets/graph.h"

#include "assets/state.h"
#include "assets/wait_groups.h"
#include "base/error.h"

#define CYCLE_NAMES_MAX 40

/* An entry that takes the priority joins the stack `pending`, whose new top is returned. */
static asset_entry *pass_priority(asset_entry *entry, int64_t priority, asset_entry *pending) {
    if (entry == NULL || entry->rank.priority >= priority ||
        !(htch__entry_is_loading(entry) || htch__entry_is_reloading(entry))) {
        return pending;
    }
    entry->rank.priority = priority;
    htch__workers_set_priority(entry->assets->workers, &entry->work, priority);
    htch__group_queue_check(entry);
    entry->walk.next = pending;
    return entry;
}

void htch__raise_priority(asset_entry *entry, int64_t priority) {
    for (asset_entry *pending = pass_priority(entry, priority, NULL); pending != NULL;) {
        const asset_entry *current = pending;
        pending = pass_priority(current->reload.draft, priority, current->walk.next);
        const size_t count = htch__entry_is_loading(current) ? current->content.edge_count : 0;
        for (size_t i = 0; i < count; i++) {
            const entry_edge *edge = current->content.edges[i];
            if (htch__list_is_linked(&edge->wait_link)) {
                pending = pass_priority(edge->target, priority, pending);
            }
        }
    }
}

void htch__walk_begin(graph_walk *walk, asset_entry *start) {
    *walk = (graph_walk){++start->assets->loader.walks, start};
    start->walk = (entry_walk){.mark = walk->mark};
}

void htch__walk_add(graph_walk *walk, asset_entry *from, asset_entry *entry) {
    if (entry != NULL && entry->walk.mark != walk->mark) {
        entry->walk = (entry_walk){.mark = walk->mark, .from = from};
        walk->last->walk.next = entry;
        walk->last = entry;
    }
}

asset_entry *htch__walk_keep(asset_entry *start) {
    for (asset_entry *entry = start; entry != NULL; entry = entry->walk.next) {
        entry->next_member = entry->walk.next;
    }
    return start;
}

typedef enum search_direction {
    TO_AWAITED, /* along edges that wait */
    TO_WAITING, /* against them */
    TO_HELD,    /* along every edge */
} search_direction;

typedef enum search_outcome {
    SEARCH_FOUND,
    SEARCH_NOT_FOUND,
    SEARCH_GAVE_UP,
} search_outcome;

typedef struct graph_search {
    search_direction direction;
    size_t steps_left;
    graph_walk walk;
} graph_search;

/* False once the search is out of steps. */
static bool step_along(graph_search *search, const entry_edge *edge) {
    const bool counts = !htch__edge_is_link(edge);
    if (counts && search->direction == TO_WAITING) {
        htch__walk_add(&search->walk, edge->target, edge->holder);
    } else if (counts && (search->direction == TO_HELD || htch__list_is_linked(&edge->wait_link))) {
        htch__walk_add(&search->walk, edge->holder, edge->target);
        htch__walk_add(&search->walk, edge->holder, edge->old_target);
    }
    return --search->steps_left > 0;
}

static bool expand(graph_search *search, asset_entry *entry) {
    if (search->direction == TO_WAITING) {
        const list_node *waiting = &entry->waiting_dependents;
        for (list_node *node = waiting->next; node != waiting; node = node->next) {
            if (!step_along(search, CONTAINER_OF(node, entry_edge, wait_link))) {
                return false;
            }
        }
        return true;
    }
    for (size_t i = 0; i < entry->content.edge_count; i++) {
        if (!step_along(search, entry->content.edges[i])) {
            return false;
        }
    }
    return true;
}

static search_outcome find_way(asset_entry *start, const asset_entry *goal, graph_search search) {
    htch__walk_begin(&search.walk, start);
    for (asset_entry *entry = start; entry != NULL; entry = entry->walk.next) {
        if (entry == goal) {
            return SEARCH_FOUND;
        }
        if (!expand(&search, entry)) {
            return SEARCH_GAVE_UP;
        }
    }
    return SEARCH_NOT_FOUND;
}

/* Prints the way that the last search found to `goal`, and returns where it began. */
static const asset_entry *print_way(asset_entry *goal) {
    asset_entry *start = goal;
    start->walk.next = NULL;
    for (; start->walk.from != NULL; start = start->walk.from) {
        start->walk.from->walk.next = start;
    }
    htch__error_set("a cycle of references: %s", start->key);
    size_t printed = 1;
    for (const asset_entry *entry = start->walk.next; entry != NULL; entry = entry->walk.next) {
        if (printed < CYCLE_NAMES_MAX || entry == goal) {
            htch__error_append(" -> %s", entry->key);
        } else if (printed == CYCLE_NAMES_MAX) {
            htch__error_append(" -> ...");
        }
        printed++;
    }
    return start;
}

/* Searching from both ends in turn costs about what the smaller side does, so a long chain stays
 * cheap in whatever order its links arrive. */
static bool waits_for(asset_entry *waiting, asset_entry *awaited) {
    search_outcome outcome =
        waiting == awaited || waiting->unsettled > 0 ? SEARCH_GAVE_UP : SEARCH_NOT_FOUND;
    graph_search search = {.steps_left = 4};
    for (; outcome == SEARCH_GAVE_UP; search.steps_left *= 2) {
        search.direction = TO_WAITING;
        if (find_way(awaited, waiting, search) == SEARCH_NOT_FOUND) {
            return false;
        }
        search.direction = TO_AWAITED;
        outcome = find_way(waiting, awaited, search);
    }
    return outcome == SEARCH_FOUND;
}

bool htch__would_wait_in_cycle(asset_entry *holder, asset_entry *target) {
    if (!waits_for(target, holder)) {
        return false;
    }
    const asset_entry *start = print_way(holder);
    htch__error_append(" -> %s", start->key);
    return true;
}

bool htch__would_hold_itself(asset_entry *draft, asset_entry *entry) {
    const graph_search search = {.direction = TO_HELD, .steps_left = SIZE_MAX};
    if (entry->holds == 0 || find_way(draft, entry, search) != SEARCH_FOUND) {
        return false;
    }
    print_way(entry);
    return true;
}
