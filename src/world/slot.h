/* Slots, pages and handles. A handle is generation:32, page:24, row:8, and its low half is a slot's
 * index. One word for each slot holds its generation, state and flags, so one compare both
 * validates a handle and tells whether the short way will do. What only some instances need lives
 * in side arrays. A slot goes through these states, and its generation rises each time that it
 * comes back:
 *
 *     EMPTY <--> IDLE --> RESERVED --> PENDING --> INACTIVE --> ACTIVE --> DYING --> ENDED
 *       ^         ^                                                                    |
 *       +---------+--------------------------------------------------------------------+
 *
 * A spawn or a despawn skips each state that no game code could see. */
#ifndef HTCH_WORLD_SLOT_H
#define HTCH_WORLD_SLOT_H

#include <hatchery/component.h>

#include "base/bits.h"
#include "base/list.h"

#define PAGE_ROWS 256U
/* Page 0 is never used. */
#define NO_SLOT 0U

typedef enum slot_state {
    SLOT_EMPTY,    /* It has no object. */
    SLOT_IDLE,     /* Its object waits for a spawn. */
    SLOT_RESERVED, /* A spawn has taken it, and has not given out its handle yet. */
    SLOT_PENDING,
    SLOT_INACTIVE,
    SLOT_ACTIVE,
    SLOT_DYING, /* It is dead, and its hooks or its children have still to be seen to. */
    SLOT_ENDED, /* It is dead, but pinned or in a batch that is being visited. */
} slot_state;

#define SLOT_STATE_MASK UINT64_C(7)

/* Idle slots form a stack, and so do a page's empty ones. They have no flags: the rest of the low
 * half is the index of the next one. */
#define SLOT_NEXT_SHIFT 3

#define SLOT_TIMED (UINT64_C(1) << 3)
#define SLOT_GROUPED (UINT64_C(1) << 4)
#define SLOT_ORDERED (UINT64_C(1) << 5)      /* It is in its pool's order of recycling. */
#define SLOT_RELATED (UINT64_C(1) << 6)      /* Its links in the hierarchy are valid. */
#define SLOT_PREFAB_CHILD (UINT64_C(1) << 7) /* It is still where its prefab put it. */
#define SLOT_PINNED (UINT64_C(1) << 8)       /* A call further up the stack is using its object. */
#define SLOT_SPARED (UINT64_C(1) << 9)       /* It is an ancestor of a spawn that seeks victims. */
#define SLOT_REPLICA (UINT64_C(1) << 10)     /* Only a server may end, time or move it. */
#define SLOT_WATCHED (UINT64_C(1) << 11)     /* A replicator wants to hear of its end. */
/* The call that has pinned it is about to activate it. No pinned slot needs sparing. */
#define SLOT_STARTING SLOT_SPARED
/* These hold the teardown_kind that ends it. A live slot that has one dies with its parent. */
#define SLOT_TEARDOWN_SHIFT 12
#define SLOT_TEARDOWN_MASK (UINT64_C(3) << SLOT_TEARDOWN_SHIFT)
#define SLOT_FLAGS_MASK (((UINT64_C(1) << 14) - 1) & ~SLOT_STATE_MASK)

/* In a live slot the other bits count its pool's spawns, for a pool that starts to recycle. */
#define SLOT_SERIAL_SHIFT 14
#define SLOT_SERIAL_MASK (UINT64_C(0xFFFFFFFF) >> SLOT_SERIAL_SHIFT << SLOT_SERIAL_SHIFT)
/* In a reserved, pending or dead slot they are these. */
#define SLOT_NO_OBJECT (UINT64_C(1) << 14)
#define SLOT_CANCELLED (UINT64_C(1) << 15) /* It died while it was pending. */
#define SLOT_OWED_HOOKS (UINT64_C(1) << 16)
#define SLOT_DISCARDS_OBJECT (UINT64_C(1) << 17)
#define SLOT_KEEPS_OBJECT (UINT64_C(1) << 18)    /* Its object becomes idle, whatever the policy. */
#define SLOT_TORN_DOWN_ABOVE (UINT64_C(1) << 19) /* Its teardown matched only an ancestor. */
#define SLOT_REASON_SHIFT 20

#define SLOT_GENERATION_MASK (UINT64_MAX << 32)
#define SLOT_NEXT_GENERATION (UINT64_C(1) << 32)
/* No life has this generation: a slot that reaches it is retired. */
#define SLOT_LAST_GENERATION SLOT_GENERATION_MASK

