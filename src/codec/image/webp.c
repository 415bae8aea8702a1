/* WebP through libwebp, which takes its working memory from malloc. An animation gives its first
 * frame. */
#include <webp/decode.h>

#include "codec/image/image_job.h"

#define RIFF_HEADER_SIZE 12
#define CHUNK_HEADER_SIZE 8
#define FRAME_HEADER_SIZE 16
#define FORMAT_LOSSLESS 2

typedef struct webp_frame {
    const uint8_t *data;
    size_t size, x, y;
} webp_frame;

static htch_status explain(const image_job *job, VP8StatusCode code) {
    if (code == VP8_STATUS_OUT_OF_MEMORY) {
        return htch__no_memory();
    }
    return code == VP8_STATUS_OK ? HTCH_OK : htch__image_damaged(job, "its data is invalid");
}

/* A frame's place is stored halved, in 24 bits. */
static size_t read_place(const uint8_t *bytes) {
    return (size_t)(htch__read_le32(bytes) & 0xFFFFFFU) * 2;
}

/* Finds the orientation and an animation's first frame. A still picture's frame is the file. */
static webp_frame walk_chunks(image_job *job, size_t end) {
    webp_frame frame = {.data = job->bytes, .size = end};
    for (uint64_t at = RIFF_HEADER_SIZE; at + CHUNK_HEADER_SIZE <= end;) {
        const uint8_t *type = job->bytes + at;
        const uint8_t *data = type + CHUNK_HEADER_SIZE;
        const size_t size = htch__read_le32(type + 4);
        if (size > end - at - CHUNK_HEADER_SIZE) {
            break;
        }
        if (memcmp(type, "EXIF", 4) == 0) {
            htch__image_read_exif(job, data, size);
        } else if (memcmp(type, "ANMF", 4) == 0 && size > FRAME_HEADER_SIZE &&
                   frame.data == job->bytes) {
            frame = (webp_frame){data + FRAME_HEADER_SIZE, size - FRAME_HEADER_SIZE,
                                 read_place(data), read_place(data + 3)};
        }
        at += CHUNK_HEADER_SIZE + (uint64_t)size + size % 2;
    }
    return frame;
}

/* Lossless data is unpacked whole before it is converted. So is a lossy picture's alpha, which then
 * gets a plane of its own. */
static uint64_t working_bytes(const WebPBitstreamFeatures *features) {
    const uint64_t area = (uint64_t)features->width * (uint64_t)features->height;
    if (features->format == FORMAT_LOSSLESS) {
        return area * PIXEL_SIZE;
    }
    return features->has_alpha ? area * (PIXEL_SIZE + 1) : 0;
}

static htch_status read_frame(image_job *job, webp_frame frame) {
    WebPBitstreamFeatures features;
    htch_status status = explain(job, WebPGetFeatures(frame.data, frame.size, &features));
    if (status != HTCH_OK) {
        return status;
    }
    const size_t width = (size_t)features.width;
    const size_t height = (size_t)features.height;
    if (features.has_animation || frame.x + width > job->width || frame.y + height > job->height) {
        return htch__image_damaged(job, "its first frame is missing, or lies outside it");
    }
    job->spent = working_bytes(&features);
    status = htch__image_allocate(job, 0);
    if (status != HTCH_OK) {
        return status;
    }
    if (width < job->width || height < job->height) {
        memset(job->pixels, 0, job->allocated);
    }
    uint8_t *corner = htch__image_row(job, frame.y) + frame.x * PIXEL_SIZE;
    WebPDecoderConfig config = {.output = {.colorspace = MODE_RGBA, .is_external_memory = 1}};
    config.output.u.RGBA = (WebPRGBABuffer){corner, (int)(job->width * PIXEL_SIZE),
                                            job->allocated - (size_t)(corner - job->pixels)};
    return explain(job, WebPDecode(frame.data, frame.size, &config));
}

htch_status htch__webp_read(image_job *job) {
    const size_t stated = htch__read_le32(job->bytes + 4);
    if (!htch__image_has(job, CHUNK_HEADER_SIZE, stated)) {
        return htch__image_cut(job);
    }
    WebPBitstreamFeatures canvas;
    htch_status status = explain(job, WebPGetFeatures(job->bytes, job->size, &canvas));
    if (status == HTCH_OK) {
        status = htch__image_set_size(job, (uint32_t)canvas.width, (uint32_t)canvas.height);
    }
    if (status != HTCH_OK || job->size_only) {
        return status;
    }
    return read_frame(job, walk_chunks(job, CHUNK_HEADER_SIZE + stated));
}
