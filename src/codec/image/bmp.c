/* BMP is read here because stb_image loads cut files, lacks run-length coding, and misreads OS/2
 * palettes and the 56-byte header that GIMP and Photoshop write. */
#include "base/memory.h"
#include "codec/image/image_job.h"

enum {
    PLAIN,
    RUNS_8,
    RUNS_4,
    MASKS,
    EMBEDDED_JPEG,
    EMBEDDED_PNG,
    MASKS_WITH_ALPHA
};
enum {
    END_OF_ROW,
    END_OF_IMAGE,
    JUMP
};

#define FILE_HEADER_SIZE 14
#define CORE_HEADER_SIZE 12
#define INFO_HEADER_SIZE 40
#define ALPHA_HEADER_SIZE 56
#define OS2_HEADER_SIZE 64
#define LARGEST_HEADER_SIZE 124
#define MASKS_AT (FILE_HEADER_SIZE + INFO_HEADER_SIZE)
#define PALETTE_MAX 256

typedef struct bmp_channel {
    uint32_t mask, shift, bits;
} bmp_channel;

typedef struct bmp_file {
    image_job *job;
    size_t header_size, data;
    uint32_t depth, compression;
    bool is_top_down;
    bmp_channel channels[PIXEL_SIZE];
    uint8_t palette[PALETTE_MAX][PIXEL_SIZE];
} bmp_file;

static htch_status check_coding(const bmp_file *bmp) {
    const uint32_t depth = bmp->depth;
    if (bmp->compression == EMBEDDED_JPEG || bmp->compression == EMBEDDED_PNG) {
        return htch__image_unsupported(bmp->job, "a JPEG or PNG inside it");
    }
    if (bmp->header_size == OS2_HEADER_SIZE && bmp->compression == MASKS) {
        return htch__image_unsupported(bmp->job, "OS/2 Huffman coding");
    }
    if (depth == 64) {
        return htch__image_unsupported(bmp->job, "64 bits a pixel");
    }
    const bool is_packed = depth == 16 || depth == 32;
    const bool is_indexed = depth == 1 || depth == 2 || depth == 4 || depth == 8;
    const bool has_masks = bmp->compression == MASKS || bmp->compression == MASKS_WITH_ALPHA;
    const bool is_valid = (bmp->compression == PLAIN && (is_indexed || is_packed || depth == 24)) ||
                          (bmp->compression == RUNS_8 && depth == 8) ||
                          (bmp->compression == RUNS_4 && depth == 4) || (has_masks && is_packed);
    return is_valid ? HTCH_OK : htch__image_damaged(bmp->job, "its depth or coding is invalid");
}

static htch_status read_header(bmp_file *bmp) {
    image_job *job = bmp->job;
    if (job->size < FILE_HEADER_SIZE + CORE_HEADER_SIZE) {
        return htch__image_cut(job);
    }
    const uint8_t *header = job->bytes + FILE_HEADER_SIZE;
    bmp->data = htch__read_le32(job->bytes + 10);
    bmp->header_size = htch__read_le32(header);
    if (bmp->header_size < CORE_HEADER_SIZE || bmp->header_size > LARGEST_HEADER_SIZE ||
        bmp->header_size % 4 != 0 || bmp->data < FILE_HEADER_SIZE + bmp->header_size) {
        return htch__image_damaged(job, "its header is invalid");
    }
    if (!htch__image_has(job, 0, bmp->data)) {
        return htch__image_cut(job);
    }
    const bool is_core = bmp->header_size == CORE_HEADER_SIZE;
    const uint32_t width = is_core ? htch__read_le16(header + 4) : htch__read_le32(header + 4);
    const uint32_t height = is_core ? htch__read_le16(header + 6) : htch__read_le32(header + 8);
    bmp->depth = htch__read_le16(header + (is_core ? 10 : 14));
    bmp->compression = bmp->header_size >= 20 ? htch__read_le32(header + 16) : PLAIN;
    bmp->is_top_down = height > INT32_MAX;
    if (width > INT32_MAX) {
        return htch__image_damaged(job, "its width is negative");
    }
    const htch_status status = check_coding(bmp);
    return status != HTCH_OK
               ? status
               : htch__image_set_size(job, width, bmp->is_top_down ? 0U - height : height);
}

