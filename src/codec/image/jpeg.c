/* Walks a JPEG's markers before a decoder sees them. Both decoders would fill in what a cut file
 * lacks, and stb_image overruns its tables on some damaged ones. */
#include "codec/image/image_job.h"
#include "codec/image/jpeg_turbo.h"
#include "codec/image/stb.h"

enum {
    MARKER_BASELINE = 0xC0,
    MARKER_PROGRESSIVE = 0xC2,
    MARKER_HUFFMAN_TABLES = 0xC4,
    MARKER_ARITHMETIC = 0xC9,
    MARKER_ARITHMETIC_PROGRESSIVE = 0xCA,
    MARKER_ARITHMETIC_TABLES = 0xCC,
    MARKER_LAST_FRAME = 0xCF,
    MARKER_FIRST_RESTART = 0xD0,
    MARKER_LAST_RESTART = 0xD7,
    MARKER_END = 0xD9,
    MARKER_SCAN = 0xDA,
};

/* Each scan is a pass over the whole image. Encoders write about ten. */
#define SCANS_MAX 256
#define CODE_LENGTHS 16
#define SYMBOLS_MAX 256
/* A Huffman code takes a bit, and a component has a block for every 32 x 8 pixels at the least. */
#define PIXELS_PER_BYTE_MAX 2048

typedef struct jpeg_segment {
    uint8_t marker;
    const uint8_t *data;
    size_t size;
} jpeg_segment;

typedef struct jpeg_file {
    image_job *job;
    size_t next;
    jpeg_segment frame; /* its data is NULL until it is found */
    size_t components, scans;
    unsigned scanned; /* a bit for each component that a scan has covered */
} jpeg_file;

static bool starts_segment(uint8_t marker) {
    return marker > 1 && marker != 0xFF &&
           (marker < MARKER_FIRST_RESTART || marker > MARKER_LAST_RESTART);
}

/* Skips coded data and stray bytes. False if the file ends first. */
static bool next_segment(jpeg_file *jpeg, jpeg_segment *out) {
    const image_job *job = jpeg->job;
    const uint8_t *end = job->bytes + job->size;
    const uint8_t *at = job->bytes + jpeg->next;
    do {
        at = memchr(at, 0xFF, (size_t)(end - at));
        if (at == NULL || ++at == end) {
            return false;
        }
    } while (!starts_segment(*at));

    *out = (jpeg_segment){.marker = *at++};
    if (out->marker == MARKER_END) {
        return true;
    }
    const size_t length = end - at >= 2 ? htch__read_be16(at) : SIZE_MAX;
    if (length > (size_t)(end - at)) {
        return false;
    }
    out->data = at + 2;
    out->size = length >= 2 ? length - 2 : 0;
    jpeg->next = (size_t)(out->data + out->size - job->bytes);
    return true;
}

static bool is_arithmetic(uint8_t marker) {
    return marker == MARKER_ARITHMETIC || marker == MARKER_ARITHMETIC_PROGRESSIVE;
}

static htch_status read_frame(jpeg_file *jpeg, jpeg_segment frame) {
    image_job *job = jpeg->job;
    if (jpeg->frame.data != NULL || frame.size < 6 || frame.size != 6 + (size_t)frame.data[5] * 3) {
        return htch__image_damaged(job, "its frame header is invalid or repeated");
    }
    if (frame.marker > MARKER_PROGRESSIVE && !is_arithmetic(frame.marker)) {
        return htch__image_unsupported(job, "lossless or hierarchical coding");
    }
    if (frame.data[0] != 8) {
        return frame.data[0] == 12 ? htch__image_unsupported(job, "12-bit samples")
                                   : htch__image_damaged(job, "its sample size is invalid");
    }
    jpeg->frame = frame;
    jpeg->components = frame.data[5];
    if (jpeg->components != 1 && jpeg->components != 3 && jpeg->components != 4) {
        return htch__image_damaged(job, "it is neither grey, colour nor CMYK");
    }
    return htch__image_set_size(job, htch__read_be16(frame.data + 3),
                                htch__read_be16(frame.data + 1));
}

