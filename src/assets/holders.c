#include "assets/holders.h"

#include <stdlib.h>

#include "assets/graph.h"
#include "assets/requests.h"
#include "assets/state.h"

/* --- The manager's own holders --- */

static bool describe_entry(const void *subject, byte_buffer *text) {
    const asset_entry *entry = subject;
    const char *state = "";
    if (entry->is_draft) {
        state = entry->original != NULL ? " (the version that a reload brings)"
                                        : " (an earlier version)";
    } else if (htch__entry_is_loading(entry)) {
        state = " (still loading)";
    } else if (entry->state == ENTRY_FAILED) {
        state = " (a load that has failed)";
    }
    htch__buffer_format(text, "%s%s", entry->key, state);
    return false;
}

asset_holder htch__entry_as_holder(const asset_entry *entry) {
    return (asset_holder){entry, describe_entry};
}

static bool describe_game(const void *subject, byte_buffer *text) {
    (void)subject;
    htch__buffer_text(text, "the game");
    return true;
}

static bool describe_work(const void *subject, byte_buffer *text) {
    (void)subject;
    htch__buffer_text(text, "work that is under way");
    return true;
}

/* `counter` is one of the entry's counts, and stands for all who are in it. */
static void add_count(hold_list *list, const asset_entry *entry, asset_holder counter,
                      size_t count) {
    const listed_hold hold = {entry, counter, count, HOLD_COUNTED, 0};
    if (count > 0) {
        htch__buffer_append(&list->holds, &hold, sizeof hold);
    }
}

static void add_holder(hold_list *list, graph_walk *walk, asset_entry *held, asset_entry *holder,
                       uint32_t flags) {
    htch__holds_add(list, held, htch__entry_as_holder(holder), flags);
    htch__walk_add(walk, held, holder);
}

/* What was made from an old version of a base holds that until it has reloaded too. */
static void list_derived(hold_list *list, graph_walk *walk, asset_entry *old) {
    const list_node *loaded = &old->assets->cache.loaded;
    for (list_node *node = loaded->next; node != loaded; node = node->next) {
        asset_entry *entry = CONTAINER_OF(node, asset_entry, loaded_link);
        for (size_t i = 0; i < entry->content.edge_count; i++) {
            if (entry->content.edges[i]->old_target == old) {
                add_holder(list, walk, old, entry, 0);
            }
        }
    }
}

static void list_entry(hold_list *list, graph_walk *walk, asset_entry *entry) {
    add_count(list, entry, (asset_holder){&entry->game_holds, describe_game}, entry->game_holds);
    for (list_node *node = entry->dependents.next; node != &entry->dependents; node = node->next) {
        const entry_edge *edge = CONTAINER_OF(node, entry_edge, holder_link);
        add_holder(list, walk, entry, edge->holder, htch__edge_is_link(edge) ? HOLD_LINK : 0);
    }
    if (entry->is_draft && entry->original != NULL) {
        add_holder(list, walk, entry, entry->original, 0);
    } else if (entry->is_draft && entry->holds > 0) {
        list_derived(list, walk, entry);
    }
}

/* --- The whole list --- */

static int compare_addresses(const void *left, const void *right) {
    return ((uintptr_t)left > (uintptr_t)right) - ((uintptr_t)left < (uintptr_t)right);
}

static int by_ends(const void *left, const void *right) {
    const listed_hold *a = left;
    const listed_hold *b = right;
    return a->held != b->held ? compare_addresses(a->held, b->held)
                              : compare_addresses(a->holder.subject, b->holder.subject);
}

static int by_ends_and_flags(const void *left, const void *right) {
    const listed_hold *a = left;
    const listed_hold *b = right;
    const int order = by_ends(a, b);
    return order != 0 ? order : (int)a->flags - (int)b->flags;
}

static void sort_and_merge(hold_list *list) {
    htch__buffer_sort(&list->holds, sizeof(listed_hold), by_ends_and_flags);
    listed_hold *holds = htch__holds_begin(list);
    size_t kept = 0;
    for (size_t i = 0; i < htch__holds_count(list); i++) {
        if (kept > 0 && by_ends_and_flags(&holds[kept - 1], &holds[i]) == 0) {
            holds[kept - 1].count += holds[i].count;
        } else {
            holds[kept++] = holds[i];
        }
    }
    list->holds.size = kept * sizeof *holds;
}

size_t htch__holders_find(const hold_list *sorted, const void *held) {
    size_t low = 0;
    for (size_t high = htch__holds_count(sorted); low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (compare_addresses(htch__holds_begin(sorted)[middle].held, held) < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

bool htch__holders_have(const hold_list *sorted, const void *held, const void *holder) {
    const listed_hold wanted = {.held = held, .holder.subject = holder};
    return bsearch(&wanted, htch__holds_begin(sorted), htch__holds_count(sorted), sizeof wanted,
                   by_ends) != NULL;
}

static size_t count_unlisted(const hold_list *sorted, const asset_entry *entry) {
    const listed_hold *holds = htch__holds_begin(sorted);
    size_t listed = 0;
    for (size_t i = htch__holders_find(sorted, entry);
         i < htch__holds_count(sorted) && holds[i].held == entry; i++) {
        listed += holds[i].count;
    }
    const size_t all = entry->holds + entry->game_holds;
    return all > listed ? all - listed : 0;
}

/* A worker, or a call further up the stack, holds entries for a moment and is in no list. */
static void list_the_rest(hold_list *sorted, const asset_entry *first) {
    hold_list rest = {.holds.allocator = sorted->holds.allocator};
    for (const asset_entry *entry = first; entry != NULL; entry = entry->walk.next) {
        add_count(&rest, entry, (asset_holder){&entry->holds, describe_work},
                  count_unlisted(sorted, entry));
    }
    if (rest.holds.size > 0) {
        htch__buffer_append(&sorted->holds, rest.holds.bytes, rest.holds.size);
        sort_and_merge(sorted);
    }
    sorted->holds.failed |= rest.holds.failed;
    htch__buffer_free(&rest.holds);
}

hold_list htch__holders_list(asset_entry *target) {
    htch_assets *assets = target->assets;
    hold_list list = {.assets = assets, .holds.allocator = assets->allocator};
    graph_walk walk;
    htch__walk_begin(&walk, target);
    for (asset_entry *entry = target; entry != NULL; entry = entry->walk.next) {
        list_entry(&list, &walk, entry);
    }
    htch__requests_list_holds(&list);
    const list_node *subscribers = &assets->subscribers;
    for (list_node *node = subscribers->next; node != subscribers; node = node->next) {
        assets_subscriber *subscriber = CONTAINER_OF(node, assets_subscriber, link);
        list.world = subscriber->number;
        subscriber->list_holds(subscriber, &list);
    }
    sort_and_merge(&list);
    list_the_rest(&list, target);
    return list;
}
