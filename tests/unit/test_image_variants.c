/* The corners of TGA, BMP, GIF, PSD and JPEG, in files built byte by byte. */
#include <string.h>

#include "base/endian.h"
#include "support/check_main.h"
#include "support/picture.h"

/* A string literal's bytes and their number, for data that holds zeros. */
#define BYTES(literal) (literal), sizeof(literal) - 1

#define RED "\xFF\0\0\xFF"
#define GREEN "\0\xFF\0\xFF"
#define BLUE "\0\0\xFF\xFF"
#define CLEAR "\0\0\0\0"

static byte_buffer with(byte_buffer file, const char *bytes, size_t size) {
    htch__buffer_append(&file, bytes, size);
    return file;
}

static byte_buffer patched(byte_buffer file, size_t offset, const char *bytes, size_t size) {
    memcpy(file.bytes + offset, bytes, size);
    return file;
}

static byte_buffer tga(uint32_t type, uint32_t width, uint32_t height, uint32_t depth,
                       uint32_t flags) {
    byte_buffer file = with(empty_buffer(), BYTES("\2\0"));
    append_le(&file, type, 1);
    file = with(file, BYTES("\0\0\0\0\0\0\0\0\0"));
    append_le(&file, width | height << 16U, 4);
    append_le(&file, depth | flags << 8U, 2);
    return with(file, BYTES("id"));
}

START_TEST(tga_starts_from_any_corner) {
    const bool from_right = _i % 2 == 1;
    const bool from_top = _i >= 2;
    byte_buffer file = tga(2, PICTURE_WIDTH, PICTURE_HEIGHT, 32, (uint32_t)_i << 4U);
    for (int i = 0; i < PICTURE_WIDTH * PICTURE_HEIGHT * 4; i++) {
        static const int order[] = {2, 1, 0, 3};
        const int x = i / 4 % PICTURE_WIDTH;
        const int y = i / 4 / PICTURE_WIDTH;
        const uint8_t sample = picture_sample(PICTURE_RGBA, from_right ? PICTURE_WIDTH - 1 - x : x,
                                              from_top ? y : PICTURE_HEIGHT - 1 - y, order[i % 4]);
        append_le(&file, sample, 1);
    }
    assert_picture(file, PICTURE_RGBA, 0);
}
END_TEST

START_TEST(tga_alpha) {
    /* Alpha that the header denies is unused only if all of it is zero. */
    assert_pixels(with(tga(2, 1, 1, 32, 0), BYTES("\1\2\3\0")), "\3\2\1\xFF", 1);
    assert_pixels(with(tga(10, 2, 1, 32, 0x20), BYTES("\x81\xFF\0\0\0")), BLUE BLUE, 2);
    assert_pixels(with(tga(3, 1, 1, 16, 0), BYTES("\7\0")), "\7\7\7\xFF", 1);
    assert_pixels(with(tga(2, 2, 1, 32, 0), BYTES(CLEAR BLUE)), CLEAR RED, 2);
    assert_pixels(with(tga(2, 1, 1, 32, 8), BYTES(CLEAR)), CLEAR, 1);
    assert_pixels(with(tga(3, 1, 1, 16, 8), BYTES("\7\5")), "\7\7\7\5", 1);
    assert_pixels(with(tga(2, 2, 1, 16, 0), BYTES("\0\xFC\x1F\0")), RED BLUE, 2);
    assert_pixels(with(tga(2, 2, 1, 16, 1), BYTES("\0\xFC\0\0")), RED CLEAR, 2);
    assert_pixels(with(tga(2, 2, 1, 16, 1), BYTES("\0\x7C\x1F\0")), RED BLUE, 2);
}
END_TEST

/* The types of alpha below 3 are none, and two kinds of undefined. */
START_TEST(tga_extension_area_can_deny_alpha) {
    byte_buffer file = with(tga(2, 1, 1, 32, 8), BYTES("\0\0\xFF\0"));
    const uint32_t extension = (uint32_t)file.size;
    for (int i = 0; i < 495; i++) {
        append_le(&file, i == 494 ? (uint32_t)_i : 0, 1);
    }
    append_le(&file, extension, 4);
    assert_pixels(with(file, BYTES(CLEAR "TRUEVISION-XFILE.\0")), _i < 3 ? RED : "\xFF\0\0\0", 1);
}
END_TEST

