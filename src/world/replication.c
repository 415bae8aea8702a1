#include "world/replication.h"

#include "base/error.h"
#include "base/memory.h"
#include "world/activation.h"
#include "world/despawn.h"
#include "world/hierarchy.h"
#include "world/observers.h"
#include "world/spawn.h"

static slot_ref slot_of(const replicator *self, htch_instance instance) {
    return htch__slot_of(self->world, instance);
}

/* The caller knows that the instance still has its slot. */
static slot_ref known_slot(const replicator *self, htch_instance instance) {
    return htch__slot_at(self->world, (uint32_t)instance.id);
}

static htch_instance handle_of(slot_ref slot) {
    return slot.page != NULL ? htch__slot_handle(slot) : (htch_instance){0};
}

htch_instance htch__instance_list_at(const instance_list *instances, size_t index) {
    return htch__slot_handle(htch__slot_at(instances->world, instances->slots[index]));
}

/* --- A replicator's life --- */

htch_status htch__replicator_check_world(const htch_world *world, const char *function) {
    return htch__world_check_request(world, function);
}

replicator *htch__replicator_create(htch_world *world, const replicator_callbacks *callbacks,
                                    size_t size) {
    replicator *self = htch__calloc(world->allocator, 1, sizeof *self);
    void *user = self != NULL ? htch__calloc(world->allocator, 1, size) : NULL;
    if (user == NULL) {
        htch__free(world->allocator, self, sizeof *self);
        return NULL;
    }
    *self = (replicator){.world = world,
                         .next = world->replicators,
                         .callbacks = callbacks,
                         .user = user,
                         .user_size = size};
    htch__guard_allocator(&self->guard, &world->guard.inner);
    htch__list_init(&self->leases);
    world->replicators = self;
    return self;
}

void htch__replicator_free(replicator *self) {
    if (self->world != NULL) {
        replicator **link = &self->world->replicators;
        while (*link != self) {
            link = &(*link)->next;
        }
        *link = self->next;
    }
    while (!htch__list_is_empty(&self->leases)) {
        htch__replicator_end_lease(CONTAINER_OF(self->leases.next, replicator_lease, link));
    }
    htch__free(&self->guard.outer, self->tree, self->tree_capacity * sizeof *self->tree);
    htch__free(&self->guard.outer, self->user, self->user_size);
    htch__free(&self->guard.outer, self, sizeof *self);
}

void *htch__replicator_user(const replicator *self) {
    return self->user;
}

const htch_allocator *htch__replicator_allocator(const replicator *self) {
    return &self->guard.outer;
}

htch_status htch__replicator_check(const replicator *self, call_kind kind, const char *function) {
    if (self == NULL) {
        return FAILURE(HTCH_INVALID, "%s was given NULL, not a server or client", function);
    }
    if (self->world == NULL) {
        return FAILURE(HTCH_SHUT_DOWN, "%s: the world has shut down; only destroy is left",
                       function);
    }
    return htch__world_check(self->world, kind, function);
}

bool htch__replicator_has_time(replicator *self) {
    self->has_more = self->has_had_item && htch__budget_is_spent_soon(self->share);
    self->has_had_item = true;
    return !self->has_more;
}

htch_world *htch__replicator_world(const replicator *self) {
    return self->world;
}

htch_assets *htch__replicator_assets(const replicator *self) {
    return self->world->assets;
}

const component_registry *htch__replicator_components(const replicator *self) {
    return &self->world->components;
}

void htch__replicator_call_game(replicator *self, void (*callback)(void *user)) {
    call_guard *guard = self->world->call_guard;
    const call_scope outer = htch__guard_enter(guard, SCOPE_CALLBACK);
    callback(self->user);
    htch__guard_leave(guard, outer);
}

void htch__replicator_note_work(replicator *self) {
    self->has_work = true;
    htch__world_note_work(self->world);
}

void htch__replicator_set_waiting(replicator *self, bool is_waiting) {
    self->is_waiting = is_waiting;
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
        .parent = handle_of(htch__parent_of(self->world, slot)),
        .is_active = htch__slot_state(slot) == SLOT_ACTIVE,
        .is_watched = htch__slot_has(slot, SLOT_WATCHED),
        .is_replicated = store->pool->root->policy.replicated,
        .is_prefab_child = htch__slot_has(slot, SLOT_PREFAB_CHILD),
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
    return htch__instance_find(self->world, instance, NEED_LIVE, &slot);
}

