#include "net/server.h"

#include "base/error.h"
#include "base/limits.h"
#include "net/encode.h"

static htch_status check(const htch_server *server, call_kind kind, const char *function) {
    const htch_status status =
        htch__replicator_check(server != NULL ? server->replicator : NULL, kind, function);
    return server != NULL ? status : HTCH_INVALID;
}

/* --- Following the world. None of this can fail: it loses the peers instead --- */

static void give_id(void *user, htch_instance instance) {
    htch_server *server = user;
    instance_view view;
    if (!htch__replicator_view(server->replicator, instance, &view) || !view.is_replicated ||
        (view.is_watched && htch__id_of(&server->ids, instance) != 0)) {
        return;
    }
    if (htch__ids_add(&server->ids, server->next_id, instance)) {
        server->next_id++;
        htch__replicator_watch(server->replicator, instance);
    } else {
        server->lacks_ids = true;
        htch__peers_lose_all(&server->peers);
    }
}

static htch_status give_missing_ids(htch_server *server) {
    if (server->lacks_ids) {
        server->lacks_ids = false;
        htch__replicator_each(server->replicator, give_id);
    }
    return server->lacks_ids ? htch__no_memory() : HTCH_OK;
}

static void share_draft(htch_server *server) {
    htch__peers_share(&server->peers, &server->draft);
    htch__buffer_reuse(&server->draft);
}

static void on_activated(void *user, const instance_list *instances, size_t count) {
    htch_server *server = user;
    const uint64_t first_id = server->next_id;
    for (size_t i = count; i-- > 0;) {
        give_id(server, htch__instance_list_at(instances, i));
    }
    if (server->next_id != first_id && server->peers.count > 0) {
        for (size_t i = count; i-- > 0;) {
            htch__encode_spawns(server, htch__instance_list_at(instances, i), first_id);
        }
        share_draft(server);
    }
}

static void on_moved(void *user, htch_instance instance) {
    htch_server *server = user;
    if (server->peers.count > 0 && htch__active_id(server, instance) != 0) {
        htch__encode_move(server, instance);
        share_draft(server);
    }
}

static void on_ended(void *user, htch_instance instance, htch_reason reason) {
    htch_server *server = user;
    const uint64_t id = htch__ids_remove(&server->ids, instance);
    if (id != 0 && server->peers.count > 0) {
        htch__encode_despawn(server, id, reason);
        share_draft(server);
    }
}

/* --- Life --- */

static const replicator_callbacks callbacks = {
    .activated = on_activated, .moved = on_moved, .ended = on_ended};

static void init(htch_server *server, const htch_server_desc *desc) {
    const htch_allocator *allocator = htch__replicator_allocator(server->replicator);
    htch__ids_init(&server->ids, allocator);
    server->next_id = 1;
    server->lacks_ids = true;
    htch__shapes_init(&server->shapes, &server->peers, server->replicator);
    server->draft.allocator = allocator;
    server->peers.shared.buffer.allocator = allocator;
    server->peers.desc = *desc;
    if (desc->max_backlog == 0) {
        server->peers.desc.max_backlog = DEFAULT_MAX_BACKLOG;
    }
}

static void free_server(htch_server *server) {
    htch__peers_free(&server->peers);
    htch__buffer_free(&server->draft);
    htch__shapes_free(&server->shapes);
    htch__ids_free(&server->ids);
    htch__replicator_free(server->replicator);
}

htch_status htch_server_create(htch_world *world, const htch_server_desc *desc, htch_server **out) {
    if (out != NULL) {
        *out = NULL;
    }
    const htch_status status = htch__replicator_check_world(world, __func__);
    if (status != HTCH_OK) {
        return status;
    }
    if (desc == NULL || desc->send == NULL || out == NULL) {
        return FAILURE(HTCH_INVALID, "%s needs a desc with `send`, and somewhere to put the server",
                       __func__);
    }
    replicator *self = htch__replicator_create(world, &callbacks, sizeof(htch_server));
    if (self == NULL) {
        return HTCH_NO_MEMORY;
    }
    htch_server *server = htch__replicator_user(self);
    server->replicator = self;
    init(server, desc);
    if (give_missing_ids(server) != HTCH_OK) {
        free_server(server);
        return HTCH_NO_MEMORY;
    }
    *out = server;
    return HTCH_OK;
}

