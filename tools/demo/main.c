/* A small space shooter in which everything on the field comes from a pool. */
#include <stdio.h>

#include "app.h"
#include "play.h"
#include "pool_table.h"
#include "screenshot.h"

static bool complain(const char *why) {
    (void)fprintf(stderr, "demo: %s\n", why);
    return false;
}

static bool mount_files(htch_assets *assets, const demo_options *options) {
    char archive[4096];
    char *folder = SDL_GetBasePath();
    (void)snprintf(archive, sizeof archive, "%ssamples/game.zip", folder != NULL ? folder : "");
    SDL_free(folder);

    htch_status status = htch_mount(assets, options->watch ? DEMO_SOURCE_ASSETS : archive, NULL);
    for (int i = 0; status == HTCH_OK && i < options->mod_count; i++) {
        status = htch_mount(assets, options->mods[i], NULL);
    }
    return status == HTCH_OK;
}

static void on_reload(htch_asset asset, const char *key, void *user) {
    (void)asset;
    (void)user;
    printf("reloaded %s\n", key);
}

static bool report(demo_app *app) {
    const match *state = &app->game.match;
    printf("%zu frames: wave %d, score %u, ships %d\n\n", app->times.count, state->wave_number,
           state->score, state->lives);
    pool_table_print(app->game.world);
    if (app->options.screenshot == NULL) {
        return true;
    }
    app_draw(app);
    return screenshot_save(&app->screen, app->options.screenshot) || complain(SDL_GetError());
}

static bool play(demo_app *app, htch_assets *assets) {
    const demo_options *options = &app->options;
    if (!mount_files(assets, options) || !screen_load_art(&app->screen, assets) ||
        !play_open(&app->game, assets, options->join)) {
        return complain(htch_last_error());
    }
    if (options->host || options->join) {
        app->network = network_open(&app->game, options);
    }
    const bool has_played = !app->game.has_failed && app_run(app);
    if (options->host) {
        /* Before the report, during which spectators would fly on blind. */
        network_close(app->network);
        app->network = NULL;
    }
    return has_played && (options->frames == 0 || report(app));
}

static bool play_traced(demo_app *app, htch_assets *assets) {
    if (htch_trace_start(assets, app->options.trace) != HTCH_OK) {
        return complain(htch_last_error());
    }
    const bool has_played = play(app, assets);
    /* The library has logged why a write failed. */
    return htch_trace_stop(assets) == HTCH_OK && has_played;
}

static bool run(demo_app *app) {
    const htch_assets_desc desc = {
        /* A budget of real time would make one run differ from the next. */
        .update_budget = app->options.frames > 0 ? HTCH_FOREVER : 0,
        .watch = app->options.watch,
        .pixels = HTCH_PIXELS_DISCARD,
        .on_texture_load = screen_upload,
        .on_texture_unload = screen_unload,
        .on_reload = on_reload,
        .user = &app->screen,
    };
    htch_assets *assets = NULL;
    if (htch_assets_create(&desc, &assets) != HTCH_OK) {
        return complain(htch_last_error());
    }
    const bool ok = app->options.trace != NULL ? play_traced(app, assets) : play(app, assets);
    network_close(app->network);
    htch_world_destroy(app->game.world);
    screen_release_art(&app->screen);
    htch_assets_destroy(assets);
    return ok;
}

int main(int argc, char **argv) {
    static demo_app app;
    (void)setvbuf(stdout, NULL, _IOLBF, BUFSIZ); /* another program may be following the lines */
    if (argc < 1 || !options_parse(&app.options, argv + 1)) {
        return 2;
    }
    if (app.options.help) {
        return fputs(options_usage, stdout) < 0;
    }
    const bool is_open = screen_open(&app.screen, app.options.frames == 0);
    const bool ok = is_open ? run(&app) : complain(SDL_GetError());
    screen_close(&app.screen);
    return ok ? 0 : 1;
}
