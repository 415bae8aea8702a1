#include "support/match.h"

#include <string.h>

net_node host, guest;
net_pipe line;

static void start_match(void) {
    node_open(&host, (node_desc){.is_server = true});
    node_load(&host);
    const htch_server_desc desc = pipe_server_desc(0);
    assert_ok(htch_server_create(host.world, &desc, &host.server));
    rejoin((node_desc){0}, (htch_client_desc){0});
}

/* The test has returned, so its hooks could no longer reach its variables. */
static void leave(net_node *node) {
    node->on_create = NULL;
    node->on_spawn = NULL;
    node->on_despawn = NULL;
    node_close(node);
}

static void stop_match(void) {
    leave(&guest);
    leave(&host);
    pipe_free(&line);
}

void use_match(TCase *tests) {
    tcase_add_checked_fixture(tests, start_match, stop_match);
}

void rejoin(node_desc node, htch_client_desc limits) {
    leave(&guest);
    node_open(&guest, node);
    assert_ok(htch_client_create(guest.world, &limits, &guest.client));
    (void)htch_server_remove_peer(host.server, &line);
    pipe_free(&line);
    assert_ok(htch_server_add_peer(host.server, &line));
}

htch_status try_relay(void) {
    must(htch_server_flush(host.server) == HTCH_OK);
    (void)pipe_deliver(&line, guest.client);
    must(htch_wait(guest.world, HTCH_FOREVER) == HTCH_OK);
    return htch_client_receive(guest.client, NULL, 0);
}

void relay(void) {
    assert_ok(try_relay());
}

htch_instance replica_of(htch_instance original) {
    return htch_client_instance(guest.client, htch_server_id(host.server, original));
}

htch_instance host_child(htch_instance instance, const char *name) {
    const htch_instance child = htch_get_child(host.world, instance, name);
    must(child.id != 0);
    return child;
}

void check_hooks(net_node *node, const char *expected, const char *file, int place) {
    if (strcmp(node->trace, expected) != 0) {
        ck_abort_msg("%s:%d:\n  traced   %s\n  expected %s", file, place, node->trace, expected);
    }
    node->trace[0] = '\0';
}

void check_in_step(size_t count, const char *file, int place) {
    check_status(try_relay(), HTCH_OK, "the relay", file, place);
    const node_summary original = node_summarise(&host);
    const node_summary copy = node_summarise(&guest);
    if (original.count != count || copy.count != count || copy.digest != original.digest) {
        ck_abort_msg("%s:%d: the host's %zu lives and the guest's %zu are not the same %zu", file,
                     place, original.count, copy.count, count);
    }
}

void check_mirrored(size_t count, const char *file, int place) {
    check_in_step(count, file, place);
    check_hooks(&guest, host.trace, file, place);
    host.trace[0] = '\0';
}
