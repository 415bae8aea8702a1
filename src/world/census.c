/* Lists what a save holds, in an order that does not depend on where instances happen to lie in
 * memory, so that a restored world gives the same list as the one that was saved. */
#include "world/scene_seam.h"

#include <stdlib.h>

#include "base/memory.h"
#include "world/groups.h"
#include "world/hierarchy.h"
#include "world/recycle_order.h"
#include "world/restored.h"
#include "world/storage/store.h"
#include "world/timers.h"

/* In a hook the parent may be dead already, and then the child stands alone. */
static bool is_in_place(const htch_world *world, slot_ref slot) {
    return htch__slot_has(slot, SLOT_PREFAB_CHILD) &&
           htch__slot_is_live(htch__slot_at(world, htch__links_of(slot)->parent));
}

/* --- Listing --- */

/* While a pool's entries are sorted, `sibling` holds their age. */
static void consider(world_census *census, const htch_save_desc *desc, slot_ref slot) {
    const htch_world *world = census->world;
    const uint32_t group = htch__slot_group(world, slot);
    const htch_instance handle = htch__slot_handle(slot);
    if (htch__slot_has(slot, SLOT_REPLICA) || is_in_place(world, slot) ||
        (desc->group != 0 && desc->group != group) ||
        (desc->filter != NULL && !desc->filter(&handle, desc->user))) {
        return;
    }
    const object_store *store = slot.page->store;
    census->entries[census->count++] = (census_entry){
        .slot = slot,
        .key = store->pool->root->key,
        .node = store->layout->path,
        .group = group,
        .sibling = htch__slot_age(slot),
    };
}

static int oldest_first(const void *left, const void *right) {
    const census_entry *a = left;
    const census_entry *b = right;
    if (a->sibling != b->sibling) {
        return a->sibling > b->sibling ? -1 : 1;
    }
    return htch__slot_index(a->slot) < htch__slot_index(b->slot) ? -1 : 1;
}

static void sort_by_age(census_entry *entries, size_t count) {
    for (size_t i = 1; i < count; i++) {
        if (oldest_first(&entries[i - 1], &entries[i]) > 0) {
            qsort(entries, count, sizeof *entries, oldest_first);
            return;
        }
    }
}

/* Those that are in the pool's order of recycling are older than any that is not. */
static void list_ordered(world_census *census, const htch_save_desc *desc,
                         const pool_record *pool) {
    for (uint32_t index = pool->oldest; index != NO_SLOT;) {
        const slot_ref slot = htch__slot_at(census->world, index);
        consider(census, desc, slot);
        index = htch__order_of(slot)->newer;
    }
}

static bool is_unordered(slot_ref slot) {
    return htch__slot_is_live(slot) && !htch__slot_has(slot, SLOT_ORDERED);
}

static int compare_pools(const pool_record *a, const pool_record *b) {
    return a != b ? strcmp(a->folded_key, b->folded_key) : 0;
}

static bool make_entries(world_census *census, size_t most) {
    census->entries = htch__arena_take(&census->arena, most * sizeof(census_entry), sizeof(void *));
    return census->entries != NULL;
}

/* --- The whole world --- */

static void list_pool(world_census *census, const htch_save_desc *desc, const pool_record *pool) {
    list_ordered(census, desc, pool);
    const size_t first = census->count;
    store_walk walk = htch__stores_of(census->world, pool);
    for (const object_store *store; (store = htch__next_store(&walk)) != NULL;) {
        for (slot_page *page = NULL; (page = htch__next_page(store, page)) != NULL;) {
            for (slot_ref slot = {page, 0}; page->used > 0 && slot.row < page->rows; slot.row++) {
                if (is_unordered(slot)) {
                    consider(census, desc, slot);
                }
            }
        }
    }
    sort_by_age(census->entries + first, census->count - first);
}

static int pools_by_key(const void *left, const void *right) {
    return compare_pools(*(const pool_record *const *)left, *(const pool_record *const *)right);
}

