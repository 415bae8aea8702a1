/* The short calls and the checks that game.h declares. */
#include "support/game.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <uv.h>

#include "support/text.h"

htch_pool put_prefab(const char *key, const char *format, ...) {
    char text[4096];
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    ck_assert(length >= 0 && (size_t)length < sizeof text);
    make_quotes_double(text);
    assert_ok(htch_put(game.assets, key, text, (size_t)length));
    return htch_pool_of(game.world, key);
}

void put_texture(const char *key) {
    /* A TGA of one pixel. An image's format is told by its content, whatever the key says. */
    static const uint8_t image[] = {0, 0, 2, 0, 0, 0,  0, 0,  0,  0,  0,
                                    0, 1, 0, 1, 0, 32, 8, 10, 20, 30, 255};
    assert_ok(htch_put(game.assets, key, image, sizeof image));
}

htch_pool define_prefab(const char *name, const char *members) {
    char key[128];
    (void)snprintf(key, sizeof key, "%s.prefab", name);
    return put_prefab(key, "{'components': {'probe': {'name': '%s'}, 'body': {}}, %s}", name,
                      members);
}

htch_asset load_asset(const char *key) {
    htch_asset asset;
    assert_ok(htch_load(game.assets, key, &asset));
    return asset;
}

void close_pool(htch_pool pool) {
    assert_ok(htch_pool_close(game.world, pool));
}

htch_pool cache_prefab(const char *name, const char *members) {
    const htch_pool pool = define_prefab(name, members);
    assert_ok(htch_asset_release(game.assets, load_asset(htch_pool_key(game.world, pool))));
    return pool;
}

htch_pool open_prefab(const char *name, const char *members) {
    return open_pool(define_prefab(name, members));
}

htch_pool open_pool(htch_pool pool) {
    outcome opened = {0};
    request_open(pool, 0, &opened);
    wait_for_requests();
    assert_outcome(opened, HTCH_OK);
    return pool;
}

void set_policy(htch_pool pool, htch_policy policy) {
    assert_ok(htch_pool_set_policy(game.world, pool, &policy));
}

htch_instance spawn(htch_pool pool) {
    htch_instance instance;
    assert_ok(htch_spawn(game.world, pool, NULL, &instance));
    return instance;
}

htch_instance spawn_with(htch_pool pool, htch_spawn_desc desc) {
    htch_instance instance;
    assert_ok(htch_spawn(game.world, pool, &desc, &instance));
    return instance;
}

static void give_name(const htch_spawn_event *event, void *user) {
    const char *const *name = (const char *const *)user;
    probe_of(event->instance)->name = *name;
}

htch_instance spawn_named(htch_pool pool, const char *name, htch_spawn_desc desc) {
    desc.init = give_name;
    desc.user = (void *)&name;
    return spawn_with(pool, desc);
}

void despawn(htch_instance instance) {
    assert_ok(htch_despawn(game.world, instance));
}

void update(double dt) {
    assert_ok(htch_update(game.world, dt));
}

void wait_for_requests(void) {
    assert_ok(htch_wait(game.world, HTCH_FOREVER));
}

void update_until(const size_t *count, size_t goal) {
    for (update(0); *count < goal; update(0)) {
        uv_sleep(1);
        game.now += 0.001;
    }
}

static void *component_of(htch_instance instance, htch_component component) {
    void *data = htch_get(game.world, instance, component);
    if (data == NULL) {
        ck_abort_msg("the instance cannot be read (%s)", htch_last_error());
    }
    return data;
}

probe *probe_of(htch_instance instance) {
    return component_of(instance, game.probe);
}

body *body_of(htch_instance instance) {
    return component_of(instance, game.body);
}

htch_instance child_of(htch_instance instance, const char *name) {
    const htch_instance child = htch_get_child(game.world, instance, name);
    if (child.id == 0) {
        ck_abort_msg("the instance has no child \"%s\"", name);
    }
    return child;
}

htch_pool_stats stats_of(htch_pool pool) {
    return htch_pool_get_stats(game.world, pool);
}

void count_batch(const htch_batch *batch, void *user) {
    if (batch->count == 0) {
        ck_abort_msg("a batch is empty");
    }
    size_t *count = user;
    *count += batch->count;
}

size_t count_matches(htch_query query) {
    size_t count = 0;
    assert_ok(htch_each(game.world, &query, count_batch, &count));
    return count;
}

static void record(outcome *result, htch_status status, const char *error) {
    if ((error == NULL) != (status == HTCH_OK)) {
        ck_abort_msg("a completion has an error text exactly when it fails");
    }
    result->calls++;
    result->status = status;
    (void)snprintf(result->error, sizeof result->error, "%s", error != NULL ? error : "");
    if (result->name != NULL) {
        trace("%s:%s", result->name, htch_status_name(status));
    }
}

void record_spawn(const htch_spawn_event *event, void *user) {
    outcome *result = user;
    result->instance = event->instance;
    record(result, event->status, event->error);
}

void record_open(const htch_open_event *event, void *user) {
    record(user, event->status, event->error);
}

htch_instance request_spawn(htch_pool pool, htch_spawn_desc desc, outcome *result) {
    desc.on_complete = record_spawn;
    desc.user = result;
    htch_instance instance;
    assert_ok(htch_spawn_async(game.world, pool, &desc, &instance));
    return instance;
}

void request_open(htch_pool pool, uint32_t prewarm, outcome *result) {
    const htch_open_desc desc = {.on_complete = record_open, .user = result, .prewarm = prewarm};
    assert_ok(htch_pool_open(game.world, pool, &desc));
}

void check_trace(const char *expected, const char *file, int line) {
    if (strcmp(game.trace, expected) != 0) {
        ck_abort_msg("%s:%d:\n  traced   %.900s\n  expected %.900s", file, line, game.trace,
                     expected);
    }
    forget_trace();
}

void check_state(htch_instance instance, htch_state expected, const char *file, int line) {
    static const char *const names[] = {"dead", "pending", "inactive", "active"};
    const htch_state state = htch_get_state(game.world, instance);
    if (state != expected) {
        ck_abort_msg("%s:%d: the instance is %s, not %s", file, line, names[state],
                     names[expected]);
    }
}

void check_counts(htch_pool pool, uint32_t live, uint32_t idle, uint32_t pending, const char *file,
                  int line) {
    const htch_pool_stats stats = stats_of(pool);
    if (stats.live != live || stats.idle != idle || stats.pending != pending) {
        ck_abort_msg("%s:%d: live, idle and pending are %u, %u and %u, not %u, %u and %u", file,
                     line, stats.live, stats.idle, stats.pending, live, idle, pending);
    }
}

void check_outcome(const outcome *result, htch_status expected, const char *file, int line) {
    if (result->calls != 1 || result->status != expected) {
        ck_abort_msg("%s:%d: %zu completions, the last %s, not one that is %s (%s)", file, line,
                     result->calls, htch_status_name(result->status), htch_status_name(expected),
                     result->error);
    }
}
