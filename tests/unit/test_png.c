#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "codec/deflate.h"
#include "support/check_main.h"
#include "support/picture.h"
#include "support/scratch.h"

enum {
    RGB = 2,
    INDEXED = 3,
    RGBA = 6
};

static void add_chunk(byte_buffer *png, const char *type, const void *data, size_t size) {
    append_be(png, (uint32_t)size, 4);
    htch__buffer_text(png, type);
    htch__buffer_append(png, data, size);
    append_be(png, htch__crc32(0, png->bytes + png->size - size - 4, size + 4), 4);
}

static byte_buffer start_png(uint32_t width, uint32_t height, uint32_t color_type, bool is_apple) {
    byte_buffer png = empty_buffer();
    htch__buffer_text(&png, "\x89PNG\r\n\x1A\n");
    if (is_apple) {
        add_chunk(&png, "CgBI", "\x50\0\x20\x06", 4);
    }
    byte_buffer header = empty_buffer();
    append_be(&header, width, 4);
    append_be(&header, height, 4);
    append_be(&header, 8, 1);
    append_le(&header, color_type, 4);
    add_chunk(&png, "IHDR", header.bytes, header.size);
    htch__buffer_free(&header);
    return png;
}

/* The stream comes in chunks of at most 100 bytes. */
static byte_buffer finish_png(byte_buffer png, const void *rows, size_t size) {
    static uint8_t stream[1 << 14];
    size_t packed = 0;
    assert_ok(htch__deflate(rows, size, stream, sizeof stream, &packed));
    if (memcmp(png.bytes + 12, "CgBI", 4) != 0) {
        add_chunk(&png, "IDAT", "\x78\x9C", 2);
    }
    for (size_t at = 0; at < packed; at += 100) {
        add_chunk(&png, "IDAT", stream + at, packed - at < 100 ? packed - at : 100);
    }
    add_chunk(&png, "IEND", "", 0);
    return png;
}

static int predict(int filter, int left, int above, int corner) {
    const int guess = left + above - corner;
    int paeth = abs(guess - above) <= abs(guess - corner) ? above : corner;
    paeth = abs(guess - left) <= abs(guess - paeth) ? left : paeth;
    const int predictions[] = {0, left, above, (left + above) / 2, paeth};
    return predictions[filter];
}

/* Noise, with many ties between neighbours, and zero outside the image. */
static int noise(int x, int y, int channel) {
    const uint32_t mixed = (uint32_t)(x * 131 + y * 977 + channel * 31 + 1) * 2654435761U;
    const uint32_t sample = (mixed ^ mixed >> 15U) * 2246822519U >> 24U;
    return x < 0 || y < 0 ? 0 : (int)(channel == 1 ? sample % 4 : sample);
}

static void check_filters(int width, int channels, int first_filter) {
    const int height = 11;
    byte_buffer rows = empty_buffer();
    byte_buffer pixels = empty_buffer();
    for (int y = 0; y < height; y++) {
        const int filter = (first_filter + y) % 5;
        append_le(&rows, (uint32_t)filter, 1);
        for (int i = 0; i < width * 4; i++) {
            const int x = i / 4;
            const int c = i % 4;
            const int guess =
                predict(filter, noise(x - 1, y, c), noise(x, y - 1, c), noise(x - 1, y - 1, c));
            append_le(&rows, (uint32_t)(noise(x, y, c) - guess), c < channels);
            append_le(&pixels, c < channels ? (uint32_t)noise(x, y, c) : 255, 1);
        }
    }
    const byte_buffer png = start_png((uint32_t)width, 11, channels == 3 ? RGB : RGBA, false);
    assert_pixels(finish_png(png, rows.bytes, rows.size), (const char *)pixels.bytes,
                  pixels.size / 4);
    htch__buffer_free(&rows);
    htch__buffer_free(&pixels);
}

START_TEST(every_filter_works_in_every_row_at_every_width) {
    for (int width = 1; width <= 18; width++) {
        check_filters(width, 3, _i);
        check_filters(width, 4, _i);
    }
}
END_TEST

START_TEST(apple_files_get_their_colours_back) {
    assert_pixels(finish_png(start_png(2, 1, RGBA, true), "\0\x01\x02\x03\xFF\x00\x11\x33\x33", 9),
                  "\x03\x02\x01\xFF\xFF\x55\x00\x33", 2);
    assert_pixels(finish_png(start_png(1, 1, RGB, true), "\0\x01\x02\x03", 4), "\x03\x02\x01\xFF",
                  1);
}
END_TEST

START_TEST(an_index_past_the_palette_is_black_and_padding_is_ignored) {
    byte_buffer png = start_png(2, 1, INDEXED, false);
    add_chunk(&png, "PLTE", "\x01\x02\x03", 3);
    add_chunk(&png, "tRNS", "\x80\x80\x80", 3);
    assert_pixels(finish_png(png, "\0\0\x02spare", 8), "\x01\x02\x03\x80\0\0\0\xFF", 2);
}
END_TEST

