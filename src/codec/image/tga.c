/* TGA is read here because stb_image loads cut files, ignores the right-to-left bit and 1-bit
 * alpha, and misplaces a colour map that does not start at 0. */
#include "base/memory.h"
#include "codec/image/image_job.h"

enum {
    TYPE_MAPPED = 1,
    TYPE_COLOR = 2,
    TYPE_GREY = 3,
    TYPE_RUNS = 8
};

#define HEADER_SIZE 18
#define RUN_MAX 128
#define ALPHA_BITS 0x0FU
#define RIGHT_TO_LEFT 0x10U
#define TOP_TO_BOTTOM 0x20U
#define FOOTER_SIZE 26
#define FOOTER_MARK "TRUEVISION-XFILE."
#define EXTENSION_SIZE 495
#define USEFUL_ALPHA 3

typedef struct tga_file {
    uint32_t type; /* without TYPE_RUNS */
    bool has_runs;
    uint32_t depth, flags;
    size_t map, map_first, map_count;
    uint32_t map_depth;
    size_t data;
} tga_file;

static size_t bytes_of(uint32_t depth) {
    return (depth + 7) / 8;
}

static bool is_color_depth(uint32_t depth) {
    return depth == 15 || depth == 16 || depth == 24 || depth == 32;
}

static tga_file read_header(const uint8_t *header) {
    tga_file tga = {
        .type = header[2] & ~(uint32_t)TYPE_RUNS,
        .has_runs = (header[2] & (uint32_t)TYPE_RUNS) != 0,
        .depth = header[16],
        .flags = header[17],
        .map = HEADER_SIZE + (size_t)header[0],
    };
    if (header[1] == 1) {
        tga.map_first = htch__read_le16(header + 3);
        tga.map_count = htch__read_le16(header + 5);
        tga.map_depth = header[7];
    }
    tga.data = tga.map + tga.map_count * bytes_of(tga.map_depth);
    /* Some writers call 8-bit grey "colour". */
    tga.type = tga.type == TYPE_COLOR && tga.depth == 8 ? TYPE_GREY : tga.type;
    return tga;
}

bool htch__is_tga(const uint8_t *bytes, size_t size) {
    if (size < HEADER_SIZE || bytes[1] > 1) {
        return false;
    }
    const tga_file tga = read_header(bytes);
    const bool is_narrow = tga.depth == 8 || tga.depth == 16;
    if (tga.type == TYPE_MAPPED) {
        return is_narrow && (is_color_depth(tga.map_depth) || tga.map_depth == 8);
    }
    return tga.type == TYPE_GREY ? is_narrow : tga.type == TYPE_COLOR && is_color_depth(tga.depth);
}

static uint32_t widen_five_bits(uint32_t bits) {
    return (bits & 31U) * 255 / 31;
}

static bool has_one_bit_alpha(const tga_file *tga) {
    const uint32_t depth = tga->type == TYPE_MAPPED ? tga->map_depth : tga->depth;
    return tga->type != TYPE_GREY && depth == 16 && (tga->flags & ALPHA_BITS) == 1;
}

static inline void read_color(const tga_file *tga, const uint8_t *in, uint32_t depth,
                              uint8_t *out) {
    if (depth >= 24) {
        /* Shipped games rely on a fourth byte being alpha even if the header denies it. */
        htch__pixel_set(out, in[2], in[1], in[0], depth == 32 ? in[3] : OPAQUE_ALPHA);
    } else if (depth == 8 || tga->type == TYPE_GREY) {
        htch__pixel_set(out, in[0], in[0], in[0], depth == 16 ? in[1] : OPAQUE_ALPHA);
    } else {
        const uint32_t bits = htch__read_le16(in);
        const bool is_clear = has_one_bit_alpha(tga) && bits < 0x8000;
        htch__pixel_set(out, widen_five_bits(bits >> 10U), widen_five_bits(bits >> 5U),
                        widen_five_bits(bits), is_clear ? 0 : OPAQUE_ALPHA);
    }
}

static htch_status read_pixels(const image_job *job, const tga_file *tga, size_t at, size_t count,
                               uint8_t *out) {
    const size_t step = bytes_of(tga->depth);
    if (!htch__image_has(job, at, count * step)) {
        return htch__image_cut(job);
    }
    const uint8_t *in = job->bytes + at;
    for (size_t i = 0; i < count; i++, in += step, out += PIXEL_SIZE) {
        if (tga->type != TYPE_MAPPED) {
            read_color(tga, in, tga->depth, out);
            continue;
        }
        const size_t entry = (step == 1 ? in[0] : htch__read_le16(in)) - tga->map_first;
        if (entry >= tga->map_count) {
            return htch__image_damaged(job, "a pixel is outside its colour map");
        }
        read_color(tga, job->bytes + tga->map + entry * bytes_of(tga->map_depth), tga->map_depth,
                   out);
    }
    return HTCH_OK;
}

