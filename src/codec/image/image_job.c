#include "codec/image/image_job.h"

#include "base/memory.h"

/* Whatever the limits say, so that no sum of sizes overflows. */
#define SIDE_MAX (1U << 24U)
#define BYTES_MAX (SIZE_MAX / 4)
#define EXIF_ORIENTATION 0x0112
#define EXIF_ENTRY_SIZE 12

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

htch_status htch__image_spend(image_job *job, uint64_t bytes) {
    job->spent += bytes;
    if (job->spent / 2 > job->limits->file_size) {
        return FAILURE(HTCH_TOO_LARGE,
                       "decoding this %s of %zu x %zu takes more than twice the limit of %zu bytes "
                       "(limits.file_size); export it as a plain 8-bit PNG",
                       job->format, job->width, job->height, job->limits->file_size);
    }
    return HTCH_OK;
}

htch_status htch__image_allocate(image_job *job, size_t spare) {
    job->allocated = htch__image_bytes(job) + spare;
    if (htch__image_spend(job, job->allocated) != HTCH_OK) {
        return HTCH_TOO_LARGE;
    }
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

void htch__image_read_exif(image_job *job, const uint8_t *exif, size_t size) {
    const size_t prefix = size >= 6 && memcmp(exif, "Exif", 4) == 0 ? 6 : 0;
    const uint8_t *tiff = exif + prefix;
    if (size < prefix + 8 || (memcmp(tiff, "II", 2) != 0 && memcmp(tiff, "MM", 2) != 0)) {
        return;
    }
    const bool is_little = tiff[0] == 'I';
    uint32_t (*const read16)(const uint8_t *) = is_little ? htch__read_le16 : htch__read_be16;
    const uint64_t directory = is_little ? htch__read_le32(tiff + 4) : htch__read_be32(tiff + 4);
    for (uint64_t i = 0, at = directory + 2;
         at + EXIF_ENTRY_SIZE <= size - prefix && i < read16(tiff + directory);
         i++, at += EXIF_ENTRY_SIZE) {
        job->orientation =
            read16(tiff + at) == EXIF_ORIENTATION ? read16(tiff + at + 8) : job->orientation;
    }
}