static byte_buffer png_with_damaged_chunk(const char *type, size_t from_end) {
    byte_buffer png = start_png(1, 1, INDEXED, false);
    add_chunk(&png, "PLTE", "\x01\x02\x03", 3);
    add_chunk(&png, type, "\x80", 1);
    png.bytes[png.size - from_end] ^= 0x10U;
    return finish_png(png, "\0\0", 2);
}

/* [A7] */
START_TEST(only_a_chunk_that_shapes_no_pixel_may_fail_its_crc) {
    assert_pixels(png_with_damaged_chunk("iCCP", 1), "\x01\x02\x03\xFF", 1);
    assert_pixels(png_with_damaged_chunk("prVW", 5), "\x01\x02\x03\xFF", 1);
    assert_image_refused(png_with_damaged_chunk("tRNS", 5), HTCH_BAD_DATA, "tRNS chunk");
    assert_image_refused(png_with_damaged_chunk("tRNS", 6), HTCH_BAD_DATA, "tRNC chunk");
}
END_TEST

/* [A7] */
START_TEST(any_damaged_byte_is_noticed) {
    byte_buffer png = read_test_data("images/rgb-indexed.png");
    for (size_t i = 0; i < png.size; i++) {
        decoded_image image;
        png.bytes[i] ^= 0x10U;
        assert_status(decode_image(png.bytes, png.size, &image), HTCH_BAD_DATA);
        png.bytes[i] ^= 0x10U;
    }
    htch__buffer_free(&png);
}
END_TEST

/* [A7] [L] */
START_TEST(rows_that_do_not_match_the_header_are_refused) {
    assert_image_refused(finish_png(start_png(1, 2, RGB, false), "\0abc", 4), HTCH_BAD_DATA,
                         "rows are missing");
    assert_image_refused(finish_png(start_png(1, 1, RGB, false), "\5abc", 4), HTCH_BAD_DATA,
                         "filter");
    assert_image_refused(finish_png(start_png(1, 1, RGB, true), "\5abc", 4), HTCH_BAD_DATA,
                         "filter");
    assert_image_refused(finish_png(start_png(1, 1, INDEXED, false), "\0a", 2), HTCH_BAD_DATA,
                         "palette");
    assert_image_refused(finish_png(start_png(16384, 16384, RGBA, false), "\0abc", 4),
                         HTCH_BAD_DATA, "too little data");
    const size_t size = (size_t)5 << 20;
    void *zeros = calloc(size, 1);
    assert_image_refused(finish_png(start_png(1, 1, RGB, false), zeros, size), HTCH_TOO_LARGE,
                         "far more");
    free(zeros);
}
END_TEST

/* The start of the table's row for a file, as we would write it. */
static void describe(const char *row, char *out, size_t capacity) {
    char name[256];
    (void)snprintf(name, sizeof name, "pngsuite/%.*s", (int)strcspn(row, "\t"), row);
    size_t size = 0;
    void *bytes = read_whole_file(corpus_path(name), &size);
    decoded_image image;
    const htch_status status = decode_image(bytes, size, &image);
    if (status == HTCH_OK) {
        const size_t count = (size_t)image.width * (size_t)image.height;
        (void)snprintf(out, capacity, "\tvalid\t%d\t%d\t%08x", image.width, image.height,
                       (unsigned)htch__crc32(0, image.pixels, count * 4));
    } else {
        assert_status(status, HTCH_BAD_DATA);
        (void)snprintf(out, capacity, "\tinvalid");
    }
    free_image(&image);
    free(bytes);
}

START_TEST(pngsuite_has_its_expected_pixels) {
    const char *path = corpus_path("pngsuite/expected.tsv");
    if (path == NULL) {
        return;
    }
    char *table = read_whole_file(path, NULL);
    size_t files = 0;
    for (const char *end = strchr(table, '\n'); end[1] != '\0'; end = strchr(end + 1, '\n')) {
        char result[64];
        describe(end + 1, result, sizeof result);
        ck_assert_msg(strncmp(strchr(end, '\t'), result, strlen(result)) == 0, "%.40s: %s", end + 1,
                      result);
        files++;
    }
    ck_assert_uint_eq(files, 161 + 14);
    free(table);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, every_filter_works_in_every_row_at_every_width, 0, 5);
    tcase_add_test(tests, apple_files_get_their_colours_back);
    tcase_add_test(tests, an_index_past_the_palette_is_black_and_padding_is_ignored);
    tcase_add_test(tests, only_a_chunk_that_shapes_no_pixel_may_fail_its_crc);
    tcase_add_test(tests, any_damaged_byte_is_noticed);
    tcase_add_test(tests, rows_that_do_not_match_the_header_are_refused);
    tcase_add_test(tests, pngsuite_has_its_expected_pixels);
}
