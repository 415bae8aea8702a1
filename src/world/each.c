/* htch_each: visits the active instances a page at a time. */
#include "base/error.h"
#include "world/despawn.h"

typedef struct each_call {
    htch_world *world;
    htch_query query;
    void (*visit)(const htch_batch *batch, void *user);
    void *user;

    uint32_t component_offsets[HTCH_QUERY_MAX];
    uint8_t rows[PAGE_ROWS];
    uint32_t offsets[PAGE_ROWS];
    uint32_t full_stride; /* while those two list a whole page of this stride; else 0 */
} each_call;

static void show_fresh_instances(htch_world *world) {
    while (world->visits.fresh_pages != NO_SLOT) {
        slot_page *page = htch__slot_at(world, world->visits.fresh_pages).page;
        world->visits.fresh_pages = page->next_fresh;
        for (uint32_t row = htch__set_next(&page->fresh, 0); row < BYTE_SET_END;
             row = htch__set_next(&page->fresh, row + 1)) {
            if (htch__slot_state((slot_ref){page, row}) == SLOT_ACTIVE) {
                htch__set_add(&page->active, row);
            }
        }
        page->fresh = (byte_set){0};
    }
}

static size_t list_rows(each_call *call, const byte_set *rows, uint32_t stride) {
    const bool is_full = htch__set_is_full(rows);
    if (is_full && call->full_stride == stride) {
        return PAGE_ROWS;
    }
    size_t count = 0;
    for (uint32_t i = 0; i < BYTE_SET_WORDS; i++) {
        for (uint64_t rest = rows->words[i]; rest != 0; rest &= rest - 1) {
            const uint32_t row = i * 64 + htch__lowest_bit(rest);
            call->rows[count] = (uint8_t)row;
            call->offsets[count++] = row * stride;
        }
    }
    call->full_stride = is_full ? stride : 0;
    return count;
}

/* Those that the visitor despawned have waited for it to return. */
static void reclaim_ended(htch_world *world, slot_page *page, const byte_set *visited) {
    for (uint32_t i = 0; i < BYTE_SET_WORDS; i++) {
        for (uint64_t gone = visited->words[i] & ~page->active.words[i]; gone != 0;
             gone &= gone - 1) {
            const slot_ref slot = {page, i * 64 + htch__lowest_bit(gone)};
            if (htch__slot_state(slot) == SLOT_ENDED) {
                htch__reclaim_if_free(world, slot);
            }
        }
    }
}

static void visit_page(each_call *call, slot_page *page) {
    htch_world *world = call->world;
    batch_visit visit = {.page = page, .rows = page->active, .outer = world->visits.innermost};
    htch_batch batch = {
        .world = world,
        .count = list_rows(call, &visit.rows, page->store->stride),
        .offsets_ = call->offsets,
        .transforms_ = page->objects,
        .rows_ = call->rows,
        .slots_ = page->words,
        .page_ = page->first_slot,
    };
    for (size_t i = 0; i < HTCH_QUERY_MAX; i++) {
        batch.data_[i] = page->objects + call->component_offsets[i];
    }
    const bool was_visited = page->is_visited;
    page->is_visited = true;
    world->visits.innermost = &visit;
    call->visit(&batch, call->user);
    world->visits.innermost = visit.outer;
    page->is_visited = was_visited;
    reclaim_ended(world, page, &visit.rows);
}

static bool find_components(each_call *call, const object_layout *layout) {
    for (size_t i = 0; i < HTCH_QUERY_MAX; i++) {
        const htch_component component = call->query.with[i];
        call->component_offsets[i] = component.id != 0 ? htch__layout_offset(layout, component) : 0;
        if (call->component_offsets[i] == NO_OFFSET) {
            return false;
        }
    }
    return true;
}

static void visit_store(each_call *call, const object_store *store) {
    if (store->objects == store->idle_count || !find_components(call, store->layout)) {
        return;
    }
    for (slot_page *page = NULL; (page = htch__next_page(store, page)) != NULL;) {
        if (!htch__set_is_empty(&page->active)) {
            visit_page(call, page);
        }
    }
}

static void visit_stores(each_call *call, const pool_record *pool) {
    htch_world *world = call->world;
    const call_scope outer = htch__guard_enter(world->call_guard, SCOPE_CALLBACK);
    world->visits.depth++;
    store_walk walk = htch__stores_of(world, pool);
    for (const object_store *store; (store = htch__next_store(&walk)) != NULL;) {
        visit_store(call, store);
    }
    if (--world->visits.depth == 0) {
        show_fresh_instances(world);
    }
    htch__guard_leave(world->call_guard, outer);
}

static htch_status check_query(const htch_world *world, const htch_query *query,
                               pool_record **pool) {
    for (size_t i = 0; i < HTCH_QUERY_MAX; i++) {
        if (query->with[i].id > world->components.count) {
            return FAILURE(HTCH_INVALID,
                           "with[%zu] is not a component of this world; get one from "
                           "htch_component_register",
                           i);
        }
    }
    return query->pool.id != 0 ? htch__pool_lookup(world, query->pool, pool) : HTCH_OK;
}

htch_status htch_each(htch_world *world, const htch_query *query,
                      void (*visit)(const htch_batch *batch, void *user), void *user) {
    htch_status status = htch__world_check(world, CALL_READ, __func__);
    if (status != HTCH_OK) {
        return status;
    }
    if (visit == NULL) {
        return FAILURE(HTCH_INVALID, "%s needs a visitor to call", __func__);
    }
    each_call call = {.world = world, .visit = visit, .user = user};
    if (query != NULL) {
        call.query = *query;
    }
    pool_record *pool = NULL;
    status = check_query(world, &call.query, &pool);
    if (status == HTCH_OK) {
        visit_stores(&call, pool);
    }
    return status;
}
