#include "screenshot.h"

#include <errno.h>
#include <stb_image_write.h>
#include <stdio.h>
#include <string.h>

static void write_bytes(void *file, void *bytes, int size) {
    (void)fwrite(bytes, 1, (size_t)size, file); /* ferror() tells afterwards */
}

static bool write_png(const SDL_Surface *rgb, const char *path) {
    FILE *file = fopen(path, "wb");
    if (file == NULL) {
        return false;
    }
    const bool is_written =
        stbi_write_png_to_func(write_bytes, file, rgb->w, rgb->h, 3, rgb->pixels, rgb->pitch) &&
        !ferror(file);
    return fclose(file) == 0 && is_written;
}

bool screenshot_save(const demo_screen *screen, const char *path) {
    SDL_Surface *rgb = SDL_ConvertSurfaceFormat(screen->picture, SDL_PIXELFORMAT_RGB24, 0);
    if (rgb == NULL) {
        return false;
    }
    const bool is_saved = write_png(rgb, path);
    if (!is_saved) {
        SDL_SetError("cannot write %s: %s", path, strerror(errno));
    }
    SDL_FreeSurface(rgb);
    return is_saved;
}
