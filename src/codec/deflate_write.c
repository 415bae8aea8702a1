/* Only packing compresses, so a game that is linked statically leaves this file out. */
#include <libdeflate.h>

#include "base/error.h"
#include "codec/deflate.h"

#define COMPRESSION_LEVEL 6

htch_status htch__deflate(const void *in, size_t in_size, void *out, size_t capacity,
                          size_t *out_size) {
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(COMPRESSION_LEVEL);
    if (compressor == NULL) {
        return htch__no_memory();
    }
    *out_size = libdeflate_deflate_compress(compressor, in, in_size, out, capacity);
    libdeflate_free_compressor(compressor);
    return HTCH_OK;
}
