/* stb_image as a game takes it: compiled in, with its default settings. */
#include "peer_loader.h"

#if !defined(__clang_analyzer__)
#define STB_IMAGE_IMPLEMENTATION
#endif
#include <stb_image.h>

bool peer_decode(const uint8_t *file, size_t size, const char *key) {
    int width = 0;
    int height = 0;
    int channels = 0;
    uint8_t *pixels = stbi_load_from_memory(file, (int)size, &width, &height, &channels, 4);
    const bool is_ok = pixels != NULL && peer_deliver(key, pixels, width, height);
    stbi_image_free(pixels);
    return is_ok;
}
