/* A GIF gives its first frame. stb_image takes missing data for transparent pixels, so the blocks
 * are walked and the pixels counted first. */
#include "codec/image/image_job.h"
#include "codec/image/stb.h"

enum {
    BLOCK_EXTENSION = 0x21,
    BLOCK_IMAGE = 0x2C,
    BLOCK_TRAILER = 0x3B,
    EXTENSION_CONTROL = 0xF9,
};

#define HEADER_SIZE 13
#define BACKGROUND_AT 11
#define DESCRIPTOR_SIZE 10
#define CONTROL_SIZE 8
#define CODE_BITS_MAX 12U
#define CODES_MAX (1U << CODE_BITS_MAX)

/* Offsets in the file; 0 for what is absent. */
typedef struct gif_file {
    size_t header_end;
    size_t control; /* the first frame's, which names its transparent colour */
    size_t frame, frame_data, frame_end;
} gif_file;

typedef struct code_reader {
    const uint8_t *at;
    size_t left; /* in this sub-block */
    uint32_t bits, bit_count;
} code_reader;

static size_t color_table_size(uint8_t flags) {
    return (flags & 0x80U) != 0 ? (size_t)6 << (flags & 7U) : 0;
}

/* The offset after a run of sub-blocks, which is past the file's end if they are cut. */
static size_t skip_sub_blocks(const image_job *job, size_t at) {
    while (at < job->size && job->bytes[at] != 0) {
        at += 1 + (size_t)job->bytes[at];
    }
    return at + 1;
}

static size_t skip_extension(const image_job *job, size_t at, gif_file *gif) {
    const size_t end = skip_sub_blocks(job, at + 2);
    if (gif->frame == 0 && end == at + CONTROL_SIZE && job->bytes[at + 1] == EXTENSION_CONTROL &&
        job->bytes[at + 2] == 4) {
        gif->control = at;
    }
    return end;
}

static size_t skip_frame(const image_job *job, size_t at, gif_file *gif) {
    if (!htch__image_has(job, at, DESCRIPTOR_SIZE)) {
        return job->size;
    }
    const size_t data = at + DESCRIPTOR_SIZE + color_table_size(job->bytes[at + 9]);
    const size_t end = skip_sub_blocks(job, data + 1);
    if (gif->frame == 0) {
        gif->frame = at;
        gif->frame_data = data;
        gif->frame_end = end;
    }
    return end;
}

static htch_status walk_blocks(const image_job *job, gif_file *gif) {
    gif->header_end = HEADER_SIZE + color_table_size(job->bytes[10]);
    for (size_t at = gif->header_end; at < job->size;) {
        switch (job->bytes[at]) {
        case BLOCK_TRAILER:
            return gif->frame != 0 ? HTCH_OK : htch__image_damaged(job, "it has no frame");
        case BLOCK_EXTENSION:
            at = skip_extension(job, at, gif);
            break;
        case BLOCK_IMAGE:
            at = skip_frame(job, at, gif);
            break;
        case 0: /* some writers end a block twice */
            at++;
            break;
        default:
            return htch__image_damaged(job, "it has a block of an unknown kind");
        }
    }
    return htch__image_cut(job);
}

/* False at the end of the sub-blocks. */
static bool read_code(code_reader *reader, uint32_t width, uint32_t *code) {
    while (reader->bit_count < width) {
        if (reader->left == 0) {
            reader->left = *reader->at++;
            if (reader->left == 0) {
                return false;
            }
        }
        reader->left--;
        reader->bits |= (uint32_t)*reader->at++ << reader->bit_count;
        reader->bit_count += 8;
    }
    *code = reader->bits & ((1U << width) - 1);
    reader->bits >>= width;
    reader->bit_count -= width;
    return true;
}

/* Follows the LZW codes, keeping only the length of what each stands for. */
static uint64_t count_pixels(const uint8_t *data) {
    const uint32_t root_bits = data[0];
    if (root_bits < 2 || root_bits > 8) {
        return 0;
    }
    const uint32_t clear = 1U << root_bits;
    code_reader reader = {.at = data + 1};
    uint16_t lengths[CODES_MAX] = {0};
    uint32_t width = root_bits + 1;
    uint32_t unused = clear + 2;
    uint32_t previous = 0;
    uint32_t code = 0;
    uint64_t pixels = 0;
    while (read_code(&reader, width, &code) && code != clear + 1) {
        if (code == clear) {
            width = root_bits + 1;
            unused = clear + 2;
            previous = 0;
            continue;
        }
        if (previous != 0 && unused < CODES_MAX) {
            lengths[unused++] = (uint16_t)(previous + 1);
        }
        if (code >= unused) {
            return 0;
        }
        previous = code < clear ? 1 : lengths[code];
        pixels += previous;
        width += unused == 1U << width && width < CODE_BITS_MAX;
    }
    return pixels;
}

static htch_status decode_first_frame(image_job *job, const gif_file *gif) {
    byte_buffer still = {.allocator = job->allocator};
    htch__buffer_append(&still, job->bytes, gif->header_end);
    htch__buffer_append(&still, job->bytes + gif->control, gif->control != 0 ? CONTROL_SIZE : 0);
    htch__buffer_append(&still, job->bytes + gif->frame, gif->frame_end - gif->frame);
    htch_status status = HTCH_NO_MEMORY;
    if (!still.failed) {
        /* What the frame does not cover is then transparent, as in a browser. stb_image would
         * paint it in the background colour, with red and blue swapped. */
        still.bytes[BACKGROUND_AT] = 0;
        status = htch__stb_decode(job, still.bytes, still.size, NULL);
    }
    htch__buffer_free(&still);
    return status;
}

htch_status htch__gif_read(image_job *job) {
    if (job->size < HEADER_SIZE) {
        return htch__image_cut(job);
    }
    htch_status status =
        htch__image_set_size(job, htch__read_le16(job->bytes + 6), htch__read_le16(job->bytes + 8));
    if (status != HTCH_OK || job->size_only) {
        return status;
    }
    gif_file gif = {0};
    status = walk_blocks(job, &gif);
    if (status != HTCH_OK) {
        return status;
    }
    const uint8_t *descriptor = job->bytes + gif.frame;
    const uint64_t area =
        (uint64_t)htch__read_le16(descriptor + 5) * htch__read_le16(descriptor + 7);
    const uint64_t pixels = count_pixels(job->bytes + gif.frame_data);
    /* A few spare pixels are common. Each one costs time, so a flood of them is refused. */
    if (area == 0 || pixels < area || pixels > 2 * area + CODES_MAX) {
        return htch__image_damaged(job, "its pixel data does not match its frame");
    }
    return decode_first_frame(job, &gif);
}
