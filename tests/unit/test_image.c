/* What holds for every image format. */
#include <stdio.h>
#include <string.h>

#include "base/endian.h"
#include "base/limits.h"
#include "codec/deflate.h"
#include "support/check_main.h"
#include "support/picture.h"
#include "support/test_allocator.h"

static const struct sample {
    const char *name;
    picture_kind kind;
    int tolerance;
} samples[] = {
    {"images/rgb-plain.png", PICTURE_RGB, 0},
    {"images/rgb-indexed.png", PICTURE_RGB, 0},
    {"images/rgba-interlaced.png", PICTURE_RGBA, 0},
    {"images/rgba-16-bit.png", PICTURE_RGBA, 0},
    {"images/rgb-baseline.jpg", PICTURE_RGB, 4},
    {"images/rgb-progressive.jpg", PICTURE_RGB, 24},
    {"images/rgb-ycck.jpg", PICTURE_RGB, 8},
    {"images/grey-baseline.jpg", PICTURE_GREY, 2},
    {"images/rgb-plain.gif", PICTURE_RGB, 0},
    {"images/rgb-animated.gif", PICTURE_RGB, 0},
    {"images/rgb-os2.bmp", PICTURE_RGB, 0},
    {"images/rgb-os2-indexed.bmp", PICTURE_RGB, 0},
    {"images/rgb-plain.bmp", PICTURE_RGB, 0},
    {"images/rgb-runs.bmp", PICTURE_RGB, 0},
    {"images/rgb-565.bmp", PICTURE_RGB, 8},
    {"images/rgba-v5.bmp", PICTURE_RGBA, 0},
    {"images/rgb-plain.tga", PICTURE_RGB, 0},
    {"images/rgb-mapped.tga", PICTURE_RGB, 0},
    {"images/rgba-runs.tga", PICTURE_RGBA, 0},
    {"images/grey-plain.tga", PICTURE_GREY, 0},
    {"images/rgb-plain.psd", PICTURE_RGB, 0},
    {"images/rgb-16-bit-runs.psd", PICTURE_RGB, 0},
    {"images/rgba-runs.psd", PICTURE_RGBA, 0},
    {"images/grey-runs.psd", PICTURE_GREY, 0},
    {"images/rgba-lossless.webp", PICTURE_RGBA, 0},
    {"images/rgba-lossy.webp", PICTURE_RGBA, 24},
    {"images/rgba-animated.webp", PICTURE_RGBA, 0},
#if defined(HATCHERY_HAS_LZ4)
    {"images/rgba-version-1.cooked", PICTURE_RGBA, 0},
#endif
};

/* [A8] The format is told by content. */
START_TEST(every_format_gives_the_picture) {
    assert_picture(read_test_data(samples[_i].name), samples[_i].kind, samples[_i].tolerance);
}
END_TEST

/* [A7] */
START_TEST(a_file_cut_at_any_length_is_bad_data) {
    byte_buffer file = read_test_data(samples[_i].name);
    for (size_t size = 0; size < file.size; size++) {
        decoded_image image;
        if (decode_image(file.bytes, size, &image) != HTCH_BAD_DATA) {
            ck_abort_msg("%s cut to %zu bytes: %s", samples[_i].name, size, htch_last_error());
        }
    }
    htch__buffer_free(&file);
}
END_TEST

/* [L] */
START_TEST(probing_gives_the_size_within_the_limits) {
    byte_buffer file = read_test_data(samples[_i].name);
    htch_limits limits = {.texture_side = PICTURE_WIDTH,
                          .file_size = (size_t)PICTURE_WIDTH * PICTURE_HEIGHT * 4};
    decoded_image image;
    assert_ok(htch__image_decode(NULL, file.bytes, file.size, &limits, &image));
    ck_assert(image.width == PICTURE_WIDTH && image.height == PICTURE_HEIGHT);
    ck_assert_ptr_null(image.pixels);

    limits.file_size--;
    assert_status(htch__image_decode(NULL, file.bytes, file.size, &limits, &image), HTCH_TOO_LARGE);
    limits.file_size++;
    limits.texture_side--;
    test_allocator heap;
    test_allocator_init(&heap);
    assert_status(htch__image_decode(&heap.allocator, file.bytes, file.size, &limits, &image),
                  HTCH_TOO_LARGE);
    ck_assert_uint_eq(heap.calls, 0);
    htch__buffer_free(&file);
}
END_TEST

