#include "files/zip/writer.h"

#include <string.h>

#include "base/endian.h"
#include "base/error.h"
#include "base/memory.h"
#include "codec/deflate.h"
#include "files/zip/format.h"

#define VERSION_PLAIN 20U
#define VERSION_ZIP64 45U
#define MADE_BY (ZIP_HOST_UNIX << 8 | VERSION_ZIP64)
#define FIRST_OF_JANUARY_1980 0x00210000U
#define FILE_ATTRIBUTES ((ZIP_MODE_FILE | 0644U) << 16)
#define LEAST_SAVING_PERCENT 5U

typedef struct written_entry {
    const char *name;
    uint64_t size, packed_size, offset;
    uint32_t crc;
    uint16_t method;
    bool has_wide_sizes, has_wide_offset;
} written_entry;

static void put(byte_buffer *out, uint64_t value, size_t width) {
    uint8_t *bytes = htch__buffer_extend(out, width);
    for (size_t i = 0; bytes != NULL && i < width; i++) {
        bytes[i] = (uint8_t)(value >> (8 * i));
    }
}

/* Of the zip64 field, with its own header. */
static size_t field_size(const written_entry *entry, bool with_offset) {
    const size_t size = (entry->has_wide_sizes ? 16U : 0U) + (with_offset ? 8U : 0U);
    return size > 0 ? size + 4 : 0;
}

static void put_name_and_field(byte_buffer *out, const written_entry *entry, bool with_offset) {
    htch__buffer_text(out, entry->name);
    const size_t size = field_size(entry, with_offset);
    if (size > 0) {
        put(out, ZIP_FIELD_ZIP64, 2);
        put(out, size - 4, 2);
    }
    if (entry->has_wide_sizes) {
        put(out, entry->size, 8);
        put(out, entry->packed_size, 8);
    }
    if (with_offset) {
        put(out, entry->offset, 8);
    }
}

/* What the local header and the directory's record share. */
static void put_description(byte_buffer *out, const written_entry *entry, bool with_offset) {
    put(out, entry->has_wide_sizes || entry->has_wide_offset ? VERSION_ZIP64 : VERSION_PLAIN, 2);
    put(out, ZIP_FLAG_UTF8, 2);
    put(out, entry->method, 2);
    put(out, FIRST_OF_JANUARY_1980, 4);
    put(out, entry->crc, 4);
    put(out, entry->has_wide_sizes ? UINT32_MAX : entry->packed_size, 4);
    put(out, entry->has_wide_sizes ? UINT32_MAX : entry->size, 4);
    put(out, strlen(entry->name), 2);
    put(out, field_size(entry, with_offset), 2);
}

static void put_record(byte_buffer *out, const written_entry *entry) {
    put(out, ZIP_DIRECTORY_RECORD, 4);
    put(out, MADE_BY, 2);
    put_description(out, entry, entry->has_wide_offset);
    put(out, 0, 6); /* no comment, the first disk, no internal attributes */
    put(out, FILE_ATTRIBUTES, 4);
    put(out, entry->has_wide_offset ? UINT32_MAX : entry->offset, 4);
    put_name_and_field(out, entry, entry->has_wide_offset);
}

static written_entry stored_entry(const zip_writer *writer, const char *name, uint64_t size,
                                  uint32_t crc) {
    return (written_entry){
        .name = name,
        .size = size,
        .packed_size = size,
        .offset = writer->file.size,
        .crc = crc,
        .method = ZIP_STORED,
        .has_wide_sizes = size >= writer->zip64_from,
        .has_wide_offset = writer->file.size >= writer->zip64_from,
    };
}

static htch_status write_header(zip_writer *writer, const written_entry *entry) {
    byte_buffer *header = &writer->header;
    header->size = 0;
    put(header, ZIP_LOCAL_HEADER, 4);
    put_description(header, entry, false);
    put_name_and_field(header, entry, false);
    put_record(&writer->directory, entry);
    writer->count++;
    if (header->failed || writer->directory.failed) {
        return htch__no_memory();
    }
    return htch__new_file_write(&writer->file, header->bytes, header->size);
}

static htch_status write_entry(zip_writer *writer, const written_entry *entry, const void *packed) {
    const htch_status status = write_header(writer, entry);
    return status == HTCH_OK ? htch__zip_writer_append(writer, packed, (size_t)entry->packed_size)
                             : status;
}

