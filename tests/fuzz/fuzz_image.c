/* Decodes twice, into memory filled differently: an uninitialised pixel shows as a difference. */
#include <stdlib.h>
#include <string.h>

#include "base/endian.h"
#include "codec/deflate.h"
#include "codec/image/image.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void *alloc_filled(size_t size, size_t align, void *user) {
    (void)align;
    void *memory = malloc(size);
    return memory != NULL ? memset(memory, *(const int *)user, size) : NULL;
}

static void free_filled(void *memory, size_t size, void *user) {
    (void)size;
    (void)user;
    free(memory);
}

/* Else no changed PNG would get past its CRCs. */
static void mend_png_crcs(uint8_t *file, size_t size) {
    for (size_t at = 8; at + 12 <= size && memcmp(file, "\x89PNG", 4) == 0;) {
        const size_t length = htch__read_be32(file + at);
        if (length > size - at - 12) {
            return;
        }
        htch__write_be32(file + at + 8 + length, htch__crc32(0, file + at + 4, length + 4));
        at += 12 + length;
    }
}

static void check(const uint8_t *file, size_t size) {
    static const htch_limits limits = {.file_size = 1 << 18, .texture_side = 4096};
    const htch_allocator zeros = {alloc_filled, free_filled, &(int){0}};
    const htch_allocator ones = {alloc_filled, free_filled, &(int){0xFF}};
    decoded_image first;
    decoded_image second;
    decoded_image probed;
    if (htch__image_decode(&zeros, file, size, &limits, &first) != HTCH_OK) {
        return;
    }
    if (htch__image_decode(&ones, file, size, &limits, &second) != HTCH_OK ||
        htch__image_decode(NULL, file, size, &limits, &probed) != HTCH_OK ||
        probed.width != first.width || probed.height != first.height ||
        memcmp(first.pixels, second.pixels, (size_t)first.width * (size_t)first.height * 4) != 0) {
        abort();
    }
    htch__image_free(&zeros, &first);
    htch__image_free(&ones, &second);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    uint8_t *file = size > 0 ? malloc(size) : NULL;
    if (file != NULL) {
        memcpy(file, data, size);
        mend_png_crcs(file, size);
        check(file, size);
        free(file);
    }
    return 0;
}
