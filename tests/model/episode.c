/* One seed's run: a world of a random kind, random steps, and a shutdown wherever they stop. */
#include <stdio.h>
#include <string.h>

#include "calls.h"
#include "dice.h"
#include "prefabs.h"
#include "support/test_allocator.h"

world_model model;

static test_allocator heap;

static uint32_t any_odds(void) {
    static const uint32_t odds[] = {0, 2, 3, 4, 8, 30};
    return ANY_OF(odds);
}

static void choose_features(profile *chosen) {
    chosen->parent_odds = any_odds();
    chosen->turn_odds = 2 * any_odds();
    chosen->group_odds = any_odds();
    chosen->ttl_odds = 2 * any_odds();
    chosen->inactive_odds = 2 * any_odds();
    chosen->init_odds = any_odds();
    chosen->hook_odds = one_in(8) ? 0 : 1 + below(2);
    chosen->child_odds = below(4);
    chosen->policy_odds = one_in(6) ? 0 : 2 + below(4);
    chosen->create_failure_odds = one_in(5) ? 20 : 0;
}

static void choose_profile(profile *chosen) {
    static const uint32_t most_words[] = {12, 60, 60, 100};
    /* A large crowd fills more than one page, and is slow to compare. */
    chosen->crowd = one_in(40) ? 600 : 4 + below(24);
    chosen->act_odds = one_in(8) ? 0 : 2 + below(4);
    chosen->bad_handle_odds = 4 + below(16);
    chosen->timer_odds = any_odds();
    if (!one_in(5)) {
        choose_features(chosen);
    }
    for (size_t kind = 0; kind < PARTS; kind++) {
        chosen->part_size[kind] = sizeof(part) + sizeof(uint32_t) * below(ANY_OF(most_words));
    }
    chosen->watch = one_in(5);
    chosen->budgeted = one_in(4);
    chosen->own_allocator = one_in(2);
    chosen->tight_memory = one_in(12);
    chosen->polled = one_in(3);
}

static void find_pools(family *owner) {
    for (uint32_t node = 0; node < NODES; node++) {
        char key[64];
        (void)snprintf(key, sizeof key, "%s%s%s", owner->key, node ? "#" : "", node_path(node));
        owner->pools[node] = (pool){.family = owner, .id = htch_pool_of(model.world, key)};
        EXPECT(owner->pools[node].id.id != 0, "[S1] %s has no pool", key);
    }
    /* A held prefab outlasts its pool, which then loads again without the slow trip to a worker. */
    if (!one_in(4) && !owner->in_base->broken) {
        htch_asset held;
        EXPECT_STATUS(htch_load(model.assets, owner->key, &held), BIT(HTCH_OK));
    }
}

static void begin(uint64_t seed) {
    static const char *const keys[FAMILIES] = {"p.prefab", "q.prefab", "r.prefab", "s.prefab"};
    dice_seed(seed);
    memset(&model, 0, sizeof model);
    lives_reset();
    choose_profile(&model.profile);
    choose_calls();
    for (size_t i = 0; i < FAMILIES; i++) {
        model.families[i].key = keys[i];
    }
    model.policy = one_in(4) ? any_policy() : (htch_policy){0};
    TRACE("watch %d, budgeted %d, tight memory %d; the world's max %u, ttl %g, trim %g",
          model.profile.watch, model.profile.budgeted, model.profile.tight_memory, model.policy.max,
          model.policy.memory_release_ttl, model.policy.trim_interval);
    test_allocator_init(&heap);
    create_assets(model.profile.own_allocator ? &heap.allocator : NULL);
    prefabs_mount();
    const htch_world_desc desc = {.policy = &model.policy};
    EXPECT_STATUS(htch_world_create(model.assets, &desc, &model.world), BIT(HTCH_OK));
    register_components();
    begin_polling();
    for (size_t i = 0; i < FAMILIES; i++) {
        find_pools(&model.families[i]);
    }
}

static void step(void) {
    const uint64_t updates = model.updates;
    model.nested_calls = 0;
    make_any_call();
    settle();
    compare_pools(model.updates != updates);
    lives_bury();
    compare_lives();
    maybe_reset_counters();
    maybe_ask_when_due();
}

/* [X1] [X2] [X3] */
static void shut_down(void) {
    const bool world_first = one_in(2);
    CALL("destroy the %s first", world_first ? "world" : "assets");
    model.nested_calls = 0;
    model.shutting_down = true;
    for (uint32_t i = 0; i < model.life_count; i++) {
        if (model.lives[i]->state != HTCH_DEAD) {
            life_doom(model.lives[i], HTCH_REASON_SHUTDOWN);
        }
    }
    if (world_first) {
        EXPECT_STATUS(htch_world_destroy(model.world), BIT(HTCH_OK));
        model.world = NULL;
    } else {
        EXPECT_STATUS(htch_assets_destroy(model.assets), BIT(HTCH_OK));
        EXPECT_STATUS(htch_update(model.world, 0), BIT(HTCH_SHUT_DOWN));
        EXPECT_STATUS(htch_despawn(model.world, any_target().handle), BIT(HTCH_SHUT_DOWN));
    }
    check_requests_completed(UINT64_MAX);
    check_objects_destroyed();
    EXPECT(model.posts_run == model.posts_made, "[G12] a post never ran");
    for (uint32_t i = 0; i < model.life_count; i++) {
        EXPECT(model.lives[i]->despawn_hooks == model.lives[i]->spawn_hooks,
               "[X1] on_despawn is missing");
    }
    EXPECT_STATUS(world_first ? htch_assets_destroy(model.assets) : htch_world_destroy(model.world),
                  BIT(HTCH_OK));
    EXPECT(heap.blocks == 0, "[X3] memory was leaked");
    prefabs_free();
}

uint64_t run_episode(uint64_t seed) {
    begin(seed);
    const uint32_t longest = one_in(3) || model.profile.crowd > 100 ? 500 : 6000;
    const uint32_t length = 1 + below(longest);
    while (model.operations < length) {
        step();
    }
    shut_down();
    return model.operations;
}