htch_status htch_server_destroy(htch_server *server) {
    if (check(server, CALL_TOP_LEVEL, __func__) == HTCH_INVALID) {
        return HTCH_INVALID;
    }
    free_server(server);
    return HTCH_OK;
}

/* --- Peers --- */

static void encode_if_top(void *server, htch_instance instance) {
    htch__encode_spawns(server, instance, 1);
}

/* The spawns are encoded first, because they may need new definitions. */
static htch_status greet(htch_server *server, void *peer) {
    htch__replicator_each(server->replicator, encode_if_top);
    byte_buffer greeting = {.allocator = server->draft.allocator, .failed = server->draft.failed};
    htch__put_header(&greeting);
    htch__shapes_put_all(&server->shapes, &greeting);
    htch__buffer_append(&greeting, server->draft.bytes, server->draft.size);
    htch__buffer_reuse(&server->draft);
    if (greeting.failed) {
        htch__buffer_free(&greeting);
        return htch__no_memory();
    }
    return htch__peers_add(&server->peers, peer, &greeting) ? HTCH_OK : HTCH_NO_MEMORY;
}

htch_status htch_server_add_peer(htch_server *server, void *peer) {
    htch_status status = check(server, CALL_CHANGE, __func__);
    if (status == HTCH_OK) {
        status = htch__replicator_check_world(htch__replicator_world(server->replicator), __func__);
    }
    if (status == HTCH_OK && htch__peers_has(&server->peers, peer)) {
        status = FAILURE(HTCH_EXISTS, "the server has that peer already; remove it first");
    }
    if (status == HTCH_OK) {
        status = give_missing_ids(server);
    }
    return status == HTCH_OK ? greet(server, peer) : status;
}

htch_status htch_server_remove_peer(htch_server *server, void *peer) {
    const htch_status status = check(server, CALL_CHANGE, __func__);
    if (status == HTCH_OK && !htch__peers_remove(&server->peers, peer)) {
        return FAILURE(HTCH_NOT_FOUND, "the server has no such peer; it may have dropped it");
    }
    return status;
}

static void flush(void *user) {
    htch_server *server = user;
    htch__peers_flush(&server->peers, htch__replicator_assets(server->replicator));
}

htch_status htch_server_flush(htch_server *server) {
    const htch_status status = check(server, CALL_CHANGE, __func__);
    if (status == HTCH_OK) {
        htch__replicator_call_game(server->replicator, flush);
    }
    return status;
}

/* --- Instances --- */

static htch_status sync_instance(htch_server *server, htch_instance instance) {
    instance_view view;
    (void)htch__replicator_view(server->replicator, instance, &view);
    if (view.is_replicated && !view.is_active) {
        return HTCH_OK;
    }
    if (htch__active_id(server, instance) == 0) {
        return FAILURE(HTCH_INVALID,
                       "%s: the instance is not replicated; set `replicated` on its pool before it "
                       "spawns",
                       htch__replicator_pool_key(server->replicator, view.pool));
    }
    htch_status status = htch__encode_sync(server, instance);
    if (status == HTCH_OK && server->peers.count > 0 &&
        (server->draft.failed ||
         !htch__window_push(&server->peers.shared, server->draft.bytes, server->draft.size))) {
        status = htch__no_memory();
    }
    htch__buffer_reuse(&server->draft);
    return status;
}

htch_status htch_server_sync(htch_server *server, htch_instance instance) {
    htch_status status = check(server, CALL_CHANGE, __func__);
    if (status == HTCH_OK) {
        status = htch__replicator_check_live(server->replicator, instance);
    }
    if (status == HTCH_OK) {
        status = give_missing_ids(server);
    }
    return status == HTCH_OK ? sync_instance(server, instance) : status;
}

uint64_t htch_server_id(htch_server *server, htch_instance instance) {
    return check(server, CALL_READ, __func__) == HTCH_OK ? htch__id_of(&server->ids, instance) : 0;
}

htch_instance htch_server_instance(htch_server *server, uint64_t id) {
    if (check(server, CALL_READ, __func__) != HTCH_OK) {
        return (htch_instance){0};
    }
    return htch__instance_of(&server->ids, id);
}
