#include "world/linked_opens.h"

#include "base/memory.h"
#include "world/loading.h"
#include "world/pool/links.h"
#include "world/pool/status.h"

void htch__linked_begin(pool_record *pool, linked_open *open) {
    open->earlier = pool->linked_opens;
    open->request = pool->last_request;
    open->request->linked = open;
    open->serial = open->request->serial;
    open->depth = pool->opens;
    pool->linked_opens = open;
}

/* The array has one spare place, so that a pool with no links has an array too. */
static size_t pools_size(const linked_open *open) {
    return (open->count + 1) * sizeof(pool_record *);
}

static htch_status list_pools(htch_world *world, const pool_record *pool, linked_open *open) {
    held_prefab *held = pool->revision->held[0];
    open->count = htch__links_list_pools(held, NULL);
    open->pools = htch__alloc(world->allocator, pools_size(open));
    if (open->pools == NULL) {
        return HTCH_NO_MEMORY;
    }
    (void)htch__links_list_pools(held, open->pools);
    return HTCH_OK;
}

void htch__linked_keep_next(htch_world *world, pool_record *pool, linked_open *open) {
    pool_request *request = open->request;
    pool_record *member = open->pools != NULL ? open->pools[open->kept] : NULL;
    const htch_status status =
        member != NULL ? htch__load_from_cache(world, member) : list_pools(world, pool, open);
    if (request->linked == NULL || request->status != HTCH_OK) {
        return;
    }
    if (status != HTCH_OK) {
        htch__request_fail(world, request, status);
    } else if (member != NULL) {
        open->kept++;
        htch__pool_add_keeper(world, member);
    }
}

static void free_open(htch_world *world, linked_open *open) {
    htch__free(world->allocator, open->pools, pools_size(open));
    htch__free(world->allocator, open, sizeof *open);
}

static void end_open(htch_world *world, linked_open **place) {
    linked_open *open = *place;
    *place = open->earlier;
    if (open->request != NULL) {
        open->request->linked = NULL;
    }
    for (size_t i = 0; i < open->kept; i++) {
        htch__pool_remove_keeper(world, open->pools[i]);
    }
    free_open(world, open);
}

void htch__linked_withdraw(htch_world *world, pool_record *pool, const pool_request *failed) {
    linked_open **place = &pool->linked_opens;
    while (failed != NULL && *place != NULL && (*place)->serial >= failed->serial) {
        if ((*place)->serial == failed->serial) {
            end_open(world, place);
        } else {
            (*place)->depth -= (*place)->depth > 1;
            place = &(*place)->earlier;
        }
    }
    while (pool->linked_opens != NULL && pool->linked_opens->depth > pool->opens) {
        end_open(world, &pool->linked_opens);
    }
}

static bool waits_for(const linked_open *open, const pool_record *member) {
    if (open->request == NULL || open->request->status != HTCH_OK) {
        return false;
    }
    for (size_t i = open->warm; i < open->kept; i++) {
        if (open->pools[i] == member) {
            return true;
        }
    }
    return false;
}

bool htch__linked_fail(htch_world *world, const pool_record *member, htch_status status) {
    bool has_failed_any = false;
    for (uint32_t i = 0; i < world->pool_count && member->keepers > 0; i++) {
        for (linked_open *open = world->pools[i]->linked_opens; open != NULL;
             open = open->earlier) {
            if (waits_for(open, member)) {
                htch__request_fail(world, open->request, status);
                has_failed_any = true;
            }
        }
    }
    return has_failed_any;
}

void htch__linked_free(htch_world *world, pool_record *pool) {
    for (linked_open *open; (open = pool->linked_opens) != NULL;) {
        pool->linked_opens = open->earlier;
        free_open(world, open);
    }
}