htch_status htch__zip_writer_open(zip_writer *writer, const htch_allocator *allocator,
                                  const char *path) {
    *writer = (zip_writer){
        .directory = {.allocator = allocator},
        .header = {.allocator = allocator},
        .zip64_from = UINT32_MAX,
    };
    return htch__new_file_open(&writer->file, allocator, path);
}

bool htch__zip_is_worth_deflating(uint64_t size, uint64_t packed_size) {
    return packed_size < size && (size - packed_size) * 100 >= size * LEAST_SAVING_PERCENT;
}

htch_status htch__zip_writer_add(zip_writer *writer, const char *name, const void *bytes,
                                 size_t size, bool may_deflate) {
    written_entry entry = stored_entry(writer, name, size, htch__crc32(0, bytes, size));
    if (!may_deflate || size < 2) {
        return write_entry(writer, &entry, bytes);
    }
    const htch_allocator *allocator = writer->directory.allocator;
    void *packed = htch__alloc(allocator, size - 1);
    if (packed == NULL) {
        return HTCH_NO_MEMORY;
    }
    size_t packed_size = 0;
    htch_status status = htch__deflate(bytes, size, packed, size - 1, &packed_size);
    if (packed_size > 0 && htch__zip_is_worth_deflating(size, packed_size)) {
        entry.method = ZIP_DEFLATED;
        entry.packed_size = packed_size;
    }
    if (status == HTCH_OK) {
        status = write_entry(writer, &entry, entry.method == ZIP_DEFLATED ? packed : bytes);
    }
    htch__free(allocator, packed, size - 1);
    return status;
}

htch_status htch__zip_writer_begin(zip_writer *writer, const char *name, uint64_t size,
                                   uint32_t crc) {
    const written_entry entry = stored_entry(writer, name, size, crc);
    return write_header(writer, &entry);
}

htch_status htch__zip_writer_append(zip_writer *writer, const void *bytes, size_t size) {
    return htch__new_file_write(&writer->file, bytes, size);
}

static void put_zip64_end(byte_buffer *out, uint64_t count, uint64_t offset, uint64_t size) {
    put(out, ZIP64_END, 4);
    put(out, ZIP64_END_SIZE - 12, 8);
    put(out, MADE_BY, 2);
    put(out, VERSION_ZIP64, 2);
    put(out, 0, 8); /* the first disk, twice */
    put(out, count, 8);
    put(out, count, 8);
    put(out, size, 8);
    put(out, offset, 8);

    put(out, ZIP64_LOCATOR, 4);
    put(out, 0, 4); /* the first disk */
    put(out, offset + size, 8);
    put(out, 1, 4); /* of one */
}

htch_status htch__zip_writer_finish(zip_writer *writer) {
    byte_buffer *out = &writer->directory;
    const uint64_t offset = writer->file.size;
    const uint64_t size = out->size;
    const uint64_t narrow_count = writer->count < UINT16_MAX ? writer->count : UINT16_MAX;
    const bool is_wide = offset >= writer->zip64_from || size >= writer->zip64_from;
    if (is_wide || narrow_count == UINT16_MAX) {
        put_zip64_end(out, writer->count, offset, size);
    }
    put(out, ZIP_END, 4);
    put(out, 0, 4); /* the first disk, twice */
    put(out, narrow_count, 2);
    put(out, narrow_count, 2);
    put(out, is_wide ? UINT32_MAX : size, 4);
    put(out, is_wide ? UINT32_MAX : offset, 4);
    put(out, 0, 2); /* no comment */
    if (out->failed) {
        return htch__no_memory();
    }
    const htch_status status = htch__new_file_write(&writer->file, out->bytes, out->size);
    return status == HTCH_OK ? htch__new_file_commit(&writer->file) : status;
}

void htch__zip_writer_close(zip_writer *writer) {
    htch__new_file_close(&writer->file);
    htch__buffer_free(&writer->directory);
    htch__buffer_free(&writer->header);
}

bool htch__zip_writer_made(const uint8_t start[ZIP_WRITER_MARK_SIZE]) {
    const uint32_t signature = htch__read_le32(start);
    const bool is_empty = signature == ZIP_END;
    return is_empty ||
           (signature == ZIP_LOCAL_HEADER && htch__read_le16(start + 6) == ZIP_FLAG_UTF8 &&
            htch__read_le32(start + 10) == FIRST_OF_JANUARY_1980);
}
