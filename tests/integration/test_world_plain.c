/* Objects with no children take short cuts, and those with no hooks shorter ones. Whatever is done
 * to them, they must behave exactly as any other. */
#include <string.h>

#include "support/game.h"

#define HANDLES 24
#define STEPS 4000
#define MOST_WORDS 32

typedef struct subject {
    htch_pool pool;
    htch_instance handles[HANDLES];
    uint64_t result; /* of the last step */
} subject;

static uint32_t next_random(uint32_t *state) {
    *state = (*state * 1664525U) + 1013904223U;
    return *state >> 8;
}

static htch_policy policy_for(uint32_t roll) {
    static const htch_policy policies[] = {
        {.memory_release_ttl = 1},
        {.max = 3},
        {.max = 6, .when_full = HTCH_WHEN_FULL_RECYCLE},
        {.prewarm = 8},
        {.auto_despawn = 1},
        {.trim_interval = 0.5},
        {.shrink_after = 1},
        {.single_use = true},
    };
    return roll % 2 == 0 ? (htch_policy){0} : policies[(roll / 2) % 8];
}

static uint64_t spawn_some(subject *self, uint32_t roll, htch_instance *out) {
    const htch_vec3 positions[] = {{1, 2, 3}, {4, 5, 6}, {7, 8, 9}};
    const htch_spawn_desc turned = {.position.y = 3, .rotation = {.z = 0.6F, .w = 0.8F}};
    const htch_spawn_desc special = {.group = self->pool.id, .auto_despawn = roll % 2};
    switch (roll % 7) {
    case 0:
    case 1:
        return htch_spawn_at(game.world, self->pool, positions[roll % 3], out);
    case 2:
        return htch_spawn(game.world, self->pool, &turned, out);
    case 3:
        return htch_spawn_many(game.world, self->pool, &turned, 3, positions, out);
    case 4:
        return htch_spawn_many(game.world, self->pool, &turned, 2, NULL, out);
    case 5:
        return htch_spawn(game.world, self->pool, &special, out);
    default:
        return htch_spawn_async(game.world, self->pool, NULL, out);
    }
}

static uint64_t despawn_some(const subject *self, uint32_t roll, const htch_instance *instances) {
    switch (roll % 16) {
    case 0:
        return htch_despawn_pool(game.world, self->pool);
    case 1:
        /* The count would include children. */
        return htch_despawn_group(game.world, self->pool.id) > 0;
    case 2:
        return htch_discard(game.world, instances[0]);
    case 3:
        return htch_despawn_after(game.world, instances[0], 0.5);
    case 4:
    case 5:
        return htch_despawn_many(game.world, instances, 3);
    default:
        return htch_despawn(game.world, instances[0]);
    }
}

static uint64_t manage(const subject *self, uint32_t roll) {
    const htch_policy policy = policy_for(roll / 8);
    switch (roll % 8) {
    case 0:
        return htch_pool_open(game.world, self->pool, NULL);
    case 1:
    case 2:
        return htch_pool_close(game.world, self->pool);
    case 3:
        return htch_pool_grow(game.world, self->pool, 4);
    case 4:
        return htch_pool_clear(game.world, self->pool);
    default:
        return htch_pool_set_policy(game.world, self->pool, &policy);
    }
}

static void take_step(subject *self, uint32_t seed) {
    const uint32_t kind = next_random(&seed) % 16;
    htch_instance *handles = &self->handles[next_random(&seed) % (HANDLES - 2)];
    const uint32_t roll = next_random(&seed);
    if (kind < 5) {
        self->result = spawn_some(self, roll, handles);
    } else if (kind < 15) {
        self->result = despawn_some(self, roll, handles);
    } else {
        self->result = manage(self, roll);
    }
}

static bool pools_agree(htch_pool left, htch_pool right) {
    const htch_pool_stats a = stats_of(left);
    const htch_pool_stats b = stats_of(right);
    return a.loaded == b.loaded && a.live == b.live && a.idle == b.idle && a.pending == b.pending &&
           a.peak == b.peak && a.release_in == b.release_in && a.spawned == b.spawned &&
           a.created == b.created && a.destroyed == b.destroyed &&
           count_matches((htch_query){.pool = left}) == count_matches((htch_query){.pool = right});
}

static bool instances_agree(htch_instance left, htch_instance right) {
    const htch_state state = htch_get_state(game.world, left);
    if (state != htch_get_state(game.world, right)) {
        return false;
    }
    return state != HTCH_ACTIVE ||
           (htch_get_time_left(game.world, left) == htch_get_time_left(game.world, right) &&
            memcmp(htch_get_transform(game.world, left), htch_get_transform(game.world, right),
                   sizeof(htch_transform)) == 0);
}

static bool subjects_agree(const subject *left, const subject *right) {
    for (size_t i = 0; i < HANDLES; i++) {
        if (!instances_agree(left->handles[i], right->handles[i])) {
            return false;
        }
    }
    return left->result == right->result && pools_agree(left->pool, right->pool);
}

static htch_pool hold_prefab(const char *key, const char *components, htch_asset *out) {
    const htch_pool pool = put_prefab(
        key, "{'transform': {'position': [1, 2], 'rotation': 30}, 'components': {%s}}", components);
    assert_ok(htch_load(game.assets, key, out));
    return pool;
}

