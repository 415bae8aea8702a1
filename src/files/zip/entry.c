#include "files/zip/reader.h"

#include <inttypes.h>

#include "base/endian.h"
#include "base/error.h"
#include "base/memory.h"
#include "codec/deflate.h"
#include "files/zip/format.h"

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

htch_status htch__zip_check_entry(const archive_storage *storage, const archive_entry *entry) {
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

static htch_status find_data(const archive_storage *storage, const zip_placement *zip,
                             uint64_t *offset) {
    uint8_t header[ZIP_LOCAL_HEADER_SIZE];
    const htch_status status =
        htch__storage_read(storage, zip->header_offset, header, sizeof header);
    if (status != HTCH_OK) {
        return status;
    }
    if (htch__read_le32(header) != ZIP_LOCAL_HEADER) {
        return FAILURE(HTCH_BAD_DATA, "the entry is damaged: its local header is missing");
    }
    *offset = zip->header_offset + sizeof header + htch__read_le16(header + 26) +
              htch__read_le16(header + 28);
    return HTCH_OK;
}

static htch_status inflate_data(const archive_storage *storage, const htch_allocator *allocator,
                                const archive_entry *entry, uint64_t offset, void *bytes) {
    const uint64_t most = entry->size * 2 + PACKING_SLACK;
    const uint64_t wanted = entry->zip.packed_size < most ? entry->zip.packed_size : most;
    const size_t size = wanted < SIZE_MAX / 2 ? (size_t)wanted : SIZE_MAX / 2;
    void *packed = htch__alloc(allocator, size);
    if (packed == NULL) {
        return HTCH_NO_MEMORY;
    }
    htch_status status = htch__storage_read(storage, offset, packed, size);
    if (status == HTCH_OK) {
        status = htch__inflate(packed, size, bytes, (size_t)entry->size);
        if (status == HTCH_BAD_DATA) {
            htch__error_prepend("the entry is damaged, and cannot match its CRC: ");
        }
    }
    htch__free(allocator, packed, size);
    return status;
}

htch_status htch__zip_read_entry(const archive_storage *storage, const htch_allocator *allocator,
                                 const archive_entry *entry, void *bytes) {
    uint64_t offset = 0;
    htch_status status = find_data(storage, &entry->zip, &offset);
    if (status == HTCH_OK) {
        status = entry->zip.method == ZIP_STORED
                     ? htch__storage_read(storage, offset, bytes, (size_t)entry->size)
                     : inflate_data(storage, allocator, entry, offset, bytes);
    }
    if (status != HTCH_OK) {
        return status;
    }
    const uint32_t crc = htch__crc32(0, bytes, (size_t)entry->size);
    if (crc != entry->zip.crc) {
        return FAILURE(HTCH_BAD_DATA,
                       "the entry is damaged: its CRC is %08" PRIx32 ", not %08" PRIx32
                       "; copy or build the archive again",
                       crc, entry->zip.crc);
    }
    return HTCH_OK;
}
