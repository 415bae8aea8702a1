#include "network.h"

#include <enet_link.h>
#include <stdio.h>

#define FAREWELL_MILLISECONDS 5000

struct demo_network {
    game_state *game;
    link_server server;
    link_client client;
};

static bool is_host(const demo_network *network) {
    return network != NULL && !network->game->is_spectator;
}

demo_network *network_open(game_state *game, const demo_options *options) {
    static demo_network network;
    if (enet_initialize() != 0) {
        game_fail(game, "ENet did not start");
        return NULL;
    }
    network.game = game;
    const link_desc desc = {
        .address = options->address, .port = options->port, .token = options->token};
    const bool is_open = options->host ? link_server_open(&network.server, game->world, &desc)
                                       : link_client_open(&network.client, game->world, &desc);
    if (!is_open) {
        game_fail(game, options->host ? network.server.error : network.client.error);
        enet_deinitialize();
        return NULL;
    }
    if (options->host) {
        printf("hosting at %s on port %u\n", options->address, network.server.port);
    }
    return &network;
}

bool network_has_spectator(const demo_network *network) {
    return is_host(network) && network->server.peer_count > 0;
}

bool network_receive(demo_network *network) {
    if (network == NULL || is_host(network) || link_client_pump(&network->client)) {
        return true;
    }
    game_state *game = network->game;
    htch_wait(game->world, HTCH_FOREVER); /* applies the host's last messages */
    const bool is_sound = htch_client_receive(network->client.client, NULL, 0) == HTCH_OK;
    if (is_sound && game->scoreboard.id != 0) {
        puts(network->client.error);
    } else {
        game_fail(game, network->client.error);
    }
    return false;
}

static void sync_instance(game_state *game, actor self, void *user) {
    (void)game;
    htch_server_sync(user, self.instance);
}

/* Spawns and despawns travel by themselves. A shot flies straight, so a spectator works out the
 * rest of its path; only what steers or can be hit is sent again. */
void network_send(demo_network *network) {
    if (!is_host(network)) {
        return;
    }
    game_state *game = network->game;
    const htch_component changing[] = {game->ids.hull, game->ids.drone, game->ids.match};
    for (size_t i = 0; i < COUNT_OF(changing); i++) {
        game_each(game, changing[i], sync_instance, network->server.server);
    }
    link_server_pump(&network->server);
}

/* So that every spectator ends on the same frame as the host. */
static void send_the_rest(link_server *server) {
    const enet_uint32 start = enet_time_get();
    while (!link_server_is_idle(server) && enet_time_get() - start < FAREWELL_MILLISECONDS) {
        enet_uint32 condition = ENET_SOCKET_WAIT_RECEIVE;
        enet_socket_wait(server->host->socket, &condition, 10);
        link_server_pump(server);
    }
}

void network_close(demo_network *network) {
    if (network == NULL) {
        return;
    }
    if (is_host(network)) {
        send_the_rest(&network->server);
        link_server_close(&network->server);
    } else {
        link_client_close(&network->client);
    }
    enet_deinitialize();
}
