#include "files/zip/reader.h"

#include <inttypes.h>
#include <string.h>

#include "base/endian.h"
#include "base/error.h"
#include "base/memory.h"
#include "codec/deflate.h"
#include "codec/text/unicode.h"
#include "files/zip/format.h"

/* --- Finding the directory --- */

/* A zip is found from its end record, which anything may follow and precede. Its signature can also
 * turn up in a comment, in a program, or in a zip stored inside a zip whose own end is lost. So
 * each candidate, from the last, must lead to a directory and must not be part of something larger.
 */
#define SEARCH_STEP ((size_t)16 << 10)
#define TRAILING_BYTES_MAX ((uint64_t)64 << 20)
/* Further than an end record with the longest comment. */
#define NEAR_THE_END ((uint64_t)128 << 10)
#define CANDIDATES_MAX 4096
/* How far before an inner zip the header of the entry that holds it is looked for. */
#define OUTER_HEADER_MAX 2048
/* Deflate puts five bytes before data that it could not shrink. */
#define STORED_BLOCK_HEADER 5

typedef struct zip_search {
    const archive_storage *storage;
    htch_status failure; /* of any read so far */
    uint32_t first_signature;
    size_t candidates;
    bool saw_split, saw_directory, saw_near_end, saw_overflow;
} zip_search;

typedef struct end_record {
    uint64_t position; /* where the directory should end */
    uint64_t after;    /* the comment's end */
    uint64_t count, directory_size, directory_offset;
    uint32_t disk;
    bool is_zip64;
} end_record;

/* False, too, for bytes outside the file, such as at an offset that went below zero. */
static bool read_bytes(zip_search *search, uint64_t offset, void *bytes, size_t size) {
    if (search->failure != HTCH_OK || !htch__storage_holds(search->storage, offset, size)) {
        return false;
    }
    search->failure = htch__storage_read(search->storage, offset, bytes, size);
    return search->failure == HTCH_OK;
}

static uint32_t signature_at(zip_search *search, uint64_t offset) {
    uint8_t bytes[4];
    return read_bytes(search, offset, bytes, sizeof bytes) ? htch__read_le32(bytes) : 0;
}

static void read_zip64_end(zip_search *search, end_record *end) {
    uint8_t locator[ZIP64_LOCATOR_SIZE];
    const uint64_t locator_position = end->position - sizeof locator;
    if (!read_bytes(search, locator_position, locator, sizeof locator) ||
        htch__read_le32(locator) != ZIP64_LOCATOR) {
        return;
    }
    /* The locator's offset is wrong after a prefix, so try the usual place first. */
    uint64_t position = locator_position - ZIP64_END_SIZE;
    if (signature_at(search, position) != ZIP64_END) {
        position = htch__read_le64(locator + 8);
    }
    uint8_t record[ZIP64_END_SIZE];
    if (read_bytes(search, position, record, sizeof record) &&
        htch__read_le32(record) == ZIP64_END) {
        end->position = position;
        end->disk = htch__read_le32(record + 16);
        end->count = htch__read_le64(record + 32);
        end->directory_size = htch__read_le64(record + 40);
        end->directory_offset = htch__read_le64(record + 48);
        end->is_zip64 = true;
    }
}

static bool read_end(zip_search *search, uint64_t position, end_record *end) {
    uint8_t record[ZIP_END_SIZE];
    if (!read_bytes(search, position, record, sizeof record)) {
        return false;
    }
    *end = (end_record){
        .position = position,
        .after = position + sizeof record + htch__read_le16(record + 20),
        .disk = htch__read_le16(record + 4),
        .count = htch__read_le16(record + 10),
        .directory_size = htch__read_le32(record + 12),
        .directory_offset = htch__read_le32(record + 16),
    };
    read_zip64_end(search, end);
    return end->after <= search->storage->size;
}

