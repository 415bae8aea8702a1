/* A PNG's container: its header, and its chunks with their CRCs. */
#ifndef HTCH_CODEC_PNG_CHUNKS_H
#define HTCH_CODEC_PNG_CHUNKS_H

#include "codec/image/image_job.h"

#define PNG_SIGNATURE "\x89PNG\r\n\x1A\n"
#define PNG_SIGNATURE_SIZE 8
#define PNG_PALETTE_MAX 768

enum {
    PNG_GREY = 0,
    PNG_RGB = 2,
    PNG_INDEXED = 3,
    PNG_GREY_ALPHA = 4,
    PNG_RGBA = 6
};

typedef struct png_chunk {
    const uint8_t *data; /* NULL if the file has no such chunk */
    size_t size;
} png_chunk;

typedef struct png_file {
    image_job *job;
    size_t next; /* the offset of the next chunk */
    png_chunk header, palette, transparency;
    uint8_t depth, color_type, channels;
    bool is_interlaced;
    bool is_apple;        /* Xcode's CgBI: no zlib header, and premultiplied BGRA */
    png_chunk stream;     /* all the IDAT chunks' data */
    byte_buffer gathered; /* holds it if there are several; the caller frees it */
} png_file;

/* Starts from `{.job = job}`, and sets the job's size. */
htch_status htch__png_read_header(png_file *png);
/* Reads and checks the rest, up to IEND. */
htch_status htch__png_read_chunks(png_file *png);

#endif
