/* A Photoshop file gives its merged picture. It is read here because stb_image loads cut files,
 * scrambles compressed 16-bit ones, and takes a saved selection for transparency. */
#include "codec/image/image_job.h"

enum {
    MODE_GREY = 1,
    MODE_RGB = 3
};
enum {
    PLAIN,
    PACK_BITS
};

#define HEADER_SIZE 26
#define CHANNELS_MAX 56
#define RUN_MAX 128
/* A flat picture may have a section of layers all the same, with two lengths of zero. */
#define NO_LAYERS_SIZE 8
#define ALPHA_NAMES_RESOURCE 1006
#define UNICODE_ALPHA_NAMES_RESOURCE 1045
#define ALPHA_IDS_RESOURCE 1053
#define VERSION_INFO_RESOURCE 1057

typedef struct psd_file {
    image_job *job;
    size_t channels, colors, sample_size;
    bool has_alpha;
    size_t next;
} psd_file;

typedef struct psd_section {
    const uint8_t *data;
    size_t size;
} psd_section;

static const char *mode_name(uint32_t mode) {
    static const char *const names[] = {
        [0] = "bitmap colour",       [2] = "indexed colour", [4] = "CMYK colour",
        [7] = "multichannel colour", [8] = "duotone colour", [9] = "Lab colour",
    };
    return mode < COUNT_OF(names) ? names[mode] : NULL;
}

static htch_status read_header(psd_file *psd) {
    image_job *job = psd->job;
    if (job->size < HEADER_SIZE) {
        return htch__image_cut(job);
    }
    const uint32_t version = htch__read_be16(job->bytes + 4);
    const uint32_t depth = htch__read_be16(job->bytes + 22);
    const uint32_t mode = htch__read_be16(job->bytes + 24);
    if (version == 2) {
        return htch__image_unsupported(job, "the large document format (PSB)");
    }
    if (mode_name(mode) != NULL || depth == 32) {
        return htch__image_unsupported(job, depth == 32 ? "32-bit channels" : mode_name(mode));
    }
    psd->channels = htch__read_be16(job->bytes + 12);
    psd->colors = mode == MODE_RGB ? 3 : 1;
    psd->sample_size = depth / 8;
    psd->next = HEADER_SIZE;
    if (version != 1 || (mode != MODE_RGB && mode != MODE_GREY) || (depth != 8 && depth != 16) ||
        psd->channels < psd->colors || psd->channels > CHANNELS_MAX) {
        return htch__image_damaged(job, "its header is invalid");
    }
    return htch__image_set_size(job, htch__read_be32(job->bytes + 18),
                                htch__read_be32(job->bytes + 14));
}

static bool next_section(psd_file *psd, psd_section *out) {
    if (!htch__image_has(psd->job, psd->next, 4)) {
        return false;
    }
    const uint8_t *length = psd->job->bytes + psd->next;
    *out = (psd_section){length + 4, htch__read_be32(length)};
    const bool is_whole = htch__image_has(psd->job, psd->next + 4, out->size);
    psd->next += 4 + out->size;
    return is_whole;
}

/* Its size is 0 if there is none. */
static psd_section find_resource(psd_section resources, uint32_t wanted) {
    for (uint64_t at = 0; at + 12 <= resources.size;) {
        const uint32_t id = htch__read_be16(resources.data + at + 4);
        at += 10 + (resources.data[at + 6] + 2U) / 2 * 2;
        const uint64_t size = at <= resources.size ? htch__read_be32(resources.data + at - 4) : 0;
        if (id == wanted && at + size <= resources.size) {
            return (psd_section){resources.data + at, (size_t)size};
        }
        at += (size + 1) / 2 * 2;
    }
    return (psd_section){0};
}

/* The first extra channel is either transparency or a saved selection. A negative count of layers
 * says the former. Without a count, transparency has the id 0, and a flat picture with named
 * channels has none. */
static bool has_transparency(psd_section resources, psd_section layers) {
    if (layers.size >= 6 && htch__read_be32(layers.data) != 0 &&
        htch__read_be16(layers.data + 4) != 0) {
        return htch__read_be16(layers.data + 4) > INT16_MAX;
    }
    const psd_section ids = find_resource(resources, ALPHA_IDS_RESOURCE);
    if (ids.size >= 4) {
        return htch__read_be32(ids.data) == 0;
    }
    return layers.size > NO_LAYERS_SIZE ||
           (find_resource(resources, ALPHA_NAMES_RESOURCE).size == 0 &&
            find_resource(resources, UNICODE_ALPHA_NAMES_RESOURCE).size == 0);
}

/* Samples are big-endian, and only the high byte of each is kept. */
static void put_byte(const psd_file *psd, uint8_t *row, size_t index, uint8_t byte) {
    if (psd->sample_size == 1) {
        row[index * PIXEL_SIZE] = byte;
    } else if (index % 2 == 0) {
        row[index / 2 * PIXEL_SIZE] = byte;
    }
}

static bool unpack_row(const psd_file *psd, psd_section packed, uint8_t *row) {
    const size_t size = psd->job->width * psd->sample_size;
    size_t done = 0;
    for (size_t at = 0; at < packed.size && done < size;) {
        const size_t code = packed.data[at++];
        if (code == RUN_MAX) {
            continue;
        }
        const bool repeats = code > RUN_MAX;
        const size_t count = repeats ? 257 - code : code + 1;
        const size_t stored = repeats ? 1 : count;
        if (count > size - done || stored > packed.size - at) {
            return false;
        }
        for (size_t i = 0; i < count; i++) {
            put_byte(psd, row, done++, packed.data[repeats ? at : at + i]);
        }
        at += stored;
    }
    return done == size;
}

