#include "world/pool/link_holds.h"

#include "world/pool/link_reloads.h"

htch_world *htch__links_world(const held_prefab *held) {
    return held->world;
}

static bool describe_prefab(const void *subject, byte_buffer *text) {
    htch__buffer_text(text, ((const held_prefab *)subject)->key);
    return false;
}

static bool describe_trial(const void *subject, byte_buffer *text) {
    const reload_trial *trial = subject;
    htch__buffer_format(text, "a reload of %s that is under way", trial->subject->key);
    return true;
}

static void list_prefab(const held_prefab *held, hold_list *list) {
    const asset_holder holder = {held, describe_prefab};
    htch__holds_add_asset(list, held->asset, holder, HOLD_STAND_IN);
    htch__holds_add(list, held->waiter.entry, holder, HOLD_STAND_IN);
    for (uint32_t i = 0; i < held->link_count; i++) {
        htch__holds_add(list, held->links[i], holder, held->links[i]->is_prefab ? HOLD_LINK : 0);
    }
}

static bool is_stand_in(const held_prefab *held) {
    const held_prefab *other = htch__table_get(&held->world->links.by_key, held->folded_key);
    while (other != NULL && other != held) {
        other = other->older;
    }
    return other == NULL;
}

/* A trial's stand-in has no place by key, and outlasts its trial among the suspects. */
void htch__links_list_holds(const htch_world *world, hold_list *list) {
    size_t cursor = 0;
    for (const table_entry *key; (key = htch__table_next(&world->links.by_key, &cursor)) != NULL;) {
        for (const held_prefab *held = key->value; held != NULL; held = held->older) {
            list_prefab(held, list);
        }
    }
    const list_node *suspects = &world->links.suspects;
    for (list_node *node = suspects->next; node != suspects; node = node->next) {
        const held_prefab *held = CONTAINER_OF(node, held_prefab, suspect_link);
        if (is_stand_in(held)) {
            list_prefab(held, list);
        }
    }
    const list_node *trials = &world->links.trials;
    for (list_node *node = trials->next; node != trials; node = node->next) {
        const reload_trial *trial = CONTAINER_OF(node, reload_trial, link);
        const asset_holder holder = {trial, describe_trial};
        list_prefab(trial->load.prefab, list);
        htch__holds_add(list, trial->load.prefab, holder, 0);
        htch__holds_add(list, trial->subject, holder, HOLD_SHORTCUT);
        htch__holds_add_preload(list, &trial->load.preload, holder);
    }
}
