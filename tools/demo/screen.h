/* A window, or with no display a picture in memory, and the textures that are drawn on it. */
#ifndef DEMO_SCREEN_H
#define DEMO_SCREEN_H

#include <SDL.h>
#include <hatchery/hatchery.h>

#define SCREEN_WIDTH 1280
#define SCREEN_HEIGHT 720

typedef enum font_size {
    FONT_SMALL,
    FONT_MEDIUM,
    FONT_LARGE,
    FONT_COUNT,
} font_size;

typedef struct demo_screen {
    SDL_Window *window;
    SDL_Surface *picture;
    SDL_Renderer *renderer;
    htch_assets *assets;
    htch_asset fonts[FONT_COUNT], nebula;
} demo_screen;

/* On failure SDL_GetError() says why, and the screen must still be closed. */
bool screen_open(demo_screen *screen, bool has_window);
/* After the asset manager, which destroys the textures. */
void screen_close(demo_screen *screen);

/* The asset manager's texture hooks. `user` is the screen. */
bool screen_upload(htch_texture *texture, const char *key, void *user);
void screen_unload(htch_texture *texture, const char *key, void *user);

/* Loads what the loading screen itself needs, and blocks. */
bool screen_load_art(demo_screen *screen, htch_assets *assets);
void screen_release_art(demo_screen *screen);

void screen_fill(const demo_screen *screen, SDL_FRect area, SDL_Color color);
/* Returns the texture, ready to be drawn in that colour. */
SDL_Texture *screen_tinted(const htch_texture *texture, SDL_Color color, SDL_BlendMode blend);

#endif
