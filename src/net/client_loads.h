/* A client's prefabs. A load starts when a spawn arrives, so those of a whole backlog overlap, and
 * the pool is kept only until the spawns that waited for it have been applied. */
#ifndef HTCH_NET_CLIENT_LOADS_H
#define HTCH_NET_CLIENT_LOADS_H

#include "net/client.h"

typedef enum key_readiness {
    KEY_LOADED,
    KEY_LOADING,
    KEY_FAILED, /* which has been logged */
} key_readiness;

/* Each spawn that is expected is settled, once it has been applied or skipped. */
htch_status htch__client_expect_spawn(htch_client *client, size_t number);
void htch__client_settle_spawn(htch_client *client, size_t key);

/* For the spawn that is next to be applied. */
htch_status htch__client_load(htch_client *client, size_t number, key_readiness *out);
/* The replicator's `leased` callback, whose tag is the key's number. */
void htch__client_on_leased(void *user, size_t number, const htch_open_event *event);
/* The world is still there. */
void htch__client_drop_loads(htch_client *client);

#endif
