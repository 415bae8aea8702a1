/* Each load begins as a group of its own, and a group's *exits* are the edges by which it waits for
 * others. A search follows only the first exit of each group, because that one alone is reason
 * enough to wait. When it comes back to where it began, the groups on its way are a cycle and
 * merge for good. So no later search goes through that cycle again, however large it grows, and a
 * group that has no exit left is a whole cycle that waits only for itself. */
#include "assets/wait_groups.h"

#include "assets/state.h"

/* --- Waits --- */

void htch__wait_begin(entry_edge *edge) {
    htch__list_push(&edge->target->waiting_dependents, &edge->wait_link);
    htch__list_push(&edge->holder->group.leader->group.exits, &edge->exit_link);
    edge->holder->unsettled++;
    list_node *link = &edge->holder->group.check_link;
    if (htch__edge_is_link(edge) && !htch__list_is_linked(link)) {
        htch__list_push(&edge->holder->assets->cycles.checked, link);
    }
}

void htch__wait_end(entry_edge *edge) {
    edge->holder->unsettled -= htch__list_is_linked(&edge->wait_link) ? 1 : 0;
    htch__list_remove(&edge->wait_link);
    htch__list_remove(&edge->exit_link);
}

void htch__group_queue_check(asset_entry *entry) {
    if (!entry->content.leads_to_links || !htch__entry_is_loading(entry)) {
        return;
    }
    htch_assets *assets = entry->assets;
    cycle_state *cycles = &assets->cycles;
    htch__list_remove(&entry->group.check_link);
    htch__list_push(&cycles->unchecked, &entry->group.check_link);
    /* It goes behind the results that are there, so that one check does for all of them. */
    int64_t priority = entry->rank.priority;
    if (htch__workers_withdraw_result(assets->workers, &cycles->check) &&
        cycles->check.rank.priority > priority) {
        priority = cycles->check.rank.priority;
    }
    htch__workers_add_result(assets->workers, &cycles->check, htch__next_rank(assets, priority), 0);
}

/* --- Merging and breaking up --- */

/* Given two leaders, returns that of the larger group, which takes the other in. */
static asset_entry *merge(asset_entry *one, asset_entry *other) {
    asset_entry *leader = one->group.size >= other->group.size ? one : other;
    asset_entry *joiner = leader == one ? other : one;
    asset_entry *last = joiner;
    for (asset_entry *member = joiner; member != NULL; member = member->group.next) {
        member->group.leader = leader;
        last = member;
    }
    last->group.next = leader->group.next;
    leader->group.next = joiner;
    leader->group.searched = NULL;
    leader->group.size += joiner->group.size;
    htch__list_splice(&leader->group.exits, &joiner->group.exits);
    return leader;
}

static void stand_alone(asset_entry *member) {
    member->group.leader = member;
    member->group.next = NULL;
    member->group.size = 1;
    for (size_t i = 0; i < member->content.edge_count; i++) {
        entry_edge *edge = member->content.edges[i];
        if (htch__list_is_linked(&edge->wait_link)) {
            htch__list_remove(&edge->exit_link);
            htch__list_push(&member->group.exits, &edge->exit_link);
        }
    }
}

/* It leaves `next_member` alone, which a list of loads that are being finished may be using. */
void htch__group_break_up(asset_entry *member) {
    asset_entry *leader = member->group.leader;
    if (leader->group.size == 1) {
        return;
    }
    for (asset_entry *each = leader, *next; each != NULL; each = next) {
        next = each->group.next;
        stand_alone(each);
        htch__group_queue_check(each);
    }
}

asset_entry *htch__group_take_members(asset_entry *member) {
    asset_entry *leader = member->group.leader;
    for (asset_entry *each = leader; each != NULL; each = each->next_member) {
        each->next_member = each->group.next;
        stand_alone(each);
    }
    return leader;
}

/* --- Searching --- */

