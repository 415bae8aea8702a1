#include "codec/image/png_chunks.h"

#include "codec/deflate.h"
#include "codec/text/unicode.h"

#define TYPE_SIZE 4
#define CHUNK_OVERHEAD 12 /* length, type and CRC */
#define HEADER_SIZE 13
#define ANCILLARY_BIT 0x20U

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
    if (htch__crc32(0, type_of(*out), TYPE_SIZE + out->size) !=
        htch__read_be32(out->data + out->size)) {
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

htch_status htch__png_read_header(png_file *png) {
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
    png->gathered.allocator = png->job->allocator;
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

htch_status htch__png_read_chunks(png_file *png) {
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
