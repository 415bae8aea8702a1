#include "world/replication.h"

#include "base/memory.h"
#include "world/despawn.h"
#include "world/hierarchy.h"
#include "world/instance.h"
#include "world/observer.h"
#include "world/replica.h"

struct replicator {
    world_observer observer;
    const replicator_callbacks *callbacks;
    void *user;
    size_t user_size;
    update_work *work; /* during its turn in an update */
    replica_tree spawn;
};

struct instance_list {
    const htch_world *world;
    const uint32_t *slots;
};

static slot_ref slot_of(const replicator *self, htch_instance instance) {
    return htch__slot_of(&self->observer.world->pages, instance);
}

static htch_instance handle_of(slot_ref slot) {
    return slot.page != NULL ? htch__slot_handle(slot) : (htch_instance){0};
}

htch_instance htch__instance_list_at(const instance_list *instances, size_t index) {
    return htch__slot_handle(htch__slot_at(&instances->world->pages, instances->slots[index]));
}

/* --- A replicator's life --- */

static replicator *replicator_of(world_observer *observer) {
    return CONTAINER_OF(observer, replicator, observer);
}

static void on_activated(world_observer *observer, const uint32_t *slots, size_t count) {
    const replicator *self = replicator_of(observer);
    self->callbacks->activated(self->user, &(instance_list){observer->world, slots}, count);
}

static void on_moved(world_observer *observer, slot_ref slot) {
    const replicator *self = replicator_of(observer);
    self->callbacks->moved(self->user, htch__slot_handle(slot));
}

static void on_ended(world_observer *observer, slot_ref slot) {
    const replicator *self = replicator_of(observer);
    self->callbacks->ended(self->user, htch__slot_handle(slot), htch__slot_reason(slot));
}

static void on_update(world_observer *observer, update_work *work) {
    replicator *self = replicator_of(observer);
    self->work = work;
    self->callbacks->update(self->user);
    self->work = NULL;
}

htch_status htch__replicator_check_world(const htch_world *world, const char *function) {
    return htch__world_check_request(world, function);
}

replicator *htch__replicator_create(htch_world *world, const replicator_callbacks *callbacks,
                                    size_t size) {
    replicator *self = htch__observer_create(world, sizeof *self);
    if (self == NULL) {
        return NULL;
    }
    self->user = htch__calloc(htch__replicator_allocator(self), 1, size);
    if (self->user == NULL) {
        htch__observer_free(&self->observer, sizeof *self);
        return NULL;
    }
    self->user_size = size;
    self->callbacks = callbacks;
    self->observer.activated = callbacks->activated != NULL ? on_activated : NULL;
    self->observer.moved = callbacks->moved != NULL ? on_moved : NULL;
    self->observer.ended = callbacks->ended != NULL ? on_ended : NULL;
    self->observer.take_turn = callbacks->update != NULL ? on_update : NULL;
    return self;
}

void htch__replicator_free(replicator *self) {
    htch__free(htch__replicator_allocator(self), self->user, self->user_size);
    htch__observer_free(&self->observer, sizeof *self);
}

void *htch__replicator_user(const replicator *self) {
    return self->user;
}

const htch_allocator *htch__replicator_allocator(const replicator *self) {
    return &self->observer.guard.outer;
}

htch_status htch__replicator_check(const replicator *self, call_kind kind, const char *function) {
    return htch__observer_check(self != NULL ? &self->observer : NULL, kind, function);
}

htch_world *htch__replicator_world(const replicator *self) {
    return self->observer.world;
}

htch_assets *htch__replicator_assets(const replicator *self) {
    return self->observer.world->assets;
}

const component_registry *htch__replicator_components(const replicator *self) {
    return &self->observer.world->components;
}

const htch_allocator *htch__replicator_world_allocator(const htch_world *world) {
    return world->allocator;
}

void htch__replicator_call_game(replicator *self, void (*callback)(void *user)) {
    call_gate *gate = self->observer.world->gate;
    const call_scope outer = htch__gate_enter(gate, SCOPE_CALLBACK);
    callback(self->user);
    htch__gate_leave(gate, outer);
}

bool htch__replicator_has_time(replicator *self) {
    return htch__work_allows(self->work, WORK_MESSAGES);
}

void htch__replicator_set_waiting(replicator *self, bool is_waiting) {
    self->observer.is_waiting = is_waiting;
}

/* --- Reading instances --- */

bool htch__replicator_view(const replicator *self, htch_instance instance, instance_view *out) {
    const slot_ref slot = slot_of(self, instance);
    if (slot.page == NULL || !htch__slot_is_live(slot)) {
        return false;
    }
    const object_store *store = slot.page->store;
    *out = (instance_view){
        .handle = instance,
        .parent = handle_of(htch__parent_of(self->observer.world, slot)),
        .is_active = htch__slot_state(slot) == SLOT_ACTIVE,
        .is_watched = htch__slot_has(slot, SLOT_OBSERVED),
        .is_replicated = store->pool->root->policy.replicated,
        .is_prefab_child = htch__slot_has(slot, SLOT_BRANCH),
        .pool = store->pool->id,
        .prefab_pool = store->pool->root->id,
        .blueprint = &store->revision->blueprint,
        .layout = store->layout,
        .object = htch__slot_object(slot),
    };
    return true;
}

