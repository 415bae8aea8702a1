#include "app.h"

#include <stdio.h>

#include "hud.h"
#include "play.h"
#include "quick_save.h"
#include "scene.h"

#define FIXED_STEP (1.0f / 60)
#define SHORTEST_STEP (1.0f / 250)
#define LONGEST_STEP (1.0f / 20)
/* Bars a second. The samples load in a frame or two, which nobody could see. */
#define BAR_SPEED 2
#define SPECTATOR_PATIENCE 60

static float seconds_since(uint64_t start) {
    return (float)(SDL_GetPerformanceCounter() - start) / (float)SDL_GetPerformanceFrequency();
}

/* Returns the milliseconds since `*start`, and starts again. */
static float lap(uint64_t *start) {
    const float milliseconds = 1000 * seconds_since(*start);
    *start = SDL_GetPerformanceCounter();
    return milliseconds;
}

/* With no window and nobody to keep in step with, frames follow each other at once. */
static bool is_real_time(const demo_app *app) {
    return app->screen.window != NULL || app->network != NULL || app->options.watch;
}

/* Waits for the next frame, and returns its length. */
static float next_frame(demo_app *app) {
    if (!is_real_time(app)) {
        return FIXED_STEP;
    }
    const float shortest = app->screen.window != NULL ? SHORTEST_STEP : FIXED_STEP;
    while (seconds_since(app->frame_start) < shortest) {
        SDL_Delay(1);
    }
    return fminf(lap(&app->frame_start) / 1000, LONGEST_STEP);
}

static void press(demo_app *app, SDL_Keycode key) {
    game_state *game = &app->game;
    /* During a quick-load, `game->match` is still that of the match which has just ended. */
    const bool is_in_charge =
        !game->is_spectator && game->scoreboard.id != 0 && !game->is_loading_save;
    const bool starts = (key == SDLK_SPACE && game->match.is_demo) ||
                        (key == SDLK_RETURN && (game->match.is_demo || game->match.lives <= 0));
    if (key == SDLK_ESCAPE) {
        app->is_done = true;
    } else if (key == SDLK_TAB) {
        app->hides_pools = !app->hides_pools;
    } else if (key == SDLK_p && is_in_charge) {
        game->match.is_paused = !game->match.is_paused;
    } else if (key == SDLK_F5 && is_in_charge) {
        quick_save(game);
    } else if (key == SDLK_F9 && is_in_charge) {
        quick_load(game);
    } else if (starts && is_in_charge) {
        play_new_match(game, false);
    }
}

static void read_input(demo_app *app) {
    for (SDL_Event event; SDL_PollEvent(&event);) {
        if (event.type == SDL_QUIT) {
            app->is_done = true;
        } else if (event.type == SDL_KEYDOWN && !event.key.repeat) {
            press(app, event.key.keysym.sym);
        }
    }
    const uint8_t *held = SDL_GetKeyboardState(NULL);
    const bool left = held[SDL_SCANCODE_LEFT] || held[SDL_SCANCODE_A];
    const bool right = held[SDL_SCANCODE_RIGHT] || held[SDL_SCANCODE_D];
    const bool up = held[SDL_SCANCODE_UP] || held[SDL_SCANCODE_W];
    const bool down = held[SDL_SCANCODE_DOWN] || held[SDL_SCANCODE_S];
    app->game.controls =
        (controls){(float)(right - left), (float)(down - up), held[SDL_SCANCODE_SPACE]};
}

/* Without the panel, the field stands in the middle. */
static void draw_field(demo_app *app, float loaded) {
    SDL_Renderer *renderer = app->screen.renderer;
    SDL_RenderSetLogicalSize(renderer, app->hides_pools ? FIELD_WIDTH : SCREEN_WIDTH, FIELD_HEIGHT);
    SDL_SetRenderDrawColor(renderer, 0, 0, 0, 255);
    SDL_RenderClear(renderer);
    scene_draw(&app->screen, &app->game);
    if (loaded < 1) {
        hud_draw_loading(&app->screen, loaded);
    } else {
        hud_draw(&app->screen, &app->game);
    }
    if (!app->hides_pools) {
        overlay_draw(&app->screen, app->game.world, &app->times);
    }
    SDL_RenderFlush(renderer);
}

void app_draw(demo_app *app) {
    draw_field(app, 1);
}

static void load(demo_app *app) {
    game_state *game = &app->game;
    if (app->screen.window == NULL) {
        htch_wait(game->world, HTCH_FOREVER);
        return;
    }
    for (float shown = 0; shown < 1 && !app->is_done && !game->has_failed;) {
        const float dt = next_frame(app);
        read_input(app);
        htch_update(game->world, 0);
        shown = fminf((float)htch_progress(game->world), shown + BAR_SPEED * dt);
        draw_field(app, fminf(shown, 0.999f));
        SDL_RenderPresent(app->screen.renderer);
    }
}

/* With no window of its own, a host has nobody to play for until one joins. */
static void await_spectator(demo_app *app) {
    puts("waiting for a spectator");
    const uint64_t start = SDL_GetPerformanceCounter();
    while (!network_has_spectator(app->network) && !app->is_done) {
        if (seconds_since(start) > SPECTATOR_PATIENCE) {
            game_fail(&app->game, "nobody joined within a minute");
            return;
        }
        next_frame(app);
        read_input(app);
        network_send(app->network);
    }
}

static void press_for_options(demo_app *app) {
    const size_t interval = (size_t)app->options.quick_load_interval;
    if (interval > 0 && app->times.count % interval == interval - 1) {
        press(app, SDLK_F5);
        press(app, SDLK_F9);
    }
    for (int i = 0; i < app->options.press_count; i++) {
        if ((size_t)app->options.presses[i].frame == app->times.count + 1) {
            press(app, app->options.presses[i].key);
        }
    }
}

static void run_frame(demo_app *app) {
    game_state *game = &app->game;
    const float dt = next_frame(app);
    float parts[PART_COUNT] = {0};
    read_input(app);
    press_for_options(app);
    app->is_done |= !network_receive(app->network);
    if (!is_real_time(app) && htch_progress(game->world) < 1) {
        htch_wait(game->world, HTCH_FOREVER); /* so that every run is the same */
    }

    uint64_t start = SDL_GetPerformanceCounter();
    game->dt = game->match.is_paused ? 0 : dt;
    htch_update(game->world, game->dt);
    parts[PART_UPDATE] = lap(&start);

    play_step(game);
    network_send(app->network);
    parts[PART_GAME] = lap(&start);

    if (app->screen.window != NULL) {
        app_draw(app);
        parts[PART_DRAW] = lap(&start);
        SDL_RenderPresent(app->screen.renderer);
    }
    /* A spectator's frames count from when the host's game has reached it. */
    if (game->scoreboard.id != 0) {
        frame_times_add(&app->times, parts);
    }
}

bool app_run(demo_app *app) {
    game_state *game = &app->game;
    app->frame_start = SDL_GetPerformanceCounter();
    load(app);
    if (app->options.host && app->screen.window == NULL && !game->has_failed) {
        await_spectator(app);
    }
    if (game->has_failed || app->is_done) {
        return !game->has_failed;
    }

    play_begin(game);
    if (app->options.watch) {
        puts("watching for edits");
    }
    while (!app->is_done && !game->has_failed) {
        run_frame(app);
        if (app->options.watch && !app->is_done) {
            game->has_failed = false; /* whoever is editing has been told, and can mend it */
        }
        app->is_done |= app->options.frames > 0 && app->times.count == (size_t)app->options.frames;
    }
    return !game->has_failed;
}
