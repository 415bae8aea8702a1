#include "lan.h"

#include <stdio.h>

#include "support/pipe.h"

typedef struct lan_machine {
    net_node node;
    net_pipe pipe;
    char error[256];
} lan_machine;

static lan_machine machines[MACHINE_COUNT];

void lan_prepare(void) {
}

void lan_start(void) {
    for (machine which = SERVER; which < MACHINE_COUNT; which++) {
        machines[which] = (lan_machine){0};
    }
}

void lan_stop(void) {
    for (machine which = SERVER; which < MACHINE_COUNT; which++) {
        node_close(&machines[which].node);
        pipe_free(&machines[which].pipe);
    }
}

void lan_serve(size_t max_backlog) {
    net_node *node = &machines[SERVER].node;
    node_open(node, (node_desc){.is_server = true});
    node_load(node);
    const htch_server_desc desc = pipe_server_desc(max_backlog);
    must(htch_server_create(node->world, &desc, &node->server) == HTCH_OK);
}

void lan_join(machine client, node_desc desc) {
    net_node *node = &machines[client].node;
    node_open(node, desc);
    must(htch_client_create(node->world, NULL, &node->client) == HTCH_OK);
    must(htch_server_add_peer(machines[SERVER].node.server, &machines[client].pipe) == HTCH_OK);
}

static void disconnect(lan_machine *client, const char *why) {
    (void)snprintf(client->error, sizeof client->error, "%s", why);
    must(htch_client_destroy(client->node.client) == HTCH_OK);
    client->node.client = NULL;
    (void)htch_server_remove_peer(machines[SERVER].node.server, &client->pipe);
}

void lan_deliver(void) {
    (void)htch_server_flush(machines[SERVER].node.server);
    for (lan_machine *client = &machines[FIRST]; client <= &machines[SECOND]; client++) {
        if (client->node.client != NULL &&
            pipe_deliver(&client->pipe, client->node.client) != HTCH_OK) {
            disconnect(client, htch_last_error());
        }
    }
}

static void count_peers(machine_report *report) {
    for (const lan_machine *client = &machines[FIRST]; client <= &machines[SECOND]; client++) {
        report->peers += client->node.client != NULL && client->pipe.drops == 0;
        report->drops += client->pipe.drops;
        if (client->pipe.drops > 0) {
            (void)snprintf(report->error, sizeof report->error, "%s", client->pipe.why);
        }
    }
}

machine_report lan_run(machine which, machine_job *job) {
    net_node *node = &machines[which].node;
    if (job != NULL) {
        job(node);
    }
    lan_deliver();
    machine_report report = {.summary = node_summarise(node), .node = *node};
    (void)snprintf(report.error, sizeof report.error, "%s", machines[which].error);
    if (which == SERVER) {
        count_peers(&report);
    }
    return report;
}

void lan_stall(machine client) {
    machines[client].pipe.is_stalled = true;
}

void lan_kill_server(void) {
    node_close(&machines[SERVER].node);
    for (lan_machine *client = &machines[FIRST]; client <= &machines[SECOND]; client++) {
        if (client->node.client != NULL) {
            disconnect(client, "the server does not answer");
        }
    }
}