static bool find_directory(zip_search *search, const end_record *end, zip_directory *out) {
    *out = (zip_directory){.end = end->position, .count = end->count, .is_zip64 = end->is_zip64};
    if (end->directory_offset > end->position) {
        return false;
    }
    if (end->directory_size <= end->position - end->directory_offset) {
        out->start = end->position - end->directory_size;
        out->base = out->start - end->directory_offset;
        if (end->count == 0 && end->directory_size == 0) {
            /* Its signature and zeros are all there is to an empty zip, so it must stand alone. */
            return out->start == 0 || (end->after == search->storage->size && out->base == 0);
        }
        if (signature_at(search, out->start) == ZIP_DIRECTORY_RECORD) {
            return true;
        }
    }
    /* The size is wrong, or something stands between the directory and its end. */
    out->start = end->directory_offset;
    out->base = 0;
    return signature_at(search, out->start) == ZIP_DIRECTORY_RECORD;
}

static bool follows_local_header(zip_search *search, uint64_t position) {
    uint8_t before[OUTER_HEADER_MAX];
    const size_t size = position < sizeof before ? (size_t)position : sizeof before;
    if (!read_bytes(search, position - size, before, size)) {
        return false;
    }
    for (size_t i = 0; i + ZIP_LOCAL_HEADER_SIZE <= size; i++) {
        const uint8_t *header = before + i;
        const size_t data =
            i + ZIP_LOCAL_HEADER_SIZE + htch__read_le16(header + 26) + htch__read_le16(header + 28);
        if (htch__read_le32(header) == ZIP_LOCAL_HEADER &&
            (data == size || data + STORED_BLOCK_HEADER == size)) {
            return true;
        }
    }
    return false;
}

static bool is_part_of_larger_zip(zip_search *search, const end_record *end, uint64_t base) {
    const uint32_t next = signature_at(search, end->after);
    if (next == ZIP_LOCAL_HEADER || next == ZIP_DIRECTORY_RECORD || next == ZIP_DESCRIPTOR) {
        return true;
    }
    if (base == 0 || signature_at(search, base - ZIP_END_SIZE) == ZIP_END) {
        return false; /* it comes first, or after another whole zip */
    }
    return search->first_signature == ZIP_LOCAL_HEADER || follows_local_header(search, base);
}

static bool is_the_end(zip_search *search, uint64_t position, zip_directory *out) {
    end_record end;
    search->candidates++;
    search->saw_near_end = search->saw_near_end || search->storage->size - position < NEAR_THE_END;
    if (!read_end(search, position, &end)) {
        return false;
    }
    if (end.disk != 0) {
        search->saw_split = search->saw_split || end.after == search->storage->size;
        return false;
    }
    search->saw_overflow = search->saw_overflow || (!end.is_zip64 && position > UINT32_MAX &&
                                                    end.after == search->storage->size);
    if (!find_directory(search, &end, out)) {
        return false;
    }
    search->saw_directory = true;
    return !is_part_of_larger_zip(search, &end, out->base);
}

static bool may_go_on(const zip_search *search) {
    return search->failure == HTCH_OK && !search->saw_split && search->candidates < CANDIDATES_MAX;
}

/* `window` holds SEARCH_STEP bytes. */
static bool search_backwards(zip_search *search, uint8_t *window, zip_directory *out) {
    const uint64_t size = search->storage->size;
    uint64_t end = size;
    while (end >= sizeof(uint32_t) && size - end < TRAILING_BYTES_MAX) {
        const size_t count = end < SEARCH_STEP ? (size_t)end : SEARCH_STEP;
        const uint64_t start = end - count;
        if (!may_go_on(search) || !read_bytes(search, start, window, count)) {
            return false;
        }
        for (size_t i = count - 3; i-- > 0;) {
            if (htch__read_le32(window + i) == ZIP_END && may_go_on(search) &&
                is_the_end(search, start + i, out)) {
                return true;
            }
        }
        end = start + 3; /* a signature may straddle two windows */
    }
    return false;
}

static htch_status explain_absence(const zip_search *search) {
    if (search->saw_split || search->first_signature == ZIP_DESCRIPTOR) {
        return FAILURE(HTCH_UNSUPPORTED, "it is one part of a split (multi-volume) zip, which is "
                                         "not supported: pack it again as one file");
    }
    if (search->saw_overflow && search->first_signature == ZIP_LOCAL_HEADER) {
        return FAILURE(HTCH_UNSUPPORTED,
                       "the zip is larger than 4 GiB but is not zip64, so its offsets have "
                       "overflowed: pack it again with a tool that writes zip64");
    }
    if (search->first_signature == ZIP_LOCAL_HEADER || search->first_signature == ZIP_END ||
        search->saw_directory) {
        return FAILURE(HTCH_BAD_DATA,
                       "the zip is cut short (truncated) or damaged: the central directory at its "
                       "end is missing; copy or download it again");
    }
    return HTCH_NOT_FOUND;
}