/* `lengths` has the size of each packed row, or is NULL if the rows are plain. */
static size_t stored_row_size(const psd_file *psd, const uint8_t *lengths, size_t row) {
    return lengths != NULL ? htch__read_be16(lengths + 2 * row)
                           : psd->job->width * psd->sample_size;
}

static htch_status check_rows(const psd_file *psd, const uint8_t *lengths) {
    const image_job *job = psd->job;
    uint64_t total = 0;
    for (size_t row = 0; row < job->height * psd->channels; row++) {
        const size_t size = stored_row_size(psd, lengths, row);
        if (size < job->width / RUN_MAX * 2) {
            return htch__image_damaged(job, "a row is too short for its width");
        }
        total += size;
    }
    return htch__image_has(job, psd->next, total) ? HTCH_OK : htch__image_cut(job);
}

static htch_status read_planes(const psd_file *psd, const uint8_t *lengths) {
    const image_job *job = psd->job;
    const uint8_t *in = job->bytes + psd->next;
    for (size_t row = 0; row < job->height * (psd->colors + psd->has_alpha); row++) {
        const size_t plane = row / job->height;
        uint8_t *out = htch__image_row(job, row % job->height) + (plane < psd->colors ? plane : 3);
        const psd_section stored = {in, stored_row_size(psd, lengths, row)};
        for (size_t i = 0; lengths == NULL && i < stored.size; i++) {
            put_byte(psd, out, i, in[i]);
        }
        if (lengths != NULL && !unpack_row(psd, stored, out)) {
            return htch__image_damaged(job, "a row does not unpack to its width");
        }
        in += stored.size;
    }
    return HTCH_OK;
}

static void fill_missing_channels(const psd_file *psd) {
    for (size_t at = 0; at < htch__image_bytes(psd->job); at += PIXEL_SIZE) {
        uint8_t *pixel = psd->job->pixels + at;
        if (psd->colors == 1) {
            pixel[1] = pixel[0];
            pixel[2] = pixel[0];
        }
        if (!psd->has_alpha) {
            pixel[3] = OPAQUE_ALPHA;
        }
    }
}

/* Photoshop blends the merged picture with white, and other writers do not. If it was blended, no
 * partly clear pixel is darker than the white that shows through it. */
static bool is_blended_with_white(const image_job *job) {
    for (size_t at = 0; at < htch__image_bytes(job); at += PIXEL_SIZE) {
        const uint8_t *pixel = job->pixels + at;
        for (size_t i = 0; pixel[3] != 0 && i < 3; i++) {
            if (pixel[i] + pixel[3] < 253) {
                return false;
            }
        }
    }
    return true;
}

static void remove_white(const image_job *job) {
    for (size_t at = 0; at < htch__image_bytes(job); at += PIXEL_SIZE) {
        uint8_t *pixel = job->pixels + at;
        const int alpha = pixel[3];
        for (size_t i = 0; alpha != 0 && alpha != OPAQUE_ALPHA && i < 3; i++) {
            const int own = pixel[i] + alpha - 255;
            pixel[i] = (uint8_t)(own > 0 ? (own * 255 + alpha / 2) / alpha : 0);
        }
    }
}

static htch_status read_picture(psd_file *psd) {
    image_job *job = psd->job;
    const uint32_t compression = htch__read_be16(job->bytes + psd->next);
    if (compression > PACK_BITS) {
        return compression <= 3 ? htch__image_unsupported(job, "ZIP compression")
                                : htch__image_damaged(job, "its compression is unknown");
    }
    const uint8_t *lengths = compression == PACK_BITS ? job->bytes + psd->next + 2 : NULL;
    psd->next += 2 + (lengths != NULL ? 2 * job->height * psd->channels : 0);
    htch_status status = psd->next <= job->size ? check_rows(psd, lengths) : htch__image_cut(job);
    if (status == HTCH_OK) {
        status = htch__image_allocate(job, 0);
    }
    if (status == HTCH_OK) {
        status = read_planes(psd, lengths);
    }
    if (status != HTCH_OK) {
        return status;
    }
    fill_missing_channels(psd);
    if (psd->has_alpha && is_blended_with_white(job)) {
        remove_white(job);
    }
    return HTCH_OK;
}

htch_status htch__psd_read(image_job *job) {
    psd_file psd = {.job = job};
    const htch_status status = read_header(&psd);
    if (status != HTCH_OK || job->size_only) {
        return status;
    }
    psd_section palette;
    psd_section resources;
    psd_section layers;
    if (!next_section(&psd, &palette) || !next_section(&psd, &resources) ||
        !next_section(&psd, &layers) || !htch__image_has(job, psd.next, 2)) {
        return htch__image_cut(job);
    }
    const psd_section version = find_resource(resources, VERSION_INFO_RESOURCE);
    if (version.size > 4 && version.data[4] == 0) {
        return htch__image_unsupported(job, "layers only (saved without Maximize Compatibility)");
    }
    psd.has_alpha = psd.channels > psd.colors && has_transparency(resources, layers);
    return read_picture(&psd);
}
