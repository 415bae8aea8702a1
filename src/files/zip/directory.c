#include "files/zip/reader.h"

#include <inttypes.h>
#include <string.h>

#include "base/endian.h"
#include "base/error.h"
#include "base/memory.h"
#include "codec/deflate.h"
#include "codec/text/unicode.h"
#include "files/zip/format.h"

/* Holds the largest record: three parts of 65,535 bytes after the fixed one. */
#define WINDOW_SIZE ((size_t)256 << 10)
#define DOS_FOLDER 0x10U

/* The directory is read a piece at a time, so its claimed size costs no memory. */
typedef struct directory_window {
    const archive_storage *storage;
    uint8_t *bytes;
    size_t capacity;
    uint64_t start, end; /* of what it holds, in the file */
    uint64_t limit;      /* the directory's end */
} directory_window;

typedef struct byte_span {
    const uint8_t *bytes;
    size_t size;
} byte_span;

static htch_status damaged(const char *how) {
    return FAILURE(HTCH_BAD_DATA, "the zip's central directory is damaged: %s", how);
}

static htch_status look_at(directory_window *window, uint64_t position, size_t size,
                           const uint8_t **out) {
    const uint64_t rest = window->limit - position;
    if (size > rest) {
        return damaged("a record runs past its end");
    }
    htch_status status = HTCH_OK;
    if (position + size > window->end) {
        const size_t count = rest < window->capacity ? (size_t)rest : window->capacity;
        window->start = position;
        window->end = position + count;
        status = htch__storage_read(window->storage, position, window->bytes, count);
    }
    *out = window->bytes + (position - window->start);
    return status;
}

/* Gives the next field of that id, and moves `extra` past it. Some tools pad the fields, so what
 * does not parse is ignored. */
static byte_span next_field(byte_span *extra, uint16_t id) {
    while (extra->size >= 4 && htch__read_le16(extra->bytes + 2) <= extra->size - 4) {
        const uint8_t *header = extra->bytes;
        const byte_span field = {.bytes = header + 4, .size = htch__read_le16(header + 2)};
        *extra =
            (byte_span){.bytes = field.bytes + field.size, .size = extra->size - 4 - field.size};
        if (htch__read_le16(header) == id) {
            return field;
        }
    }
    return (byte_span){0};
}

/* The zip64 field holds, in order, only those numbers that did not fit. */
static uint64_t widen(uint32_t narrow, byte_span *field) {
    if (narrow != UINT32_MAX || field->size < sizeof(uint64_t)) {
        return narrow;
    }
    const uint64_t wide = htch__read_le64(field->bytes);
    field->bytes += sizeof wide;
    field->size -= sizeof wide;
    return wide;
}

/* The field's CRC shows whether a tool that does not know it has renamed the entry since. */
static byte_span best_name(byte_span name, byte_span extra) {
    byte_span field = next_field(&extra, ZIP_FIELD_UNICODE_PATH);
    const uint32_t crc = field.bytes != NULL ? htch__crc32(0, name.bytes, name.size) : 0;
    for (; field.bytes != NULL; field = next_field(&extra, ZIP_FIELD_UNICODE_PATH)) {
        if (field.size > 5 && field.bytes[0] == 1 && htch__read_le32(field.bytes + 1) == crc &&
            htch__utf8_is_valid((const char *)field.bytes + 5, field.size - 5)) {
            return (byte_span){.bytes = field.bytes + 5, .size = field.size - 5};
        }
    }
    return name;
}

static path_kind kind_of(const uint8_t *record, byte_span name, uint64_t size) {
    const uint32_t attributes = htch__read_le32(record + 38);
    const bool has_mode = record[5] == ZIP_HOST_UNIX || record[5] == ZIP_HOST_MACOS;
    const uint32_t kind = has_mode ? (attributes >> 16) & ZIP_MODE_KIND : 0;
    if (kind == ZIP_MODE_LINK) {
        return PATH_LINK;
    }
    const uint8_t last = name.size > 0 ? name.bytes[name.size - 1] : '/';
    const bool looks_like_folder =
        last == '\\' || kind == ZIP_MODE_FOLDER || (kind == 0 && (attributes & DOS_FOLDER) != 0);
    return last == '/' || (looks_like_folder && size == 0) ? PATH_FOLDER : PATH_FILE;
}

