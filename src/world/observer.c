#include "world/observer.h"

#include "base/error.h"
#include "base/memory.h"
#include "world/pool/table.h"
#include "world/storage/slab.h"

void *htch__observer_create(htch_world *world, size_t size) {
    world_observer *observer = htch__calloc(world->allocator, 1, size);
    if (observer != NULL) {
        htch__guard_allocator(&observer->guard, &world->guard.inner);
        observer->world = world;
        observer->next = world->observers;
        world->observers = observer;
    }
    return observer;
}

void htch__observer_free(world_observer *observer, size_t size) {
    if (observer->world != NULL) {
        world_observer **link = &observer->world->observers;
        while (*link != observer) {
            link = &(*link)->next;
        }
        *link = observer->next;
    }
    htch__free(&observer->guard.outer, observer, size);
}

htch_status htch__observer_check(const world_observer *observer, call_kind kind,
                                 const char *function) {
    if (observer == NULL) {
        return FAILURE(HTCH_INVALID, "%s was given NULL, not a server or client", function);
    }
    if (observer->world == NULL) {
        return FAILURE(HTCH_SHUT_DOWN, "%s: the world has shut down; only destroy is left",
                       function);
    }
    return htch__world_check(observer->world, kind, function);
}

void htch__observe_activation(htch_world *world, const uint32_t *slots, size_t count) {
    for (world_observer *observer = world->observers; observer != NULL; observer = observer->next) {
        if (observer->activated != NULL && count > 0) {
            observer->activated(observer, slots, count);
        }
    }
}

void htch__observe_move(htch_world *world, slot_ref slot) {
    for (world_observer *observer = world->observers; observer != NULL; observer = observer->next) {
        if (observer->moved != NULL) {
            observer->moved(observer, slot);
        }
    }
}

void htch__observe_end(htch_world *world, slot_ref slot) {
    for (world_observer *observer = world->observers; observer != NULL; observer = observer->next) {
        if (observer->ended != NULL) {
            observer->ended(observer, slot);
        }
    }
}

/* A hook can add an observer, in front, but cannot free one. */
void htch__observers_take_turns(htch_world *world, update_work *work) {
    for (world_observer *observer = world->observers; observer != NULL; observer = observer->next) {
        if (observer->take_turn != NULL) {
            observer->take_turn(observer, work);
        }
    }
}

bool htch__observers_are_waiting(const htch_world *world) {
    const world_observer *observer = world->observers;
    while (observer != NULL && !observer->is_waiting) {
        observer = observer->next;
    }
    return observer != NULL;
}

void htch__observers_detach(htch_world *world) {
    for (; world->observers != NULL; world->observers = world->observers->next) {
        world->observers->world = NULL;
    }
}

static void each_in_slab(const slot_slab *slab, void (*visit)(slot_ref slot, void *user),
                         void *user) {
    for (uint32_t i = 0; i < slab->page_count; i++) {
        slot_page *page = &slab->pages[i];
        for (slot_ref slot = {page, 0}; page->used > 0 && slot.row < page->rows; slot.row++) {
            if (htch__slot_state(slot) == SLOT_ACTIVE) {
                visit(slot, user);
            }
        }
    }
}

void htch__each_active_slot(htch_world *world, void (*visit)(slot_ref slot, void *user),
                            void *user) {
    store_walk walk = htch__stores_of(world, NULL);
    for (const object_store *store; (store = htch__next_store(&walk)) != NULL;) {
        for (list_node *node = store->slabs.next; node != &store->slabs; node = node->next) {
            each_in_slab(CONTAINER_OF(node, slot_slab, link), visit, user);
        }
    }
}
