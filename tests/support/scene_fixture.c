#include "support/scene_fixture.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/text.h"

void trace_restored(const htch_hook_event *event, void *user) {
    (void)user;
    if (event->restored) {
        trace("restored");
    }
}

void record_scene(const htch_scene_event *event, void *user) {
    scene_outcome *result = user;
    result->calls++;
    result->status = event->status;
    result->count = event->count;
    (void)snprintf(result->error, sizeof result->error, "%s",
                   event->error != NULL ? event->error : "");
    for (size_t i = 0; i < event->count && i < SCENE_ENTRIES_KEPT; i++) {
        result->instances[i] = event->instances[i];
        append_separated(result->names, sizeof result->names, " ",
                         event->names[i] != NULL ? event->names[i] : "-");
    }
}

void put_scene(const char *key, const char *entries) {
    const size_t capacity = strlen(entries) + 64;
    char *text = malloc(capacity);
    ck_assert_ptr_nonnull(text);
    (void)snprintf(text, capacity, "{'hatchery_scene': 1, 'instances': [\n%s]}", entries);
    make_quotes_double(text);
    assert_ok(htch_put(game.assets, key, text, strlen(text)));
    free(text);
}

void request_scene(const char *key, htch_scene_desc desc, scene_outcome *result) {
    *result = (scene_outcome){0};
    desc.on_complete = record_scene;
    desc.user = result;
    assert_ok(htch_scene_spawn(game.world, key, &desc));
}

static const scene_outcome *spawn_level(htch_scene_desc desc) {
    static scene_outcome result;
    request_scene("level.scene", desc, &result);
    wait_for_requests();
    return &result;
}

const scene_outcome *spawn_entries(const char *entries, htch_scene_desc desc) {
    put_scene("level.scene", entries);
    return spawn_level(desc);
}

const scene_outcome *spawn_text(const char *text, htch_scene_desc desc) {
    assert_ok(htch_put(game.assets, "level.scene", text, strlen(text)));
    return spawn_level(desc);
}

void keep_text(const char *text, size_t size, void *user) {
    *(char **)user = copy_of_start(text, size);
}

char *save_world(const htch_save_desc *desc) {
    char *text = NULL;
    assert_ok(htch_scene_save(game.world, desc, keep_text, &text));
    return text;
}

void check_scene(const scene_outcome *result, htch_status expected, const char *file, int line) {
    ck_assert_msg(result->calls == 1 && result->status == expected,
                  "%s:%d: %zu completions, the last with %s: %s", file, line, result->calls,
                  htch_status_name(result->status), result->error);
}
