/* A server: the ids of the lives that it replicates, its definitions and its peers. */
#ifndef HTCH_NET_SERVER_H
#define HTCH_NET_SERVER_H

#include "net/id_table.h"
#include "net/stream.h"
#include "world/replication.h"

struct htch_server {
    replicator *replicator;
    id_table ids;
    uint64_t next_id;
    bool lacks_ids; /* some life got none, for lack of memory, and every peer was lost */
    shape_book shapes;
    byte_buffer draft; /* the messages of one event */
    peer_list peers;
};

#endif
