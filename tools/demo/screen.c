#include "screen.h"

#include <string.h>

static bool open_window(demo_screen *screen) {
    if (SDL_InitSubSystem(SDL_INIT_VIDEO) != 0) {
        return false;
    }
    const char *driver = SDL_GetCurrentVideoDriver();
    if (strcmp(driver, "offscreen") == 0 || strcmp(driver, "dummy") == 0) {
        SDL_SetError("there is no display; --frames N plays without one");
        return false;
    }
    screen->window =
        SDL_CreateWindow("hatchery", SDL_WINDOWPOS_CENTERED, SDL_WINDOWPOS_CENTERED, SCREEN_WIDTH,
                         SCREEN_HEIGHT, SDL_WINDOW_RESIZABLE | SDL_WINDOW_ALLOW_HIGHDPI);
    if (screen->window != NULL) {
        screen->renderer = SDL_CreateRenderer(screen->window, -1, SDL_RENDERER_PRESENTVSYNC);
    }
    return screen->renderer != NULL &&
           SDL_RenderSetLogicalSize(screen->renderer, SCREEN_WIDTH, SCREEN_HEIGHT) == 0;
}

static bool open_picture(demo_screen *screen) {
    screen->picture =
        SDL_CreateRGBSurfaceWithFormat(0, SCREEN_WIDTH, SCREEN_HEIGHT, 32, SDL_PIXELFORMAT_RGB888);
    if (screen->picture != NULL) {
        screen->renderer = SDL_CreateSoftwareRenderer(screen->picture);
    }
    return screen->renderer != NULL;
}

bool screen_open(demo_screen *screen, bool has_window) {
    *screen = (demo_screen){0};
    SDL_SetMainReady();
    SDL_SetHint(SDL_HINT_RENDER_SCALE_QUALITY, "linear");
    return SDL_Init(SDL_INIT_EVENTS) == 0 &&
           (has_window ? open_window(screen) : open_picture(screen)) &&
           SDL_SetRenderDrawBlendMode(screen->renderer, SDL_BLENDMODE_BLEND) == 0;
}

void screen_close(demo_screen *screen) {
    if (screen->renderer != NULL) {
        SDL_DestroyRenderer(screen->renderer);
    }
    if (screen->window != NULL) {
        SDL_DestroyWindow(screen->window);
    }
    SDL_FreeSurface(screen->picture);
    SDL_Quit();
}

bool screen_upload(htch_texture *texture, const char *key, void *user) {
    (void)key;
    const demo_screen *screen = user;
    SDL_Texture *made =
        SDL_CreateTexture(screen->renderer, SDL_PIXELFORMAT_RGBA32, SDL_TEXTUREACCESS_STATIC,
                          texture->width, texture->height);
    if (made == NULL) {
        return htch_fail(SDL_GetError());
    }
    SDL_UpdateTexture(made, NULL, texture->pixels, texture->width * 4);
    texture->user = made;
    return true;
}

void screen_unload(htch_texture *texture, const char *key, void *user) {
    (void)key;
    (void)user;
    SDL_DestroyTexture(texture->user);
}

bool screen_load_art(demo_screen *screen, htch_assets *assets) {
    htch_asset *fonts = screen->fonts;
    screen->assets = assets;
    return htch_load(assets, "shooter/art/font_small.png", &fonts[FONT_SMALL]) == HTCH_OK &&
           htch_load(assets, "shooter/art/font_medium.png", &fonts[FONT_MEDIUM]) == HTCH_OK &&
           htch_load(assets, "shooter/art/font_large.png", &fonts[FONT_LARGE]) == HTCH_OK &&
           htch_load(assets, "shooter/art/nebula.png", &screen->nebula) == HTCH_OK;
}

void screen_release_art(demo_screen *screen) {
    for (int i = 0; i < FONT_COUNT; i++) {
        htch_asset_release(screen->assets, screen->fonts[i]);
    }
    htch_asset_release(screen->assets, screen->nebula);
}

void screen_fill(const demo_screen *screen, SDL_FRect area, SDL_Color color) {
    if (area.w > 0 && area.h > 0) {
        SDL_SetRenderDrawColor(screen->renderer, color.r, color.g, color.b, color.a);
        SDL_RenderFillRectF(screen->renderer, &area);
    }
}

SDL_Texture *screen_tinted(const htch_texture *texture, SDL_Color color, SDL_BlendMode blend) {
    SDL_SetTextureColorMod(texture->user, color.r, color.g, color.b);
    SDL_SetTextureAlphaMod(texture->user, color.a);
    SDL_SetTextureBlendMode(texture->user, blend);
    return texture->user;
}
