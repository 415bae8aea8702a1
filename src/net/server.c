/* A server gives ids to the instances that it replicates, and turns their events into messages. */
#include <hatchery/net.h>

#include "base/error.h"
#include "base/limits.h"
#include "net/encode.h"
#include "net/peers.h"

struct htch_server {
    replicator *replicator;
    id_table ids;
    uint64_t next_id;
    bool lacks_ids; /* some instance got none, for lack of memory, and every peer was lost */
    message_encoder encoder;
    peer_list peers;
};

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

/* An event is encoded once for each stream, since each numbers its shapes in its own way. These
 * aim the encoder at each stream that has peers in turn, and return false after the last. */
static bool aim_from(htch_server *server, server_stream *stream) {
    while (stream != NULL && stream->peer_count == 0) {
        stream = stream->older;
    }
    server->encoder.stream = stream;
    return stream != NULL;
}

static bool queue_and_aim_at_next(htch_server *server) {
    message_encoder *encoder = &server->encoder;
    htch__stream_queue(encoder->stream, &encoder->draft);
    htch__buffer_reuse(&encoder->draft);
    return aim_from(server, encoder->stream->older);
}

static void on_activated(void *user, const instance_list *instances, size_t count) {
    htch_server *server = user;
    const uint64_t first_id = server->next_id;
    for (size_t i = count; i-- > 0;) {
        give_id(server, htch__instance_list_at(instances, i));
    }
    if (server->next_id == first_id || !aim_from(server, server->peers.newest)) {
        return;
    }
    do {
        for (size_t i = count; i-- > 0;) {
            htch__encode_spawns(&server->encoder, htch__instance_list_at(instances, i), first_id);
        }
    } while (queue_and_aim_at_next(server));
}

static void on_moved(void *user, htch_instance instance) {
    htch_server *server = user;
    if (htch__active_id(&server->encoder, instance) == 0 ||
        !aim_from(server, server->peers.newest)) {
        return;
    }
    do {
        htch__encode_move(&server->encoder, instance);
    } while (queue_and_aim_at_next(server));
}

static void on_ended(void *user, htch_instance instance, htch_reason reason) {
    htch_server *server = user;
    const uint64_t id = htch__ids_remove(&server->ids, instance);
    if (id == 0 || !aim_from(server, server->peers.newest)) {
        return;
    }
    do {
        htch__encode_despawn(&server->encoder, id, reason);
    } while (queue_and_aim_at_next(server));
}

/* --- Life --- */

static const replicator_callbacks callbacks = {
    .activated = on_activated, .moved = on_moved, .ended = on_ended};

static bool init(htch_server *server, const htch_server_desc *desc) {
    const htch_allocator *allocator = htch__replicator_allocator(server->replicator);
    htch__ids_init(&server->ids, allocator);
    server->next_id = 1;
    server->lacks_ids = true;
    server->encoder = (message_encoder){
        .replicator = server->replicator, .ids = &server->ids, .draft.allocator = allocator};
    server->peers.allocator = allocator;
    server->peers.desc = *desc;
    if (desc->max_backlog == 0) {
        server->peers.desc.max_backlog = DEFAULT_MAX_BACKLOG;
    }
    server->peers.newest = htch__stream_create(server->replicator);
    return server->peers.newest != NULL;
}

static void free_server(htch_server *server) {
    htch__peers_free(&server->peers);
    htch__buffer_free(&server->encoder.draft);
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
    if (!init(server, desc) || give_missing_ids(server) != HTCH_OK) {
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

static void encode_if_top(void *user, htch_instance instance) {
    htch_server *server = user;
    htch__encode_spawns(&server->encoder, instance, 1);
}

/* The spawns are encoded first, because they may need new definitions. */
static byte_buffer write_greeting(htch_server *server, server_stream *stream) {
    byte_buffer *draft = &server->encoder.draft;
    server->encoder.stream = stream;
    htch__replicator_each(server->replicator, encode_if_top);
    byte_buffer greeting = {.allocator = draft->allocator, .failed = draft->failed};
    htch__put_header(&greeting);
    htch__stream_put_definitions(stream, &greeting);
    htch__buffer_append(&greeting, draft->bytes, draft->size);
    htch__buffer_reuse(draft);
    return greeting;
}

/* Frees the greeting on failure. */
static htch_status join(htch_server *server, void *peer, server_stream *stream,
                        byte_buffer greeting) {
    if (greeting.failed || !htch__peers_add(&server->peers, peer, stream, &greeting)) {
        htch__buffer_free(&greeting);
        return htch__no_memory();
    }
    return HTCH_OK;
}

/* A peer shares the newest stream, unless a new one would spare it some shapes. It need not: what
 * looks unused may belong to live instances from before a reload. */
static htch_status greet(htch_server *server, void *peer) {
    server_stream *newest = server->peers.newest;
    const bool can_share = newest->peer_count > 0 && !newest->is_broken;
    const size_t unused = can_share ? htch__stream_unused_shapes(newest) : SIZE_MAX;
    if (unused == 0) {
        return join(server, peer, newest, write_greeting(server, newest));
    }
    server_stream *fresh = htch__stream_create(server->replicator);
    if (fresh == NULL) {
        return HTCH_NO_MEMORY;
    }
    byte_buffer greeting = write_greeting(server, fresh);
    if (htch__stream_unused_shapes(fresh) >= unused) {
        htch__buffer_free(&greeting);
        htch__stream_free(fresh);
        return join(server, peer, newest, write_greeting(server, newest));
    }
    const htch_status status = join(server, peer, fresh, greeting);
    if (status != HTCH_OK) {
        htch__stream_free(fresh);
    }
    return status;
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
    if (htch__active_id(&server->encoder, instance) == 0) {
        return FAILURE(HTCH_INVALID,
                       "%s: the instance is not replicated; set `replicated` on its pool before it "
                       "spawns",
                       htch__replicator_pool_key(server->replicator, view.pool));
    }
    /* The newest stream is there even with no peers, so a bad value is always reported. */
    message_encoder *encoder = &server->encoder;
    htch_status status = HTCH_OK;
    for (server_stream *stream = server->peers.newest; stream != NULL && status == HTCH_OK;
         stream = stream->older) {
        encoder->stream = stream;
        status = htch__encode_sync(encoder, instance);
        if (status == HTCH_OK && !htch__stream_try_queue(stream, &encoder->draft)) {
            status = htch__no_memory();
        }
        htch__buffer_reuse(&encoder->draft);
    }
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
