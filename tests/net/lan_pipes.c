#include "lan.h"

#include <stdio.h>

#include "support/pipe.h"

typedef struct lan_machine {
    net_site site;
    net_pipe pipe;
    char error[256];
} lan_machine;

static lan_machine machines[MACHINE_COUNT];

void lan_start(void) {
    for (machine which = SERVER; which < MACHINE_COUNT; which++) {
        machines[which] = (lan_machine){0};
    }
}

void lan_stop(void) {
    for (machine which = SERVER; which < MACHINE_COUNT; which++) {
        site_close(&machines[which].site);
        pipe_free(&machines[which].pipe);
    }
}

void lan_serve(size_t max_backlog) {
    net_site *site = &machines[SERVER].site;
    site_open(site, (site_desc){.is_server = true});
    site_load(site);
    const htch_server_desc desc = pipe_server_desc(max_backlog);
    must(htch_server_create(site->world, &desc, &site->server) == HTCH_OK);
}

void lan_join(machine client, site_desc desc) {
    net_site *site = &machines[client].site;
    site_open(site, desc);
    must(htch_client_create(site->world, NULL, &site->client) == HTCH_OK);
    must(htch_server_add_peer(machines[SERVER].site.server, &machines[client].pipe) == HTCH_OK);
}

static void disconnect(lan_machine *client, const char *why) {
    (void)snprintf(client->error, sizeof client->error, "%s", why);
    must(htch_client_destroy(client->site.client) == HTCH_OK);
    client->site.client = NULL;
    (void)htch_server_remove_peer(machines[SERVER].site.server, &client->pipe);
}

void lan_deliver(void) {
    (void)htch_server_flush(machines[SERVER].site.server);
    for (lan_machine *client = &machines[FIRST]; client <= &machines[SECOND]; client++) {
        if (client->site.client != NULL &&
            pipe_deliver(&client->pipe, client->site.client) != HTCH_OK) {
            disconnect(client, htch_last_error());
        }
    }
}

static void count_peers(machine_report *report) {
    for (const lan_machine *client = &machines[FIRST]; client <= &machines[SECOND]; client++) {
        report->peers += client->site.client != NULL && client->pipe.drops == 0;
        report->drops += client->pipe.drops;
        if (client->pipe.drops > 0) {
            (void)snprintf(report->error, sizeof report->error, "%s", client->pipe.why);
        }
    }
}

machine_report lan_run(machine which, machine_job *job) {
    net_site *site = &machines[which].site;
    if (job != NULL) {
        job(site);
    }
    lan_deliver();
    machine_report report = {.summary = site_summarise(site), .site = *site};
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
    site_close(&machines[SERVER].site);
    for (lan_machine *client = &machines[FIRST]; client <= &machines[SECOND]; client++) {
        if (client->site.client != NULL) {
            disconnect(client, "the server does not answer");
        }
    }
}