static bool list_world(world_census *census, const htch_save_desc *desc) {
    const htch_world *world = census->world;
    const pool_record **pools =
        htch__arena_alloc(&census->arena, world->pool_count * sizeof(pool_record *));
    size_t count = 0;
    size_t live = 0;
    for (size_t i = 0; pools != NULL && i < world->pool_count; i++) {
        if (htch__pool_live(world->pools[i]) > 0) {
            pools[count++] = world->pools[i];
            live += htch__pool_live(world->pools[i]);
        }
    }
    if (pools == NULL || !make_entries(census, live)) {
        return false;
    }
    qsort(pools, count, sizeof(pool_record *), pools_by_key);
    for (size_t i = 0; i < count; i++) {
        list_pool(census, desc, pools[i]);
    }
    return true;
}

/* --- One group, such as a chunk of a large world, at the cost of that group --- */

/* Writes its members, unless `out` is NULL, and returns how many it has. */
static size_t list_members(const htch_world *world, uint32_t group, slot_ref *out) {
    const chunk_lists *chunks = &world->groups.chunks;
    size_t count = 0;
    for (uint32_t place = htch__keyed_last(&world->groups, group); place != 0; count++) {
        if (out != NULL) {
            out[count] = htch__slot_at(world, *htch__chunks_cell(chunks, place));
        }
        place = htch__chunks_previous(chunks, place);
    }
    return count;
}

static int slots_by_key(const void *left, const void *right) {
    const slot_ref *a = left;
    const slot_ref *b = right;
    return compare_pools(a->page->store->pool, b->page->store->pool);
}

/* Lists the members that share the first one's pool, and returns how many those are. */
static size_t list_run(world_census *census, const htch_save_desc *desc, const slot_ref *members,
                       size_t most) {
    const pool_record *pool = members->page->store->pool;
    list_ordered(census, desc, pool);
    const size_t first = census->count;
    size_t count = 0;
    for (; count < most && members[count].page->store->pool == pool; count++) {
        if (is_unordered(members[count])) {
            consider(census, desc, members[count]);
        }
    }
    sort_by_age(census->entries + first, census->count - first);
    return count;
}

static bool list_group(world_census *census, const htch_save_desc *desc) {
    const size_t count = list_members(census->world, desc->group, NULL);
    slot_ref *members = htch__arena_alloc(&census->arena, count * sizeof *members);
    if (members == NULL || !make_entries(census, count)) {
        return false;
    }
    (void)list_members(census->world, desc->group, members);
    qsort(members, count, sizeof *members, slots_by_key);
    for (size_t at = 0; at < count;) {
        at += list_run(census, desc, members + at, count - at);
    }
    return true;
}

/* --- Numbers --- */

static uint32_t number_of(const world_census *census, slot_ref slot) {
    const uint32_t *rows = census->numbers[slot.page->first_slot / PAGE_ROWS];
    return rows != NULL ? rows[slot.row] : 0;
}

static bool number_entries(world_census *census) {
    memory_arena *arena = &census->arena;
    census->numbers = htch__arena_alloc(arena, census->world->pages.count * sizeof(uint32_t *));
    for (size_t i = 0; census->numbers != NULL && i < census->count; i++) {
        const slot_ref slot = census->entries[i].slot;
        uint32_t **rows = &census->numbers[slot.page->first_slot / PAGE_ROWS];
        *rows = *rows != NULL ? *rows : htch__arena_alloc(arena, slot.page->rows * sizeof **rows);
        if (*rows == NULL) {
            return false;
        }
        (*rows)[slot.row] = (uint32_t)i + 1;
        census->entries[i].sibling = 0;
    }
    return census->numbers != NULL;
}

/* --- Parents and siblings --- */

uint32_t htch__census_find(const world_census *census, slot_ref slot, const char **path) {
    if (slot.page == NULL || !htch__slot_is_live(slot)) {
        return NO_TREE;
    }
    slot_ref top = slot;
    while (is_in_place(census->world, top)) {
        top = htch__slot_at(census->world, htch__links_of(top)->parent);
    }
    *path = slot.page->store->layout->path + strlen(top.page->store->layout->path);
    *path += **path == '/';
    return number_of(census, top) - 1;
}