/* An index past the palette is black, as on Windows. */
static htch_status read_palette(bmp_file *bmp) {
    const size_t start = FILE_HEADER_SIZE + bmp->header_size;
    const size_t step = bmp->header_size == CORE_HEADER_SIZE ? 3 : 4;
    const size_t count = (bmp->data - start) / step;
    for (size_t i = 0; i < PALETTE_MAX; i++) {
        static const uint8_t black[3] = {0};
        const uint8_t *entry = i < count ? bmp->job->bytes + start + i * step : black;
        htch__pixel_set(bmp->palette[i], entry[2], entry[1], entry[0], OPAQUE_ALPHA);
    }
    return count > 0 ? HTCH_OK : htch__image_damaged(bmp->job, "it has no palette");
}

/* False if the mask's bits are not side by side. */
static bool measure_mask(bmp_channel *channel, uint32_t mask) {
    *channel = (bmp_channel){.mask = mask};
    for (; mask != 0 && (mask & 1U) == 0; mask >>= 1U) {
        channel->shift++;
    }
    for (; (mask & 1U) != 0; mask >>= 1U) {
        channel->bits++;
    }
    return mask == 0;
}

static htch_status read_masks(bmp_file *bmp) {
    static const uint32_t plain_16[PIXEL_SIZE] = {0x7C00, 0x03E0, 0x001F, 0};
    static const uint32_t plain_32[PIXEL_SIZE] = {0xFF0000, 0xFF00, 0xFF, 0xFF000000};
    uint32_t masks[PIXEL_SIZE] = {0};
    if (bmp->compression == PLAIN) {
        memcpy(masks, bmp->depth == 16 ? plain_16 : plain_32, sizeof masks);
    } else {
        const bool has_alpha =
            bmp->header_size >= ALPHA_HEADER_SIZE || bmp->compression == MASKS_WITH_ALPHA;
        for (size_t i = 0; i < (has_alpha ? 4U : 3U) && MASKS_AT + 4 * (i + 1) <= bmp->data; i++) {
            masks[i] = htch__read_le32(bmp->job->bytes + MASKS_AT + 4 * i);
        }
    }
    bool is_valid = (masks[0] | masks[1] | masks[2]) != 0;
    for (size_t i = 0; i < PIXEL_SIZE; i++) {
        is_valid = measure_mask(&bmp->channels[i], masks[i]) && is_valid;
    }
    return is_valid ? HTCH_OK : htch__image_damaged(bmp->job, "its colour masks are invalid");
}

/* A narrow channel's bits are repeated, so that all ones become 255. */
static uint32_t read_channel(bmp_channel channel, uint32_t packed) {
    const uint32_t sample = (packed & channel.mask) >> channel.shift;
    if (channel.bits >= 8) {
        return sample >> (channel.bits - 8);
    }
    uint32_t wide = sample << (8 - channel.bits);
    for (uint32_t filled = channel.bits; filled > 0 && filled < 8; filled *= 2) {
        wide |= wide >> filled;
    }
    return wide;
}

static const uint8_t *indexed_color(const bmp_file *bmp, const uint8_t *indexes, size_t x) {
    const size_t bit = x * bmp->depth;
    const uint32_t shifted = (uint32_t)indexes[bit / 8] >> (8 - bmp->depth - bit % 8);
    return bmp->palette[shifted & ((1U << bmp->depth) - 1)];
}

static uint8_t *row_in_file_order(const bmp_file *bmp, size_t row) {
    return htch__image_row(bmp->job, bmp->is_top_down ? row : bmp->job->height - 1 - row);
}

