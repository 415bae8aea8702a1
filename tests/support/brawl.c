#include "support/brawl.h"

#include "base/compiler.h"

static uint32_t below(net_brawl *brawl, uint32_t bound) {
    brawl->random = brawl->random * UINT64_C(6364136223846793005) + 1;
    return (uint32_t)(brawl->random >> 33) % bound;
}

/* A live instance, which may be a prefab's child; or none. */
static htch_instance pick(net_brawl *brawl) {
    static const char *const children[] = {"turret", "turret/barrel", "trail"};
    htch_world *world = brawl->site->world;
    htch_instance instance = brawl->lives[below(brawl, BRAWL_SIZE)];
    if (below(brawl, 3) == 0) {
        instance = htch_get_child(world, instance, children[below(brawl, COUNT_OF(children))]);
    }
    return htch_get_state(world, instance) != HTCH_DEAD ? instance : (htch_instance){0};
}

/* Positions are whole numbers, so that no transform is rounded. */
static void spawn_one(net_brawl *brawl) {
    net_site *site = brawl->site;
    const htch_pool pools[] = {site->bolt, site->drone, site->ship, site->rock};
    htch_instance *place = &brawl->lives[below(brawl, BRAWL_SIZE)];
    (void)htch_despawn(site->world, *place);
    htch_spawn_desc desc = {.position.x = (float)below(brawl, 100)};
    desc.inactive = below(brawl, 6) == 0;
    desc.auto_despawn = below(brawl, 4) == 0 ? 3 : 0;
    desc.parent = below(brawl, 2) == 0 ? pick(brawl) : (htch_instance){0};
    *place = site_spawn_with(site, pools[below(brawl, COUNT_OF(pools))], desc);
}

/* A call may be refused, for none or for a cycle, and then it changes nothing. */
static void make_move(net_brawl *brawl) {
    net_site *site = brawl->site;
    const htch_instance instance = pick(brawl);
    site_unit *unit = site_unit_of(site, instance);
    const uint32_t move = below(brawl, 8);
    if (move == 0) {
        (void)htch_despawn(site->world, instance);
    } else if (move == 1) {
        (void)htch_activate(site->world, instance);
    } else if (move <= 3) {
        (void)htch_set_parent(site->world, instance, pick(brawl));
    } else if (move == 4 && unit != NULL) {
        unit->score = below(brawl, 1000);
        unit->team = (uint16_t)below(brawl, TEAM_GREEN + 1);
        must(htch_server_sync(site->server, instance) == HTCH_OK);
    } else {
        spawn_one(brawl);
    }
}

void brawl_frame(net_brawl *brawl, size_t moves) {
    for (size_t i = 0; i < moves; i++) {
        make_move(brawl);
    }
    must(htch_update(brawl->site->world, 1) == HTCH_OK);
}
