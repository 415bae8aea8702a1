#include "codec/image/image_job.h"

#include "base/memory.h"

/* Whatever the limits say, so that no sum of sizes overflows. */
#define SIDE_MAX (1U << 24U)
#define BYTES_MAX (SIZE_MAX / 4)

htch_status htch__image_set_size(image_job *job, uint32_t width, uint32_t height) {
    if (width == 0 || height == 0) {
        return htch__image_damaged(job, "its width or height is zero");
    }
    const size_t side = htch__min_size(job->limits->texture_side, SIDE_MAX);
    if (width > side || height > side) {
        return FAILURE(HTCH_TOO_LARGE,
                       "the %s is %u x %u, over the limit of %zu a side (limits.texture_side)",
                       job->format, (unsigned)width, (unsigned)height, side);
    }
    const size_t bytes = htch__min_size(job->limits->file_size, BYTES_MAX);
    if ((uint64_t)width * height * PIXEL_SIZE > bytes) {
        return FAILURE(HTCH_TOO_LARGE,
                       "the %s is %u x %u, which unpacks to more than the limit of %zu bytes "
                       "(limits.file_size)",
                       job->format, (unsigned)width, (unsigned)height, bytes);
    }
    job->width = width;
    job->height = height;
    return HTCH_OK;
}

htch_status htch__image_allocate(image_job *job, size_t spare) {
    job->allocated = htch__image_bytes(job) + spare;
    job->pixels = htch__alloc(job->allocator, job->allocated);
    return job->pixels != NULL ? HTCH_OK : HTCH_NO_MEMORY;
}

void htch__image_mend_unused_alpha(image_job *job) {
    const size_t size = htch__image_bytes(job);
    for (size_t alpha = 3; alpha < size; alpha += PIXEL_SIZE) {
        if (job->pixels[alpha] != 0) {
            return;
        }
    }
    for (size_t alpha = 3; alpha < size; alpha += PIXEL_SIZE) {
        job->pixels[alpha] = OPAQUE_ALPHA;
    }
}
