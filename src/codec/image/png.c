/* A PNG's chunks are checked, and libdeflate inflates its rows. They then go to the fast path, or
 * else to stb_image. */
#include "base/ascii.h"
#include "base/memory.h"
#include "codec/deflate.h"
#include "codec/image/png_rows.h"

#define PNG_SIGNATURE "\x89PNG\r\n\x1A\n"
#define PNG_SIGNATURE_SIZE 8
#define PNG_PALETTE_MAX 768
#define TYPE_SIZE 4
#define CHUNK_OVERHEAD 12 /* length, type and CRC */
#define HEADER_SIZE 13
#define ANCILLARY_BIT 0x20U
#define ZLIB_HEADER_SIZE 2
/* Some writers leave spare bytes after the rows. More than this, and than the rows, is a bomb. */
#define PADDING_MAX ((size_t)4 << 20)

enum {
    PNG_GREY = 0,
    PNG_RGB = 2,
    PNG_INDEXED = 3,
    PNG_GREY_ALPHA = 4,
    PNG_RGBA = 6
};

typedef struct png_chunk {
    const uint8_t *data; /* NULL if the file has no such chunk */
    size_t size;
} png_chunk;

typedef struct png_file {
    image_job *job;
    size_t next; /* the offset of the next chunk */
    png_chunk header, palette, transparency;
    uint8_t depth, color_type, channels;
    bool is_interlaced;
    bool is_apple;        /* Xcode's CgBI: no zlib header, and premultiplied BGRA */
    png_chunk stream;     /* all the IDAT chunks' data */
    byte_buffer gathered; /* holds it if there are several */
} png_file;

/* --- Chunks --- */

static const char *type_of(png_chunk chunk) {
    return (const char *)chunk.data - TYPE_SIZE;
}

static bool is_type(png_chunk chunk, const char *type) {
    return memcmp(type_of(chunk), type, TYPE_SIZE) == 0;
}

static bool has_readable_type(png_chunk chunk) {
    for (size_t i = 0; i < TYPE_SIZE; i++) {
        const char letter = htch__ascii_lower(type_of(chunk)[i]);
        if (letter < 'a' || letter > 'z') {
            return false;
        }
    }
    return true;
}

static bool has_crc_of(png_chunk chunk, const char *type) {
    const uint32_t crc = htch__crc32(htch__crc32(0, type, TYPE_SIZE), chunk.data, chunk.size);
    return crc == htch__read_be32(chunk.data + chunk.size);
}

/* Editors leave wrong CRCs on chunks that shape no pixel, such as colour profiles. A chunk that
 * does shape them must not pass for one of those because its type is what was damaged. */
static bool is_metadata(png_chunk chunk) {
    return has_readable_type(chunk) && ((uint8_t)type_of(chunk)[0] & ANCILLARY_BIT) != 0 &&
           !is_type(chunk, "tRNS") && !has_crc_of(chunk, "tRNS") && !has_crc_of(chunk, "IDAT");
}

static png_chunk chunk_at(const image_job *job, size_t offset) {
    return (png_chunk){job->bytes + offset + 8, htch__read_be32(job->bytes + offset)};
}

static htch_status next_chunk(png_file *png, png_chunk *out) {
    const image_job *job = png->job;
    if (!htch__image_has(job, png->next, CHUNK_OVERHEAD)) {
        return htch__image_cut(job);
    }
    *out = chunk_at(job, png->next);
    if (!htch__image_has(job, png->next + CHUNK_OVERHEAD, out->size)) {
        return htch__image_cut(job);
    }
    if (!has_crc_of(*out, type_of(*out)) && !is_metadata(*out)) {
        htch__error_set("the %.4s chunk at byte %zu fails its CRC",
                        has_readable_type(*out) ? type_of(*out) : "next", png->next);
        return htch__image_damaged(job, htch_last_error());
    }
    png->next += CHUNK_OVERHEAD + out->size;
    return HTCH_OK;
}

/* 0 for a pair that PNG does not allow. */
static uint8_t count_channels(uint8_t color_type, uint8_t depth) {
    const bool is_packed = depth == 1 || depth == 2 || depth == 4;
    const bool is_whole = depth == 8 || depth == 16;
    switch (color_type) {
    case PNG_GREY:
        return is_packed || is_whole ? 1 : 0;
    case PNG_INDEXED:
        return is_packed || depth == 8 ? 1 : 0;
    case PNG_GREY_ALPHA:
        return is_whole ? 2 : 0;
    case PNG_RGB:
        return is_whole ? 3 : 0;
    case PNG_RGBA:
        return is_whole ? 4 : 0;
    default:
        return 0;
    }
}

static htch_status read_header(png_file *png) {
    image_job *job = png->job;
    if (job->size < PNG_SIGNATURE_SIZE) {
        return htch__image_cut(job);
    }
    if (memcmp(job->bytes, PNG_SIGNATURE, PNG_SIGNATURE_SIZE) != 0) {
        return htch__image_damaged(job, "its line ends were changed, as when Git or FTP takes a "
                                        "file for text");
    }
    png->next = PNG_SIGNATURE_SIZE;
    htch_status status = next_chunk(png, &png->header);
    if (status == HTCH_OK && is_type(png->header, "CgBI")) {
        png->is_apple = true;
        status = next_chunk(png, &png->header);
    }
    if (status != HTCH_OK) {
        return status;
    }
    if (!is_type(png->header, "IHDR") || png->header.size != HEADER_SIZE) {
        return htch__image_damaged(job, "it does not start with an IHDR chunk");
    }
    const uint8_t *fields = png->header.data;
    png->depth = fields[8];
    png->color_type = fields[9];
    png->channels = count_channels(png->color_type, png->depth);
    png->is_interlaced = fields[12] == 1;
    if (png->channels == 0 || fields[10] != 0 || fields[11] != 0 || fields[12] > 1) {
        return htch__image_damaged(job, "its bit depth, colour type or method is invalid");
    }
    return htch__image_set_size(job, htch__read_be32(fields), htch__read_be32(fields + 4));
}

