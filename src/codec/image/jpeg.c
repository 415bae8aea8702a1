/* JPEG through libjpeg-turbo, which takes its working memory from malloc. */
#include <setjmp.h>
#include <stdio.h>

#include <jpeglib.h>

#include <jerror.h>

#include "base/memory.h"
#include "codec/image/image_job.h"

#define ROWS_PER_CALL 16
/* Each scan is a pass over the whole image. Encoders write about ten. */
#define SCANS_MAX 256
/* A Huffman code takes a bit, and a component has a block for every 32 x 8 pixels at the least. */
#define PIXELS_PER_BYTE_MAX 2048

typedef struct jpeg_call {
    struct jpeg_decompress_struct decoder;
    struct jpeg_error_mgr errors;
    struct jpeg_progress_mgr progress;
    image_job *job;
    jmp_buf escape;
} jpeg_call;

static void give_up(j_common_ptr decoder) {
    jpeg_call *call = decoder->client_data;
    longjmp(call->escape, 1);
}

/* After any other warning, libjpeg would go on with made-up pixels. */
static bool is_harmless(int warning) {
    return warning == JWRN_EXTRANEOUS_DATA || warning == JWRN_JFIF_MAJOR ||
           warning == JWRN_ADOBE_XFORM || warning == JWRN_NOT_SEQUENTIAL;
}

static void on_message(j_common_ptr decoder, int level) {
    if (level < 0 && !is_harmless(decoder->err->msg_code)) {
        give_up(decoder);
    }
}

static void on_progress(j_common_ptr decoder) {
    if (((j_decompress_ptr)decoder)->input_scan_number > SCANS_MAX) {
        give_up(decoder);
    }
}

/* The whole file is in memory. A segment that runs past its end is noticed at the next read. */
static boolean on_exif(j_decompress_ptr decoder) {
    const jpeg_call *call = decoder->client_data;
    const uint8_t *segment = decoder->src->next_input_byte;
    const size_t left = decoder->src->bytes_in_buffer;
    const size_t size = left >= 2 ? htch__max_size(htch__read_be16(segment), 2) : SIZE_MAX;
    if (size <= left) {
        htch__image_read_exif(call->job, segment + 2, size - 2);
    }
    decoder->src->skip_input_data(decoder, (long)htch__min_size(size, left));
    return TRUE;
}

static htch_status explain(image_job *job, jpeg_call *call) {
    const int code = call->errors.msg_code;
    if (code == JWRN_JPEG_EOF) {
        return htch__image_cut(job);
    }
    if (job->height > 0 && call->decoder.output_scanline == job->height) {
        return HTCH_OK; /* Whatever follows the last row only has to be there. */
    }
    if (call->decoder.input_scan_number > SCANS_MAX) {
        return FAILURE(HTCH_TOO_LARGE, "the JPEG has more than the limit of %d scans", SCANS_MAX);
    }
    if (call->decoder.data_precision == 12 || code == JERR_SOF_UNSUPPORTED) {
        return htch__image_unsupported(job, "12-bit samples, or lossless or hierarchical coding,");
    }
    if (code == JERR_FRACT_SAMPLE_NOTIMPL) {
        return htch__image_unsupported(job, "fractional chroma sampling");
    }
    char message[JMSG_LENGTH_MAX];
    call->errors.format_message((j_common_ptr)&call->decoder, message);
    if (code == JERR_IMAGE_TOO_BIG) {
        return FAILURE(HTCH_TOO_LARGE, "the JPEG is too large: %s", message);
    }
    const bool has_no_scan = code == JERR_SOF_NO_SOS || code == JERR_NO_IMAGE;
    return code == JERR_OUT_OF_MEMORY
               ? htch__no_memory()
               : htch__image_damaged(job, has_no_scan ? "it ends before its pixel data" : message);
}

