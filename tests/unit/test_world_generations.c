/* A slot's last generations. Four billion spawns take too long, so the test winds the count on. */
#include "support/game.h"
#include "world/state.h"

/* Leaves the one idle object a few lives short of 2^32, and returns its first handle. */
static htch_instance age_an_object(htch_pool pool) {
    const htch_instance first = spawn(pool);
    despawn(first);
    uint64_t *word = htch__slot_word(htch__slot_at(game.world, (uint32_t)first.id));
    *word = (*word & ~SLOT_GENERATION_MASK) | (SLOT_LAST_GENERATION - (3 * SLOT_NEXT_GENERATION));
    return first;
}

#define LIVES 12

static void assert_all_dead(const htch_instance *ended, size_t count) {
    for (size_t i = 0; i < count; i++) {
        assert_state(ended[i], HTCH_DEAD);
    }
}

/* [G4] A handle stays stale after 2^32 reuses, however the lives end, and after a release. */
START_TEST(a_generation_never_comes_round_again) {
    const bool recycles = _i == 2;
    const htch_pool pool =
        open_pool(put_prefab("ship.prefab", _i == 0 ? "{}" : "{" PROBE("x") "}"));
    if (recycles) {
        set_policy(pool, (htch_policy){.max = 1, .when_full = HTCH_WHEN_FULL_RECYCLE});
    } else {
        spawn(pool); /* the last one out takes no short cut */
    }
    htch_instance ended[LIVES] = {age_an_object(pool)};
    for (size_t life = 1; life < LIVES; life++) {
        assert_ok((_i == 3 ? htch_spawn_async : htch_spawn)(game.world, pool, NULL, &ended[life]));
        assert_state(ended[life], _i == 3 ? HTCH_PENDING : HTCH_ACTIVE);
        assert_all_dead(ended, life);
        if (!recycles) {
            despawn(ended[life]);
        }
    }
    htch_despawn_all(game.world);
    assert_ok(htch_pool_set_policy(game.world, pool, NULL));
    assert_ok(htch_pool_close(game.world, pool));
    ck_assert_uint_eq(htch_release_unused(game.world), 1);
    assert_ok(htch_spawn_many(game.world, open_pool(pool), NULL, 1000, NULL, NULL));
    assert_all_dead(ended, LIVES);
}
END_TEST

void add_tests(TCase *tests) {
    use_game(tests);
    tcase_add_loop_test(tests, a_generation_never_comes_round_again, 0, 4);
}
