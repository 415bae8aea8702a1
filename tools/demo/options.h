/* The command line. */
#ifndef DEMO_OPTIONS_H
#define DEMO_OPTIONS_H

#include <SDL.h>
#include <stdbool.h>
#include <stdint.h>

#define MAX_MODS 16
#define MAX_PRESSES 16

typedef struct key_press {
    long frame;
    SDL_Keycode key;
} key_press;

typedef struct demo_options {
    const char *mods[MAX_MODS];
    int mod_count;
    bool watch, host, join, help;
    const char *address, *token;
    uint16_t port;
    long frames;              /* 0 plays in a window */
    long quick_load_interval; /* in frames; 0 is never */
    key_press presses[MAX_PRESSES];
    int press_count;
    const char *screenshot, *trace;
} demo_options;

extern const char options_usage[];

/* Says on stderr what is wrong. */
bool options_parse(demo_options *options, char **arguments);

#endif