htch_instance htch__replicator_parent(const replicator *self, htch_instance instance) {
    return handle_of(htch__parent_of(self->world, known_slot(self, instance)));
}

htch_instance htch__replicator_first_child(const replicator *self, htch_instance instance) {
    return handle_of(htch__first_child(self->world, known_slot(self, instance)));
}

htch_instance htch__replicator_next_sibling(const replicator *self, htch_instance child) {
    return handle_of(htch__next_sibling(self->world, known_slot(self, child)));
}

htch_transform htch__replicator_global_transform(const replicator *self, htch_instance instance) {
    htch_transform global;
    htch__global_transform(self->world, known_slot(self, instance), &global);
    return global;
}

void htch__replicator_watch(replicator *self, htch_instance instance) {
    htch__slot_mark(known_slot(self, instance), SLOT_WATCHED);
}

/* `visit` may kill, but not settle or spawn. */
static void each_active(replicator *self, void (*visit)(void *user, htch_instance instance),
                        void *user) {
    store_walk walk = htch__stores_of(self->world, NULL);
    for (const object_store *store; (store = htch__next_store(&walk)) != NULL;) {
        for (slot_page *page = NULL; (page = htch__next_page(store, page)) != NULL;) {
            for (slot_ref slot = {page, 0}; page->used > 0 && slot.row < page->rows; slot.row++) {
                if (htch__slot_state(slot) == SLOT_ACTIVE) {
                    visit(user, htch__slot_handle(slot));
                }
            }
        }
    }
}

void htch__replicator_each(replicator *self, void (*visit)(void *user, htch_instance instance)) {
    each_active(self, visit, self->user);
}

/* --- Pools --- */

htch_pool htch__replicator_find_pool(const replicator *self, const char *key) {
    const pool_record *pool = htch__pool_find(self->world, key);
    return pool != NULL ? pool->id : (htch_pool){0};
}

htch_status htch__replicator_make_pool(replicator *self, const char *key, htch_pool *out) {
    return htch__pool_id_for_key(self->world, key, out);
}

static pool_record *record_of(const replicator *self, htch_pool pool) {
    return self->world->pools[pool.id - 1];
}

const char *htch__replicator_pool_key(const replicator *self, htch_pool pool) {
    return record_of(self, pool)->key;
}

const prefab_blueprint *htch__replicator_blueprint(const replicator *self, htch_pool pool) {
    const pool_record *record = record_of(self, pool);
    return htch__pool_is_loaded(record) ? &record->revision->blueprint : NULL;
}

void htch__replicator_count_wait(replicator *self, htch_pool pool) {
    record_of(self, pool)->totals.waited++;
}

static void on_leased(const htch_open_event *event, void *user) {
    const replicator_lease *lease = user;
    lease->owner->callbacks->leased(lease->owner->user, lease->tag, event);
}

htch_status htch__replicator_lease(replicator *self, htch_pool pool, size_t tag,
                                   replicator_lease **out) {
    replicator_lease *lease = htch__alloc(&self->guard.outer, sizeof *lease);
    if (lease == NULL) {
        return HTCH_NO_MEMORY;
    }
    *lease = (replicator_lease){.owner = self, .tag = tag};
    const htch_open_desc desc = {.on_complete = on_leased, .user = lease};
    const htch_status status = htch__lease_begin(self->world, pool, &desc, &lease->lease);
    if (status != HTCH_OK) {
        htch__free(&self->guard.outer, lease, sizeof *lease);
        return status;
    }
    htch__list_push(&self->leases, &lease->link);
    *out = lease;
    return HTCH_OK;
}

void htch__replicator_end_lease(replicator_lease *lease) {
    replicator *self = lease->owner;
    if (self->world != NULL) {
        htch__lease_end(self->world, &lease->lease);
    }
    htch__list_remove(&lease->link);
    htch__free(&self->guard.outer, lease, sizeof *lease);
}

/* --- Replicas --- */

static slot_ref slot_of_node(const replicator *self, uint32_t node) {
    return htch__slot_at(self->world, self->tree[node]);
}

