/* A call's working list of slot indexes: on the stack if it is short. */
#ifndef HTCH_WORLD_SLOT_LIST_H
#define HTCH_WORLD_SLOT_LIST_H

#include "base/memory.h"

#define SHORT_SLOT_LIST 32

typedef struct slot_list {
    uint32_t *slots;
    size_t count;
    uint32_t nearby[SHORT_SLOT_LIST];
} slot_list;

/* The slots are not initialised. False when out of memory. */
static inline bool htch__slot_list_init(slot_list *list, const htch_allocator *allocator,
                                        size_t count) {
    list->count = count;
    list->slots =
        count <= SHORT_SLOT_LIST ? list->nearby : htch__calloc(allocator, count, sizeof(uint32_t));
    return list->slots != NULL;
}

static inline void htch__slot_list_free(slot_list *list, const htch_allocator *allocator) {
    if (list->slots != list->nearby) {
        htch__free(allocator, list->slots, list->count * sizeof(uint32_t));
    }
}

#endif
