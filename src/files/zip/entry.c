#include "files/zip/reader.h"

#include <inttypes.h>
#include <string.h>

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
 * It says nothing until the entry's end, so a part is also checked for an overwritten archive. */
static htch_status read_stored(const archive_storage *storage, served_file *file, uint8_t *bytes,
                               size_t size) {
    const uint64_t start = file->position;
    htch_status status = htch__storage_read(storage, file->data_offset + start, bytes, size);
    if (start == 0) {
        file->checked_size = 0;
        file->crc = 0;
    }
    if (status == HTCH_OK && start <= file->checked_size && file->checked_size < start + size) {
        const size_t known = (size_t)(file->checked_size - start);
        file->crc = htch__crc32(file->crc, bytes + known, size - known);
        file->checked_size = start + size;
    }
    if (status == HTCH_OK && file->checked_size == file->size) {
        status = check_crc(file->entry, file->crc);
    }
    return status == HTCH_OK && size < file->size ? htch__storage_check_unchanged(storage) : status;
}

htch_status htch__zip_read_entry(const archive_storage *storage, served_file *file, void *bytes,
                                 size_t size) {
    if (file->entry->zip.method == ZIP_STORED) {
        return read_stored(storage, file, bytes, size);
    }
    return size == file->size ? unpack(storage, file, bytes)
                              : read_deflated_part(storage, file, bytes, size);
}
