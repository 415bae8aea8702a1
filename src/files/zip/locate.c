/* A zip is found from its end record, which anything may follow and precede. Its signature can also
 * turn up in a comment, in a program, or in a zip stored inside a zip whose own end is lost. So
 * each candidate, from the last, must lead to a directory and must not be part of something larger.
 */
#include "files/zip/reader.h"

#include <string.h>

#include "base/endian.h"
#include "base/error.h"
#include "base/memory.h"
#include "files/zip/format.h"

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
