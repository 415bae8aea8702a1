#include "codec/image/image.h"

#include "base/memory.h"
#include "codec/image/cooked.h"
#include "codec/image/image_job.h"
#include "codec/text/text.h"

#define SVG_SEARCH_LENGTH 1024

typedef struct image_format {
    const char *name;
    size_t offset;
    const char *signature;
    htch_status (*read)(image_job *job); /* NULL for a format that is only recognised */
} image_format;

static const image_format formats[] = {
    {"PNG", 0, "\x89PNG", htch__png_read},
    {"cooked texture", 0, COOKED_MAGIC, htch__cooked_read},
    {"JPEG", 0, "\xFF\xD8\xFF", htch__jpeg_read},
    {"GIF", 0, "GIF8", htch__gif_read},
    {"PSD", 0, "8BPS", htch__psd_read},
    {"BMP", 0, "BM", htch__bmp_read},
    {"WebP", 8, "WEBP", htch__webp_read},
    {"DDS", 0, "DDS ", NULL},
    {"KTX", 0, "\xABKTX 11", NULL},
    {"KTX2", 0, "\xABKTX 20", NULL},
    {"Basis Universal", 0, "sB\x13", NULL},
    {"ASTC", 0, "\x13\xAB\xA1\x5C", NULL},
    {"PVR", 0, "PVR\x03", NULL},
    {"PVR", 44, "PVR!", NULL},
    {"PKM (ETC)", 0, "PKM ", NULL},
    {"VTF", 0, "VTF", NULL},
    {"QOI", 0, "qoif", NULL},
    {"TIFF", 0, "II*", NULL},
    {"BigTIFF", 0, "II+", NULL},
    {"OpenEXR", 0, "\x76\x2F\x31\x01", NULL},
    {"Radiance HDR", 0, "#?RADIANCE", NULL},
    {"Radiance HDR", 0, "#?RGBE", NULL},
    {"AVIF", 4, "ftypavi", NULL},
    {"HEIC (HEIF)", 4, "ftyphei", NULL},
    {"HEIC (HEIF)", 4, "ftypmif1", NULL},
    {"JPEG XL", 0, "\xFF\x0A", NULL},
    {"JPEG XL", 4, "JXL \r\n", NULL},
    {"JPEG 2000", 0, "\xFF\x4F\xFF\x51", NULL},
    {"JPEG 2000", 4, "jP  \r\n", NULL},
    {"GIMP XCF", 0, "gimp xcf", NULL},
    {"Paint.NET", 0, "PDN3", NULL},
    {"ICNS", 0, "icns", NULL},
    {"Softimage PIC", 0, "\x53\x80\xF6\x34", NULL},
    {"Aseprite", 4, "\xE0\xA5", NULL},
    {"PDF", 0, "%PDF-", NULL},
};

static bool has_at(const image_job *job, size_t offset, const char *bytes, size_t count) {
    return htch__image_has(job, offset, count) && memcmp(job->bytes + offset, bytes, count) == 0;
}

static bool is_svg(const image_job *job) {
    const bool is_markup = has_at(job, 0, "<", 1) || has_at(job, 0, "\xEF\xBB\xBF<", 4);
    for (size_t at = 0; is_markup && at < SVG_SEARCH_LENGTH; at++) {
        if (has_at(job, at, "<svg", 4)) {
            return true;
        }
    }
    return false;
}

/* Formats whose signatures are too weak or too odd for the table. */
static const char *guess_other_format(const image_job *job) {
    const uint8_t *bytes = job->bytes;
    if (has_at(job, 0, "MM\0*", 4) || has_at(job, 0, "MM\0+", 4)) {
        return "TIFF";
    }
    if (has_at(job, 0, "\0\0\1\0", 4)) {
        return "ICO";
    }
    if (has_at(job, 1, "\0\3", 2) && has_at(job, 16, "\1", 1)) {
        return "1-bit TGA";
    }
    if (job->size > 3 && bytes[0] == 'P' && bytes[1] >= '1' && bytes[1] <= '7' && bytes[2] <= ' ') {
        return "Netpbm (PNM: PBM, PGM, PPM)";
    }
    if (job->size > 128 && bytes[0] == 0x0A && bytes[1] <= 5 && bytes[2] == 1) {
        return "PCX";
    }
    return is_svg(job) ? "SVG" : NULL;
}

static htch_status unsupported_format(const char *name) {
    return FAILURE(HTCH_UNSUPPORTED,
                   "the image is in the %s format, which is not supported; "
                   "export it as PNG",
                   name);
}

static htch_status read_any_format(image_job *job) {
    const htch_status status = htch__refuse_placeholder(job->bytes, job->size);
    if (status != HTCH_OK) {
        return status;
    }
    if (htch__is_tga(job->bytes, job->size)) {
        job->format = "TGA";
        return htch__tga_read(job);
    }
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        const image_format *format = &formats[i];
        if (has_at(job, format->offset, format->signature, strlen(format->signature))) {
            job->format = format->name;
            return format->read != NULL ? format->read(job) : unsupported_format(format->name);
        }
    }
    const char *other = guess_other_format(job);
    if (other != NULL) {
        return unsupported_format(other);
    }
    return FAILURE(HTCH_BAD_DATA,
                   "these %zu bytes are not a PNG, JPEG, TGA, BMP, GIF, PSD or WebP "
                   "image: the file is damaged, or of another kind",
                   job->size);
}

htch_status htch__image_decode(const htch_allocator *allocator, const void *bytes, size_t size,
                               const htch_limits *limits, decoded_image *out) {
    image_job job = {allocator, limits, bytes, size, .size_only = allocator == NULL};
    const htch_status status = read_any_format(&job);
    *out = (decoded_image){(int)job.width, (int)job.height, job.pixels, job.allocated,
                           job.orientation};
    if (status != HTCH_OK) {
        htch__free(allocator, job.pixels, job.allocated);
        *out = (decoded_image){0};
    }
    return status;
}

void htch__image_free(const htch_allocator *allocator, decoded_image *image) {
    htch__free(allocator, image->pixels, image->allocated);
    image->pixels = NULL;
    image->allocated = 0;
}
