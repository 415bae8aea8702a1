/* A private copy of stb_image, on our allocator and within the job's limit. */
#include <limits.h>
#include <string.h>

#include "base/memory.h"
#include "codec/image/png_rows.h"

#define BLOCKS_MAX 8

typedef struct stb_block {
    void *memory;
    size_t size;
} stb_block;

/* Sizes are kept here, not in front of each block, so that the result needs no copy. */
typedef struct stb_call {
    image_job *job;
    const row_source *rows;
    stb_block blocks[BLOCKS_MAX];
    htch_status failure; /* ours, which stb_image cannot tell from its own */
} stb_call;

/* stb_image's hooks take no context. */
static THREAD_LOCAL stb_call *current;

static stb_block *find_block(const void *memory) {
    for (size_t i = 0; i < BLOCKS_MAX; i++) {
        if (current->blocks[i].memory == memory) {
            return &current->blocks[i];
        }
    }
    return NULL;
}

static void *allocate(size_t size) {
    stb_block *block = find_block(NULL);
    if (htch__image_spend(current->job, size) != HTCH_OK) {
        current->failure = HTCH_TOO_LARGE;
        return NULL;
    }
    void *memory = block != NULL ? htch__alloc(current->job->allocator, size) : NULL;
    if (memory == NULL) {
        current->failure = htch__no_memory();
        return NULL;
    }
    *block = (stb_block){memory, size};
    return memory;
}

static void release(void *memory) {
    stb_block *block = memory != NULL ? find_block(memory) : NULL;
    if (block != NULL) {
        htch__free(current->job->allocator, memory, block->size);
        current->job->spent -= block->size;
        *block = (stb_block){0};
    }
}

/* stb_image declares functions that these settings leave out. */
#if defined(__GNUC__)
#pragma GCC diagnostic ignored "-Wunused-function"
#endif

#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_STATIC /* a host's own copy, and its settings, stay apart */
#define STBI_ONLY_PNG
#define STBI_NO_ZLIB
#define STBI_NO_STDIO
#define STBI_NO_LINEAR
#define STBI_ASSERT(condition) ((void)0)
#define STBI_MALLOC(size) allocate(size)
/* It grows a block only to join IDAT chunks, and it is given just one. */
#define STBI_REALLOC_SIZED(memory, old_size, size)                                                 \
    ((void)(old_size), (memory) ? NULL : allocate(size))
#define STBI_FREE(memory) release(memory)
#include <stb_image.h>

static char *stbi_zlib_decode_malloc_guesssize_headerflag(const char *buffer, int len,
                                                          int initial_size, int *outlen,
                                                          int parse_header) {
    (void)buffer;
    (void)len;
    (void)initial_size;
    (void)parse_header;
    const row_source *source = current->rows;
    uint8_t *rows = allocate(source->size);
    if (rows == NULL) {
        return NULL;
    }
    current->failure = source->fill(source->context, rows);
    *outlen = (int)source->size;
    return current->failure == HTCH_OK ? (char *)rows : NULL;
}

htch_status htch__stb_decode(image_job *job, const byte_buffer *file, const row_source *rows) {
    if (htch__image_bytes(job) > INT_MAX / 2 + 1 || rows->size > INT_MAX) {
        return FAILURE(HTCH_TOO_LARGE, "a PNG of this kind is too large to decode at %zu x %zu",
                       job->width, job->height);
    }
    stb_call call = {.job = job, .rows = rows};
    current = &call;
    int width = 0;
    int height = 0;
    job->pixels =
        stbi_load_from_memory(file->bytes, (int)file->size, &width, &height, NULL, PIXEL_SIZE);
    for (size_t i = 0; i < BLOCKS_MAX; i++) {
        if (call.blocks[i].memory != job->pixels) {
            release(call.blocks[i].memory);
        } else {
            job->allocated = call.blocks[i].size;
        }
    }
    current = NULL;
    if (job->pixels == NULL && call.failure == HTCH_OK) {
        const char *reason = stbi_failure_reason();
        const bool is_filter = reason != NULL && strcmp(reason, "invalid filter") == 0;
        return htch__image_damaged(job, is_filter ? UNKNOWN_FILTER : "its rows are invalid");
    }
    return call.failure;
}