/* Adobe's programs store each ink inverted, and mark their files. */
static void convert_cmyk(const image_job *job, bool is_inverted) {
    const uint32_t flip = is_inverted ? 0 : 255;
    for (size_t at = 0; at < htch__image_bytes(job); at += PIXEL_SIZE) {
        uint8_t *pixel = job->pixels + at;
        const uint32_t white = pixel[3] ^ flip;
        for (size_t i = 0; i < 3; i++) {
            pixel[i] = (uint8_t)(((pixel[i] ^ flip) * white + 127) / 255);
        }
        pixel[3] = OPAQUE_ALPHA;
    }
}

static void read_rows(const image_job *job, j_decompress_ptr decoder) {
    while (decoder->output_scanline < job->height) {
        JSAMPROW rows[ROWS_PER_CALL];
        const size_t first = decoder->output_scanline;
        const size_t count = htch__min_size(ROWS_PER_CALL, job->height - first);
        for (size_t i = 0; i < count; i++) {
            rows[i] = htch__image_row(job, first + i);
        }
        (void)jpeg_read_scanlines(decoder, rows, (JDIMENSION)count);
    }
}

/* With several scans, as in a progressive JPEG, every coefficient is kept until the last one. */
static uint64_t coefficient_bytes(j_decompress_ptr decoder) {
    uint64_t blocks = 0;
    for (int i = 0; jpeg_has_multiple_scans(decoder) && i < decoder->num_components; i++) {
        const jpeg_component_info *plane = &decoder->comp_info[i];
        blocks += (uint64_t)plane->width_in_blocks * plane->height_in_blocks;
    }
    return blocks * sizeof(JBLOCK);
}

static htch_status read_pixels(image_job *job, j_decompress_ptr decoder) {
    if (!decoder->arith_code && job->width * job->height / PIXELS_PER_BYTE_MAX > job->size) {
        return htch__image_damaged(job, "it has too little data for an image of its size");
    }
    job->spent = coefficient_bytes(decoder);
    const htch_status status = htch__image_allocate(job, 0);
    if (status != HTCH_OK) {
        return status;
    }
    decoder->out_color_space = decoder->num_components == 4 ? JCS_CMYK : JCS_EXT_RGBA;
    (void)jpeg_start_decompress(decoder);
    for (int i = 0; i < decoder->num_components; i++) {
        if (decoder->comp_info[i].quant_table == NULL) {
            return htch__image_damaged(job, "it ends before its pixel data");
        }
    }
    read_rows(job, decoder);
    if (decoder->num_components == 4) {
        convert_cmyk(job, decoder->saw_Adobe_marker != FALSE);
    }
    (void)jpeg_finish_decompress(decoder);
    return HTCH_OK;
}

/* A function of its own, so that no local variable changes between setjmp and longjmp. */
static NOINLINE htch_status decode_or_explain(image_job *job, jpeg_call *call) {
    if (setjmp(call->escape) != 0) {
        return explain(job, call);
    }
    j_decompress_ptr decoder = &call->decoder;
    jpeg_create_decompress(decoder);
    decoder->progress = &call->progress;
    jpeg_set_marker_processor(decoder, JPEG_APP0 + 1, on_exif);
    jpeg_mem_src(decoder, job->bytes, (unsigned long)job->size);
    (void)jpeg_read_header(decoder, TRUE);
    const htch_status status =
        htch__image_set_size(job, decoder->image_width, decoder->image_height);
    return status != HTCH_OK || job->size_only ? status : read_pixels(job, decoder);
}

htch_status htch__jpeg_read(image_job *job) {
    jpeg_call call = {
        .decoder.client_data = &call, .progress.progress_monitor = on_progress, .job = job};
    call.decoder.err = jpeg_std_error(&call.errors);
    call.errors.error_exit = give_up;
    call.errors.emit_message = on_message;
    const htch_status status = decode_or_explain(job, &call);
    jpeg_destroy_decompress(&call.decoder);
    return status;
}
