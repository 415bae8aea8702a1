/* The one picture that the image tests store in every format, and checks of decoding it. */
#ifndef HTCH_SUPPORT_PICTURE_H
#define HTCH_SUPPORT_PICTURE_H

#include "codec/image/image.h"

#define PICTURE_WIDTH 13
#define PICTURE_HEIGHT 7

typedef enum picture_kind {
    PICTURE_RGB,
    PICTURE_RGBA,
    PICTURE_GREY
} picture_kind;

uint8_t picture_sample(picture_kind kind, int x, int y, int channel);

/* A file under tests/data. Free it with htch__buffer_free. */
byte_buffer read_test_data(const char *name);
byte_buffer empty_buffer(void);
/* Appends the low `size` bytes of a number. */
void append_le(byte_buffer *out, uint32_t number, size_t size);
void append_be(byte_buffer *out, uint32_t number, size_t size);

/* With the default limits, from an exact copy, so that a sanitizer sees any overrun. */
htch_status decode_image(const void *bytes, size_t size, decoded_image *out);
void free_image(decoded_image *image);

/* These three free the file. */
void assert_picture(byte_buffer file, picture_kind kind, int tolerance);
void assert_pixels(byte_buffer file, const char *pixels, size_t count);
/* Also checks that the refusal leaks nothing and takes less than 16 MiB. */
void assert_image_refused(byte_buffer file, htch_status status, const char *mention);

#endif
