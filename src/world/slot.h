/* Slots and pages. A handle is generation:32, page:24, row:8, and its low half is a slot's index.
 * One word for each slot holds its generation, state and flags, so that one compare both validates
 * a handle and selects the fast path. What only some instances need lives in side arrays. */
#ifndef HTCH_WORLD_SLOT_H
#define HTCH_WORLD_SLOT_H

#include <hatchery/component.h>

#include "base/bits.h"
#include "base/list.h"

#define PAGE_ROWS 256U
/* Page 0 is never used. */
#define NO_SLOT 0U

typedef enum slot_state {
    SLOT_EMPTY, /* no object */
    SLOT_IDLE,
    SLOT_TAKEN, /* by a call that has not given out its handle yet */
    SLOT_PENDING,
    SLOT_INACTIVE,
    SLOT_ACTIVE,
    SLOT_DYING, /* dead, with its hooks or its children still to see to */
    SLOT_ENDED, /* dead, but pinned or in a batch being visited */
} slot_state;

#define SLOT_STATE_MASK UINT64_C(7)
#define SLOT_TIMED (UINT64_C(1) << 3)    /* `timers` holds its place in the wheel */
#define SLOT_GROUPED (UINT64_C(1) << 4)  /* `groups` holds its group */
#define SLOT_RELATED (UINT64_C(1) << 5)  /* `hierarchy` holds its links */
#define SLOT_BRANCH (UINT64_C(1) << 6)   /* a prefab's child, still where the prefab put it */
#define SLOT_ORDERED (UINT64_C(1) << 7)  /* `order` holds its links */
#define SLOT_STARTED (UINT64_C(1) << 8)  /* it is owed on_despawn hooks */
#define SLOT_PINNED (UINT64_C(1) << 9)   /* a call further up the stack is using the object */
#define SLOT_SPARED (UINT64_C(1) << 10)  /* while victims are chosen: an ancestor of the spawn */
#define SLOT_REPLICA (UINT64_C(1) << 11) /* only a server may end, time or move it */
#define SLOT_OBSERVED (UINT64_C(1) << 12)
#define SLOT_DIES_WITH_PARENT                                                                      \
    (UINT64_C(1) << 13) /* a teardown has left it to end with its parent */
#define SLOT_FLAGS_MASK (((UINT64_C(1) << 14) - 1) & ~SLOT_STATE_MASK)

/* In a live slot the other bits count its pool's spawns, for a pool that starts to recycle. */
#define SLOT_SERIAL_SHIFT 14
#define SLOT_SERIAL_MASK (UINT64_C(0xFFFFFFFF) >> SLOT_SERIAL_SHIFT << SLOT_SERIAL_SHIFT)
/* In any other slot they are these. */
#define SLOT_NO_OBJECT (UINT64_C(1) << 14) /* reserved, with no object yet */
#define SLOT_CANCELLED (UINT64_C(1) << 15) /* cancelled while pending */
#define SLOT_DISCARDED (UINT64_C(1) << 16)
#define SLOT_REASON_SHIFT 17

#define SLOT_GENERATION_MASK (UINT64_MAX << 32)
#define SLOT_NEXT_GENERATION (UINT64_C(1) << 32)
/* No life has this generation: a slot that reaches it is retired. */
#define SLOT_LAST_GENERATION SLOT_GENERATION_MASK

/* Slot indexes. Siblings form a ring, in the order attached. */
typedef struct hierarchy_links {
    uint32_t parent, first_child, next_sibling, previous_sibling;
} hierarchy_links;

typedef struct order_links {
    uint32_t older, newer;
} order_links;

/* Three cache lines exactly, where a pointer is 8 bytes. */
typedef struct slot_page {
    /* The fast paths touch only these, which share a cache line. */
    uint64_t *words;
    uint8_t *objects;
    struct object_store *store;
    uint32_t first_slot;
    uint16_t rows;
    bool is_visited;
    bool is_dormant; /* empty, and its memory is back with the operating system */
    byte_set active;

    uint32_t *timers; /* for a dying slot, which has no timer: the next one in the queue */
    uint32_t *groups;
    hierarchy_links *hierarchy;
    order_links *order;

    byte_set empty;
    byte_set fresh; /* activated during a visit: not yet in `active` */
    struct slot_slab *slab;
    list_node roomy_link;
    uint32_t next_fresh; /* the first slot of that page */
    uint16_t used;
    bool has_fresh;
} slot_page;

typedef struct slot_ref {
    slot_page *page; /* NULL for none */
    uint32_t row;
} slot_ref;

static inline uint64_t *htch__slot_word(slot_ref slot) {
    return &slot.page->words[slot.row];
}

static inline slot_state htch__slot_state(slot_ref slot) {
    return (slot_state)(*htch__slot_word(slot) & SLOT_STATE_MASK);
}

static inline bool htch__slot_has(slot_ref slot, uint64_t flags) {
    return (*htch__slot_word(slot) & flags) != 0;
}

static inline void htch__slot_mark(slot_ref slot, uint64_t flags) {
    *htch__slot_word(slot) |= flags;
}

static inline void htch__slot_unmark(slot_ref slot, uint64_t flags) {
    *htch__slot_word(slot) &= ~flags;
}

static inline void htch__slot_set_state(slot_ref slot, slot_state state) {
    *htch__slot_word(slot) = (*htch__slot_word(slot) & ~SLOT_STATE_MASK) | state;
}

/* Keeps only the generation. */
static inline void htch__slot_reset(slot_ref slot, slot_state state) {
    *htch__slot_word(slot) = (*htch__slot_word(slot) & SLOT_GENERATION_MASK) | state;
}

static inline bool htch__slot_is_live(slot_ref slot) {
    return htch__slot_state(slot) == SLOT_INACTIVE || htch__slot_state(slot) == SLOT_ACTIVE;
}

static inline bool htch__slot_is_dead(slot_ref slot) {
    return htch__slot_state(slot) >= SLOT_DYING;
}

static inline bool htch__slot_is_readable(slot_ref slot) {
    return htch__slot_is_live(slot) ||
           (htch__slot_is_dead(slot) && !htch__slot_has(slot, SLOT_CANCELLED));
}

/* Of a dead slot. */
static inline htch_reason htch__slot_reason(slot_ref slot) {
    return (htch_reason)((uint32_t)*htch__slot_word(slot) >> SLOT_REASON_SHIFT);
}

static inline bool htch__word_is_last_life(uint64_t word) {
    return word >= SLOT_LAST_GENERATION - SLOT_NEXT_GENERATION;
}

static inline uint32_t htch__slot_index(slot_ref slot) {
    return slot.page->first_slot | slot.row;
}

static inline htch_instance htch__slot_handle(slot_ref slot) {
    return (htch_instance){(*htch__slot_word(slot) & SLOT_GENERATION_MASK) |
                           htch__slot_index(slot)};
}

static inline uint32_t htch__slot_group(slot_ref slot) {
    return htch__slot_has(slot, SLOT_GROUPED) ? slot.page->groups[slot.row] : 0;
}

#endif