htch_status htch__replicator_begin_spawn(replicator *self, htch_pool pool) {
    self->blueprint = htch__replicator_blueprint(self, pool);
    const size_t nodes = self->blueprint->node_count;
    uint32_t *tree =
        htch__grow(&self->guard.outer, self->tree, &self->tree_capacity, 2 * nodes, sizeof *tree);
    if (tree == NULL) {
        return HTCH_NO_MEMORY;
    }
    self->tree = tree;
    htch_instance root;
    const htch_status status = htch__spawn_replica(self->world, record_of(self, pool), &root);
    const slot_ref top = slot_of(self, root);
    for (slot_ref slot = top; slot.page != NULL;
         slot = htch__next_within(self->world, slot, top, true)) {
        tree[slot.page->store->node] = htch__slot_index(slot);
    }
    return status;
}

/* The pin that activation needs is also the mark of a claim. */
htch_instance htch__replicator_claim(replicator *self, uint32_t node) {
    const slot_ref slot = slot_of_node(self, node);
    if (htch__slot_has(slot, SLOT_PINNED)) {
        return (htch_instance){0};
    }
    htch__slot_mark(slot, SLOT_PINNED | SLOT_WATCHED);
    return htch__slot_handle(slot);
}

void htch__replicator_finish_spawn(replicator *self) {
    htch_world *world = self->world;
    uint32_t *claimed = self->tree + self->blueprint->node_count;
    size_t count = 0;
    for (uint32_t i = 0; i < self->blueprint->node_count; i++) {
        const slot_ref slot = slot_of_node(self, self->blueprint->spawn_order[i]);
        if (htch__slot_has(slot, SLOT_PINNED)) {
            claimed[count++] = htch__slot_index(slot);
        } else {
            htch__kill(world, slot, htch__death_for(HTCH_REASON_CALL));
        }
    }
    htch__settle_deaths(world);
    htch__activate(world, claimed, count);
    for (size_t i = 0; i < count; i++) {
        htch__unpin(world, htch__slot_at(world, claimed[i]));
    }
    htch__settle_deaths(world);
}

void htch__replicator_abandon_spawn(replicator *self) {
    for (uint32_t node = 0; node < self->blueprint->node_count; node++) {
        htch__slot_unmark(slot_of_node(self, node), SLOT_PINNED);
    }
    htch__replicator_finish_spawn(self);
}

static bool is_prefab_parent(slot_ref slot, slot_ref parent) {
    const object_store *store = slot.page->store;
    return store->node != 0 && parent.page != NULL &&
           parent.page->store == htch__revision_store(store->revision, store->layout->parent);
}

htch_status htch__replicator_place(replicator *self, htch_instance replica, htch_instance parent,
                                   bool is_prefab_child, const htch_transform *local) {
    const slot_ref slot = known_slot(self, replica);
    const slot_ref above = slot_of(self, parent);
    const bool moves = htch__parent_index(slot) != (uint32_t)handle_of(above).id ||
                       (htch__slot_has(slot, SLOT_PREFAB_CHILD) && !is_prefab_child);
    /* A replica that is still being spawned has only unclaimed descendants, so it needs no walk. */
    if (moves && htch__slot_state(slot) != SLOT_INACTIVE &&
        htch__is_within(self->world, above, slot)) {
        return FAILURE(HTCH_BAD_DATA, "a replica's new parent would make a cycle");
    }
    if (moves && !htch__hierarchy_move(self->world, slot, above)) {
        return HTCH_NO_MEMORY;
    }
    *htch__slot_transform(slot) = *local;
    if (moves) {
        htch__slot_mark(slot,
                        is_prefab_child && is_prefab_parent(slot, above) ? SLOT_PREFAB_CHILD : 0);
        htch__observe_move(self->world, slot);
    }
    return HTCH_OK;
}

void htch__replicator_despawn(replicator *self, htch_instance replica, htch_reason reason) {
    htch__despawn(self->world, known_slot(self, replica), htch__death_for(reason));
}

typedef struct replica_owner {
    const replicator *replicator;
    bool (*is_own)(void *user, htch_instance instance);
} replica_owner;

/* A replica's children follow it, with the same reason. */
static void kill_if_own_root(void *user, htch_instance instance) {
    const replica_owner *owner = user;
    const slot_ref slot = known_slot(owner->replicator, instance);
    if (htch__parent_index(slot) == NO_SLOT && owner->is_own(owner->replicator->user, instance)) {
        htch__kill(owner->replicator->world, slot, htch__death_for(HTCH_REASON_DISCONNECT));
    }
}

void htch__replicator_disconnect(replicator *self,
                                 bool (*is_own)(void *user, htch_instance instance)) {
    each_active(self, kill_if_own_root, &(replica_owner){self, is_own});
    htch__settle_deaths(self->world);
}
