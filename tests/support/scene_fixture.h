/* Scenes for the game of support/game.h. */
#ifndef HTCH_SUPPORT_SCENE_FIXTURE_H
#define HTCH_SUPPORT_SCENE_FIXTURE_H

#include "support/game.h"
#include "support/gear.h"

#define SCENE_ENTRIES_KEPT 256

/* A hook that traces "restored" when it sees that. */
void trace_restored(const htch_hook_event *event, void *user);

typedef struct scene_outcome {
    size_t calls, count;
    htch_status status;
    htch_instance instances[SCENE_ENTRIES_KEPT];
    char names[256]; /* joined by spaces, with "-" for none */
    char error[1024];
} scene_outcome;

/* Its `user` is a scene_outcome. */
void record_scene(const htch_scene_event *event, void *user);

/* Puts a scene with these entries, in which single quotes stand for double ones. */
void put_scene(const char *key, const char *entries);
void request_scene(const char *key, htch_scene_desc desc, scene_outcome *result);
/* Puts "level.scene", spawns it and waits. The result is good until the next call. */
const scene_outcome *spawn_entries(const char *entries, htch_scene_desc desc);
/* The same for a whole file, as it is. */
const scene_outcome *spawn_text(const char *text, htch_scene_desc desc);

/* A htch_receive_text that gives the `char *` at `user` a copy to free. */
void keep_text(const char *text, size_t size, void *user);
/* The caller frees it. */
char *save_world(const htch_save_desc *desc);

/* Checks that the scene completed exactly once, and how. */
#define assert_scene(result, expected) check_scene((result), (expected), __FILE__, __LINE__)
void check_scene(const scene_outcome *result, htch_status expected, const char *file, int line);

#endif
