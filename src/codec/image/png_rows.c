#include "codec/image/png_rows.h"

#if defined(HAS_FAST_PNG_ROWS)

#include <emmintrin.h>

enum {
    FILTER_NONE,
    FILTER_SUB,
    FILTER_UP,
    FILTER_AVERAGE,
    FILTER_PAETH
};

#define GROUP 4 /* pixels in a vector */

/* An RGB pixel is read with the byte after it, and `alpha` overwrites that lane. */
typedef struct png_row {
    const uint8_t *in;
    uint8_t *out;
    const uint8_t *above;
    size_t width, channels;
    __m128i alpha;
} png_row;

static __m128i load_pixel(const uint8_t *bytes) {
    int32_t pixel = 0;
    memcpy(&pixel, bytes, sizeof pixel);
    return _mm_cvtsi32_si128(pixel);
}

static __m128i load_group(const uint8_t *bytes) {
    return _mm_loadu_si128((const void *)bytes);
}

static __m128i filtered_pixel(png_row row, size_t x) {
    return load_pixel(row.in + x * row.channels);
}

static ALWAYS_INLINE __m128i filtered_group(png_row row, size_t x) {
    if (row.channels == PIXEL_SIZE) {
        return load_group(row.in + x * PIXEL_SIZE);
    }
    return _mm_unpacklo_epi64(
        _mm_unpacklo_epi32(filtered_pixel(row, x), filtered_pixel(row, x + 1)),
        _mm_unpacklo_epi32(filtered_pixel(row, x + 2), filtered_pixel(row, x + 3)));
}

static __m128i pixel_above(png_row row, size_t x) {
    return load_pixel(row.above + x * PIXEL_SIZE);
}

static void store_pixel(png_row row, size_t x, __m128i pixel) {
    const int32_t bytes = _mm_cvtsi128_si32(_mm_or_si128(pixel, row.alpha));
    memcpy(row.out + x * PIXEL_SIZE, &bytes, sizeof bytes);
}

static void store_group(png_row row, size_t x, __m128i group) {
    _mm_storeu_si128((void *)(row.out + x * PIXEL_SIZE), _mm_or_si128(group, row.alpha));
}

static void undo_none(png_row row) {
    size_t x = 0;
    for (; x + GROUP <= row.width; x += GROUP) {
        store_group(row, x, filtered_group(row, x));
    }
    for (; x < row.width; x++) {
        store_pixel(row, x, filtered_pixel(row, x));
    }
}

static void undo_sub(png_row row) {
    __m128i left = _mm_setzero_si128();
    size_t x = 0;
    for (; x + GROUP <= row.width; x += GROUP) {
        __m128i sums = filtered_group(row, x);
        sums = _mm_add_epi8(sums, _mm_slli_si128(sums, PIXEL_SIZE));
        sums = _mm_add_epi8(sums, _mm_slli_si128(sums, 2 * PIXEL_SIZE));
        sums = _mm_add_epi8(sums, left);
        store_group(row, x, sums);
        left = _mm_shuffle_epi32(sums, _MM_SHUFFLE(3, 3, 3, 3));
    }
    for (; x < row.width; x++) {
        left = _mm_add_epi8(left, filtered_pixel(row, x));
        store_pixel(row, x, left);
    }
}

static void undo_up(png_row row) {
    size_t x = 0;
    for (; x + GROUP <= row.width; x += GROUP) {
        const __m128i above = load_group(row.above + x * PIXEL_SIZE);
        store_group(row, x, _mm_add_epi8(filtered_group(row, x), above));
    }
    for (; x < row.width; x++) {
        store_pixel(row, x, _mm_add_epi8(filtered_pixel(row, x), pixel_above(row, x)));
    }
}

static void undo_average(png_row row) {
    __m128i left = _mm_setzero_si128();
    for (size_t x = 0; x < row.width; x++) {
        const __m128i above = row.above != NULL ? pixel_above(row, x) : _mm_setzero_si128();
        /* The instruction rounds up, and PNG rounds down. */
        const __m128i odd = _mm_and_si128(_mm_xor_si128(left, above), _mm_set1_epi8(1));
        left = _mm_add_epi8(_mm_avg_epu8(left, above), _mm_sub_epi8(filtered_pixel(row, x), odd));
        store_pixel(row, x, left);
    }
}

static __m128i widen(__m128i pixel) {
    return _mm_unpacklo_epi8(pixel, _mm_setzero_si128());
}

static __m128i absolute(__m128i lanes) {
    return _mm_max_epi16(lanes, _mm_sub_epi16(_mm_setzero_si128(), lanes));
}

static __m128i choose(__m128i mask, __m128i if_set, __m128i if_clear) {
    return _mm_or_si128(_mm_and_si128(mask, if_set), _mm_andnot_si128(mask, if_clear));
}

/* The neighbour nearest to left + above - corner, in 16-bit lanes. Ties go in that order. */
static __m128i predict_paeth(__m128i left, __m128i above, __m128i corner) {
    const __m128i across = _mm_sub_epi16(above, corner);
    const __m128i down = _mm_sub_epi16(left, corner);
    const __m128i to_left = absolute(across);
    const __m128i to_above = absolute(down);
    const __m128i to_corner = absolute(_mm_add_epi16(across, down));
    const __m128i nearer = choose(_mm_cmpgt_epi16(to_left, to_above), above, left);
    return choose(_mm_cmpgt_epi16(_mm_min_epi16(to_left, to_above), to_corner), corner, nearer);
}

static void undo_paeth(png_row row) {
    __m128i left = _mm_setzero_si128();
    __m128i corner = _mm_setzero_si128();
    for (size_t x = 0; x < row.width; x++) {
        const __m128i above = widen(pixel_above(row, x));
        left = _mm_add_epi8(widen(filtered_pixel(row, x)), predict_paeth(left, above, corner));
        store_pixel(row, x, _mm_packus_epi16(left, left));
        corner = above;
    }
}

/* Above the top row are zeros, with which two of the filters are simpler ones. */
static uint8_t top_row_filter(uint8_t filter) {
    if (filter == FILTER_UP) {
        return FILTER_NONE;
    }
    return filter == FILTER_PAETH ? FILTER_SUB : filter;
}

bool htch__png_unfilter(const image_job *job, const uint8_t *rows, size_t channels) {
    static void (*const undo[])(png_row) = {undo_none, undo_sub, undo_up, undo_average, undo_paeth};
    static const uint8_t opaque[PIXEL_SIZE] = {0, 0, 0, OPAQUE_ALPHA};
    png_row row = {.width = job->width, .channels = channels};
    if (channels < PIXEL_SIZE) {
        row.alpha = _mm_shuffle_epi32(load_pixel(opaque), 0);
    }
    for (size_t y = 0; y < job->height; y++) {
        const uint8_t filter = y == 0 ? top_row_filter(rows[0]) : rows[0];
        if (filter > FILTER_PAETH) {
            return false;
        }
        row.in = rows + 1;
        row.above = row.out;
        row.out = htch__image_row(job, y);
        undo[filter](row);
        rows = row.in + job->width * channels;
    }
    return true;
}

#endif
