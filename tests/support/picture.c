#include "support/picture.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/limits.h"
#include "base/memory.h"
#include "os/allocator.h"
#include "support/check_main.h"
#include "support/scratch.h"
#include "support/test_allocator.h"

uint8_t picture_sample(picture_kind kind, int x, int y, int channel) {
    const int samples[] = {x * 20, y * 40, (x + y) * 10, kind == PICTURE_RGBA ? 255 - x * 15 : 255};
    return (uint8_t)samples[kind == PICTURE_GREY && channel < 3 ? 0 : channel];
}

byte_buffer empty_buffer(void) {
    return (byte_buffer){.allocator = htch__default_allocator()};
}

byte_buffer read_test_data(const char *name) {
    char path[4096];
    (void)snprintf(path, sizeof path, "%s/tests/data/%s", HATCHERY_SOURCE_DIR, name);
    size_t size = 0;
    void *bytes = read_whole_file(path, &size);
    byte_buffer file = empty_buffer();
    htch__buffer_append(&file, bytes, size);
    free(bytes);
    return file;
}

void append_le(byte_buffer *out, uint32_t number, size_t size) {
    for (size_t i = 0; i < size; i++) {
        htch__buffer_append(out, &(uint8_t){(uint8_t)(number >> (8 * i))}, 1);
    }
}

void append_be(byte_buffer *out, uint32_t number, size_t size) {
    for (size_t i = size; i > 0; i--) {
        append_le(out, number >> (8 * (i - 1)), 1);
    }
}

htch_status decode_image(const void *bytes, size_t size, decoded_image *out) {
    const htch_allocator *allocator = htch__default_allocator();
    const htch_limits limits = htch__default_limits();
    void *copy = memcpy(htch__alloc(allocator, size), bytes, size);
    const htch_status status = htch__image_decode(allocator, copy, size, &limits, out);
    htch__free(allocator, copy, size);
    return status;
}

void free_image(decoded_image *image) {
    htch__image_free(htch__default_allocator(), image);
}

void assert_picture(byte_buffer file, picture_kind kind, int tolerance) {
    decoded_image image;
    assert_ok(decode_image(file.bytes, file.size, &image));
    ck_assert_int_eq(image.width, PICTURE_WIDTH);
    ck_assert_int_eq(image.height, PICTURE_HEIGHT);
    for (int i = 0; i < PICTURE_WIDTH * PICTURE_HEIGHT * 4; i++) {
        const int x = i / 4 % PICTURE_WIDTH;
        const int y = i / 4 / PICTURE_WIDTH;
        const int expected = picture_sample(kind, x, y, i % 4);
        if (abs(image.pixels[i] - expected) > tolerance) {
            ck_abort_msg("channel %d at %d, %d is %d, not %d", i % 4, x, y, image.pixels[i],
                         expected);
        }
    }
    free_image(&image);
    htch__buffer_free(&file);
}

void assert_pixels(byte_buffer file, const char *pixels, size_t count) {
    decoded_image image;
    assert_ok(decode_image(file.bytes, file.size, &image));
    ck_assert_uint_eq((size_t)image.width * (size_t)image.height, count);
    ck_assert_mem_eq(image.pixels, pixels, count * 4);
    free_image(&image);
    htch__buffer_free(&file);
}

void assert_image_refused(byte_buffer file, htch_status status, const char *mention) {
    test_allocator heap;
    test_allocator_init(&heap);
    heap.cap = (size_t)16 << 20;
    const htch_limits limits = htch__default_limits();
    decoded_image image;
    assert_status(htch__image_decode(&heap.allocator, file.bytes, file.size, &limits, &image),
                  status);
    assert_mentions(htch_last_error(), mention);
    ck_assert_ptr_null(image.pixels);
    ck_assert_uint_eq(heap.blocks, 0);
    htch__buffer_free(&file);
}
