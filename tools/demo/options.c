#include "options.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DEFAULT_PORT 28420
#define MAX_FRAMES 100000000

const char options_usage[] =
    "usage: demo [OPTION]...\n"
    "\n"
    "Arrows or WASD fly, Space fires, P pauses, F5 saves, F9 loads, Tab hides the pools,\n"
    "Esc quits.\n"
    "\n"
    "  --mod FILE         mount an archive or a folder over the game; may be repeated\n"
    "  --watch            play from assets/game, and reload edits to it and to mods\n"
    "  --frames N         play N frames by itself with no display, and print the pools\n"
    "  --screenshot FILE  with --frames, save the last frame as a PNG\n"
    "  --trace FILE       write a trace, for Perfetto or for hatchery report\n"
    "  --quick-load N     quick-save and quick-load every N frames\n"
    "  --press N:KEY      press a key, such as F5 or Return, in frame N; may be repeated\n"
    "  --host             let others watch this game\n"
    "  --join             watch a host's game\n"
    "  --address ADDRESS  to listen on or to join (default 127.0.0.1)\n"
    "  --port PORT        default 28420; with --host, 0 takes any free one\n"
    "  --token TEXT       what a spectator must give to join\n"
    "  --help             print this\n";

static bool refuse(const char *subject, const char *problem) {
    (void)fprintf(stderr, "demo: %s %s; see --help\n", subject, problem);
    return false;
}

static bool read_number(const char *text, long low, long high, long *out) {
    char *end = NULL;
    *out = strtol(text, &end, 10);
    return end != text && *end == '\0' && *out >= low && *out <= high;
}

static bool *find_switch(demo_options *options, const char *name) {
    static const char *const names[] = {"--watch", "--host", "--join", "--help"};
    bool *const switches[] = {&options->watch, &options->host, &options->join, &options->help};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        if (strcmp(name, names[i]) == 0) {
            return switches[i];
        }
    }
    return NULL;
}

static bool read_press(demo_options *options, const char *name, const char *value) {
    if (options->press_count == MAX_PRESSES) {
        return refuse(name, "can be given 16 times at most");
    }
    char *end = NULL;
    const long frame = strtol(value, &end, 10);
    const SDL_Keycode key = *end == ':' ? SDL_GetKeyFromName(end + 1) : SDLK_UNKNOWN;
    options->presses[options->press_count++] = (key_press){frame, key};
    return (frame >= 1 && key != SDLK_UNKNOWN) ||
           refuse(name, "takes a frame from 1 and a key, such as 60:F5");
}

static bool read_value(demo_options *options, const char *name, const char *value) {
    long port = 0;
    if (strcmp(name, "--frames") == 0) {
        return read_number(value, 1, MAX_FRAMES, &options->frames) ||
               refuse(name, "takes a whole number from 1 to 100000000");
    }
    if (strcmp(name, "--quick-load") == 0) {
        return read_number(value, 1, MAX_FRAMES, &options->quick_load_interval) ||
               refuse(name, "takes a whole number from 1 to 100000000");
    }
    if (strcmp(name, "--press") == 0) {
        return read_press(options, name, value);
    }
    if (strcmp(name, "--port") == 0) {
        const bool is_valid = read_number(value, 0, UINT16_MAX, &port);
        options->port = (uint16_t)port;
        return is_valid || refuse(name, "takes a whole number from 0 to 65535");
    }
    if (strcmp(name, "--mod") == 0) {
        if (options->mod_count == MAX_MODS) {
            return refuse(name, "can be given 16 times at most");
        }
        options->mods[options->mod_count++] = value;
    } else if (strcmp(name, "--screenshot") == 0) {
        options->screenshot = value;
    } else if (strcmp(name, "--trace") == 0) {
        options->trace = value;
    } else if (strcmp(name, "--address") == 0) {
        options->address = value;
    } else if (strcmp(name, "--token") == 0) {
        options->token = value;
    } else {
        return refuse(name, "is not an option");
    }
    return *value != '\0' || refuse(name, "needs a value");
}

bool options_parse(demo_options *options, char **arguments) {
    *options = (demo_options){.address = "127.0.0.1", .port = DEFAULT_PORT};
    while (*arguments != NULL) {
        const char *name = *arguments++;
        bool *found = find_switch(options, name);
        if (found != NULL) {
            *found = true;
        } else if (!read_value(options, name, *arguments != NULL ? *arguments++ : "")) {
            return false;
        }
    }
    if (options->screenshot != NULL && options->frames == 0) {
        return refuse("--screenshot", "needs --frames");
    }
    return !(options->host && options->join) || refuse("--host", "cannot go with --join");
}
