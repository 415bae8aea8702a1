#include "codec/image/stb.h"

#include <limits.h>

#include "base/memory.h"

/* A progressive CMYK JPEG needs the most of both. */
#define BLOCKS_MAX 32
#define BYTES_PER_PIXEL_MAX 24
/* JPEG rounds each side up to its blocks, and every decoder has some tables. */
#define SIDE_SLACK 32
#define TABLE_BYTES ((uint64_t)1 << 20)

typedef struct stb_block {
    void *memory;
    size_t size;
} stb_block;

/* Sizes are kept here, not in front of each block, so that the result needs no copy. */
typedef struct stb_call {
    const htch_allocator *allocator;
    const row_source *rows;
    stb_block blocks[BLOCKS_MAX];
    uint64_t budget;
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
    if (block == NULL || size > current->budget) {
        current->failure =
            FAILURE(HTCH_TOO_LARGE, "the image needs more memory than its size can explain");
        return NULL;
    }
    void *memory = htch__alloc(current->allocator, size);
    if (memory == NULL) {
        current->failure = HTCH_NO_MEMORY;
        return NULL;
    }
    *block = (stb_block){memory, size};
    current->budget -= size;
    return memory;
}

/* Zeroed, so that no damaged file can show what the memory held before. */
static void *allocate_zeroed(size_t size) {
    void *memory = allocate(size);
    return memory != NULL ? memset(memory, 0, size) : NULL;
}

static void release(void *memory) {
    stb_block *block = memory != NULL ? find_block(memory) : NULL;
    if (block != NULL) {
        htch__free(current->allocator, memory, block->size);
        current->budget += block->size;
        *block = (stb_block){0};
    }
}

static void *reallocate(void *memory, size_t old_size, size_t size) {
    void *moved = allocate_zeroed(size);
    if (moved != NULL && memory != NULL) {
        memcpy(moved, memory, htch__min_size(old_size, size));
        release(memory);
    }
    return moved;
}

/* stb_image declares functions that these settings leave out. */
#if defined(__GNUC__)
#pragma GCC diagnostic ignored "-Wunused-function"
#endif

#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_STATIC /* a host's own copy, and its settings, stay apart */
#define STBI_ONLY_PNG
#define STBI_ONLY_GIF
#if !defined(HATCHERY_HAS_JPEG)
#define STBI_ONLY_JPEG
#endif
#define STBI_NO_ZLIB
#define STBI_NO_STDIO
#define STBI_NO_LINEAR
#define STBI_ASSERT(condition) ((void)0)
#define STBI_MALLOC(size) allocate_zeroed(size)
#define STBI_REALLOC_SIZED(memory, old_size, size) reallocate(memory, old_size, size)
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

static htch_status too_large(const image_job *job) {
    return FAILURE(HTCH_TOO_LARGE, "a %s of this kind is too large to decode at %zu x %zu",
                   job->format, job->width, job->height);
}

static htch_status explain(const image_job *job, const char *reason) {
    if (reason == NULL || reason[0] == '\0') {
        return htch__image_damaged(job, "its pixel data is invalid");
    }
    if (strcmp(reason, "too many codes") == 0 || strcmp(reason, "no clear code") == 0) {
        return htch__image_unsupported(job, "deferred LZW clear codes");
    }
    return strcmp(reason, "too large") == 0 ? too_large(job) : htch__image_damaged(job, reason);
}

static htch_status take_result(image_job *job, uint8_t *pixels, int width, int height) {
    if (current->failure != HTCH_OK) {
        return current->failure;
    }
    if (pixels == NULL) {
        return explain(job, stbi_failure_reason());
    }
    if ((size_t)width != job->width || (size_t)height != job->height) {
        return htch__image_damaged(job, "it gives two different sizes");
    }
    stb_block *block = find_block(pixels);
    job->pixels = pixels;
    job->allocated = block->size;
    *block = (stb_block){0};
    return HTCH_OK;
}

htch_status htch__stb_decode(image_job *job, const uint8_t *bytes, size_t size,
                             const row_source *rows) {
    if (size > INT_MAX || htch__image_bytes(job) > INT_MAX ||
        (rows != NULL && rows->size > INT_MAX)) {
        return too_large(job);
    }
    const uint64_t area = (uint64_t)(job->width + SIDE_SLACK) * (job->height + SIDE_SLACK);
    stb_call call = {
        .allocator = job->allocator,
        .rows = rows,
        .budget = area * BYTES_PER_PIXEL_MAX + TABLE_BYTES,
    };
    current = &call;
    int width = 0;
    int height = 0;
    int channels = 0;
    uint8_t *pixels =
        stbi_load_from_memory(bytes, (int)size, &width, &height, &channels, PIXEL_SIZE);
    const htch_status status = take_result(job, pixels, width, height);
    for (size_t i = 0; i < BLOCKS_MAX; i++) {
        release(call.blocks[i].memory);
    }
    current = NULL;
    return status;
}