/* These are slot indexes. Siblings stand in the order attached, and the first one's
 * `previous_sibling` is the last. */
typedef struct hierarchy_links {
    uint32_t parent, first_child, previous_sibling;
    union {
        uint32_t next_sibling;
        uint32_t teardown_id; /* of an orphan that is SLOT_TORN_DOWN_ABOVE */
    };
} hierarchy_links;

typedef struct order_links {
    uint32_t older, newer;
} order_links;

/* The low 48 bits of a number of ticks. */
typedef struct packed_ticks {
    uint8_t low[4], high[2];
} packed_ticks;

typedef enum side_array {
    /* A uint32_t: a live slot's place in the timer wheel, the slot that dies after a dying one, or
     * the one that became idle after an idle one. */
    SIDE_LINK,
    SIDE_DEADLINE,   /* a packed_ticks */
    SIDE_GROUP,      /* a uint32_t: its place in its group's list */
    SIDE_HIERARCHY,  /* a hierarchy_links */
    SIDE_ORDER,      /* an order_links */
    SIDE_IDLE_SINCE, /* a double: seconds on the world's clock */
    SIDE_HELD,       /* a pointer to its life's first held_value, or NULL */
    SIDE_COUNT,
} side_array;

typedef struct slot_page {
    /* The plainest spawn and despawn touch only these, which share a cache line. */
    _Alignas(64) uint64_t *words;
    uint8_t *objects;
    struct object_store *store;
    uint32_t first_slot;
    uint16_t rows;
    bool is_visited;
    bool is_dormant; /* It is empty, and its memory is back with the operating system. */
    byte_set active;

    void *sides[SIDE_COUNT];
    struct slot_slab *slab;
    list_node roomy_link;
    uint32_t first_empty;
    uint32_t used;

    byte_set fresh;      /* These were activated during a visit, and are not in `active` yet. */
    uint32_t next_fresh; /* the first slot of the next page that has such rows */
} slot_page;

typedef struct slot_ref {
    slot_page *page; /* NULL for none */
    uint32_t row;
} slot_ref;

/* A page's number is used again after the page is freed, with a floor under its generations, so
 * that an old handle stays stale for ever. */
typedef struct page_history {
    uint32_t generation_floor, next_vacant;
} page_history;

typedef struct page_table {
    slot_page **pages; /* by number; a vacant number has a page with no rows */
    size_t count;
    page_history *histories;
    size_t page_capacity, history_capacity;
    uint32_t first_vacant, vacant_count;
} page_table;

static inline uint64_t *htch__slot_word(slot_ref slot) {
    return &slot.page->words[slot.row];
}

static inline slot_state htch__slot_state(slot_ref slot) {
    return (slot_state)(*htch__slot_word(slot) & SLOT_STATE_MASK);
}

static inline void htch__slot_set_state(slot_ref slot, slot_state state) {
    *htch__slot_word(slot) = (*htch__slot_word(slot) & ~SLOT_STATE_MASK) | state;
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

static inline uint64_t htch__slot_generation(slot_ref slot) {
    return *htch__slot_word(slot) & SLOT_GENERATION_MASK;
}

/* The slot under an idle or an empty one. */
static inline uint32_t htch__slot_next(slot_ref slot) {
    return (uint32_t)*htch__slot_word(slot) >> SLOT_NEXT_SHIFT;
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

/* Why a dead slot died. */
static inline htch_reason htch__slot_reason(slot_ref slot) {
    return (htch_reason)((uint32_t)*htch__slot_word(slot) >> SLOT_REASON_SHIFT);
}

static inline uint32_t htch__generation_in(uint64_t word) {
    return (uint32_t)(word >> 32);
}

static inline bool htch__is_last_life(uint64_t word) {
    return htch__generation_in(word) >= UINT32_MAX - 1;
}

static inline uint32_t htch__slot_index(slot_ref slot) {
    return slot.page->first_slot | slot.row;
}

static inline htch_instance htch__slot_handle(slot_ref slot) {
    return (htch_instance){htch__slot_generation(slot) | htch__slot_index(slot)};
}

static inline htch_instance htch__next_life(htch_instance handle) {
    return (htch_instance){handle.id + SLOT_NEXT_GENERATION};
}

/* One slot's cell in a side array of uint32_t. */
static inline uint32_t *htch__slot_cell(slot_ref slot, side_array side) {
    return (uint32_t *)slot.page->sides[side] + slot.row;
}

#endif