/* Its map has red and green, as entries 5 and 6. */
static byte_buffer tga_with_map(uint32_t type, uint32_t depth) {
    byte_buffer file = patched(tga(type, 1, 3, depth, 0x20), 3, BYTES("\5\0\2\0\x18"));
    return with(patched(file, 1, BYTES("\1")), BYTES("\0\0\xFF\0\xFF\0"));
}

START_TEST(tga_colour_maps_and_runs) {
    assert_pixels(with(tga_with_map(9, 8), BYTES("\x81\6\0\5")), GREEN GREEN RED, 3);
    assert_pixels(with(tga_with_map(10, 24), BYTES("\xFF\xFF\0\0")), BLUE BLUE BLUE, 3);
    assert_image_refused(with(tga_with_map(1, 8), BYTES("\5\6\4")), HTCH_BAD_DATA, "colour map");
    assert_image_refused(with(tga(3, 1, 1, 8, 0x40), BYTES("a")), HTCH_UNSUPPORTED, "interleaved");
}
END_TEST

/* `extra` is the masks or the palette, which may be part of a longer header. */
static byte_buffer bmp(uint32_t header_size, int width, int height, uint32_t depth,
                       uint32_t compression, const char *extra, size_t extra_size) {
    byte_buffer file = with(empty_buffer(), BYTES("BM\0\0\0\0\0\0\0\0"));
    const uint32_t fields[] = {54 + (uint32_t)extra_size, header_size,       (uint32_t)width,
                               (uint32_t)height,          1U | depth << 16U, compression};
    for (size_t i = 0; i < 11; i++) {
        append_le(&file, i < COUNT_OF(fields) ? fields[i] : 0, 4);
    }
    return with(file, extra, extra_size);
}

#define BMP_PALETTE BYTES("\0\0\xFF\0\0\xFF\0\0")

START_TEST(bmp_depths_and_masks) {
    assert_pixels(with(bmp(40, 1, -2, 32, 0, BYTES("")), BYTES("\0\0\xFF\0\xFF\0\0\0")), RED BLUE,
                  2);
    assert_pixels(with(bmp(40, 1, 2, 32, 0, BYTES("")), BYTES(CLEAR BLUE)), RED CLEAR, 2);
    assert_pixels(with(bmp(40, 2, 1, 16, 0, BYTES("")), BYTES("\0\x7C\xE0\x03")), RED GREEN, 2);
    assert_pixels(with(bmp(56, 1, 1, 32, 3, BYTES("\0\0\0\xFF\0\0\xFF\0\0\xFF\0\0\xFF\0\0\0")),
                       BYTES("\4\3\2\1")),
                  "\1\2\3\4", 1);
    assert_pixels(with(bmp(40, 3, 1, 1, 0, BMP_PALETTE), BYTES("\x40")), RED GREEN RED, 3);
    assert_pixels(with(bmp(40, 2, 1, 4, 0, BMP_PALETTE), BYTES("\x1F\0\0\0")), GREEN "\0\0\0\xFF",
                  2);
    assert_image_refused(with(bmp(40, 1, 1, 16, 3, BYTES("\5\0\0\0" CLEAR CLEAR)), BYTES(CLEAR)),
                         HTCH_BAD_DATA, "masks");
    assert_image_refused(bmp(40, 1, 1, 0, 5, BYTES("")), HTCH_UNSUPPORTED, "PNG inside");
}
END_TEST

START_TEST(bmp_runs) {
    assert_pixels(with(bmp(40, 3, 2, 4, 2, BMP_PALETTE), BYTES("\0\3\x11\0\0\0\0\2\1\0\4\x10\0\1")),
                  CLEAR GREEN RED GREEN GREEN RED, 6);
    assert_image_refused(with(bmp(40, 1, 1, 8, 1, BMP_PALETTE), BYTES("\0\0\1\0\0\1")),
                         HTCH_BAD_DATA, "more rows");
}
END_TEST

/* 3 x 1, with red and a green background, and a frame over the right two pixels. */
static byte_buffer gif(const char *extension, size_t size) {
    byte_buffer file = with(empty_buffer(), BYTES("GIF89a\3\0\1\0\x80\1\0\xFF\0\0\0\xFF\0"));
    return with(with(file, extension, size), BYTES(",\1\0\0\0\2\0\1\0\0\2"));
}

