#include "net/client.h"

#include "base/limits.h"
#include "base/memory.h"
#include "net/apply.h"
#include "net/client_loads.h"
#include "net/decode.h"

static htch_status check(const htch_client *client, call_kind kind, const char *function) {
    const htch_status status =
        htch__replicator_check(client != NULL ? client->replicator : NULL, kind, function);
    return client != NULL ? status : HTCH_INVALID;
}

static void on_ended(void *user, htch_instance instance, htch_reason reason) {
    htch_client *client = user;
    (void)reason;
    (void)htch__ids_remove(&client->ids, instance);
}

static void on_update(void *user) {
    htch__client_apply(user);
}

static const replicator_callbacks callbacks = {
    .ended = on_ended, .update = on_update, .leased = htch__client_on_leased};

static void init(htch_client *client, htch_client_desc given) {
    const htch_allocator *allocator = htch__replicator_allocator(client->replicator);
    client->limits = (htch_client_desc){
        .max_backlog = given.max_backlog != 0 ? given.max_backlog : DEFAULT_MAX_BACKLOG,
        .max_instances = given.max_instances != 0 ? given.max_instances : DEFAULT_MAX_REPLICAS,
        .max_keys = given.max_keys != 0 ? given.max_keys : DEFAULT_MAX_STREAM_KEYS,
    };
    htch__ids_init(&client->ids, allocator);
    client->backlog.buffer.allocator = allocator;
    client->schema.arena.allocator = allocator;
}

htch_status htch_client_create(htch_world *world, const htch_client_desc *desc, htch_client **out) {
    if (out == NULL) {
        return FAILURE(HTCH_INVALID, "%s needs somewhere to put the client, not NULL", __func__);
    }
    *out = NULL;
    const htch_status status = htch__replicator_check_world(world, __func__);
    if (status != HTCH_OK) {
        return status;
    }
    replicator *self = htch__replicator_create(world, &callbacks, sizeof **out);
    if (self == NULL) {
        return HTCH_NO_MEMORY;
    }
    *out = htch__replicator_user(self);
    (*out)->replicator = self;
    init(*out, desc != NULL ? *desc : (htch_client_desc){0});
    return HTCH_OK;
}

static bool is_own_replica(void *user, htch_instance instance) {
    const htch_client *client = user;
    return htch__id_of(&client->ids, instance) != 0;
}

static void disconnect(htch_client *client) {
    /* A game may be about to print why its last call failed. */
    saved_error last_error;
    htch__error_save(&last_error);
    htch__error_set("it is being destroyed");
    htch__client_stop(client, HTCH_SHUT_DOWN);
    htch__error_restore(&last_error);
    htch__client_drop_loads(client);
    htch__replicator_disconnect(client->replicator, is_own_replica);
}

htch_status htch_client_destroy(htch_client *client) {
    const htch_status status = check(client, CALL_TOP_LEVEL, __func__);
    if (status == HTCH_INVALID) {
        return status;
    }
    if (status == HTCH_OK) {
        disconnect(client);
    }
    const htch_allocator *allocator = htch__replicator_allocator(client->replicator);
    htch__free(allocator, client->shapes, client->shape_capacity * sizeof(client_shape));
    htch__free(allocator, client->keys, client->key_capacity * sizeof(client_key));
    htch__free(allocator, client->sorted_nodes, client->sorted_capacity * sizeof(sorted_node));
    htch__schema_free(&client->schema);
    htch__buffer_free(&client->backlog.buffer);
    htch__ids_free(&client->ids);
    htch__replicator_free(client->replicator);
    return HTCH_OK;
}

static htch_status take_in(htch_client *client, const void *bytes, size_t size) {
    const size_t waiting = (size_t)(htch__window_end(&client->backlog) - client->applied);
    if (size > client->limits.max_backlog - waiting) {
        return FAILURE(
            HTCH_TOO_LARGE,
            "%zu more bytes, with %zu waiting to be applied, pass the max_backlog of %zu", size,
            waiting, client->limits.max_backlog);
    }
    if (!htch__window_push(&client->backlog, bytes, size)) {
        return HTCH_NO_MEMORY;
    }
    return htch__decode_new_bytes(client);
}

htch_status htch_client_receive(htch_client *client, const void *bytes, size_t size) {
    htch_status status = check(client, CALL_CHANGE, __func__);
    if (status == HTCH_OK) {
        status = htch__replicator_check_world(htch__replicator_world(client->replicator), __func__);
    }
    if (status == HTCH_OK && bytes == NULL && size > 0) {
        status = FAILURE(HTCH_INVALID, "%s needs %zu bytes, not NULL", __func__, size);
    }
    if (status != HTCH_OK) {
        return status;
    }
    if (client->status == HTCH_OK && size > 0) {
        status = take_in(client, bytes, size);
        if (client->applied < client->checked) {
            htch__replicator_note_work(client->replicator);
        }
    }
    if (status != HTCH_OK) {
        htch__client_stop(client, status);
    }
    if (client->status != HTCH_OK) {
        htch__error_restore(&client->error);
    }
    return client->status;
}

uint64_t htch_client_id(htch_client *client, htch_instance instance) {
    return check(client, CALL_READ, __func__) == HTCH_OK ? htch__id_of(&client->ids, instance) : 0;
}

htch_instance htch_client_instance(htch_client *client, uint64_t id) {
    if (check(client, CALL_READ, __func__) != HTCH_OK) {
        return (htch_instance){0};
    }
    return htch__instance_of(&client->ids, id);
}
