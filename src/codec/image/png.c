/* libdeflate inflates every PNG. The rows then go to the fast path, or else to stb_image. */
#include "base/memory.h"
#include "codec/deflate.h"
#include "codec/image/png_chunks.h"
#include "codec/image/png_rows.h"
#include "codec/image/stb.h"

#define ZLIB_HEADER_SIZE 2
/* Some writers leave spare bytes after the rows. More than this, and than the rows, is a bomb. */
#define PADDING_MAX ((size_t)4 << 20)

static size_t pass_size(const png_file *png, size_t width, size_t height) {
    const size_t row = (width * png->channels * png->depth + 7) / 8;
    return width == 0 ? 0 : (1 + row) * height;
}

static size_t rows_size(const png_file *png) {
    static const struct {
        size_t x, y, step_x, step_y;
    } passes[] = {{0, 0, 8, 8}, {4, 0, 8, 8}, {0, 4, 4, 8}, {2, 0, 4, 4},
                  {0, 2, 2, 4}, {1, 0, 2, 2}, {0, 1, 1, 2}};
    const image_job *job = png->job;
    if (!png->is_interlaced) {
        return pass_size(png, job->width, job->height);
    }
    size_t size = 0;
    for (size_t i = 0; i < COUNT_OF(passes); i++) {
        size += pass_size(png, (job->width + passes[i].step_x - 1 - passes[i].x) / passes[i].step_x,
                          (job->height + passes[i].step_y - 1 - passes[i].y) / passes[i].step_y);
    }
    return size;
}

static htch_status inflate_padded_rows(const png_file *png, uint8_t *rows, size_t size) {
    const image_job *job = png->job;
    const size_t wanted = htch__max_size(size, PADDING_MAX) + size;
    const uint64_t possible = htch__inflate_bound(png->stream.size);
    const size_t capacity = possible < wanted ? (size_t)possible : wanted;
    uint8_t *padded = htch__alloc(job->allocator, capacity);
    if (padded == NULL) {
        return HTCH_NO_MEMORY;
    }
    size_t actual = 0;
    const htch_status status =
        htch__inflate_up_to(png->stream.data, png->stream.size, padded, capacity, &actual);
    if (status == HTCH_OK) {
        memcpy(rows, padded, size);
    }
    htch__free(job->allocator, padded, capacity);
    if (status == HTCH_TOO_LARGE) {
        return FAILURE(status, "the PNG unpacks to far more than its %zu x %zu pixels need",
                       job->width, job->height);
    }
    return status;
}

/* The chunks' CRCs cover the stream, so its own checksum is not computed too. */
static htch_status inflate_rows(const void *context, uint8_t *rows) {
    const png_file *png = context;
    const size_t size = rows_size(png);
    size_t actual = size;
    htch_status status =
        htch__inflate_up_to(png->stream.data, png->stream.size, rows, size, &actual);
    if (status == HTCH_TOO_LARGE) {
        status = inflate_padded_rows(png, rows, size);
    } else if (status == HTCH_OK && actual < size) {
        return htch__image_damaged(png->job, "some of its rows are missing");
    }
    return status == HTCH_BAD_DATA ? htch__image_damaged(png->job, htch_last_error()) : status;
}

static void append_chunk(byte_buffer *out, const char *type, const void *data, size_t size) {
    uint8_t number[4];
    htch__write_be32(number, (uint32_t)size);
    htch__buffer_append(out, number, sizeof number);
    htch__buffer_text(out, type);
    htch__buffer_append(out, data, size);
    htch__buffer_append(out, number, sizeof number); /* for the CRC, which stb_image skips */
}

