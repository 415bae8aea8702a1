/* Takes the place of network.c in a build without ENet. */
#include "network.h"

demo_network *network_open(game_state *game, const demo_options *options) {
    (void)options;
    game_fail(game, "--host and --join need ENet, which this build did not find");
    return NULL;
}

bool network_has_spectator(const demo_network *network) {
    (void)network;
    return false;
}

bool network_receive(demo_network *network) {
    (void)network;
    return true;
}

void network_send(demo_network *network) {
    (void)network;
}

void network_close(demo_network *network) {
    (void)network;
}
