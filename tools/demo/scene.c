#include "scene.h"

#include <stdlib.h>

#define MAX_SPRITES 8192
#define MAX_ZOOM 16
#define NEBULA_SPEED 10

typedef struct queued_sprite {
    const sprite *look;
    htch_instance instance;
} queued_sprite;

typedef struct sprite_queue {
    queued_sprite items[MAX_SPRITES];
    size_t count;
} sprite_queue;

static void enqueue(game_state *game, actor self, void *user) {
    (void)game;
    sprite_queue *queue = user;
    if (queue->count < MAX_SPRITES) {
        queue->items[queue->count++] = (queued_sprite){self.data, self.instance};
    }
}

/* The handle breaks a tie, so that overlapping sprites keep their order from frame to frame. */
static int compare_layers(const void *left, const void *right) {
    const queued_sprite *a = left;
    const queued_sprite *b = right;
    if (a->look->layer != b->look->layer) {
        return a->look->layer < b->look->layer ? -1 : 1;
    }
    return (a->instance.id > b->instance.id) - (a->instance.id < b->instance.id);
}

/* An animation plays once, and stays on its last frame. */
static const htch_frame *current_frame(htch_assets *assets, const sprite *look) {
    size_t count = 0;
    const htch_frame *frame = htch_asset_frames(assets, look->image, &count);
    for (double time = look->age; count > 1 && time >= frame->duration; count--) {
        time -= frame++->duration;
    }
    return frame;
}

static SDL_Color color_of(const game_state *game, queued_sprite item) {
    const uint8_t *tint = item.look->tint;
    const double left = htch_get_time_left(game->world, item.instance);
    const bool is_fading = item.look->fades && isfinite(left) && left > 0;
    const double share = is_fading ? left / (left + item.look->age) : 1;
    return (SDL_Color){tint[0], tint[1], tint[2], (uint8_t)(tint[3] * share)};
}

static void draw_sprite(const demo_screen *screen, game_state *game, queued_sprite item) {
    const sprite *look = item.look;
    const htch_frame *frame = current_frame(game->assets, look);
    htch_transform place;
    if (frame == NULL || htch_get_global_transform(game->world, item.instance, &place) != HTCH_OK) {
        return;
    }
    const float pulse = 1 + look->flicker * sinf(look->age * 47);
    const float zoom = (look->zoom + look->growth * look->age) * pulse;
    const float width = (float)frame->width * clamp(zoom * place.scale.x, 0, MAX_ZOOM);
    const float height = (float)frame->height * clamp(zoom * place.scale.y, 0, MAX_ZOOM);
    const float x = place.position.x + game->shake * sinf(game->clock * 71);
    const float y = place.position.y + game->shake * cosf(game->clock * 59);
    if (width < 1 || height < 1 || !(fabsf(x) + fabsf(y) < 8 * FIELD_WIDTH)) {
        return;
    }

    const SDL_Rect source = {frame->x, frame->y, frame->width, frame->height};
    const SDL_FRect area = {x - width / 2, y - height / 2, width, height};
    const double angle = angle_of(place.rotation);
    const SDL_BlendMode blend = look->glows ? SDL_BLENDMODE_ADD : SDL_BLENDMODE_BLEND;
    SDL_Texture *texture = screen_tinted(frame->texture, color_of(game, item), blend);
    SDL_RenderCopyExF(screen->renderer, texture, &source, &area, angle, NULL, SDL_FLIP_NONE);

    const hull *body = htch_get(game->world, item.instance, game->ids.hull);
    if (body != NULL && body->flash > 0 && fmodf(body->flash, 0.2f) < 0.1f) {
        screen_tinted(frame->texture, (SDL_Color){255, 200, 180, 190}, SDL_BLENDMODE_ADD);
        SDL_RenderCopyExF(screen->renderer, texture, &source, &area, angle, NULL, SDL_FLIP_NONE);
    }
}

static void draw_nebula(const demo_screen *screen, const game_state *game) {
    const htch_texture *nebula = htch_asset_texture(game->assets, screen->nebula);
    SDL_Texture *texture =
        screen_tinted(nebula, (SDL_Color){255, 255, 255, 255}, SDL_BLENDMODE_NONE);
    const int scroll = (int)fmodf(game->clock * NEBULA_SPEED, FIELD_WIDTH);
    for (int y = scroll - FIELD_WIDTH; y < FIELD_HEIGHT; y += FIELD_WIDTH) {
        SDL_RenderCopyEx(screen->renderer, texture, NULL,
                         &(SDL_Rect){0, y, FIELD_WIDTH, FIELD_WIDTH}, 0, NULL, SDL_FLIP_NONE);
    }
}

void scene_draw(const demo_screen *screen, game_state *game) {
    static sprite_queue queue;
    queue.count = 0;
    game_each(game, game->ids.sprite, enqueue, &queue);
    qsort(queue.items, queue.count, sizeof *queue.items, compare_layers);

    draw_nebula(screen, game);
    for (size_t i = 0; i < queue.count; i++) {
        draw_sprite(screen, game, queue.items[i]);
    }
}
