#include "assets/holds.h"

#include "assets/cache.h"

void htch__holds_add(hold_list *list, const void *held, asset_holder holder, uint32_t flags) {
    if (held != NULL) {
        const listed_hold hold = {held, holder, 1, flags, list->world};
        htch__buffer_append(&list->holds, &hold, sizeof hold);
    }
}

void htch__holds_add_asset(hold_list *list, htch_asset asset, asset_holder holder, uint32_t flags) {
    htch__holds_add(list, htch__cache_entry(list->assets, asset), holder, flags);
}

void htch__holds_add_preload(hold_list *list, const link_preload *preload, asset_holder holder) {
    const list_node *entries = &preload->entries;
    for (list_node *node = entries->next; node != NULL && node != entries; node = node->next) {
        const asset_entry *entry = CONTAINER_OF(node, asset_entry, preload_link);
        htch__holds_add(list, entry, holder, HOLD_SHORTCUT);
    }
}