/* What a group waits for first, or NULL. It forgets the exits that have come to lie within. */
static asset_entry *first_awaited(asset_entry *leader) {
    list_node *exits = &leader->group.exits;
    while (!htch__list_is_empty(exits)) {
        asset_entry *target = CONTAINER_OF(exits->next, entry_edge, exit_link)->target;
        if (target->group.leader != leader) {
            return target;
        }
        htch__list_remove(exits->next);
    }
    return NULL;
}

static bool is_busy(const asset_entry *member) {
    return member->state != ENTRY_WAITING || !htch__list_is_empty(&member->linking.unsearched);
}

/* A busy member moves to the front, where the next look finds it at once. */
bool htch__group_is_stuck(const asset_entry *member) {
    asset_entry *leader = member->group.leader;
    if (member->unsettled == 0 || !htch__list_is_empty(&member->linking.unsearched) ||
        first_awaited(leader) != NULL || (leader != member && is_busy(leader))) {
        return false;
    }
    for (asset_entry **place = &leader->group.next; *place != NULL; place = &(*place)->group.next) {
        asset_entry *other = *place;
        if (other != member && is_busy(other)) {
            *place = other->group.next;
            other->group.next = leader->group.next;
            leader->group.next = other;
            return false;
        }
    }
    return true;
}

/* A load that a thread has will be checked when it next waits. */
static bool may_be_in_cycle(const asset_entry *entry) {
    return entry->group.leader->group.size > 1 ||
           (entry->content.leads_to_links && entry->state == ENTRY_WAITING && entry->unsettled > 0);
}

/* Whether `leader` could be on a cycle of first exits. It goes against them, and gives up with true
 * after `steps`. Each group has one first exit, so none is met twice. */
static bool may_be_led_to_itself(asset_entry *leader, size_t steps) {
    leader->walk.next = NULL;
    for (asset_entry *pending = leader; pending != NULL;) {
        const asset_entry *group = pending;
        pending = group->walk.next;
        for (const asset_entry *member = group; member != NULL; member = member->group.next) {
            const list_node *waiting = &member->waiting_dependents;
            for (list_node *node = waiting->next; node != waiting; node = node->next) {
                const entry_edge *edge = CONTAINER_OF(node, entry_edge, wait_link);
                asset_entry *other = edge->holder->group.leader;
                const bool is_first = other != group && other->group.exits.next == &edge->exit_link;
                if (steps-- == 0 || (is_first && other == leader)) {
                    return true;
                }
                if (is_first) {
                    other->walk.next = pending;
                    pending = other;
                }
            }
        }
    }
    return false;
}

/* Searching both ways in turn costs about what the shorter way does. */
static bool leads_to_itself(asset_entry *leader) {
    asset_entry *at = leader;
    for (size_t steps = 1;; steps++) {
        const asset_entry *next = first_awaited(at);
        if (next == NULL || !may_be_in_cycle(next)) {
            return false;
        }
        at = next->group.leader;
        const bool is_power_of_two = (steps & (steps - 1)) == 0;
        if (at == leader || (is_power_of_two && !may_be_led_to_itself(leader, steps))) {
            return at == leader;
        }
    }
}

/* Merges the groups on a cycle of first exits, and returns the new leader. */
static asset_entry *merge_cycle(asset_entry *start) {
    asset_entry *leader = start;
    for (asset_entry *next = first_awaited(start); next->group.leader != leader;) {
        asset_entry *joiner = next->group.leader;
        next = first_awaited(joiner);
        leader = merge(leader, joiner);
    }
    return leader;
}

/* A search by the same exit would find nothing new, and many members may ask for one. */
static bool has_new_exit(asset_entry *leader) {
    entry_group *group = &leader->group;
    if (first_awaited(leader) == NULL ||
        (group->size > 1 && group->searched == group->exits.next)) {
        return false;
    }
    group->searched = group->exits.next;
    return true;
}

bool htch__group_check(asset_entry *member) {
    if (!may_be_in_cycle(member)) {
        return false;
    }
    asset_entry *leader = member->group.leader;
    while (has_new_exit(leader) && leads_to_itself(leader)) {
        leader = merge_cycle(leader);
    }
    return member->state == ENTRY_WAITING && htch__group_is_stuck(member);
}
