/* Tells a world's servers and clients what happens in it. With none, a world pays one test for each
 * spawn that is not copy-only, and one for each update. */
#ifndef HTCH_WORLD_OBSERVERS_H
#define HTCH_WORLD_OBSERVERS_H

#include "world/replication.h"
#include "world/requests.h"
#include "world/state.h"

struct instance_list {
    const htch_world *world;
    const uint32_t *slots;
};

struct replicator_lease {
    pool_lease lease;
    replicator *owner;
    size_t tag;
    list_node link;
};

struct replicator {
    htch_world *world; /* NULL once it has shut down */
    struct replicator *next;
    const replicator_callbacks *callbacks;
    void *user;
    size_t user_size;
    guarded_allocator guard; /* its own, because it may outlive the world */
    bool is_waiting, has_work;
    list_node leases;

    /* These describe its turn in an update. */
    time_budget *share;
    bool has_had_item, has_more;

    /* This is the spawn under way: its slots by node, and room to list them again. */
    uint32_t *tree;
    size_t tree_capacity;
    const prefab_blueprint *blueprint;
};

static inline void htch__observe_activation(htch_world *world, const uint32_t *slots,
                                            size_t count) {
    for (const replicator *at = world->replicators; at != NULL && count > 0; at = at->next) {
        if (at->callbacks->activated != NULL) {
            at->callbacks->activated(at->user, &(instance_list){world, slots}, count);
        }
    }
}

static inline void htch__observe_move(htch_world *world, slot_ref slot) {
    for (const replicator *at = world->replicators; at != NULL; at = at->next) {
        if (at->callbacks->moved != NULL) {
            at->callbacks->moved(at->user, htch__slot_handle(slot));
        }
    }
}

static inline void htch__observe_end(htch_world *world, slot_ref slot) {
    for (const replicator *at = world->replicators; at != NULL; at = at->next) {
        if (at->callbacks->ended != NULL) {
            at->callbacks->ended(at->user, htch__slot_handle(slot), htch__slot_reason(slot));
        }
    }
}

#endif
