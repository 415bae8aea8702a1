/* Reads the input as a cooked texture with a right CRC, and also cooks it as a row of pixels. */
#include <stdlib.h>
#include <string.h>

#include "base/endian.h"
#include "codec/deflate.h"
#include "codec/image/cooked.h"
#include "codec/image/image.h"
#include "os/allocator.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const htch_limits limits = {.file_size = 1 << 22, .texture_side = 1 << 20};

static void read_as_file(const uint8_t *data, size_t size) {
    byte_buffer file = {.allocator = htch__default_allocator()};
    htch__buffer_append(&file, data, size);
    memcpy(file.bytes, COOKED_MAGIC, sizeof COOKED_MAGIC - 1);
    htch__write_le32(file.bytes + COOKED_CRC_AT,
                     htch__crc32(0, data + COOKED_WIDTH_AT, size - COOKED_WIDTH_AT));
    decoded_image image;
    (void)htch__image_decode(file.allocator, file.bytes, size, &limits, &image);
    htch__image_free(file.allocator, &image);
    htch__buffer_free(&file);
}

static void cook_as_pixels(const uint8_t *pixels, size_t count) {
    byte_buffer file = {.allocator = htch__default_allocator()};
    decoded_image image = {0};
    if (htch__image_cook(&file, pixels, (int)count, 1) == HTCH_OK &&
        (htch__image_decode(file.allocator, file.bytes, file.size, &limits, &image) != HTCH_OK ||
         memcmp(image.pixels, pixels, count * 4) != 0)) {
        abort();
    }
    htch__image_free(file.allocator, &image);
    htch__buffer_free(&file);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size >= COOKED_HEADER_SIZE && size <= limits.file_size) {
        read_as_file(data, size);
        cook_as_pixels(data, size / 4);
    }
    return 0;
}
