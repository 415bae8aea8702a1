#include "support/zip_builder.h"

#include <libdeflate.h>
#include <stdlib.h>
#include <string.h>

#include "support/scratch.h"

static void put_bytes(zip_bytes *out, const void *bytes, size_t size) {
    if (size == 0) {
        return;
    }
    if (out->bytes == NULL || out->size + size > out->capacity) {
        out->capacity = (out->size + size) * 2;
        uint8_t *grown = realloc(out->bytes, out->capacity);
        if (grown == NULL) {
            abort();
        }
        out->bytes = grown;
    }
    memcpy(out->bytes + out->size, bytes, size);
    out->size += size;
}

static void put_number(zip_bytes *out, uint64_t value, size_t width) {
    uint8_t bytes[sizeof value];
    for (size_t i = 0; i < sizeof bytes; i++) {
        bytes[i] = (uint8_t)(value >> (8 * i));
    }
    put_bytes(out, bytes, width);
}

static zip_bytes pack(const zip_item *item) {
    zip_bytes packed = {0};
    if (!item->deflated) {
        put_bytes(&packed, item->bytes, item->size);
        return packed;
    }
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(1);
    packed.capacity = libdeflate_deflate_compress_bound(compressor, item->size);
    packed.bytes = malloc(packed.capacity);
    if (compressor == NULL || packed.bytes == NULL) {
        abort();
    }
    packed.size = libdeflate_deflate_compress(compressor, item->bytes, item->size, packed.bytes,
                                              packed.capacity);
    libdeflate_free_compressor(compressor);
    return packed;
}

/* What the local header and the directory's record share. */
static void put_description(zip_bytes *out, const zip_item *item, size_t packed_size) {
    const uint16_t usual_method = item->deflated ? 8 : 0;
    put_number(out, 20, 2); /* version needed */
    put_number(out, item->flags, 2);
    put_number(out, item->method != 0 ? item->method : usual_method, 2);
    put_number(out, 0x00210000, 4); /* time and date */
    put_number(out, libdeflate_crc32(0, item->bytes, item->size), 4);
    put_number(out, packed_size, 4);
    put_number(out, item->claimed_size != 0 ? item->claimed_size : item->size, 4);
    put_number(out, strlen(item->name), 2);
}

void zip_add(zip_builder *zip, const zip_item *item) {
    const zip_bytes packed = pack(item);

    put_bytes(&zip->directory, "PK\1\2\x14\3", 6); /* made on Unix */
    put_description(&zip->directory, item, packed.size);
    put_number(&zip->directory, item->extra_size, 2);
    put_number(&zip->directory, 0, 6); /* comment, disk, internal attributes */
    put_number(&zip->directory, (uint64_t)item->unix_mode << 16, 4);
    put_number(&zip->directory, zip->file.size, 4);
    put_bytes(&zip->directory, item->name, strlen(item->name));
    put_bytes(&zip->directory, item->extra, item->extra_size);

    put_bytes(&zip->file, "PK\3\4", 4);
    put_description(&zip->file, item, packed.size);
    put_number(&zip->file, 0, 2); /* no extra field */
    put_bytes(&zip->file, item->name, strlen(item->name));
    put_bytes(&zip->file, packed.bytes, packed.size);

    free(packed.bytes);
    zip->count++;
}

void zip_add_text(zip_builder *zip, const char *name, const char *text) {
    zip_add(zip, &(zip_item){.name = name, .bytes = text, .size = strlen(text), .deflated = true});
}

static void put_zip64_end(zip_builder *zip, size_t directory_start) {
    const size_t start = zip->file.size;
    put_bytes(&zip->file, "PK\6\6", 4);
    put_number(&zip->file, 44, 8);         /* the rest of this record */
    put_number(&zip->file, 0x002D002D, 4); /* versions */
    put_number(&zip->file, 0, 8);          /* disks */
    put_number(&zip->file, zip->count, 8);
    put_number(&zip->file, zip->count, 8);
    put_number(&zip->file, zip->directory.size, 8);
    put_number(&zip->file, directory_start, 8);

    put_bytes(&zip->file, "PK\6\7\0\0\0\0", 8);
    put_number(&zip->file, start, 8);
    put_number(&zip->file, 1, 4); /* disks */
}

uint8_t *zip_finish(zip_builder *zip, size_t *size) {
    const size_t directory_start = zip->file.size;
    const size_t count = zip->count < UINT16_MAX ? zip->count : UINT16_MAX;
    put_bytes(&zip->file, zip->directory.bytes, zip->directory.size);
    if (count == UINT16_MAX) {
        put_zip64_end(zip, directory_start);
    }
    put_bytes(&zip->file, "PK\5\6\0\0\0\0", 8);
    put_number(&zip->file, count, 2);
    put_number(&zip->file, count, 2);
    put_number(&zip->file, zip->directory.size, 4);
    put_number(&zip->file, directory_start, 4);
    put_number(&zip->file, 0, 2); /* no comment */

    uint8_t *bytes = zip->file.bytes;
    *size = zip->file.size;
    free(zip->directory.bytes);
    *zip = (zip_builder){0};
    return bytes;
}

const char *zip_save(zip_builder *zip, const char *name) {
    size_t size = 0;
    uint8_t *bytes = zip_finish(zip, &size);
    const char *path = scratch_write(name, bytes, size);
    free(bytes);
    return path;
}

const char *zip_of_text(const char *name, const char *key, const char *text) {
    zip_builder zip = {0};
    zip_add_text(&zip, key, text);
    return zip_save(&zip, name);
}
