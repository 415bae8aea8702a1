#include "world/stock.h"

#include <string.h>

#include "base/limits.h"
#include "base/memory.h"
#include "base/sanitizer.h"
#include "world/hooks.h"
#include "world/release.h"
#include "world/slab.h"
#include "world/version.h"

void htch__stock_init(object_stock *stock, pool_version *version, pool_record *pool,
                      uint32_t node) {
    *stock = (object_stock){.version = version, .pool = pool, .node = node};
    htch__list_init(&stock->slabs);
    htch__list_init(&stock->roomy_pages);
}

/* --- The idle stack. It has room for every object, so a despawn never allocates --- */

static void free_idle_arrays(htch_world *world, const object_stock *stock) {
    htch__pool_free(world, stock->pool, stock->idle, stock->idle_capacity * sizeof(uint32_t));
    htch__pool_free(world, stock->pool, stock->idle_since, stock->idle_capacity * sizeof(double));
}

/* Moves the stack to the start of these arrays, which may be its own. */
static void move_idle(object_stock *stock, uint32_t *idle, double *since) {
    const size_t count = htch__stock_idle_count(stock);
    if (count > 0) {
        memmove(idle, stock->idle_bottom, count * sizeof *idle);
    }
    if (count > 0 && since != NULL) {
        memmove(since, stock->idle_since + (stock->idle_bottom - stock->idle),
                count * sizeof *since);
    }
    stock->idle_bottom = idle;
    stock->idle_top = idle + count;
}

static bool resize_idle(htch_world *world, object_stock *stock, size_t capacity) {
    uint32_t *idle = htch__pool_alloc(world, stock->pool, capacity * sizeof *idle, DEFAULT_ALIGN);
    if (idle == NULL) {
        return false;
    }
    double *since = NULL;
    if (stock->idle_since != NULL) {
        since = htch__pool_alloc(world, stock->pool, capacity * sizeof *since, DEFAULT_ALIGN);
        if (since == NULL) {
            htch__pool_free(world, stock->pool, idle, capacity * sizeof *idle);
            return false;
        }
    }
    move_idle(stock, idle, since);
    free_idle_arrays(world, stock);
    stock->idle = idle;
    stock->idle_since = since;
    stock->idle_capacity = capacity;
    return true;
}

static bool reserve_idle(htch_world *world, object_stock *stock) {
    if (stock->objects < stock->idle_capacity) {
        const size_t creep = (size_t)(stock->idle_bottom - stock->idle);
        if (creep + stock->objects >= stock->idle_capacity) {
            move_idle(stock, stock->idle, stock->idle_since);
        }
        return true;
    }
    const size_t grown = stock->idle_capacity + stock->idle_capacity / 8;
    const size_t needed = htch__max_size(stock->rows, stock->expected_rows);
    return resize_idle(world, stock, htch__max_size(grown, needed));
}

htch_status htch__stock_time_idleness(htch_world *world, object_stock *stock, bool wanted) {
    const size_t size = stock->idle_capacity * sizeof(double);
    if (!wanted) {
        htch__pool_free(world, stock->pool, stock->idle_since, size);
        stock->idle_since = NULL;
    } else if (stock->idle_since == NULL) {
        stock->idle_since = htch__pool_alloc(world, stock->pool, size, DEFAULT_ALIGN);
        if (stock->idle_since == NULL) {
            return HTCH_NO_MEMORY;
        }
        stock->despawns_plainly = false;
        for (size_t i = 0; i < stock->idle_capacity; i++) {
            stock->idle_since[i] = htch__clock_seconds(&world->clock);
        }
    }
    return HTCH_OK;
}

static void push_idle(const htch_world *world, slot_ref slot) {
    object_stock *stock = slot.page->stock;
    htch__slot_reset(slot, SLOT_IDLE);
    htch__poison(htch__slot_object(slot), stock->layout->stride);
    if (stock->idle_since != NULL) {
        stock->idle_since[stock->idle_top - stock->idle] = htch__clock_seconds(&world->clock);
    }
    *stock->idle_top++ = htch__slot_index(slot);
}

/* --- Objects --- */

static void destroy_object(htch_world *world, slot_ref slot) {
    object_stock *stock = slot.page->stock;
    htch__slot_reset(slot, SLOT_TAKEN);
    if (stock->layout->has_on_destroy) {
        htch__unpoison(htch__slot_object(slot), stock->layout->stride);
        htch__hooks_destroy(world, slot);
    }
    htch__poison(htch__slot_object(slot), stock->layout->stride);
    stock->objects--;
    stock->pool->destroyed++;
    htch__slab_return_row(slot);
}

/* An older version's idle objects wait for an update, but must not take a pool past its `max`. */
static void destroy_one_retired(htch_world *world, const pool_record *pool) {
    stock_walk walk = htch__stocks_of(world, pool);
    for (object_stock *stock; (stock = htch__next_stock(&walk)) != NULL;) {
        if (stock->version->is_retired && htch__stock_has_idle(stock)) {
            htch__stock_destroy_oldest(world, stock);
            return;
        }
    }
}