START_TEST(gif_frames) {
    /* The 3-bit codes are clear, 0, 1, end; then the same without the 1, and without the clear. */
    assert_pixels(with(gif(BYTES("")), BYTES("\2\x44\x0A\0;")), CLEAR RED GREEN, 3);
    assert_pixels(with(gif(BYTES("!\xF9\4\1\0\0\0\0")), BYTES("\2\x44\x0A\0;")), CLEAR CLEAR GREEN,
                  3);
    assert_image_refused(with(gif(BYTES("")), BYTES("\2\x44\x01\0;")), HTCH_BAD_DATA, "pixel data");
    assert_pixels(with(gif(BYTES("")), BYTES("\2\x48\x01\0;")), CLEAR RED GREEN, 3);
    assert_image_refused(patched(with(gif(BYTES("")), BYTES("\2\x44\x0A\0;")), 6, BYTES("\2")),
                         HTCH_BAD_DATA, "its size");
}
END_TEST

/* One RGB pixel with a fourth channel. */
static byte_buffer psd(const char *sections, size_t size, const char *pixel) {
    byte_buffer file =
        with(empty_buffer(), BYTES("8BPS\0\1\0\0\0\0\0\0\0\4\0\0\0\1\0\0\0\1\0\x08\0\3\0\0\0\0"));
    return with(with(with(file, sections, size), BYTES("\0\0")), pixel, 4);
}

START_TEST(psd_transparency) {
    assert_pixels(psd(BYTES(CLEAR "\0\0\0\6\0\0\0\2\xFF\xFF"), "\xFF\xCC\xDD\x33"),
                  "\xFF\0\x55\x33", 1);
    assert_pixels(psd(BYTES(CLEAR "\0\0\0\6\0\0\0\2\0\1"), "\1\2\3\4"), "\1\2\3\xFF", 1);
    assert_pixels(psd(BYTES(CLEAR CLEAR), "\1\2\3\4"), "\1\2\3\4", 1);
}
END_TEST

#define PSD_CHANNEL_ID(id)                                                                         \
    "\0\0\0\x10"                                                                                   \
    "8BIM\x04\x1D\0\0\0\0\0\4\0\0\0" id

START_TEST(a_psd_selection_is_no_transparency) {
    assert_pixels(psd(BYTES(PSD_CHANNEL_ID("\4") CLEAR), "\1\2\3\4"), "\1\2\3\xFF", 1);
    assert_pixels(psd(BYTES(PSD_CHANNEL_ID("\0") CLEAR), "\1\2\3\4"), "\1\2\3\4", 1);
    assert_pixels(psd(BYTES(PSD_CHANNEL_ID("\4") "\0\0\0\6\0\0\0\2\xFF\xFF"), "\1\2\3\4"),
                  "\1\2\3\4", 1);
    assert_pixels(psd(BYTES("\0\0\0\x0E"
                            "8BIM\x03\xEE\0\0\0\0\0\2\1A" CLEAR),
                      "\1\2\3\4"),
                  "\1\2\3\xFF", 1);
    assert_pixels(psd(BYTES("\0\0\0\x12"
                            "8BIM\x04\x15\0\0\0\0\0\6\0\0\0\1\0A"
                            "\0\0\0\x08" CLEAR CLEAR),
                      "\1\2\3\4"),
                  "\1\2\3\xFF", 1);
}
END_TEST

START_TEST(psd_variants_are_named) {
    assert_image_refused(patched(psd(BYTES(CLEAR CLEAR), RED), 5, BYTES("\2")), HTCH_UNSUPPORTED,
                         "PSB");
    assert_image_refused(patched(psd(BYTES(CLEAR CLEAR), RED), 25, BYTES("\4")), HTCH_UNSUPPORTED,
                         "CMYK");
    assert_image_refused(patched(psd(BYTES(CLEAR CLEAR), RED), 39, BYTES("\2")), HTCH_UNSUPPORTED,
                         "ZIP");
    assert_image_refused(psd(BYTES("\0\0\0\x12"
                                   "8BIM\x04\x21\0\0\0\0\0\5\0\0\0\1\0\0" CLEAR),
                             RED),
                         HTCH_UNSUPPORTED, "Maximize Compatibility");
}
END_TEST

