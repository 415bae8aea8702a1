/* Letters, and the colours of the interface. */
#ifndef DEMO_TEXT_H
#define DEMO_TEXT_H

#include "screen.h"

#define COLOR_TEXT ((SDL_Color){222, 230, 248, 255})
#define COLOR_DIM ((SDL_Color){126, 138, 172, 255})
#define COLOR_FAINT ((SDL_Color){70, 79, 108, 255})
#define COLOR_TRACK ((SDL_Color){24, 29, 50, 255})
#define COLOR_CYAN ((SDL_Color){72, 214, 255, 255})
#define COLOR_BLUE ((SDL_Color){54, 84, 160, 255})
#define COLOR_AMBER ((SDL_Color){255, 184, 72, 255})
#define COLOR_RED ((SDL_Color){255, 92, 112, 255})

typedef enum text_align {
    ALIGN_LEFT,
    ALIGN_CENTER,
    ALIGN_RIGHT,
} text_align;

typedef struct text_style {
    font_size font;
    SDL_Color color;
    text_align align;
} text_style;

/* Draws one line of printf's making, in capitals, with its top at `y`. */
void text_draw(const demo_screen *screen, text_style style, float x, float y, const char *format,
               ...) SDL_PRINTF_VARARG_FUNC(5);

#endif