htch_status htch__replicator_check_live(const replicator *self, htch_instance instance) {
    slot_ref slot;
    return htch__instance_live(self->observer.world, instance, &slot);
}

htch_instance htch__replicator_parent(const replicator *self, htch_instance instance) {
    return handle_of(htch__parent_of(self->observer.world, slot_of(self, instance)));
}

htch_instance htch__replicator_first_child(const replicator *self, htch_instance instance) {
    return handle_of(htch__first_child(self->observer.world, slot_of(self, instance)));
}

htch_instance htch__replicator_next_sibling(const replicator *self, htch_instance child) {
    return handle_of(htch__next_sibling(self->observer.world, slot_of(self, child)));
}

htch_transform htch__replicator_global_transform(const replicator *self, htch_instance instance) {
    return htch__global_transform(self->observer.world, slot_of(self, instance));
}

void htch__replicator_watch(replicator *self, htch_instance instance) {
    htch__slot_mark(slot_of(self, instance), SLOT_OBSERVED);
}

typedef struct instance_visitor {
    void (*visit)(void *user, htch_instance instance);
    void *user;
} instance_visitor;

static void visit_slot(slot_ref slot, void *user) {
    const instance_visitor *visitor = user;
    visitor->visit(visitor->user, htch__slot_handle(slot));
}

void htch__replicator_each(replicator *self, void (*visit)(void *user, htch_instance instance)) {
    htch__each_active_slot(self->observer.world, visit_slot,
                           &(instance_visitor){visit, self->user});
}

/* --- Pools --- */

htch_pool htch__replicator_find_pool(const replicator *self, const char *key) {
    const pool_record *pool = htch__pool_find(self->observer.world, key);
    return pool != NULL ? pool->id : (htch_pool){0};
}

htch_status htch__replicator_make_pool(replicator *self, const char *key, htch_pool *out) {
    pool_record *pool;
    const htch_status status = htch__pool_for_key(self->observer.world, key, &pool);
    if (status == HTCH_OK) {
        *out = pool->id;
    }
    return status;
}

static pool_record *record_of(const replicator *self, htch_pool pool) {
    return self->observer.world->pools[pool.id - 1];
}

const char *htch__replicator_pool_key(const replicator *self, htch_pool pool) {
    return record_of(self, pool)->key;
}

const prefab_blueprint *htch__replicator_blueprint(const replicator *self, htch_pool pool) {
    const pool_record *record = record_of(self, pool);
    return htch__pool_is_loaded(record) ? &record->revision->blueprint : NULL;
}

/* --- Replicas --- */

htch_status htch__replicator_begin_spawn(replicator *self, htch_pool pool) {
    return htch__replicas_begin(self->observer.world, record_of(self, pool), &self->spawn);
}

htch_instance htch__replicator_claim(replicator *self, uint32_t node) {
    const slot_ref slot = htch__replicas_claim(&self->spawn, node);
    if (slot.page != NULL) {
        htch__slot_mark(slot, SLOT_OBSERVED);
    }
    return handle_of(slot);
}

void htch__replicator_finish_spawn(replicator *self) {
    htch__replicas_finish(&self->spawn);
}

void htch__replicator_abandon_spawn(replicator *self) {
    htch__replicas_abandon(&self->spawn);
}

htch_status htch__replicator_place(replicator *self, htch_instance replica, htch_instance parent,
                                   bool is_prefab_child, const htch_transform *local) {
    return htch__replica_place(self->observer.world, slot_of(self, replica), slot_of(self, parent),
                               is_prefab_child, local);
}

void htch__replicator_despawn(replicator *self, htch_instance replica, htch_reason reason) {
    htch__despawn(self->observer.world, slot_of(self, replica), reason);
}

typedef struct replica_owner {
    const replicator *replicator;
    bool (*is_own)(void *user, htch_instance instance);
} replica_owner;

/* A replica's children follow it, with the same reason. */
static void kill_if_own_root(slot_ref slot, void *user) {
    const replica_owner *owner = user;
    htch_world *world = owner->replicator->observer.world;
    if (htch__parent_of(world, slot).page == NULL &&
        owner->is_own(owner->replicator->user, htch__slot_handle(slot))) {
        htch__kill(world, slot, HTCH_REASON_DISCONNECT);
    }
}

void htch__replicator_disconnect(replicator *self,
                                 bool (*is_own)(void *user, htch_instance instance)) {
    htch__each_active_slot(self->observer.world, kill_if_own_root, &(replica_owner){self, is_own});
    htch__settle_deaths(self->observer.world);
}
