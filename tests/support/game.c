/* The game's life, its components and its callbacks. */
#include "support/game.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "support/text.h"

test_game game;

void trace(const char *format, ...) {
    const bool is_full = game.trace[sizeof game.trace - 2] != '\0';
    if (is_full) {
        return;
    }
    char word[256];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(word, sizeof word, format, arguments);
    va_end(arguments);
    append_separated(game.trace, sizeof game.trace, " ", word);
}

void forget_trace(void) {
    memset(game.trace, 0, sizeof game.trace);
}

static const char *name_in(const htch_hook_event *event) {
    const probe *self = event->data;
    return self->name;
}

bool is_named(const htch_hook_event *event, const char *name) {
    return strcmp(name_in(event), name) == 0;
}

/* In the four hooks, `user` is NULL for an echo, which runs no code of the test's. */
static bool create_probe(const htch_hook_event *event, void *user) {
    if (game.traces_resources) {
        trace("create:%s", name_in(event));
    }
    if (user != NULL && game.on_create != NULL && !game.on_create(event)) {
        return false;
    }
    probe *self = event->data;
    self->serial = (uint32_t)++game.creates;
    return true;
}

static void spawn_probe(const htch_hook_event *event, void *user) {
    game.spawns++;
    trace("spawn:%s", name_in(event));
    if (user != NULL && game.on_spawn != NULL) {
        game.on_spawn(event);
    }
}

static void despawn_probe(const htch_hook_event *event, void *user) {
    static const char *const reasons[] = {"none",     "call",     "timer",    "parent",
                                          "recycled", "teardown", "shutdown", "disconnect"};
    game.despawns++;
    trace("despawn:%s(%s)", name_in(event), reasons[event->reason]);
    if (user != NULL && game.on_despawn != NULL) {
        game.on_despawn(event);
    }
}

static void destroy_probe(const htch_hook_event *event, void *user) {
    game.destroys++;
    if (game.traces_resources) {
        trace("destroy:%s", name_in(event));
    }
    if (user != NULL && game.on_destroy != NULL) {
        game.on_destroy(event);
    }
}

static void register_probe(htch_world *world, const char *name, void *user, htch_component *out) {
    static const htch_field fields[] = {
        HTCH_FIELD(probe, name, HTCH_FIELD_STRING),
        HTCH_FIELD(probe, value, HTCH_FIELD_I32),
        HTCH_KEPT_FIELD(probe, serial),
    };
    const htch_component_desc desc = {
        .name = name,
        .size = sizeof(probe),
        .fields = fields,
        .field_count = sizeof fields / sizeof fields[0],
        .defaults = &(probe){.name = name},
        .on_create = create_probe,
        .on_spawn = spawn_probe,
        .on_despawn = despawn_probe,
        .on_destroy = destroy_probe,
        .user = user,
    };
    assert_ok(htch_component_register(world, &desc, out));
}

static void register_body(htch_world *world) {
    static const htch_field fields[] = {
        HTCH_FIELD(body, image, HTCH_FIELD_ASSET),
        HTCH_FIELD(body, link, HTCH_FIELD_POOL),
        HTCH_FIELD(body, health, HTCH_FIELD_I32),
        HTCH_FIELD(body, armed, HTCH_FIELD_BOOL),
    };
    static const body defaults = {.health = 100};
    const htch_component_desc desc = {
        .name = "body",
        .size = sizeof(body),
        .fields = fields,
        .field_count = sizeof fields / sizeof fields[0],
        .defaults = &defaults,
    };
    assert_ok(htch_component_register(world, &desc, &game.body));
}

htch_world *add_world(const htch_world_desc *desc) {
    htch_world *world = NULL;
    assert_ok(htch_world_create(game.assets, desc, &world));
    register_probe(world, "probe", &game, &game.probe);
    register_probe(world, "echo", NULL, &game.echo);
    register_body(world);
    return world;
}

static void note_manager_event(const char *what, const char *key) {
    if (game.traces_resources) {
        trace("%s%s%s", what, key[0] != '\0' ? ":" : "", key);
    }
    if (game.on_manager_event != NULL) {
        game.on_manager_event(what);
    }
}

static bool load_texture(htch_texture *texture, const char *key, void *user) {
    texture->user = user;
    note_manager_event("load", key);
    return true;
}

static void unload_texture(htch_texture *texture, const char *key, void *user) {
    (void)user;
    texture->user = NULL;
    note_manager_event("unload", key);
}

static void note_reload(htch_asset asset, const char *key, void *user) {
    (void)asset;
    (void)user;
    game.reloads++;
    note_manager_event("reload", key);
}

static void note_sweep(void *user) {
    (void)user;
    note_manager_event("sweep", "");
}

static void note_dispose(void *user) {
    (void)user;
    note_manager_event("dispose", "");
}

static void keep_log(htch_log_level level, const char *message, void *user) {
    (void)user;
    if (level != HTCH_LOG_INFO) {
        append_separated(game.log, sizeof game.log, "\n", message);
    }
    if (game.on_manager_event != NULL) {
        game.on_manager_event("log");
    }
}

static double read_clock(void *user) {
    (void)user;
    if (game.on_clock != NULL) {
        game.on_clock();
    }
    game.now += game.tick;
    return game.now;
}

void start_game(const htch_assets_desc *assets, const htch_world_desc *world) {
    stop_game();
    htch_assets_desc desc = assets != NULL ? *assets : (htch_assets_desc){0};
    desc.workers = desc.workers != 0 ? desc.workers : 2;
    desc.on_texture_load = load_texture;
    desc.on_texture_unload = unload_texture;
    desc.on_reload = note_reload;
    desc.on_sweep = note_sweep;
    desc.on_dispose = note_dispose;
    desc.log = keep_log;
    desc.clock = read_clock;
    desc.user = &game;
    assert_ok(htch_assets_create(&desc, &game.assets));
    game.world = add_world(world);
}

void stop_game(void) {
    if (game.world != NULL) {
        assert_ok(htch_world_destroy(game.world));
    }
    if (game.assets != NULL) {
        assert_ok(htch_assets_destroy(game.assets));
    }
    ck_assert_uint_eq(game.despawns, game.spawns);
    ck_assert_uint_eq(game.destroys, game.creates);
    game = (test_game){0};
}

static void start_default_game(void) {
    start_game(NULL, NULL);
}

/* The test has returned, so its hooks could no longer reach its variables. */
static void stop_game_without_hooks(void) {
    game.on_create = NULL;
    game.on_spawn = NULL;
    game.on_despawn = NULL;
    game.on_destroy = NULL;
    game.on_manager_event = NULL;
    stop_game();
}

void use_game(TCase *tests) {
    tcase_add_checked_fixture(tests, start_default_game, stop_game_without_hooks);
}
