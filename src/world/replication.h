/* All that src/net may know of a world. A replicator is a server or a client as the world sees it:
 * it is told what happens to instances, reads them, and may spawn replicas. It holds only handles,
 * so how a world stores its instances is free to change. */
#ifndef HTCH_WORLD_REPLICATION_H
#define HTCH_WORLD_REPLICATION_H

#include <hatchery/hatchery.h>

#include "base/call_guard.h"
#include "prefab/layout.h"

typedef struct replicator replicator;
typedef struct instance_list instance_list;
typedef struct replicator_lease replicator_lease;

/* Any of these may be NULL. Only `update` and `leased` may change the world or run hooks. */
typedef struct replicator_callbacks {
    /* These instances of one prefab's tree, children first, have become active. Their on_spawn
     * hooks come next. */
    void (*activated)(void *user, const instance_list *instances, size_t count);
    /* The instance has been given another parent, or none. */
    void (*moved)(void *user, htch_instance instance);
    /* An instance that some replicator watches has ended. This comes after its on_despawn hooks,
     * and before those of its children. */
    void (*ended)(void *user, htch_instance instance, htch_reason reason);
    /* This is the replicator's turn in an update. */
    void (*update)(void *user);
    /* The pool of the lease with this tag has loaded and prewarmed, or has failed to. */
    void (*leased)(void *user, size_t tag, const htch_open_event *event);
} replicator_callbacks;

htch_instance htch__instance_list_at(const instance_list *instances, size_t index);

/* --- A replicator's life --- */

/* Checks that `function` may make a server or a client for the world, which may be NULL. */
htch_status htch__replicator_check_world(const htch_world *world, const char *function);
/* Also allocates `size` zeroed bytes, which the callbacks get as `user`. NULL when out of memory.
 * The callbacks are not copied. */
replicator *htch__replicator_create(htch_world *world, const replicator_callbacks *callbacks,
                                    size_t size);
void htch__replicator_free(replicator *self);

/* These two stay valid after the world has shut down. */
void *htch__replicator_user(const replicator *self);
const htch_allocator *htch__replicator_allocator(const replicator *self);

/* Every public function of a server or client starts with this. It gives HTCH_INVALID for NULL or a
 * call from the wrong place, and HTCH_SHUT_DOWN once the world is gone. All the functions below
 * need a world that is still there. */
htch_status htch__replicator_check(const replicator *self, call_kind kind, const char *function);

htch_world *htch__replicator_world(const replicator *self);
htch_assets *htch__replicator_assets(const replicator *self);
const component_registry *htch__replicator_components(const replicator *self);

/* Runs `callback`, which calls the game's code, with the rights of a completion callback. */
void htch__replicator_call_game(replicator *self, void (*callback)(void *user));

/* In `update`, asks before each message whether the update's budget has time for it. */
bool htch__replicator_has_time(replicator *self);
/* Says that the replicator has something to do in its next turn, so a poll is due. */
void htch__replicator_note_work(replicator *self);
/* While a replicator waits for a load, htch_wait goes on updating. */
void htch__replicator_set_waiting(replicator *self, bool is_waiting);

/* --- Reading instances. Each takes a live instance, unless it says otherwise --- */

typedef struct instance_view {
    htch_instance handle, parent;
    bool is_active;
    bool is_watched;
    bool is_replicated;   /* by the policy that its prefab's pool has now */
    bool is_prefab_child; /* and it is still where its prefab put it */
    htch_pool pool;       /* a prefab's child has a private one */
    htch_pool prefab_pool;
    const prefab_blueprint *blueprint; /* of the revision that it was spawned from */
    const object_layout *layout;
    uint8_t *object; /* its transform and then its components, as `layout` says */
} instance_view;

/* Takes any handle. False, with no error set, unless its instance is active or inactive. */
bool htch__replicator_view(const replicator *self, htch_instance instance, instance_view *out);
/* Takes any handle. Gives the status and message that the game gets for one that is not live. */
htch_status htch__replicator_check_live(const replicator *self, htch_instance instance);

/* These walk the hierarchy, in the order of attachment, and give a zero handle for none. They also
 * take, and may give, an instance that is pending, or dead but still attached. */
htch_instance htch__replicator_parent(const replicator *self, htch_instance instance);
htch_instance htch__replicator_first_child(const replicator *self, htch_instance instance);
htch_instance htch__replicator_next_sibling(const replicator *self, htch_instance child);

htch_transform htch__replicator_global_transform(const replicator *self, htch_instance instance);

/* Asks for `ended` to be called for this instance. */
void htch__replicator_watch(replicator *self, htch_instance instance);
/* Visits every active instance. `visit` may watch instances, and must change nothing else. */
void htch__replicator_each(replicator *self, void (*visit)(void *user, htch_instance instance));

/* --- Pools --- */

/* Gives a zero handle if that clean key has no pool yet. */
htch_pool htch__replicator_find_pool(const replicator *self, const char *key);
/* Finds the pool of a clean key, or makes it. */
htch_status htch__replicator_make_pool(replicator *self, const char *key, htch_pool *out);
const char *htch__replicator_pool_key(const replicator *self, htch_pool pool);
/* The blueprint that a prefab's pool spawns from now, or NULL if the pool is not loaded. */
const prefab_blueprint *htch__replicator_blueprint(const replicator *self, htch_pool pool);

/* A server's spawn has found that pool not loaded. */
void htch__replicator_count_wait(replicator *self, htch_pool pool);

/* Loads a pool and keeps it as an open does, but apart from the game's opens. The lease lasts until
 * it is ended, also after a failure, or until the world has shut down. */
htch_status htch__replicator_lease(replicator *self, htch_pool pool, size_t tag,
                                   replicator_lease **out);
/* A `leased` callback that has not run yet never will. */
void htch__replicator_end_lease(replicator_lease *lease);

/* --- Replicas: instances that only a server's word may end, time or move --- */

/* Starts a spawn from a loaded pool, which from now on ignores its `max`. It makes the prefab's
 * whole tree, inactive, and runs only resource hooks. The client then claims the nodes that the
 * server has, which need not include the root, and finishes or abandons the spawn. A replicator has
 * one spawn under way at a time. */
htch_status htch__replicator_begin_spawn(replicator *self, htch_pool pool);
/* Gives the node's instance, now watched, or a zero handle if the node was claimed before. Place
 * the instance next. */
htch_instance htch__replicator_claim(replicator *self, uint32_t node);
/* Activates what was claimed. The rest goes back to its pools, with no on_despawn hook. */
void htch__replicator_finish_spawn(replicator *self);
void htch__replicator_abandon_spawn(replicator *self);

/* Gives a replica a parent, or none, and its transform there. `is_prefab_child` says that it is
 * where its prefab put it. HTCH_BAD_DATA for a cycle. */
htch_status htch__replicator_place(replicator *self, htch_instance replica, htch_instance parent,
                                   bool is_prefab_child, const htch_transform *local);
/* Its children that are replicas stay, with no parent, unless the reason is a shutdown or a
 * disconnect. */
void htch__replicator_despawn(replicator *self, htch_instance replica, htch_reason reason);
/* Despawns, for HTCH_REASON_DISCONNECT, each active instance with no parent that `is_own` accepts.
 * All of them are dead before the first hook runs. */
void htch__replicator_disconnect(replicator *self,
                                 bool (*is_own)(void *user, htch_instance instance));

#endif
