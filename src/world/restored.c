#include "world/restored.h"

#include <stdlib.h>

#include "base/memory.h"

bool htch__restored_reserve(htch_world *world, size_t count) {
    handle_list *list = &world->restored;
    if (count == 0) {
        return true;
    }
    htch_instance *items = htch__grow(world->allocator, list->items, &list->capacity,
                                      list->count + count, sizeof *items);
    list->items = items != NULL ? items : list->items;
    return items != NULL;
}

void htch__restored_add(htch_world *world, slot_ref slot) {
    world->restored.items[world->restored.count++] = htch__slot_handle(slot);
}

static int compare_handles(const void *left, const void *right) {
    const htch_instance *a = left;
    const htch_instance *b = right;
    return (a->id > b->id) - (a->id < b->id);
}

void htch__restored_sort(htch_world *world) {
    if (world->restored.count > 0) {
        qsort(world->restored.items, world->restored.count, sizeof(htch_instance), compare_handles);
    }
}

void htch__restored_prune(htch_world *world) {
    handle_list *list = &world->restored;
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++) {
        const slot_ref slot = htch__slot_of(world, list->items[i]);
        if (slot.page != NULL && htch__slot_state(slot) == SLOT_INACTIVE) {
            list->items[kept++] = list->items[i];
        }
    }
    list->count = kept;
    if (kept == 0) {
        htch__free(world->allocator, list->items, list->capacity * sizeof *list->items);
        *list = (handle_list){0};
    }
}

bool htch__is_restored(const htch_world *world, slot_ref slot) {
    const htch_instance handle = htch__slot_handle(slot);
    return bsearch(&handle, world->restored.items, world->restored.count, sizeof handle,
                   compare_handles) != NULL;
}
