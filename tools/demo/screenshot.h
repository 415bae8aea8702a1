/* Saves what was drawn with no display. */
#ifndef DEMO_SCREENSHOT_H
#define DEMO_SCREENSHOT_H

#include "screen.h"

/* On failure SDL_GetError() says why. */
bool screenshot_save(const demo_screen *screen, const char *path);

#endif