/* [S2] [S3] [S7] [D1] [R1] [P3] [P6] */
START_TEST(plain_objects_behave_like_any_other) {
    htch_asset held[3];
    subject plain = {.pool = hold_prefab("plain.prefab", "'body': {}", &held[0])};
    subject hooked = {.pool = hold_prefab("hooked.prefab", "'body': {}, 'probe': {}", &held[1])};
    subject parent = {.pool = put_prefab("parent.prefab",
                                         "{'base': '@hooked.prefab', 'children': {'child': {}}}")};
    assert_ok(htch_load(game.assets, "parent.prefab", &held[2]));
    uint32_t state = (uint32_t)_i;
    for (int step = 0; step < STEPS; step++) {
        const uint32_t seed = next_random(&state);
        take_step(&plain, seed);
        take_step(&hooked, seed);
        take_step(&parent, seed);
        if (step % 7 == 0) {
            update(0.25);
        }
        if (!subjects_agree(&plain, &hooked) || !subjects_agree(&plain, &parent)) {
            ck_abort_msg("the pools differ after step %d", step);
        }
    }
    ck_assert_uint_gt(stats_of(plain.pool).spawned, STEPS / 10);
    for (size_t i = 0; i < 3; i++) {
        assert_ok(htch_asset_release(game.assets, held[i]));
    }
}
END_TEST

/* [S7] The short cut copies in blocks, which must cover an object of any size and no more. */
START_TEST(a_plain_object_of_any_size_is_reset) {
    const size_t size = 8 * (size_t)_i;
    uint8_t defaults[8 * MOST_WORDS];
    for (size_t i = 0; i < sizeof defaults; i++) {
        defaults[i] = (uint8_t)i;
    }
    htch_component blob;
    const htch_component_desc desc = {
        .name = "blob", .size = size, .align = 8, .defaults = defaults};
    assert_ok(htch_component_register(game.world, &desc, &blob));
    const htch_pool pool = open_pool(put_prefab("blob.prefab", "{'components': {'blob': {}}}"));
    htch_instance row[3];
    assert_ok(htch_spawn_many(game.world, pool, NULL, 3, NULL, row));
    for (size_t i = 0; i < 3; i++) {
        memset(htch_get(game.world, row[i], blob), 0xFF, size);
        htch_get_transform(game.world, row[i])->position.x = 7;
    }
    despawn(row[1]);
    const htch_instance reused = spawn(pool);
    ck_assert_mem_eq(htch_get(game.world, reused, blob), defaults, size);
    ck_assert(htch_get_transform(game.world, reused)->position.x == 0);
    ck_assert(htch_get_transform(game.world, row[2])->position.x == 7);
    ck_assert_uint_eq(((uint8_t *)htch_get(game.world, row[0], blob))[size - 1], 0xFF);
}
END_TEST

static htch_pool open_plain(void) {
    return open_pool(put_prefab("plain.prefab", "{'pool': {'prewarm': 600}}"));
}

static void spawn_plain(const htch_hook_event *event) {
    const htch_pool pool = htch_pool_of(event->world, "plain.prefab");
    trace("%s", htch_status_name(htch_spawn_at(event->world, pool, (htch_vec3){0}, NULL)));
}

/* [D7] [X1] A teardown and a shutdown refuse them too. */
START_TEST(plain_spawns_are_refused_like_any_other) {
    open_plain();
    const htch_pool ships = open_prefab("ship", "");
    game.on_despawn = spawn_plain;
    spawn(ships);
    htch_despawn_all(game.world);
    despawn(spawn(ships));
    spawn(ships);
    assert_ok(htch_world_destroy(game.world));
    game.world = NULL;
    assert_trace("spawn:ship despawn:ship(teardown) cancelled spawn:ship despawn:ship(call) ok "
                 "spawn:ship despawn:ship(shutdown) shut_down");
}
END_TEST

static void fill_the_pool(const htch_batch *batch, void *user) {
    count_batch(batch, user);
    const htch_pool pool = htch_pool_of(batch->world, "plain.prefab");
    assert_ok(htch_spawn_many(batch->world, pool, NULL, stats_of(pool).idle, NULL, NULL));
}

/* [H5] Those that a visitor spawns wait for a later visit. */
START_TEST(plain_spawns_wait_for_a_later_visit) {
    const htch_pool pool = open_plain();
    htch_instance all[600];
    assert_ok(htch_spawn_many(game.world, pool, NULL, 600, NULL, all));
    ck_assert_uint_eq(htch_despawn_many(game.world, &all[1], 598), 598);
    size_t visited = 0;
    assert_ok(htch_each(game.world, NULL, fill_the_pool, &visited));
    ck_assert_uint_eq(visited, 2);
    ck_assert_uint_eq(count_matches((htch_query){.pool = pool}), 600);
}
END_TEST

void add_tests(TCase *tests) {
    use_game(tests);
    tcase_add_loop_test(tests, plain_objects_behave_like_any_other, 0, 4);
    tcase_add_loop_test(tests, a_plain_object_of_any_size_is_reset, 1, MOST_WORDS);
    tcase_add_test(tests, plain_spawns_are_refused_like_any_other);
    tcase_add_test(tests, plain_spawns_wait_for_a_later_visit);
}
