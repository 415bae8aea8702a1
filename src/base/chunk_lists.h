/* Many lists of numbers that share one supply of small chunks. Adding and removing take constant
 * time and never allocate, and an item costs little more than its four bytes.
 *
 * Every item has a place, which its owner keeps in order to remove it. A list is named by the place
 * of its last item, and is 0 when empty. Start with `{.allocator = allocator}`. */
#ifndef HTCH_BASE_CHUNK_LISTS_H
#define HTCH_BASE_CHUNK_LISTS_H

#include <hatchery/base.h>

/* A chunk's cells are these two, and then its items. */
#define CELL_BEFORE 0U /* the last place of the list's previous chunk, which is full */
#define CELL_LABEL 1U  /* tells which list the chunk belongs to */
#define CELL_FIRST_ITEM 2U

#define CHUNK_CELLS 32U
#define CHUNK_ITEMS (CHUNK_CELLS - CELL_FIRST_ITEM)
#define BLOCK_CELLS 16384U

typedef struct chunk_lists {
    uint32_t **blocks;
    uint32_t first_free;              /* a place in the first free chunk, or 0 */
    uint32_t used, touched, capacity; /* in chunks */
    size_t block_capacity;
    const htch_allocator *allocator;
} chunk_lists;

/* Tells an item's owner that it has a new place. */
typedef void item_moved(void *context, uint32_t item, uint32_t place);

/* Makes sure that `count` chunks exist, counting those in use. False when out of memory. */
bool htch__chunks_reserve(chunk_lists *lists, size_t count);
/* Starts a smaller supply of `count` chunks, if that would save enough to be worth moving to. */
bool htch__chunks_begin_shrink(const chunk_lists *lists, size_t count, chunk_lists *smaller);
/* Moves one list to another supply, which has room. It comes out in reverse. */
void htch__chunks_move(chunk_lists *from, chunk_lists *to, uint32_t *list, item_moved *moved,
                       void *context);
void htch__chunks_free(chunk_lists *lists);

static inline uint32_t *htch__chunks_cell(const chunk_lists *lists, uint32_t place) {
    return &lists->blocks[place / BLOCK_CELLS][place % BLOCK_CELLS];
}

static inline uint32_t *htch__chunk_at(const chunk_lists *lists, uint32_t place) {
    return htch__chunks_cell(lists, place - place % CHUNK_CELLS);
}

static inline uint32_t htch__chunks_label(const chunk_lists *lists, uint32_t place) {
    return htch__chunk_at(lists, place)[CELL_LABEL];
}

/* The place of the item before this one in its list, or 0. */
static inline uint32_t htch__chunks_previous(const chunk_lists *lists, uint32_t place) {
    const bool is_first = place % CHUNK_CELLS == CELL_FIRST_ITEM;
    return is_first ? htch__chunk_at(lists, place)[CELL_BEFORE] : place - 1;
}

/* Returns the first place of a fresh chunk that follows `last`. */
static inline uint32_t htch__chunks_extend(chunk_lists *lists, uint32_t last, uint32_t label) {
    const bool is_reused = lists->first_free != 0;
    const uint32_t place =
        is_reused ? lists->first_free : lists->touched++ * CHUNK_CELLS + CELL_FIRST_ITEM;
    uint32_t *chunk = htch__chunk_at(lists, place);
    if (is_reused) {
        lists->first_free = chunk[CELL_BEFORE];
    }
    chunk[CELL_BEFORE] = last;
    chunk[CELL_LABEL] = label;
    lists->used++;
    return place;
}

/* Returns the item's place. A chunk must be free, in case the list needs one. */
static inline uint32_t htch__chunks_push(chunk_lists *lists, uint32_t *list, uint32_t label,
                                         uint32_t item) {
    uint32_t place = *list + 1;
    if (*list == 0 || place % CHUNK_CELLS == 0) {
        place = htch__chunks_extend(lists, *list, label);
    }
    *list = place;
    *htch__chunks_cell(lists, place) = item;
    return place;
}

/* The list is not empty. */
static inline uint32_t htch__chunks_pop(chunk_lists *lists, uint32_t *list) {
    const uint32_t place = *list;
    uint32_t *cell = htch__chunks_cell(lists, place);
    if (place % CHUNK_CELLS != CELL_FIRST_ITEM) {
        *list = place - 1;
        return *cell;
    }
    uint32_t *chunk = cell - CELL_FIRST_ITEM;
    *list = chunk[CELL_BEFORE];
    chunk[CELL_BEFORE] = lists->first_free;
    lists->first_free = place;
    lists->used--;
    return *cell;
}

/* The list's last item fills the gap, and is returned: its place is `place` from now on. That may
 * be the removed item itself. */
static inline uint32_t htch__chunks_remove(chunk_lists *lists, uint32_t *list, uint32_t place) {
    const uint32_t last = htch__chunks_pop(lists, list);
    *htch__chunks_cell(lists, place) = last;
    return last;
}

#endif