/* [L] The limit is just large enough for the pixels. */
START_TEST(a_decode_takes_at_most_twice_the_limit) {
    byte_buffer file = read_test_data(samples[_i].name);
    htch_limits limits = htch__default_limits();
    limits.file_size = (size_t)PICTURE_WIDTH * PICTURE_HEIGHT * 4;
    test_allocator heap;
    test_allocator_init(&heap);
    decoded_image image;
    const htch_status status =
        htch__image_decode(&heap.allocator, file.bytes, file.size, &limits, &image);
    const bool needs_more =
        strstr("rgb-progressive.jpg rgba-16-bit.png rgba-interlaced.png rgba-lossy.webp",
               strchr(samples[_i].name, '/') + 1) != NULL;
    if (needs_more || strstr(samples[_i].name, ".png") == NULL) {
        assert_status(status, needs_more ? HTCH_TOO_LARGE : HTCH_OK);
    }
    const size_t png_outline = 2048; /* what stb_image is given in place of the file */
    ck_assert_uint_le(heap.peak_bytes,
                      2 * limits.file_size + (strstr(samples[_i].name, ".png") ? png_outline : 0));
    htch__image_free(&heap.allocator, &image);
    htch__buffer_free(&file);
}
END_TEST

/* [G5] */
START_TEST(each_allocation_may_fail) {
    byte_buffer file = read_test_data(samples[_i].name);
    const htch_limits limits = htch__default_limits();
    for (size_t skipped = 0;; skipped++) {
        test_allocator heap;
        test_allocator_init(&heap);
        test_allocator_fail(&heap, skipped, 1);
        decoded_image image;
        const htch_status status =
            htch__image_decode(&heap.allocator, file.bytes, file.size, &limits, &image);
        assert_status(status, heap.failures > 0 ? HTCH_NO_MEMORY : HTCH_OK);
        htch__image_free(&heap.allocator, &image);
        ck_assert_uint_eq(heap.blocks, 0);
        if (status == HTCH_OK) {
            break;
        }
    }
    htch__buffer_free(&file);
}
END_TEST

/* [L] A header within the limits, on a file far too small for it, allocates no pixels. */
START_TEST(a_false_size_is_refused_before_allocation) {
    static const struct {
        const char *name;
        size_t offset, size;
        const char *sides;
    } claims[] = {
        {"images/rgb-plain.tga", 12, 4, "\0\x40\0\x40"},
        {"images/rgba-runs.tga", 12, 4, "\0\x40\0\x40"},
        {"images/rgb-plain.bmp", 18, 8, "\0\x40\0\0\0\x40\0\0"},
        {"images/rgb-plain.psd", 14, 8, "\0\0\x40\0\0\0\x40\0"},
        {"images/rgba-runs.psd", 14, 8, "\0\0\x40\0\0\0\x40\0"},
        {"images/rgb-baseline.jpg", 163, 4, "\x40\0\x40\0"},
    };
    for (size_t i = 0; i < COUNT_OF(claims); i++) {
        byte_buffer file = read_test_data(claims[i].name);
        memcpy(file.bytes + claims[i].offset, claims[i].sides, claims[i].size);
        assert_image_refused(file, HTCH_BAD_DATA, "export it again");
    }
}
END_TEST

/* [G6] */
START_TEST(other_files_are_named) {
    static const struct {
        const char *start;
        size_t size;
        htch_status status;
        const char *mention;
    } files[] = {
        {"RIFF\x10\0\0\0WEBPVP8 ", 16, HTCH_BAD_DATA, "WebP"},
        {"DDS |", 5, HTCH_UNSUPPORTED, "DDS"},
        {"\xABKTX 20\xBB", 8, HTCH_UNSUPPORTED, "KTX2"},
        {"\0\0\0 ftypavif", 12, HTCH_UNSUPPORTED, "AVIF"},
        {"MM\0*", 4, HTCH_UNSUPPORTED, "TIFF"},
        {"II+\0", 4, HTCH_UNSUPPORTED, "BigTIFF"},
        {"\0\0\3\0\0\0\0\0\0\0\0\0\1\0\1\0\1\0", 18, HTCH_UNSUPPORTED, "1-bit TGA"},
        {"\0\0\1\0\1\0\x10\x10", 8, HTCH_UNSUPPORTED, "ICO"},
        {"\x80\0\0\0\xE0\xA5", 6, HTCH_UNSUPPORTED, "Aseprite"},
        {"P6\n1 1\n", 7, HTCH_UNSUPPORTED, "PPM"},
        {"\x0A\x05\x01\x08", 4, HTCH_UNSUPPORTED, "PCX"},
        {"<?xml?>\n<svg>", 13, HTCH_UNSUPPORTED, "SVG"},
        {"\n<!DOCTYPE HTML>", 16, HTCH_BAD_DATA, "HTML page"},
        {"\x89PNG\n\x1A\n", 7, HTCH_BAD_DATA, "line ends"},
        {"", 0, HTCH_BAD_DATA, "only zero bytes"},
        {"hello", 5, HTCH_BAD_DATA, "not a PNG"},
    };
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        byte_buffer file = empty_buffer();
        htch__buffer_append(&file, files[i].start, files[i].size);
        memset(htch__buffer_extend(&file, 200), 0, 200);
        assert_image_refused(file, files[i].status, files[i].mention);
    }
    assert_image_refused(empty_buffer(), HTCH_BAD_DATA, "empty");
}
END_TEST

