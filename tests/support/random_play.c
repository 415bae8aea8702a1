#include "support/random_play.h"

#include "base/compiler.h"

static uint32_t below(random_play *play, uint32_t bound) {
    play->random = play->random * UINT64_C(6364136223846793005) + 1;
    return (uint32_t)(play->random >> 33) % bound;
}

/* A live instance, which may be a prefab's child; or none. */
static htch_instance pick(random_play *play) {
    static const char *const children[] = {"turret", "turret/barrel", "trail"};
    htch_world *world = play->node->world;
    htch_instance instance = play->lives[below(play, RANDOM_PLAY_SIZE)];
    if (below(play, 3) == 0) {
        instance = htch_get_child(world, instance, children[below(play, COUNT_OF(children))]);
    }
    return htch_get_state(world, instance) != HTCH_DEAD ? instance : (htch_instance){0};
}

/* Positions are whole numbers, so that no transform is rounded. */
static void spawn_one(random_play *play) {
    net_node *node = play->node;
    const htch_pool pools[] = {node->bolt, node->drone, node->ship, node->rock};
    htch_instance *place = &play->lives[below(play, RANDOM_PLAY_SIZE)];
    (void)htch_despawn(node->world, *place);
    htch_spawn_desc desc = {.position.x = (float)below(play, 100)};
    desc.inactive = below(play, 6) == 0;
    desc.auto_despawn = below(play, 4) == 0 ? 3 : 0;
    desc.parent = below(play, 2) == 0 ? pick(play) : (htch_instance){0};
    *place = node_spawn_with(node, pools[below(play, COUNT_OF(pools))], desc);
}

/* A call may be refused, for none or for a cycle, and then it changes nothing. */
static void make_move(random_play *play) {
    net_node *node = play->node;
    const htch_instance instance = pick(play);
    node_unit *unit = node_unit_of(node, instance);
    const uint32_t move = below(play, 8);
    if (move == 0) {
        (void)htch_despawn(node->world, instance);
    } else if (move == 1) {
        (void)htch_activate(node->world, instance);
    } else if (move <= 3) {
        (void)htch_set_parent(node->world, instance, pick(play));
    } else if (move == 4 && unit != NULL) {
        unit->score = below(play, 1000);
        unit->team = (uint16_t)below(play, TEAM_GREEN + 1);
        must(htch_server_sync(node->server, instance) == HTCH_OK);
    } else {
        spawn_one(play);
    }
}

void random_play_frame(random_play *play, size_t moves) {
    for (size_t i = 0; i < moves; i++) {
        make_move(play);
    }
    must(htch_update(play->node->world, 1) == HTCH_OK);
}
