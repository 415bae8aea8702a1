#include "text.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* A font is a grid of the characters from ' ' to '_'. */
#define COLUMNS 16
#define ROWS 4

static int glyph_of(char character) {
    const int capital = SDL_toupper((unsigned char)character);
    return (capital >= ' ' && capital <= '_' ? capital : '?') - ' ';
}

void text_draw(const demo_screen *screen, text_style style, float x, float y, const char *format,
               ...) {
    char line[128];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);

    const htch_texture *font = htch_asset_texture(screen->assets, screen->fonts[style.font]);
    SDL_Texture *texture = screen_tinted(font, style.color, SDL_BLENDMODE_BLEND);
    const int width = font->width / COLUMNS;
    const int height = font->height / ROWS;
    const int shift = (int)strlen(line) * width * (int)style.align / ALIGN_RIGHT;

    SDL_Rect place = {(int)x - shift, (int)y, width, height};
    for (const char *next = line; *next != '\0'; next++) {
        const int glyph = glyph_of(*next);
        const SDL_Rect cell = {glyph % COLUMNS * width, glyph / COLUMNS * height, width, height};
        SDL_RenderCopy(screen->renderer, texture, &cell, &place);
        place.x += width;
    }
}
