#include "codec/image/jpeg_turbo.h"

#if defined(HATCHERY_HAS_JPEG)

#include <setjmp.h>
#include <stdio.h>

#include <jpeglib.h>

#include <jerror.h>

#include "base/memory.h"

#define ROWS_PER_CALL 16

typedef struct jpeg_call {
    struct jpeg_decompress_struct decoder;
    struct jpeg_error_mgr errors;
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

static htch_status explain(const image_job *job, jpeg_call *call) {
    if (call->errors.msg_code == JERR_OUT_OF_MEMORY) {
        return htch__no_memory();
    }
    if (call->errors.msg_code == JERR_FRACT_SAMPLE_NOTIMPL) {
        return htch__image_unsupported(job, "fractional chroma sampling");
    }
    char message[JMSG_LENGTH_MAX];
    call->errors.format_message((j_common_ptr)&call->decoder, message);
    return htch__image_damaged(job, message);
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

static htch_status decode(image_job *job, j_decompress_ptr decoder) {
    jpeg_create_decompress(decoder);
    jpeg_mem_src(decoder, job->bytes, job->size);
    (void)jpeg_read_header(decoder, TRUE);
    if (decoder->image_width != job->width || decoder->image_height != job->height) {
        return htch__image_damaged(job, "it gives two different sizes");
    }
    const bool is_cmyk = decoder->num_components == 4;
    decoder->out_color_space = is_cmyk ? JCS_CMYK : JCS_EXT_RGBA;
    const htch_status status = htch__image_allocate(job, 0);
    if (status != HTCH_OK) {
        return status;
    }
    (void)jpeg_start_decompress(decoder);
    read_rows(job, decoder);
    if (is_cmyk) {
        convert_cmyk(job, decoder->saw_Adobe_marker != FALSE);
    }
    return HTCH_OK;
}

/* A function of its own, so that no local variable changes between setjmp and longjmp. */
static NOINLINE htch_status decode_or_explain(image_job *job, jpeg_call *call) {
    if (setjmp(call->escape) != 0) {
        return explain(job, call);
    }
    return decode(job, &call->decoder);
}

htch_status htch__jpeg_turbo_decode(image_job *job) {
    jpeg_call call = {.decoder.client_data = &call};
    call.decoder.err = jpeg_std_error(&call.errors);
    call.errors.error_exit = give_up;
    call.errors.emit_message = on_message;
    const htch_status status = decode_or_explain(job, &call);
    jpeg_destroy_decompress(&call.decoder);
    return status;
}

#endif
