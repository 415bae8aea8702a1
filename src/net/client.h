/* A client. It checks each message as it arrives, and takes in definitions at once. The other
 * messages wait in the backlog for an update, which reads them again. */
#ifndef HTCH_NET_CLIENT_H
#define HTCH_NET_CLIENT_H

#include <hatchery/net.h>

#include "assets/subscriber.h"
#include "base/error.h"
#include "net/byte_window.h"
#include "net/id_table.h"
#include "net/schema.h"
#include "world/replication.h"

typedef struct client_key {
    const char *text;
    htch_pool pool; /* zero until the file is known to be there: a world never frees one */
    size_t waiting_spawns;
    replicator_lease *lease; /* from the start of its load until no spawn waits */
    uint64_t failed_until;   /* the spawns before this position saw a load fail */
    bool is_loading, has_logged_failure;
} client_key;

typedef struct client_shape {
    size_t key;
    const char *path;
    uint32_t node; /* where the path was last found */
    bool has_logged_absence;
    htch_transform transform;
    size_t *components;
    size_t component_count;
} client_shape;

typedef struct sorted_node {
    const char *path;
    uint32_t node;
} sorted_node;

struct htch_client {
    replicator *replicator;
    htch_client_desc limits;
    id_table ids;

    byte_window backlog;
    uint64_t applied, checked; /* positions in the stream */
    bool is_waiting;           /* for the prefab of the next spawn to load */

    wire_schema schema; /* its arena holds the keys' texts and the shapes' arrays too */
    client_key *keys;
    size_t key_count, key_capacity;
    client_shape *shapes;
    size_t shape_count, shape_capacity;
    /* The nodes of the prefab that is being spawned, by path. Most spawns never need them. */
    sorted_node *sorted_nodes;
    size_t sorted_count, sorted_capacity;

    htch_status status; /* why it has stopped */
    saved_error error;
};

/* Stops the client with the last error, unless it has stopped already. */
static inline void htch__client_stop(htch_client *client, htch_status status) {
    if (client->status == HTCH_OK) {
        htch__error_prepend("the client has stopped: ");
        htch__error_save(&client->error);
        client->status = status;
        htch__replicator_set_waiting(client->replicator, false);
    }
}

/* The same in an update, where no call could return the error. */
static inline void htch__client_stop_and_log(htch_client *client, htch_status status) {
    if (client->status == HTCH_OK) {
        htch__client_stop(client, status);
        htch__assets_log(htch__replicator_assets(client->replicator), HTCH_LOG_ERROR, "%s",
                         client->error.text);
    }
}

#endif