static uint32_t checksum_of(const char *name) {
    byte_buffer file = read_test_data(name);
    decoded_image image;
    assert_ok(decode_image(file.bytes, file.size, &image));
    const uint32_t crc =
        htch__crc32(0, image.pixels, (size_t)image.width * (size_t)image.height * 4);
    free_image(&image);
    htch__buffer_free(&file);
    return crc;
}

START_TEST(everyday_images) {
    ck_assert_uint_eq(checksum_of("everyday/loose/padded.png"), 0x12FDAAA3);
    ck_assert_uint_eq(checksum_of("everyday/loose/right-to-left.tga"), 0x12FDAAA3);
    const uint32_t jpeg = checksum_of("everyday/loose/really-jpeg.png");
    ck_assert_uint_eq(checksum_of("everyday/loose/extra-data.jpg"), jpeg);
    ck_assert_uint_eq(checksum_of("everyday/loose/restart.jpg"), jpeg);
    assert_image_refused(read_test_data("everyday/loose/cut.jpg"), HTCH_BAD_DATA, "JPEG");
    assert_image_refused(read_test_data("everyday/loose/cut.tga"), HTCH_BAD_DATA, "cut short");
    assert_image_refused(read_test_data("everyday/loose/huge.png"), HTCH_TOO_LARGE, "60000");
    assert_image_refused(read_test_data("everyday/loose/pointer.png"), HTCH_BAD_DATA, "lfs pull");
}
END_TEST

#if defined(HATCHERY_HAS_LZ4)

static byte_buffer cook_picture(void) {
    byte_buffer png = read_test_data("images/rgba-interlaced.png");
    decoded_image image;
    assert_ok(decode_image(png.bytes, png.size, &image));
    byte_buffer cooked = empty_buffer();
    assert_ok(htch__image_cook(&cooked, image.pixels, image.width, image.height));
    free_image(&image);
    htch__buffer_free(&png);
    return cooked;
}

START_TEST(cooking_keeps_the_pixels_and_shows_any_damage) {
    byte_buffer cooked = cook_picture();
    for (size_t i = 0; i < cooked.size; i++) {
        decoded_image image;
        cooked.bytes[i] ^= 1U;
        ck_assert_int_ne(decode_image(cooked.bytes, cooked.size, &image), HTCH_OK);
        cooked.bytes[i] ^= 1U;
    }
    assert_picture(cooked, PICTURE_RGBA, 0);

    cooked = cook_picture();
    cooked.bytes[8] = 2;
    assert_image_refused(cooked, HTCH_UNSUPPORTED, "version 2");
}
END_TEST

START_TEST(a_cooked_size_must_match_its_data) {
    static const uint32_t sides[] = {PICTURE_WIDTH + 1, 16384};
    byte_buffer cooked = cook_picture();
    htch__write_le32(cooked.bytes + 16, sides[_i]);
    htch__write_le32(cooked.bytes + 20, sides[_i]);
    htch__write_le32(cooked.bytes + 12, htch__crc32(0, cooked.bytes + 16, cooked.size - 16));
    assert_image_refused(cooked, HTCH_BAD_DATA, "data");
}
END_TEST

#else

START_TEST(cooked_textures_name_the_missing_library) {
    assert_image_refused(read_test_data("images/rgba-version-1.cooked"), HTCH_UNSUPPORTED, "LZ4");
}
END_TEST

#endif

void add_tests(TCase *tests) {
    const int count = (int)COUNT_OF(samples);
    tcase_add_loop_test(tests, every_format_gives_the_picture, 0, count);
    tcase_add_loop_test(tests, a_file_cut_at_any_length_is_bad_data, 0, count);
    tcase_add_loop_test(tests, probing_gives_the_size_within_the_limits, 0, count);
    tcase_add_loop_test(tests, a_decode_takes_at_most_twice_the_limit, 0, count);
    tcase_add_loop_test(tests, each_allocation_may_fail, 0, count);
    tcase_add_test(tests, a_false_size_is_refused_before_allocation);
    tcase_add_test(tests, other_files_are_named);
    tcase_add_test(tests, everyday_images);
#if defined(HATCHERY_HAS_LZ4)
    tcase_add_test(tests, cooking_keeps_the_pixels_and_shows_any_damage);
    tcase_add_loop_test(tests, a_cooked_size_must_match_its_data, 0, 2);
#else
    tcase_add_test(tests, cooked_textures_name_the_missing_library);
#endif
}
