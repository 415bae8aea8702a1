/* A server and two clients, which a test gives jobs to. lan_pipes.c keeps them in one process and
 * splits the stream at every byte. lan_enet.c gives each a process, with ENet on loopback between.
 *
 * A job may run in another process, so it shares no variable with the test. No machine updates its
 * world but in a job. A client whose connection ends is destroyed. */
#ifndef HTCH_TESTS_LAN_H
#define HTCH_TESTS_LAN_H

#include "support/net_node.h"

typedef enum machine {
    SERVER,
    FIRST,
    SECOND,
    MACHINE_COUNT
} machine;

typedef struct machine_report {
    node_summary summary;
    net_node node;       /* a copy, for its counts and its texts */
    size_t peers, drops; /* of the server */
    char error[256];     /* why it last dropped a peer, or why a client's connection ended */
} machine_report;

typedef void machine_job(net_node *node);

/* Call it before any test. In a process that was started to be a machine, it does not return. */
void lan_prepare(void);
void lan_start(void);
void lan_stop(void);

/* Its pools are open. */
void lan_serve(size_t max_backlog);
/* The client may join some time after this returns. */
void lan_join(machine client, node_desc desc);
/* `job` may be NULL. The server then flushes. */
machine_report lan_run(machine which, machine_job *job);
/* Returns once every client has joined and received everything, or is gone. */
void lan_deliver(void);
/* The client takes nothing more from the network. */
void lan_stall(machine client);
/* Returns once the clients have noticed. */
void lan_kill_server(void);

#endif