/* stb_image gets an outline of the file, with only the chunks that shape the pixels. */
static htch_status decode_with_stb(const png_file *png) {
    byte_buffer outline = {.allocator = png->job->allocator};
    htch__buffer_text(&outline, PNG_SIGNATURE);
    append_chunk(&outline, "IHDR", png->header.data, png->header.size);
    if (png->color_type == PNG_INDEXED) {
        /* An index past a short palette is then black, and not whatever was on the stack. */
        uint8_t palette[PNG_PALETTE_MAX] = {0};
        memcpy(palette, png->palette.data, png->palette.size);
        append_chunk(&outline, "PLTE", palette, sizeof palette);
    }
    if (png->transparency.data != NULL) {
        append_chunk(&outline, "tRNS", png->transparency.data, png->transparency.size);
    }
    append_chunk(&outline, "IDAT", "", 1);
    append_chunk(&outline, "IEND", "", 0);

    const row_source rows = {rows_size(png), inflate_rows, png};
    const htch_status status = outline.failed
                                   ? HTCH_NO_MEMORY
                                   : htch__stb_decode(png->job, outline.bytes, outline.size, &rows);
    htch__buffer_free(&outline);
    return status;
}

#if defined(HAS_FAST_PNG_ROWS)
static htch_status decode_in_place(const png_file *png) {
    image_job *job = png->job;
    htch_status status = htch__image_allocate(job, job->height + 1);
    if (status != HTCH_OK) {
        return status;
    }
    uint8_t *last = job->pixels + job->allocated - 1;
    uint8_t *rows = last - rows_size(png);
    *last = 0;
    status = inflate_rows(png, rows);
    if (status == HTCH_OK && !htch__png_unfilter(job, rows, png->channels)) {
        return htch__image_damaged(job, "a row has an unknown filter");
    }
    return status;
}
#endif

static htch_status decode_rows(const png_file *png) {
#if defined(HAS_FAST_PNG_ROWS)
    if (png->depth == 8 && png->channels >= 3 && !png->is_interlaced &&
        png->transparency.data == NULL) {
        return decode_in_place(png);
    }
#endif
    return decode_with_stb(png);
}

static uint32_t unpremultiply(uint32_t color, uint32_t alpha) {
    if (alpha == 0) {
        return color;
    }
    return color >= alpha ? 255 : (color * 255 + alpha / 2) / alpha;
}

static void undo_apple_changes(const image_job *job) {
    for (size_t at = 0; at < htch__image_bytes(job); at += PIXEL_SIZE) {
        uint8_t *pixel = job->pixels + at;
        const uint32_t alpha = pixel[3];
        htch__pixel_set(pixel, unpremultiply(pixel[2], alpha), unpremultiply(pixel[1], alpha),
                        unpremultiply(pixel[0], alpha), alpha);
    }
}

static bool skip_zlib_header(png_chunk *stream) {
    if (stream->size < ZLIB_HEADER_SIZE) {
        return false;
    }
    const uint32_t header = htch__read_be16(stream->data);
    stream->data += ZLIB_HEADER_SIZE;
    stream->size -= ZLIB_HEADER_SIZE;
    /* Deflate, with no preset dictionary. */
    return header % 31 == 0 && (header & 0x0F20U) == 0x0800U;
}

static htch_status decode(png_file *png) {
    if (!png->is_apple && !skip_zlib_header(&png->stream)) {
        return htch__image_damaged(png->job, "its zlib header is invalid");
    }
    if (rows_size(png) > htch__inflate_bound(png->stream.size)) {
        return htch__image_damaged(png->job, "it has too little data for an image of its size");
    }
    const htch_status status = decode_rows(png);
    if (status == HTCH_OK && png->is_apple && png->channels >= 3) {
        undo_apple_changes(png->job);
    }
    return status;
}

htch_status htch__png_read(image_job *job) {
    png_file png = {.job = job};
    htch_status status = htch__png_read_header(&png);
    if (status != HTCH_OK || job->size_only) {
        return status;
    }
    status = htch__png_read_chunks(&png);
    if (status == HTCH_OK) {
        status = decode(&png);
    }
    htch__buffer_free(&png.gathered);
    return status;
}