/* Joins the IDAT chunks from `offset` on, all of which have been checked. */
static htch_status gather_stream(png_file *png, size_t offset, size_t total) {
    png->job->spent += total;
    uint8_t *joined = htch__buffer_extend(&png->gathered, total);
    if (joined == NULL) {
        return HTCH_NO_MEMORY;
    }
    png->stream = (png_chunk){joined, total};
    while (offset < png->next) {
        const png_chunk chunk = chunk_at(png->job, offset);
        if (is_type(chunk, "IDAT")) {
            memcpy(joined, chunk.data, chunk.size);
            joined += chunk.size;
        }
        offset += CHUNK_OVERHEAD + chunk.size;
    }
    return HTCH_OK;
}

/* Transparency that cannot apply is dropped, as other readers do. */
static htch_status check_colors(png_file *png) {
    const size_t size = png->transparency.size;
    if (png->color_type == PNG_INDEXED) {
        const size_t palette = png->palette.size;
        if (palette == 0 || palette % 3 != 0 || palette > PNG_PALETTE_MAX) {
            return htch__image_damaged(png->job, "its palette is missing or invalid");
        }
        png->transparency.size = size < palette / 3 ? size : palette / 3;
    } else if (png->color_type == PNG_GREY_ALPHA || png->color_type == PNG_RGBA) {
        png->transparency = (png_chunk){0};
    } else if (png->transparency.data != NULL && size != (size_t)png->channels * 2) {
        return htch__image_damaged(png->job, "its tRNS chunk has the wrong size");
    }
    return HTCH_OK;
}

static htch_status read_chunks(png_file *png) {
    const size_t first = png->next;
    size_t total = 0;
    png_chunk chunk;
    do {
        const htch_status status = next_chunk(png, &chunk);
        if (status != HTCH_OK) {
            return status;
        }
        if (is_type(chunk, "IDAT")) {
            png->stream = chunk;
            total += chunk.size;
        } else if (is_type(chunk, "PLTE")) {
            png->palette = chunk;
        } else if (is_type(chunk, "tRNS")) {
            png->transparency = chunk;
        } else if (is_type(chunk, "eXIf")) {
            htch__image_read_exif(png->job, chunk.data, chunk.size);
        } else if (((uint8_t)type_of(chunk)[0] & ANCILLARY_BIT) == 0 && !is_type(chunk, "IEND")) {
            return htch__image_damaged(png->job, "it has an unknown or misplaced critical chunk");
        }
    } while (!is_type(chunk, "IEND"));

    if (total == 0) {
        return htch__image_damaged(png->job, "it has no pixel data (IDAT)");
    }
    const htch_status status = check_colors(png);
    const bool is_split = total > png->stream.size;
    return status == HTCH_OK && is_split ? gather_stream(png, first, total) : status;
}

/* --- Rows --- */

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
    image_job *job = png->job;
    const size_t wanted = htch__max_size(size, PADDING_MAX) + size;
    const uint64_t possible = htch__inflate_bound(png->stream.size);
    const size_t capacity = possible < wanted ? (size_t)possible : wanted;
    if (htch__image_spend(job, capacity) != HTCH_OK) {
        return HTCH_TOO_LARGE;
    }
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
    job->spent -= capacity;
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

/* stb_image gets a copy of the file with only the chunks that shape the pixels. */
static htch_status decode_with_stb(const png_file *png) {
    byte_buffer copy = {.allocator = png->job->allocator};
    htch__buffer_text(&copy, PNG_SIGNATURE);
    append_chunk(&copy, "IHDR", png->header.data, png->header.size);
    if (png->color_type == PNG_INDEXED) {
        /* An index past a short palette is then black, and not whatever was on the stack. */
        uint8_t palette[PNG_PALETTE_MAX] = {0};
        memcpy(palette, png->palette.data, png->palette.size);
        append_chunk(&copy, "PLTE", palette, sizeof palette);
    }
    if (png->transparency.data != NULL) {
        append_chunk(&copy, "tRNS", png->transparency.data, png->transparency.size);
    }
    append_chunk(&copy, "IDAT", "", 1);
    append_chunk(&copy, "IEND", "", 0);

    const row_source rows = {rows_size(png), inflate_rows, png};
    const htch_status status =
        copy.failed ? HTCH_NO_MEMORY : htch__stb_decode(png->job, &copy, &rows);
    htch__buffer_free(&copy);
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
        return htch__image_damaged(job, UNKNOWN_FILTER);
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
    png_file png = {.job = job, .gathered.allocator = job->allocator};
    htch_status status = read_header(&png);
    if (status != HTCH_OK || job->size_only) {
        return status;
    }
    status = read_chunks(&png);
    if (status == HTCH_OK) {
        status = decode(&png);
    }
    htch__buffer_free(&png.gathered);
    return status;
}