static byte_buffer patched_jpeg(uint8_t marker, size_t offset, const char *bytes, size_t size) {
    const byte_buffer file = read_test_data("images/rgb-baseline.jpg");
    size_t at = 0;
    while (file.bytes[at] != 0xFF || file.bytes[at + 1] != marker) {
        at++;
    }
    return patched(file, at + offset, bytes, size);
}

START_TEST(jpeg_variants_and_damage_are_named) {
    assert_image_refused(patched_jpeg(0xC0, 1, BYTES("\xC3")), HTCH_UNSUPPORTED, "lossless");
    assert_image_refused(patched_jpeg(0xC0, 4, BYTES("\x0C")), HTCH_UNSUPPORTED, "12-bit");
    assert_image_refused(patched_jpeg(0xC4, 19, BYTES("\xFF\xFF")), HTCH_BAD_DATA, "Huffman");
    assert_image_refused(patched_jpeg(0xDA, 1, BYTES("\xD9")), HTCH_BAD_DATA, "before its pixel");
    assert_image_refused(patched_jpeg(0xC0, 11, BYTES("\x31\0\2\x21")), HTCH_UNSUPPORTED,
                         "fractional");
    /* [A7] A scan that stops early, although the file ends properly. */
    assert_image_refused(patched_jpeg(0xDA, 30, BYTES("\xFF\xD9")), HTCH_BAD_DATA, "premature end");
}
END_TEST

/* [L] Arithmetic coding lets a few hundred bytes claim any size. */
START_TEST(a_progressive_jpeg_is_held_to_the_limit_with_its_coefficients) {
    assert_image_refused(patched_jpeg(0xC0, 1, BYTES("\xCA\0\x11\x08\x40\0\x40\0")), HTCH_TOO_LARGE,
                         "twice the limit");
}
END_TEST

#define EXIF_TURNED                                                                                \
    "II*\0\x08\0\0\0\2\0"                                                                          \
    "\x0F\1\2\0\1\0\0\0\0\0\0\0"                                                                   \
    "\x12\1\3\0\1\0\0\0\x08\0\0\0"

static void assert_orientation(byte_buffer file, unsigned orientation) {
    decoded_image image;
    assert_ok(decode_image(file.bytes, file.size, &image));
    ck_assert_uint_eq(image.orientation, orientation);
    free_image(&image);
    htch__buffer_free(&file);
}

START_TEST(exif_orientation_is_noticed_in_any_format) {
    assert_orientation(read_test_data("images/rgb-baseline.jpg"), 0);
    assert_orientation(read_test_data("exports/jpeg-exif/photo.jpg"), 6);

    byte_buffer webp =
        with(read_test_data("images/rgba-lossy.webp"), BYTES("EXIF\x22\0\0\0" EXIF_TURNED));
    htch__write_le32(webp.bytes + 4, (uint32_t)webp.size - 8);
    assert_orientation(webp, 8);

    byte_buffer png = read_test_data("images/rgb-plain.png");
    png.size -= 12;
    assert_orientation(with(png, BYTES("\0\0\0\x22"
                                       "eXIf" EXIF_TURNED CLEAR CLEAR "IEND\xAE\x42\x60\x82")),
                       8);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, tga_starts_from_any_corner, 0, 4);
    tcase_add_test(tests, tga_alpha);
    tcase_add_loop_test(tests, tga_extension_area_can_deny_alpha, 0, 5);
    tcase_add_test(tests, tga_colour_maps_and_runs);
    tcase_add_test(tests, bmp_depths_and_masks);
    tcase_add_test(tests, bmp_runs);
    tcase_add_test(tests, gif_frames);
    tcase_add_test(tests, psd_transparency);
    tcase_add_test(tests, a_psd_selection_is_no_transparency);
    tcase_add_test(tests, a_progressive_jpeg_is_held_to_the_limit_with_its_coefficients);
    tcase_add_test(tests, exif_orientation_is_noticed_in_any_format);
    tcase_add_test(tests, psd_variants_are_named);
    tcase_add_test(tests, jpeg_variants_and_damage_are_named);
}
