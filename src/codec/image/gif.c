/* A GIF gives its first frame. It is read here because stb_image takes missing data for transparent
 * pixels, and refuses a code table that fills and is not cleared. */
#include "base/memory.h"
#include "codec/image/image_job.h"

enum {
    BLOCK_EXTENSION = 0x21,
    BLOCK_IMAGE = 0x2C,
    BLOCK_TRAILER = 0x3B,
    EXTENSION_CONTROL = 0xF9,
};

#define HEADER_SIZE 13
#define DESCRIPTOR_SIZE 10
#define CONTROL_SIZE 8
#define INTERLACED 0x40U
#define PALETTE_MAX 256
#define CODE_BITS_MAX 12U
#define CODES_MAX (1U << CODE_BITS_MAX)

typedef struct gif_frame {
    const uint8_t *descriptor; /* NULL until it is found */
    const uint8_t *control;    /* names the transparent colour; may be NULL */
} gif_frame;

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

/* Goes on to the trailer, so that a file that is cut after its first frame is noticed. */
static htch_status find_first_frame(const image_job *job, gif_frame *first) {
    for (size_t at = HEADER_SIZE + color_table_size(job->bytes[10]); at < job->size;) {
        const uint8_t *block = job->bytes + at;
        if (block[0] == BLOCK_TRAILER) {
            return first->descriptor != NULL ? HTCH_OK
                                             : htch__image_damaged(job, "it has no frame");
        }
        if (block[0] == BLOCK_EXTENSION) {
            at = skip_sub_blocks(job, at + 2);
            const bool is_control = at == (size_t)(block - job->bytes) + CONTROL_SIZE &&
                                    block[1] == EXTENSION_CONTROL && block[2] == 4;
            first->control = is_control && first->descriptor == NULL ? block : first->control;
        } else if (block[0] == BLOCK_IMAGE) {
            const uint8_t flags = htch__image_has(job, at, DESCRIPTOR_SIZE) ? block[9] : 0;
            at = skip_sub_blocks(job, at + DESCRIPTOR_SIZE + color_table_size(flags) + 1);
            first->descriptor = first->descriptor == NULL ? block : first->descriptor;
        } else if (job->bytes[at++] != 0) { /* some writers end a block twice */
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

/* An LZW code stands for a run that has been written already. False unless `count` colour indexes
 * come out. A few more are common, and are ignored. */
static bool unpack(const uint8_t *data, uint8_t *out, uint32_t count) {
    const uint32_t root_bits = data[0];
    const uint32_t clear = 1U << htch__min_size(root_bits, 8);
    code_reader reader = {.at = data + 1};
    uint32_t starts[CODES_MAX];
    uint16_t lengths[CODES_MAX];
    uint32_t width = root_bits + 1;
    uint32_t unused = clear + 2;
    uint32_t length = 0; /* of the last run; 0 after a clear */
    uint32_t code = 0;
    uint32_t done = 0;
    while (done < count && root_bits >= 2 && root_bits <= 8 && read_code(&reader, width, &code)) {
        if (code == clear) {
            width = root_bits + 1;
            unused = clear + 2;
            length = 0;
            continue;
        }
        if (length != 0 && unused < CODES_MAX) {
            starts[unused] = done - length;
            lengths[unused++] = (uint16_t)(length + 1);
        }
        if (code >= unused || code == clear + 1) {
            break;
        }
        length = code < clear ? 1 : (uint32_t)htch__min_size(lengths[code], count - done);
        for (uint32_t i = 0; i < length; i++) {
            out[done++] = code < clear ? (uint8_t)code : out[starts[code] + i];
        }
        width += unused == 1U << width && width < CODE_BITS_MAX;
    }
    return done == count;
}

/* What the frame does not cover is transparent, as in a browser. So is a colour past the table. */
static void paint(const image_job *job, gif_frame frame, const uint8_t *indexes) {
    static const uint8_t passes[][2] = {
        {0, 8}, {4, 8}, {2, 4}, {1, 2}, {0, 1}}; /* first row, step */
    const uint8_t *fields = frame.descriptor;
    const size_t local_size = color_table_size(fields[9]);
    const uint8_t *table = local_size > 0 ? fields + DESCRIPTOR_SIZE : job->bytes + HEADER_SIZE;
    uint8_t palette[PALETTE_MAX][PIXEL_SIZE] = {{0}};
    for (size_t i = 0; i * 3 < (local_size > 0 ? local_size : color_table_size(job->bytes[10]));
         i++) {
        htch__pixel_set(palette[i], table[i * 3], table[i * 3 + 1], table[i * 3 + 2], OPAQUE_ALPHA);
    }
    if (frame.control != NULL && (frame.control[3] & 1U) != 0) {
        htch__pixel_set(palette[frame.control[6]], 0, 0, 0, 0);
    }
    memset(job->pixels, 0, htch__image_bytes(job));
    const size_t width = htch__read_le16(fields + 5);
    const bool is_interlaced = (fields[9] & INTERLACED) != 0;
    for (size_t pass = is_interlaced ? 0 : 4; pass < (is_interlaced ? 4U : 5U); pass++) {
        for (size_t y = passes[pass][0]; y < htch__read_le16(fields + 7); y += passes[pass][1]) {
            uint8_t *row = htch__image_row(job, y + htch__read_le16(fields + 3));
            row += (size_t)htch__read_le16(fields + 1) * PIXEL_SIZE;
            for (size_t x = 0; x < width; x++) {
                memcpy(row + x * PIXEL_SIZE, palette[*indexes++], PIXEL_SIZE);
            }
        }
    }
}

static htch_status read_frame(image_job *job, gif_frame frame) {
    const uint8_t *fields = frame.descriptor;
    const uint32_t width = htch__read_le16(fields + 5);
    const uint32_t height = htch__read_le16(fields + 7);
    const uint32_t area = width * height;
    if (area == 0 || area / CODES_MAX > job->size ||
        htch__read_le16(fields + 1) + width > job->width ||
        htch__read_le16(fields + 3) + height > job->height ||
        color_table_size(fields[9]) + color_table_size(job->bytes[10]) == 0) {
        return htch__image_damaged(job, "its frame has no colours, or does not match its size");
    }
    job->spent = area;
    uint8_t *indexes = htch__alloc(job->allocator, area);
    if (indexes == NULL) {
        return HTCH_NO_MEMORY;
    }
    const htch_status status =
        unpack(fields + DESCRIPTOR_SIZE + color_table_size(fields[9]), indexes, area)
            ? htch__image_allocate(job, 0)
            : htch__image_damaged(job, "its pixel data does not match its frame");
    if (status == HTCH_OK) {
        paint(job, frame, indexes);
    }
    htch__free(job->allocator, indexes, area);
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
    gif_frame first = {0};
    status = find_first_frame(job, &first);
    return status == HTCH_OK ? read_frame(job, first) : status;
}