static htch_status add_record(archive_index *index, const uint8_t *record, uint64_t base) {
    const byte_span stored_name = {.bytes = record + ZIP_DIRECTORY_RECORD_SIZE,
                                   .size = htch__read_le16(record + 28)};
    const byte_span extra = {.bytes = stored_name.bytes + stored_name.size,
                             .size = htch__read_le16(record + 30)};
    byte_span fields = extra;
    byte_span wide = next_field(&fields, ZIP_FIELD_ZIP64);
    archive_entry entry = {.size = widen(htch__read_le32(record + 24), &wide)};
    entry.zip.packed_size = widen(htch__read_le32(record + 20), &wide);
    entry.zip.header_offset = widen(htch__read_le32(record + 42), &wide) + base;
    entry.zip.flags = (uint16_t)htch__read_le16(record + 8);
    entry.zip.method = (uint16_t)htch__read_le16(record + 10);
    entry.zip.crc = htch__read_le32(record + 16);

    const byte_span name = best_name(stored_name, extra);
    const path_kind kind = kind_of(record, name, entry.size);
    entry.is_link = kind == PATH_LINK;
    return kind == PATH_FOLDER
               ? HTCH_OK
               : htch__index_add(index, (const char *)name.bytes, name.size, &entry);
}

static htch_status check_count(const zip_directory *directory, uint64_t found) {
    /* Tools without zip64 let the count wrap round, or stop it at its largest. */
    const bool has_overflowed =
        !directory->is_zip64 && found > UINT16_MAX &&
        (directory->count == (found & UINT16_MAX) || directory->count == UINT16_MAX);
    if (found != directory->count && !has_overflowed) {
        return FAILURE(HTCH_BAD_DATA,
                       "the zip's central directory is damaged: it should have %" PRIu64
                       " entries, and has %" PRIu64,
                       directory->count, found);
    }
    return HTCH_OK;
}

static htch_status read_records(directory_window *window, const zip_directory *directory,
                                archive_index *index) {
    const htch_limits *limits = &index->volume->context->limits;
    uint64_t found = 0;
    uint64_t position = directory->start;
    while (window->limit - position >= ZIP_DIRECTORY_RECORD_SIZE) {
        const uint8_t *record = NULL;
        htch_status status = look_at(window, position, ZIP_DIRECTORY_RECORD_SIZE, &record);
        if (status != HTCH_OK) {
            return status;
        }
        if (htch__read_le32(record) != ZIP_DIRECTORY_RECORD) {
            break;
        }
        if (++found > limits->archive_entries) {
            return htch__too_many_entries(limits);
        }
        const size_t size = (size_t)ZIP_DIRECTORY_RECORD_SIZE + htch__read_le16(record + 28) +
                            htch__read_le16(record + 30) + htch__read_le16(record + 32);
        status = look_at(window, position, size, &record);
        if (status == HTCH_OK) {
            status = add_record(index, record, directory->base);
        }
        if (status != HTCH_OK) {
            return status;
        }
        position += size;
    }
    return check_count(directory, found);
}

htch_status htch__zip_read_directory(const archive_storage *storage, const zip_directory *directory,
                                     archive_index *index) {
    const htch_limits *limits = &index->volume->context->limits;
    const uint64_t size = directory->end - directory->start;
    if (directory->count > limits->archive_entries) {
        return htch__too_many_entries(limits);
    }
    if (directory->count > size / ZIP_DIRECTORY_RECORD_SIZE) {
        return damaged("it is too small for the entries that it claims");
    }
    if (!htch__index_reserve(index, (size_t)directory->count)) {
        return HTCH_NO_MEMORY;
    }
    const htch_allocator *allocator = index->arena.allocator;
    directory_window window = {
        .storage = storage,
        .capacity = size < WINDOW_SIZE ? (size_t)size : WINDOW_SIZE,
        .limit = directory->end,
    };
    window.bytes = htch__alloc(allocator, window.capacity);
    if (window.bytes == NULL) {
        return HTCH_NO_MEMORY;
    }
    const htch_status status = read_records(&window, directory, index);
    htch__free(allocator, window.bytes, window.capacity);
    return status;
}
