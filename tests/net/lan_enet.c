/* Each machine is this program started again. It reads orders from its standard input, answers on
 * its standard output, and ends when the test closes that input, or dies. */
#include "lan.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include <uv.h>

#include "enet_link.h"
#include "os/file.h"

/* Longer than any test, so that a busy machine loses no connection. */
#define PATIENCE_MS 600000
#define MACHINE_VARIABLE "HATCHERY_LAN_MACHINE"
#define STANDARD_INPUT 0
#define STANDARD_OUTPUT 1
#define STANDARD_ERROR 2

typedef struct lan_order {
    uintptr_t job; /* from job_offset, or 0 for none */
    node_desc node;
    size_t max_backlog;
    uint16_t port;
} lan_order;

typedef struct lan_reply {
    machine_report report;
    uint16_t port;
    bool is_idle;
} lan_reply;

/* Each process has the program at another address, but its functions are as far apart. */
static uintptr_t job_offset(machine_job *job) {
    return job != NULL ? (uintptr_t)job - (uintptr_t)lan_prepare : 0;
}

static machine_job *job_at(uintptr_t offset) {
    return (machine_job *)((uintptr_t)lan_prepare + offset); /* NOLINT(performance-no-int-to-ptr) */
}

/* Returns false at the end of the pipe. */
static bool receive(uv_file from, void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        const uv_buf_t rest = uv_buf_init((char *)bytes + done, (unsigned)(size - done));
        uv_fs_t request;
        const int count = uv_fs_read(NULL, &request, from, &rest, 1, -1, NULL);
        uv_fs_req_cleanup(&request);
        if (count <= 0) {
            return false;
        }
        done += (size_t)count;
    }
    return true;
}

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

static void obey(void) {
    if (own.order.job != 0) {
        job_at(own.order.job)(&own.node);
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
    must(htch__file_write(STANDARD_OUTPUT, &reply, sizeof reply) == 0);
}

/* A thread waits for orders, so that the network is served between them. */
static struct {
    uv_mutex_t lock;
    lan_order order;
    bool has_order, has_ended;
} inbox;

static void read_orders(void *unused) {
    (void)unused;
    for (bool has_order = true; has_order;) {
        lan_order order = {0};
        has_order = receive(STANDARD_INPUT, &order, sizeof order);
        uv_mutex_lock(&inbox.lock);
        inbox.order = order;
        inbox.has_order = has_order;
        inbox.has_ended = !has_order;
        uv_mutex_unlock(&inbox.lock);
    }
}

static void obey_until_the_end(void) {
    for (bool has_ended = false; !has_ended;) {
        uv_mutex_lock(&inbox.lock);
        const bool has_order = inbox.has_order;
        has_ended = inbox.has_ended;
        own.order = inbox.order;
        inbox.has_order = false;
        uv_mutex_unlock(&inbox.lock);
        if (has_order) {
            obey();
        } else {
            pump();
            uv_sleep(1);
        }
    }
}

static void run_machine(void) {
    uv_thread_t reader;
    must(enet_initialize() == 0 && uv_mutex_init(&inbox.lock) == 0);
    must(uv_thread_create(&reader, read_orders, NULL) == 0);
    obey_until_the_end();
    must(uv_thread_join(&reader) == 0);
    uv_mutex_destroy(&inbox.lock);
    link_client_close(&own.client);
    link_server_close(&own.server);
    own.node.client = NULL;
    own.node.server = NULL;
    node_close(&own.node);
    enet_deinitialize();
}

void lan_prepare(void) {
    if (getenv(MACHINE_VARIABLE) != NULL) {
        run_machine();
        exit(EXIT_SUCCESS);
    }
}

/* --- In the test's process --- */

typedef struct lan_machine {
    uv_process_t process;
    uv_file orders, replies;
    bool has_joined, is_killed, has_ended;
} lan_machine;

static uv_loop_t loop;
static lan_machine machines[MACHINE_COUNT];

static void note_exit(uv_process_t *process, int64_t status, int signal) {
    lan_machine *ended = process->data;
    must(ended->is_killed || (status == 0 && signal == 0));
    ended->has_ended = true;
    uv_close((uv_handle_t *)process, NULL);
}

static void start_machine(lan_machine *started) {
    uv_file orders[2];
    uv_file replies[2];
    must(uv_pipe(orders, 0, 0) == 0 && uv_pipe(replies, 0, 0) == 0);
    *started = (lan_machine){.process.data = started, .orders = orders[1], .replies = replies[0]};
    uv_stdio_container_t streams[] = {{.flags = UV_INHERIT_FD, .data.fd = orders[0]},
                                      {.flags = UV_INHERIT_FD, .data.fd = replies[1]},
                                      {.flags = UV_INHERIT_FD, .data.fd = STANDARD_ERROR}};
    const uv_process_options_t options = {.file = MACHINE_PROGRAM,
                                          .args = (char *[]){MACHINE_PROGRAM, NULL},
                                          .exit_cb = note_exit,
                                          .stdio = streams,
                                          .stdio_count = 3};
    must(uv_spawn(&loop, &started->process, &options) == 0);
    must(htch__file_close(&orders[0]) == 0 && htch__file_close(&replies[1]) == 0);
}

void lan_start(void) {
    must(uv_loop_init(&loop) == 0 && uv_os_setenv(MACHINE_VARIABLE, "1") == 0);
    for (machine which = SERVER; which < MACHINE_COUNT; which++) {
        start_machine(&machines[which]);
    }
}

static void await_end(const lan_machine *ending) {
    while (!ending->has_ended) {
        (void)uv_run(&loop, UV_RUN_ONCE);
    }
}

void lan_stop(void) {
    for (machine which = SERVER; which < MACHINE_COUNT; which++) {
        must(htch__file_close(&machines[which].orders) == 0);
        await_end(&machines[which]);
        must(htch__file_close(&machines[which].replies) == 0);
    }
    must(uv_run(&loop, UV_RUN_DEFAULT) == 0 && uv_loop_close(&loop) == 0);
}

static lan_reply ask(machine which, machine_job *job, lan_order order) {
    lan_reply reply;
    order.job = job_offset(job);
    must(htch__file_write(machines[which].orders, &order, sizeof order) == 0);
    must(receive(machines[which].replies, &reply, sizeof reply));
    return reply;
}

void lan_serve(size_t max_backlog) {
    (void)ask(SERVER, open_server, (lan_order){.max_backlog = max_backlog});
}

void lan_join(machine client, node_desc desc) {
    const uint16_t port = ask(SERVER, NULL, (lan_order){0}).port;
    (void)ask(client, open_client, (lan_order){.node = desc, .port = port});
    machines[client].has_joined = true;
}

machine_report lan_run(machine which, machine_job *job) {
    return ask(which, job, (lan_order){0}).report;
}

static bool is_delivered(void) {
    size_t connected = 0;
    for (machine client = FIRST; client <= SECOND; client++) {
        connected += machines[client].has_joined && lan_run(client, NULL).error[0] == '\0';
    }
    const lan_reply server = ask(SERVER, NULL, (lan_order){0});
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
    machines[SERVER].is_killed = true;
    must(uv_process_kill(&machines[SERVER].process, SIGKILL) == 0);
    await_end(&machines[SERVER]);
    for (machine client = FIRST; client <= SECOND; client++) {
        if (machines[client].has_joined) {
            (void)lan_run(client, await_silence);
        }
    }
}