static void read_row(const bmp_file *bmp, const uint8_t *in, uint8_t *out) {
    const bmp_channel *channels = bmp->channels;
    for (size_t x = 0; x < bmp->job->width; x++, out += PIXEL_SIZE) {
        if (bmp->depth <= 8) {
            memcpy(out, indexed_color(bmp, in, x), PIXEL_SIZE);
        } else if (bmp->depth == 24) {
            htch__pixel_set(out, in[3 * x + 2], in[3 * x + 1], in[3 * x], OPAQUE_ALPHA);
        } else {
            const uint32_t packed =
                bmp->depth == 16 ? htch__read_le16(in + 2 * x) : htch__read_le32(in + 4 * x);
            htch__pixel_set(out, read_channel(channels[0], packed),
                            read_channel(channels[1], packed), read_channel(channels[2], packed),
                            read_channel(channels[3], packed));
        }
    }
}

static htch_status read_rows(const bmp_file *bmp) {
    image_job *job = bmp->job;
    const size_t used = (job->width * bmp->depth + 7) / 8;
    const size_t stride = htch__align_up(used, 4);
    /* Some writers do not pad the last row. The file's stated size tells that from a cut. */
    const size_t excused = htch__read_le32(job->bytes + 2) <= job->size ? stride - used : 0;
    if (!htch__image_has(job, bmp->data, stride * job->height - excused)) {
        return htch__image_cut(job);
    }
    const htch_status status = htch__image_allocate(job, 0);
    if (status != HTCH_OK) {
        return status;
    }
    for (size_t row = 0; row < job->height; row++) {
        read_row(bmp, job->bytes + bmp->data + row * stride, row_in_file_order(bmp, row));
    }
    htch__image_mend_unused_alpha(job);
    return HTCH_OK;
}

/* Writers may run on into a row's padding, so what passes the right edge is dropped. */
static void paint_run(const bmp_file *bmp, size_t x, size_t row, const uint8_t *indexes,
                      size_t count, bool repeats) {
    const size_t period = repeats ? 8 / bmp->depth : count;
    for (size_t i = 0; bmp->job->pixels != NULL && i < count && x + i < bmp->job->width; i++) {
        memcpy(row_in_file_order(bmp, row) + (x + i) * PIXEL_SIZE,
               indexed_color(bmp, indexes, i % period), PIXEL_SIZE);
    }
}

/* Only checks the runs while the job has no pixels. */
static htch_status walk_runs(const bmp_file *bmp) {
    const image_job *job = bmp->job;
    size_t x = 0;
    size_t row = 0;
    for (size_t at = bmp->data; htch__image_has(job, at, 2);) {
        const uint8_t *code = job->bytes + at;
        const bool repeats = code[0] != 0;
        const size_t count = repeats ? code[0] : code[1];
        at += 2;
        if (repeats || count > JUMP) {
            at += repeats ? 0 : (count * bmp->depth + 15) / 16 * 2;
            if (row >= job->height) {
                return htch__image_damaged(job, "it has more rows than its height");
            }
            if (at > job->size) {
                break;
            }
            paint_run(bmp, x, row, repeats ? code + 1 : code + 2, count, repeats);
            x += count;
        } else if (count == END_OF_IMAGE) {
            return HTCH_OK;
        } else if (count == END_OF_ROW) {
            x = 0;
            row++;
        } else if (htch__image_has(job, at, 2)) {
            x += code[2];
            row += code[3];
            at += 2;
        }
    }
    return htch__image_cut(job);
}

static htch_status read_runs(const bmp_file *bmp) {
    htch_status status = walk_runs(bmp);
    if (status == HTCH_OK) {
        status = htch__image_allocate(bmp->job, 0);
    }
    if (status != HTCH_OK) {
        return status;
    }
    /* What the runs jump over is transparent. */
    memset(bmp->job->pixels, 0, bmp->job->allocated);
    return walk_runs(bmp);
}

htch_status htch__bmp_read(image_job *job) {
    bmp_file bmp = {.job = job};
    htch_status status = read_header(&bmp);
    if (status != HTCH_OK || job->size_only) {
        return status;
    }
    status = bmp.depth <= 8 ? read_palette(&bmp) : read_masks(&bmp);
    if (status != HTCH_OK) {
        return status;
    }
    const bool has_runs = bmp.compression == RUNS_8 || bmp.compression == RUNS_4;
    return has_runs ? read_runs(&bmp) : read_rows(&bmp);
}