static htch_status create_object(htch_world *world, slot_ref slot) {
    object_stock *stock = slot.page->stock;
    if (!htch__slab_need_objects(world, slot.page) || !reserve_idle(world, stock)) {
        return HTCH_NO_MEMORY;
    }
    if (stock->pool->root->policy.max < POOL_OBJECTS_MAX) {
        destroy_one_retired(world, stock->pool);
    }
    uint8_t *object = htch__slot_object(slot);
    htch__unpoison(object, stock->layout->stride);
    memcpy(object, stock->layout->template, stock->layout->stride);
    if (stock->layout->has_on_create && !htch__hooks_create(world, slot)) {
        htch__poison(object, stock->layout->stride);
        return HTCH_HOOK_FAILED;
    }
    stock->objects++;
    stock->pool->created++;
    return HTCH_OK;
}

htch_status htch__stock_add_idle(htch_world *world, object_stock *stock) {
    slot_ref slot;
    htch_status status = htch__slab_take_row(world, stock, &slot);
    if (status != HTCH_OK) {
        return status;
    }
    status = create_object(world, slot);
    if (status == HTCH_OK) {
        push_idle(world, slot);
    } else {
        htch__slab_return_row(slot);
    }
    return status;
}

void htch__stock_destroy_oldest(htch_world *world, object_stock *stock) {
    destroy_object(world, htch__slot_at(&world->pages, *stock->idle_bottom++));
}

/* --- Taking and giving back --- */

htch_status htch__stock_take(htch_world *world, object_stock *stock, slot_ref *out) {
    if (htch__stock_has_idle(stock)) {
        *out = htch__slot_at(&world->pages, *--stock->idle_top);
        htch__slot_reset(*out, SLOT_TAKEN);
        htch__unpoison(htch__slot_object(*out), stock->layout->stride);
    } else {
        const htch_status status = htch__slab_take_row(world, stock, out);
        if (status != HTCH_OK) {
            return status;
        }
        htch__slot_reset(*out, SLOT_TAKEN);
        htch__slot_mark(*out, SLOT_BARE);
    }
    stock->pool->limbo++;
    stock->pool->root->children_out += stock->node != 0;
    return HTCH_OK;
}

htch_status htch__stock_fill(htch_world *world, slot_ref slot) {
    const htch_status status = create_object(world, slot);
    if (status == HTCH_OK) {
        htch__slot_unmark(slot, SLOT_BARE);
    }
    return status;
}

static void note_return(htch_world *world, object_stock *stock) {
    stock->pool->limbo--;
    stock->pool->root->children_out -= stock->node != 0;
    if (stock->version->is_retired) {
        htch__version_wake(world, stock->version);
    }
}

void htch__stock_put_back(htch_world *world, slot_ref slot) {
    if (htch__slot_has(slot, SLOT_BARE)) {
        htch__slab_return_row(slot);
    } else {
        push_idle(world, slot);
    }
    note_return(world, slot.page->stock);
}

bool htch__stock_can_reuse(slot_ref slot) {
    const object_stock *stock = slot.page->stock;
    const bool is_unused = htch__slot_is_dead(slot) && htch__slot_has(slot, SLOT_UNBORN);
    return !stock->version->is_retired && !htch__word_is_last_life(*htch__slot_word(slot)) &&
           (is_unused || !stock->pool->root->policy.single_use);
}

/* Whether one more idle object would be more than a lowered `max` can use. */
static bool has_enough(const object_stock *stock) {
    const pool_record *root = stock->pool->root;
    if (stock->node != 0) {
        return !root->ignores_max && htch__stock_idle_count(stock) >= root->policy.max;
    }
    return root->is_over_max && htch__pool_excess(root) > 0;
}

/* Small slabs stay, or a pool of single-use objects would allocate one on every spawn. */
static void note_emptied_slab(htch_world *world, slot_ref slot) {
    if (slot.page->slab->used == 0 && slot.page->slab->rows >= PAGE_ROWS) {
        pool_record *root = slot.page->stock->pool->root;
        root->needs_tidying = true;
        htch__pool_wake(world, root);
    }
}

void htch__stock_reclaim(htch_world *world, slot_ref slot) {
    object_stock *stock = slot.page->stock;
    const bool stays =
        htch__stock_can_reuse(slot) && !htch__slot_has(slot, SLOT_DISCARDED) && !has_enough(stock);
    *htch__slot_word(slot) += SLOT_NEXT_GENERATION;
    if (htch__slot_has(slot, SLOT_BARE)) {
        htch__slab_return_row(slot);
    } else if (stays) {
        push_idle(world, slot);
    } else {
        destroy_object(world, slot);
        note_emptied_slab(world, slot);
    }
    note_return(world, stock);
    htch__pool_note_use(world, stock->pool->root);
}

/* --- Memory --- */

bool htch__stock_tidy(htch_world *world, object_stock *stock, update_work *work) {
    for (list_node *node = stock->slabs.previous; node != &stock->slabs;) {
        slot_slab *slab = CONTAINER_OF(node, slot_slab, link);
        node = node->previous;
        if (slab->used == 0 && !htch__work_allows(work, WORK_FREEING)) {
            return false;
        }
        htch__slab_tidy(world, slab);
    }
    stock->expected_rows = 0;
    const bool is_done = stock->version->is_retired && stock->used == 0;
    if (stock->idle_capacity / 2 > stock->rows && !is_done) {
        /* Without memory for a smaller stack, the large one still serves. */
        (void)resize_idle(world, stock, stock->rows);
    }
    return true;
}

void htch__stock_free(htch_world *world, object_stock *stock) {
    free_idle_arrays(world, stock);
    htch__list_remove(&stock->world_link);
    htch__list_remove(&stock->pool_link);
}