static htch_status read_runs(const image_job *job, const tga_file *tga) {
    const size_t total = job->width * job->height;
    size_t at = tga->data;
    for (size_t done = 0; done < total;) {
        if (at >= job->size) {
            return htch__image_cut(job);
        }
        const uint8_t packet = job->bytes[at++];
        const size_t count = htch__min_size((size_t)(packet % RUN_MAX) + 1, total - done);
        const size_t stored = packet >= RUN_MAX ? 1 : count;
        uint8_t *out = job->pixels + done * PIXEL_SIZE;
        const htch_status status = read_pixels(job, tga, at, stored, out);
        if (status != HTCH_OK) {
            return status;
        }
        for (size_t i = stored; i < count; i++) {
            memcpy(out + i * PIXEL_SIZE, out, PIXEL_SIZE);
        }
        at += stored * bytes_of(tga->depth);
        done += count;
    }
    return HTCH_OK;
}

static void swap_pixels(uint8_t *a, uint8_t *b) {
    uint8_t kept[PIXEL_SIZE];
    memcpy(kept, a, PIXEL_SIZE);
    memcpy(a, b, PIXEL_SIZE);
    memcpy(b, kept, PIXEL_SIZE);
}

static void turn_upright(const image_job *job, uint32_t flags) {
    const size_t row_size = job->width * PIXEL_SIZE;
    for (size_t y = 0; (flags & TOP_TO_BOTTOM) == 0 && y < job->height / 2; y++) {
        uint8_t *upper = htch__image_row(job, y);
        uint8_t *lower = htch__image_row(job, job->height - 1 - y);
        for (size_t at = 0; at < row_size; at += PIXEL_SIZE) {
            swap_pixels(upper + at, lower + at);
        }
    }
    for (size_t y = 0; (flags & RIGHT_TO_LEFT) != 0 && y < job->height; y++) {
        uint8_t *row = htch__image_row(job, y);
        for (size_t x = 0; x < job->width / 2; x++) {
            swap_pixels(row + x * PIXEL_SIZE, row + (job->width - 1 - x) * PIXEL_SIZE);
        }
    }
}

/* TGA 2.0's footer points to an extension area, whose last byte says what the alpha bits mean. */
static bool denies_alpha(const image_job *job, const tga_file *tga) {
    const uint8_t *footer = job->bytes + job->size - htch__min_size(job->size, FOOTER_SIZE);
    const bool has_footer =
        job->size > FOOTER_SIZE && memcmp(footer + 8, FOOTER_MARK, sizeof FOOTER_MARK) == 0;
    const size_t extension = has_footer ? htch__read_le32(footer) : 0;
    return (tga->flags & ALPHA_BITS) == 0 ||
           (extension != 0 && htch__image_has(job, extension, EXTENSION_SIZE) &&
            job->bytes[extension + EXTENSION_SIZE - 1] < USEFUL_ALPHA);
}

static htch_status decode(image_job *job, const tga_file *tga) {
    const size_t total = job->width * job->height;
    const size_t step = bytes_of(tga->depth);
    if (!htch__image_has(job, tga->data,
                         tga->has_runs ? total / RUN_MAX * (1 + step) : total * step)) {
        return htch__image_cut(job);
    }
    htch_status status = htch__image_allocate(job, 0);
    if (status == HTCH_OK) {
        status = tga->has_runs ? read_runs(job, tga)
                               : read_pixels(job, tga, tga->data, total, job->pixels);
    }
    if (status != HTCH_OK) {
        return status;
    }
    turn_upright(job, tga->flags);
    if (has_one_bit_alpha(tga) || denies_alpha(job, tga)) {
        htch__image_mend_unused_alpha(job);
    }
    return HTCH_OK;
}

htch_status htch__tga_read(image_job *job) {
    const tga_file tga = read_header(job->bytes);
    if (tga.flags >= 0x40) {
        return htch__image_unsupported(job, "interleaved rows");
    }
    const htch_status status = htch__image_set_size(job, htch__read_le16(job->bytes + 12),
                                                    htch__read_le16(job->bytes + 14));
    return status != HTCH_OK || job->size_only ? status : decode(job, &tga);
}
