#include "hud.h"

#include "text.h"

#define MIDDLE (FIELD_WIDTH / 2.0f)
#define RIGHT (FIELD_WIDTH - 20.0f)
#define BANNER_TIME 2.5f
/* An enemy with at least this much health shows it. */
#define STURDY 12

static void draw_bar(const demo_screen *screen, SDL_FRect area, float share, SDL_Color color) {
    screen_fill(screen, area, COLOR_TRACK);
    area.w *= clamp(share, 0, 1);
    screen_fill(screen, area, color);
}

static void draw_banner(const demo_screen *screen, const char *title, const char *line,
                        float opacity) {
    text_style large = {FONT_LARGE, COLOR_TEXT, ALIGN_CENTER};
    text_style medium = {FONT_MEDIUM, COLOR_CYAN, ALIGN_CENTER};
    large.color.a = medium.color.a = (uint8_t)(255 * clamp(opacity, 0, 1));
    text_draw(screen, large, MIDDLE, 270, "%s", title);
    text_draw(screen, medium, MIDDLE, 330, "%s", line);
}

void hud_draw_loading(const demo_screen *screen, float done) {
    draw_banner(screen, "hatchery", "loading", 1);
    draw_bar(screen, (SDL_FRect){MIDDLE - 150, 372, 300, 6}, done, COLOR_CYAN);
}

static void draw_health(game_state *game, actor self, void *user) {
    const demo_screen *screen = user;
    const hull *body = self.data;
    const float share = 1 - (float)body->damage / fmaxf(body->health, 1);
    if (body->friendly) {
        const SDL_Color color = share > 0.4f ? COLOR_CYAN : COLOR_RED;
        draw_bar(screen, (SDL_FRect){RIGHT - 122, 36, 120, 8}, share, color);
    } else if (body->health >= STURDY && body->damage > 0) {
        const pose place = game_pose(game, self.instance);
        const float radius = body->radius;
        const SDL_FRect area = {place.x - radius, place.y - radius - 12, 2 * radius, 3};
        draw_bar(screen, area, share, COLOR_AMBER);
    }
}

static void draw_wave(game_state *game, actor self, void *user) {
    const demo_screen *screen = user;
    const wave *current = self.data;
    const match *state = &game->match;
    text_draw(screen, (text_style){FONT_SMALL, COLOR_DIM, ALIGN_CENTER}, MIDDLE, 16, "wave %d: %s",
              state->wave_number, current->title);
    if (state->wave_age < BANNER_TIME && !state->is_paused && state->lives > 0) {
        const float opacity = 3 * fminf(state->wave_age, BANNER_TIME - state->wave_age);
        draw_banner(screen, current->title, "get ready", opacity);
    }
}

static const char *hint_for(const game_state *game) {
    if (game->is_spectator) {
        return "watching the host's game";
    }
    return game->match.is_demo ? "autopilot: press space to play"
                               : "arrows or WASD: fly    space: fire    P: pause    tab: pools";
}

void hud_draw(const demo_screen *screen, game_state *game) {
    const match *state = &game->match;
    if (!game_is_alive(game, game->scoreboard)) {
        draw_banner(screen, "hatchery", "waiting for the host", 1);
        return;
    }
    text_draw(screen, (text_style){FONT_SMALL, COLOR_DIM, ALIGN_LEFT}, 22, 16, "score");
    text_draw(screen, (text_style){FONT_MEDIUM, COLOR_TEXT, ALIGN_LEFT}, 20, 30, "%06u",
              state->score);
    text_draw(screen, (text_style){FONT_SMALL, COLOR_DIM, ALIGN_RIGHT}, RIGHT, 16, "ships %d",
              state->lives);
    const text_style hint = {FONT_SMALL, state->is_demo ? COLOR_TEXT : COLOR_DIM, ALIGN_CENTER};
    text_draw(screen, hint, MIDDLE, FIELD_HEIGHT - 28, "%s", hint_for(game));

    demo_screen target = *screen;
    game_each(game, game->ids.hull, draw_health, &target);
    game_each(game, game->ids.wave, draw_wave, &target);
    if (state->is_paused) {
        screen_fill(screen, (SDL_FRect){0, 0, FIELD_WIDTH, FIELD_HEIGHT},
                    (SDL_Color){4, 6, 16, 150});
        draw_banner(screen, "paused", "so is every timer and countdown", 1);
    } else if (state->lives <= 0) {
        draw_banner(screen, "game over", game->is_spectator ? "" : "press enter to play again", 1);
    }
}