static bool are_valid_huffman_tables(jpeg_segment tables) {
    size_t at = 0;
    while (at + CODE_LENGTHS < tables.size) {
        size_t symbols = 0;
        for (size_t length = 1; length <= CODE_LENGTHS; length++) {
            symbols += tables.data[at + length];
        }
        if (symbols > SYMBOLS_MAX) {
            return false;
        }
        at += 1 + CODE_LENGTHS + symbols;
    }
    return at == tables.size;
}

static htch_status read_scan(jpeg_file *jpeg, jpeg_segment scan) {
    if (jpeg->frame.data == NULL || scan.size == 0 || scan.size != 4 + (size_t)scan.data[0] * 2) {
        return htch__image_damaged(jpeg->job, "a scan header is invalid or misplaced");
    }
    if (++jpeg->scans > SCANS_MAX) {
        return FAILURE(HTCH_TOO_LARGE, "the JPEG has more than the limit of %d scans", SCANS_MAX);
    }
    for (size_t i = 0; i < scan.data[0]; i++) {
        for (size_t component = 0; component < jpeg->components; component++) {
            if (jpeg->frame.data[6 + component * 3] == scan.data[1 + i * 2]) {
                jpeg->scanned |= 1U << component;
            }
        }
    }
    return HTCH_OK;
}

static htch_status read_segment(jpeg_file *jpeg, jpeg_segment segment) {
    if (segment.marker == MARKER_HUFFMAN_TABLES) {
        return are_valid_huffman_tables(segment)
                   ? HTCH_OK
                   : htch__image_damaged(jpeg->job, "a Huffman table is invalid");
    }
    if (segment.marker >= MARKER_BASELINE && segment.marker <= MARKER_LAST_FRAME &&
        segment.marker != MARKER_ARITHMETIC_TABLES) {
        return read_frame(jpeg, segment);
    }
    return segment.marker == MARKER_SCAN ? read_scan(jpeg, segment) : HTCH_OK;
}

#if defined(HATCHERY_HAS_JPEG)

static htch_status decode(const jpeg_file *jpeg) {
    return htch__jpeg_turbo_decode(jpeg->job);
}

#else

/* stb_image reads past its rows unless every component's sampling divides the largest. */
static bool has_whole_sampling(const jpeg_file *jpeg, unsigned shift) {
    unsigned factors = 0;
    for (size_t i = 0; i < jpeg->components; i++) {
        factors |= 1U << ((unsigned)jpeg->frame.data[7 + i * 3] >> shift & 0x0FU);
    }
    const unsigned even = 1U << 2U | 1U << 4U;
    return (factors & 1U << 3U) == 0 || (factors & even) == 0;
}

static htch_status decode(const jpeg_file *jpeg) {
    image_job *job = jpeg->job;
    if (is_arithmetic(jpeg->frame.marker)) {
        return htch__image_unsupported(job, "arithmetic coding, in a build without libjpeg-turbo,");
    }
    if (!has_whole_sampling(jpeg, 0) || !has_whole_sampling(jpeg, 4)) {
        return htch__image_unsupported(job, "fractional chroma sampling");
    }
    const htch_status status = htch__stb_decode(job, job->bytes, job->size, NULL);
    if (status == HTCH_BAD_DATA) {
        htch__error_append(", or build with libjpeg-turbo, which forgives more");
    }
    return status;
}

#endif

htch_status htch__jpeg_read(image_job *job) {
    jpeg_file jpeg = {.job = job, .next = 2};
    jpeg_segment segment;
    do {
        if (!next_segment(&jpeg, &segment)) {
            return htch__image_cut(job);
        }
        const htch_status status = read_segment(&jpeg, segment);
        if (status != HTCH_OK || (job->size_only && jpeg.frame.data != NULL)) {
            return status;
        }
    } while (segment.marker != MARKER_END);

    if (jpeg.scans == 0 || jpeg.scanned != (1U << jpeg.components) - 1) {
        return htch__image_damaged(job, "it ends before its pixel data");
    }
    if (!is_arithmetic(jpeg.frame.marker) &&
        job->width * job->height / PIXELS_PER_BYTE_MAX > job->size) {
        return htch__image_damaged(job, "it has too little data for an image of its size");
    }
    return decode(&jpeg);
}