htch_status htch__zip_locate(const archive_storage *storage, const htch_allocator *allocator,
                             zip_directory *out) {
    uint8_t *window = htch__alloc(allocator, SEARCH_STEP);
    if (window == NULL) {
        return HTCH_NO_MEMORY;
    }
    zip_search search = {.storage = storage};
    search.first_signature = signature_at(&search, 0);
    const bool is_found = search_backwards(&search, window, out);
    htch__free(allocator, window, SEARCH_STEP);
    if (search.failure != HTCH_OK) {
        return search.failure;
    }
    out->has_false_end = !is_found && search.saw_near_end;
    return is_found ? HTCH_OK : explain_absence(&search);
}

/* --- Indexing it --- */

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

/* --- Reading an entry --- */

#define ZIP_AES 99U
/* No deflater needs more than twice a file's size and this. */
#define PACKING_SLACK 65536U

static const char *method_name(uint16_t method) {
    static const char *const names[] = {
        [1] = "Shrink",
        [2] = "Reduce",
        [3] = "Reduce",
        [4] = "Reduce",
        [5] = "Reduce",
        [6] = "Implode",
        [9] = "Deflate64",
        [10] = "Implode",
        [12] = "bzip2",
        [14] = "LZMA",
        [20] = "Zstandard (zstd)",
        [93] = "Zstandard (zstd)",
        [94] = "MP3",
        [95] = "XZ",
        [96] = "JPEG",
        [97] = "WavPack",
        [98] = "PPMd",
    };
    return method < COUNT_OF(names) && names[method] != NULL ? names[method] : "an unknown method";
}

static htch_status check_entry(const archive_storage *storage, const archive_entry *entry) {
    const zip_placement *zip = &entry->zip;
    if ((zip->flags & ZIP_FLAG_ENCRYPTED) != 0 || zip->method == ZIP_AES) {
        return FAILURE(HTCH_UNSUPPORTED,
                       "the entry is encrypted (%s), and encryption is not supported: zip it again "
                       "with no password",
                       zip->method == ZIP_AES ? "AES" : "ZipCrypto");
    }
    if (zip->method != ZIP_STORED && zip->method != ZIP_DEFLATED) {
        return FAILURE(
            HTCH_UNSUPPORTED,
            "the entry is compressed with %s (method %u), which is not supported: zip it "
            "again with Deflate",
            method_name(zip->method), (unsigned)zip->method);
    }
    if (!htch__storage_holds(storage, zip->header_offset, zip->packed_size)) {
        return FAILURE(HTCH_BAD_DATA, "the entry is damaged: it lies past the end of the archive");
    }
    const bool is_possible = zip->method == ZIP_STORED
                                 ? entry->size == zip->packed_size
                                 : entry->size <= htch__inflate_bound(zip->packed_size);
    if (!is_possible) {
        return FAILURE(HTCH_BAD_DATA,
                       "the entry is damaged: its size is false, for %" PRIu64
                       " packed bytes cannot give %" PRIu64,
                       zip->packed_size, entry->size);
    }
    /* An empty file is never read, so this is its only check. */
    if (entry->size == 0 && zip->crc != 0) {
        return FAILURE(HTCH_BAD_DATA, "the entry is damaged: its size is 0, but its CRC is not");
    }
    return HTCH_OK;
}

htch_status htch__zip_open_entry(const archive_storage *storage, served_file *file) {
    const uint64_t offset = file->entry->zip.header_offset;
    file->size = file->entry->size;
    htch_status status = check_entry(storage, file->entry);
    if (status == HTCH_OK && file->entry->zip.method != ZIP_STORED) {
        status = htch__check_file_size(file->size, file->volume->context->limits.file_size);
    }
    if (status != HTCH_OK || file->size == 0) {
        return status;
    }
    uint8_t header[ZIP_LOCAL_HEADER_SIZE];
    status = htch__storage_read(storage, offset, header, sizeof header);
    if (status != HTCH_OK) {
        return status;
    }
    if (htch__read_le32(header) != ZIP_LOCAL_HEADER) {
        return FAILURE(HTCH_BAD_DATA, "the entry is damaged: its local header is missing");
    }
    file->data_offset =
        offset + sizeof header + htch__read_le16(header + 26) + htch__read_le16(header + 28);
    return HTCH_OK;
}

