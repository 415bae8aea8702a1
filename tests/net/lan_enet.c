/* Each machine is a fork of the test, so the address of a job means the same there. It ends when
 * the test closes its socket, or dies. */
#include "lan.h"

#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <uv.h>

#include "enet_link.h"

/* Longer than any test, so that a busy machine loses no connection. */
#define PATIENCE_MS 600000

typedef struct lan_order {
    machine_job *job;
    node_desc node;
    size_t max_backlog;
    uint16_t port;
} lan_order;

typedef struct lan_reply {
    machine_report report;
    uint16_t port;
    bool is_idle;
} lan_reply;

/* --- In a machine's process --- */

static struct {
    lan_order order;
    net_node node;
    link_server server;
    link_client client;
    bool is_stalled;
    char error[256];
} own;

static link_desc desc_of_order(void) {
    return (link_desc){.port = own.order.port,
                       .token = "sesame",
                       .max_backlog = own.order.max_backlog,
                       .timeout_ms = PATIENCE_MS};
}

static void open_server(net_node *node) {
    node_open(node, (node_desc){.is_server = true});
    node_load(node);
    const link_desc desc = desc_of_order();
    must(link_server_open(&own.server, node->world, &desc));
    node->server = own.server.server;
}

static void open_client(net_node *node) {
    node_open(node, own.order.node);
    const link_desc desc = desc_of_order();
    must(link_client_open(&own.client, node->world, &desc));
    node->client = own.client.client;
}

static void stall(net_node *node) {
    (void)node;
    own.is_stalled = true;
}

static void pump(void) {
    if (own.node.server != NULL) {
        link_server_pump(&own.server);
        memcpy(own.error, own.server.error, sizeof own.error);
    } else if (own.node.client != NULL && !own.is_stalled && !link_client_pump(&own.client)) {
        memcpy(own.error, own.client.error, sizeof own.error);
        link_client_close(&own.client);
        own.node.client = NULL;
    }
}

static void await_silence(net_node *node) {
    if (node->client != NULL) {
        enet_peer_timeout(own.client.peer, 0, 200, 200);
    }
    while (node->client != NULL) {
        uv_sleep(1);
        pump();
    }
}

static void obey(int control) {
    if (own.order.job != NULL) {
        own.order.job(&own.node);
    }
    pump();
    lan_reply reply = {
        .report = {.summary = node_summarise(&own.node),
                   .node = own.node,
                   .peers = own.server.peer_count,
                   .drops = own.server.drop_count},
        .port = own.server.port,
        .is_idle = own.node.server != NULL && link_server_is_idle(&own.server),
    };
    memcpy(reply.report.error, own.error, sizeof own.error);
    must(send(control, &reply, sizeof reply, 0) == sizeof reply);
}

static void run_machine(int control) {
    must(enet_initialize() == 0);
    for (;;) {
        if (poll(&(struct pollfd){.fd = control, .events = POLLIN}, 1, 1) <= 0) {
            pump();
        } else if (recv(control, &own.order, sizeof own.order, MSG_WAITALL) == sizeof own.order) {
            obey(control);
        } else {
            break;
        }
    }
    link_client_close(&own.client);
    link_server_close(&own.server);
    own.node.client = NULL;
    own.node.server = NULL;
    node_close(&own.node);
    enet_deinitialize();
}

/* --- In the test's process --- */

typedef struct lan_machine {
    pid_t process; /* 0 once it is killed */
    int control;
    bool has_joined;
} lan_machine;

static lan_machine machines[MACHINE_COUNT];

void lan_start(void) {
    for (machine which = SERVER; which < MACHINE_COUNT; which++) {
        int ends[2];
        must(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
        machines[which] = (lan_machine){.process = fork(), .control = ends[0]};
        must(machines[which].process >= 0);
        if (machines[which].process == 0) {
            for (machine other = SERVER; other <= which; other++) {
                close(machines[other].control);
            }
            run_machine(ends[1]);
            exit(EXIT_SUCCESS);
        }
        close(ends[1]);
    }
}

void lan_stop(void) {
    for (machine which = SERVER; which < MACHINE_COUNT; which++) {
        const pid_t process = machines[which].process;
        int status = 0;
        close(machines[which].control);
        must(process == 0 || (waitpid(process, &status, 0) == process && status == 0));
    }
}

static lan_reply ask(machine which, lan_order order) {
    lan_reply reply;
    must(send(machines[which].control, &order, sizeof order, 0) == sizeof order);
    must(recv(machines[which].control, &reply, sizeof reply, MSG_WAITALL) == sizeof reply);
    return reply;
}

void lan_serve(size_t max_backlog) {
    (void)ask(SERVER, (lan_order){.job = open_server, .max_backlog = max_backlog});
}

void lan_join(machine client, node_desc desc) {
    const uint16_t port = ask(SERVER, (lan_order){0}).port;
    (void)ask(client, (lan_order){.job = open_client, .node = desc, .port = port});
    machines[client].has_joined = true;
}

machine_report lan_run(machine which, machine_job *job) {
    return ask(which, (lan_order){.job = job}).report;
}

static bool is_delivered(void) {
    size_t connected = 0;
    for (machine client = FIRST; client <= SECOND; client++) {
        connected += machines[client].has_joined && lan_run(client, NULL).error[0] == '\0';
    }
    const lan_reply server = ask(SERVER, (lan_order){0});
    return server.report.peers + server.report.drops == connected && server.is_idle;
}

void lan_deliver(void) {
    while (!is_delivered()) {
        uv_sleep(1);
    }
}

void lan_stall(machine client) {
    (void)lan_run(client, stall);
}

void lan_kill_server(void) {
    const pid_t process = machines[SERVER].process;
    must(kill(process, SIGKILL) == 0 && waitpid(process, NULL, 0) == process);
    machines[SERVER].process = 0;
    for (machine client = FIRST; client <= SECOND; client++) {
        if (machines[client].has_joined) {
            (void)lan_run(client, await_silence);
        }
    }
}
