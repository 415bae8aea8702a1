#include "quick_save.h"

#include <stdlib.h>
#include <string.h>

#include "waves.h"

#define SAVE_KEY "quick.scene"

typedef struct save_text {
    char *bytes;
    size_t size;
} save_text;

static void copy_text(const char *text, size_t size, void *user) {
    save_text *copy = user;
    *copy = (save_text){malloc(size), size};
    if (copy->bytes != NULL) {
        memcpy(copy->bytes, text, size);
    }
}

/* A game that keeps its saves writes the text to a file in a folder that it has mounted. */
static void save_match(game_state *game) {
    save_text text = {0};
    const htch_save_desc desc = {.group = MATCH_GROUP};
    if (htch_scene_save(game->world, &desc, copy_text, &text) != HTCH_OK ||
        htch_put(game->assets, SAVE_KEY, text.bytes, text.size) != HTCH_OK) {
        game_fail(game, htch_last_error());
    }
    free(text.bytes);
}

void quick_save(game_state *game) {
    const htch_instance holder =
        game_launch(game, htch_pool_of(game->world, BOOKMARK_KEY), (pose){0}, MATCH_GROUP);
    match *score = htch_get(game->world, holder, game->ids.match);
    bookmark *mark = htch_get(game->world, holder, game->ids.bookmark);
    if (score != NULL && mark != NULL) {
        *score = game->match;
        *mark = (bookmark){game->ship, game->wave, game->shipless_time};
        save_match(game);
    }
    htch_despawn(game->world, holder);
}

/* Its instance fields now name the ship and the wave that were restored. */
static void take_bookmark(game_state *game, actor self, void *user) {
    (void)user;
    const bookmark *mark = self.data;
    const match *score = htch_get(game->world, self.instance, game->ids.match);
    game->match = score != NULL ? *score : game->match;
    game->ship = mark->ship;
    game->wave = mark->wave;
    game->shipless_time = mark->shipless_time;
    htch_despawn(game->world, self.instance);
}

static void on_loaded(const htch_scene_event *event, void *user) {
    game_state *game = user;
    game->is_loading_save = false;
    if (event->status == HTCH_OK) {
        game_each(game, game->ids.bookmark, take_bookmark, NULL);
        waves_restart(game);
    } else if (event->status != HTCH_CANCELLED && event->status != HTCH_SHUT_DOWN) {
        game_fail(game, event->error);
    }
}

void quick_load(game_state *game) {
    htch_file_info file;
    if (htch_file_get_info(game->assets, SAVE_KEY, &file) != HTCH_OK) {
        return;
    }
    htch_despawn_group(game->world, MATCH_GROUP);
    /* Under --watch, the prefabs may have been edited since the save. */
    const htch_scene_desc desc = {.on_complete = on_loaded, .user = game, .lenient = true};
    game->is_loading_save = htch_scene_spawn(game->world, SAVE_KEY, &desc) == HTCH_OK;
    if (!game->is_loading_save) {
        game_fail(game, htch_last_error());
    }
}