/* Sets the parent of all its children in the census, and their places if they need them. */
static void adopt_children(const world_census *census, slot_ref parent) {
    const htch_world *world = census->world;
    bool is_in_order = true;
    uint32_t previous = 0;
    for (slot_ref child = htch__first_child(world, parent); child.page != NULL;
         child = htch__next_sibling(world, child)) {
        const uint32_t number = number_of(census, child);
        is_in_order &= number == 0 || number > previous;
        previous = number != 0 ? number : previous;
    }
    uint32_t place = 0;
    for (slot_ref child = htch__first_child(world, parent); child.page != NULL;
         child = htch__next_sibling(world, child)) {
        const uint32_t number = number_of(census, child);
        if (number != 0) {
            census->entries[number - 1].parent = parent;
            census->entries[number - 1].sibling = is_in_order ? 0 : ++place;
        }
    }
}

static void find_parents(const world_census *census) {
    for (census_entry *entry = census->entries; entry < census->entries + census->count; entry++) {
        const slot_ref parent = htch__parent_of(census->world, entry->slot);
        const char *path = NULL;
        if (parent.page == NULL || entry->parent.page != NULL) {
            continue;
        }
        entry->is_uprooted = htch__census_find(census, parent, &path) == NO_TREE;
        if (!entry->is_uprooted) {
            adopt_children(census, parent);
        }
    }
}

htch_status htch__census_take(htch_world *world, const htch_save_desc *desc, world_census *out) {
    *out = (world_census){.world = world, .arena.allocator = world->allocator};
    out->now = htch__world_clock(world)->ticks;
    const call_scope outer = htch__guard_enter(world->call_guard, SCOPE_RESOURCE_HOOK);
    const bool is_listed = desc->group != 0 ? list_group(out, desc) : list_world(out, desc);
    htch__guard_leave(world->call_guard, outer);
    if (!is_listed || !number_entries(out)) {
        return HTCH_NO_MEMORY;
    }
    find_parents(out);
    return HTCH_OK;
}

void htch__census_free(world_census *census) {
    htch__arena_free(&census->arena);
}

/* --- One instance --- */

static timer_setting timer_of(const world_census *census, slot_ref slot) {
    const object_store *store = slot.page->store;
    const double usual =
        store->node == 0 ? store->pool->policy.auto_despawn : store->layout->auto_despawn;
    if (!htch__slot_has(slot, SLOT_TIMED)) {
        return (timer_setting){isinf(usual) ? TIMER_OF_PREFAB : TIMER_FROM_NOW, HTCH_FOREVER};
    }
    const uint64_t ticks = htch__timer_deadline(slot);
    if (*htch__slot_cell(slot, SIDE_LINK) != PARKED_TIMER) {
        const uint64_t left = htch__ticks_until(ticks, census->now);
        return (timer_setting){TIMER_FROM_NOW, (double)left / TICKS_PER_SECOND};
    }
    const bool is_usual = !isinf(usual) && ticks == (uint64_t)htch__to_ticks(usual);
    /* A delay of 0 would mean no timer. */
    const double delay = fmax((double)ticks, 0.25) / TICKS_PER_SECOND;
    return (timer_setting){is_usual ? TIMER_OF_PREFAB : TIMER_FROM_ACTIVATION, delay};
}

/* A hook may save while a scene or a batch has more to start. No game would activate those. */
life_state htch__census_state(const world_census *census, slot_ref slot) {
    const bool is_active = htch__slot_state(slot) == SLOT_ACTIVE;
    return (life_state){.is_active = is_active || htch__slot_has(slot, SLOT_STARTING),
                        .is_restored = is_active || htch__is_restored(census->world, slot),
                        .timer = timer_of(census, slot)};
}

slot_ref htch__census_parent(const world_census *census, slot_ref child) {
    return htch__parent_of(census->world, child);
}

htch_transform htch__census_global_transform(const world_census *census, slot_ref slot) {
    htch_transform global;
    htch__global_transform(census->world, slot, &global);
    return global;
}