static htch_status check_crc(const archive_entry *entry, uint32_t crc) {
    if (crc != entry->zip.crc) {
        return FAILURE(HTCH_BAD_DATA,
                       "the entry is damaged: its CRC is %08" PRIx32 ", not %08" PRIx32
                       "; copy or build the archive again",
                       crc, entry->zip.crc);
    }
    return HTCH_OK;
}

static htch_status unpack(const archive_storage *storage, const served_file *file, void *bytes) {
    const archive_entry *entry = file->entry;
    const uint64_t most = entry->size * 2 + PACKING_SLACK;
    const uint64_t wanted = entry->zip.packed_size < most ? entry->zip.packed_size : most;
    const size_t size = wanted < SIZE_MAX / 2 ? (size_t)wanted : SIZE_MAX / 2;
    void *packed = htch__alloc(file->allocator, size);
    if (packed == NULL) {
        return HTCH_NO_MEMORY;
    }
    htch_status status = htch__storage_read(storage, file->data_offset, packed, size);
    if (status == HTCH_OK) {
        status = htch__inflate(packed, size, bytes, (size_t)entry->size);
        if (status == HTCH_BAD_DATA) {
            htch__error_prepend("the entry is damaged, and cannot match its CRC: ");
        }
    }
    htch__free(file->allocator, packed, size);
    return status == HTCH_OK ? check_crc(entry, htch__crc32(0, bytes, (size_t)entry->size))
                             : status;
}

/* The inflater works on whole buffers, so the first read of a part unpacks all of the entry. */
static htch_status read_deflated_part(const archive_storage *storage, served_file *file,
                                      void *bytes, size_t size) {
    if (file->unpacked == NULL) {
        uint8_t *unpacked = htch__alloc(file->allocator, (size_t)file->size);
        const htch_status status =
            unpacked != NULL ? unpack(storage, file, unpacked) : HTCH_NO_MEMORY;
        if (status != HTCH_OK) {
            htch__free(file->allocator, unpacked, (size_t)file->size);
            return status;
        }
        file->unpacked = unpacked;
    }
    memcpy(bytes, file->unpacked + file->position, size);
    return HTCH_OK;
}

/* The CRC grows with each read that touches the end of what it covers, whatever seeks lie between.
 * So a track that loops pays for it once, and one that fails it fails every later read. It says
 * nothing until the entry's end, so any other read is also checked for an overwritten archive. */
static htch_status read_stored(const archive_storage *storage, served_file *file, uint8_t *bytes,
                               size_t size) {
    const uint64_t start = file->position;
    const bool is_covered_by_crc = size == file->size && file->checked_size == 0;
    htch_status status = htch__storage_read(storage, file->data_offset + start, bytes, size);
    if (status == HTCH_OK && start <= file->checked_size && file->checked_size < start + size) {
        const size_t known = (size_t)(file->checked_size - start);
        file->crc = htch__crc32(file->crc, bytes + known, size - known);
        file->checked_size = start + size;
    }
    if (status == HTCH_OK && file->checked_size == file->size) {
        status = check_crc(file->entry, file->crc);
    }
    return status == HTCH_OK && !is_covered_by_crc ? htch__storage_check_stamp(storage) : status;
}

htch_status htch__zip_read_entry(const archive_storage *storage, served_file *file, void *bytes,
                                 size_t size) {
    if (file->entry->zip.method == ZIP_STORED) {
        return read_stored(storage, file, bytes, size);
    }
    /* A load reads all of it once, and needs no copy. A sound that loops comes back for more. */
    const bool needs_no_copy = size == file->size && !file->was_unpacked;
    file->was_unpacked = true;
    return needs_no_copy ? unpack(storage, file, bytes)
                         : read_deflated_part(storage, file, bytes, size);
}
