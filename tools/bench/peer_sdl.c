#include "peer_loader.h"

#include <SDL_image.h>

bool peer_decode(const uint8_t *file, size_t size, const char *key) {
    SDL_Surface *image = IMG_Load_RW(SDL_RWFromConstMem(file, (int)size), 1);
    if (image != NULL && image->format->format != SDL_PIXELFORMAT_RGBA32) {
        SDL_Surface *converted = SDL_ConvertSurfaceFormat(image, SDL_PIXELFORMAT_RGBA32, 0);
        SDL_FreeSurface(image);
        image = converted;
    }
    const bool is_ok = image != NULL && image->pitch == image->w * 4 &&
                       peer_deliver(key, image->pixels, image->w, image->h);
    SDL_FreeSurface(image);
    return is_ok;
}
