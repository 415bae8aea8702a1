#include "files/source.h"

#include <inttypes.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "files/archiver.h"

#define UNKNOWN_POSITION UINT64_MAX

/* One block holds this, then the key, then a put's folded key, then the detail. */
struct file_source {
    atomic_size_t references;
    const htch_allocator *allocator;
    size_t allocated;
    file_volume *volume; /* NULL for a put */
    source_identity identity;
    uint64_t size;
    htch_status flaw;
    const char *detail; /* the words of the flaw, a put's bytes, or else the volume's handle */
    char key[];
};

static file_source *create(const htch_allocator *allocator, const char *key, const char *folded,
                           const void *detail, size_t detail_size) {
    const size_t key_size = strlen(key) + 1;
    const size_t folded_size = strlen(folded) + 1;
    const size_t allocated = sizeof(file_source) + key_size + folded_size + detail_size + 1;
    file_source *source = htch__alloc(allocator, allocated);
    if (source == NULL) {
        return NULL;
    }
    char *own_detail = source->key + key_size + folded_size;
    *source = (file_source){.allocator = allocator, .allocated = allocated, .detail = own_detail};
    atomic_init(&source->references, 1);
    memcpy(source->key, key, key_size);
    memcpy(source->key + key_size, folded, folded_size);
    if (detail_size > 0) {
        memcpy(own_detail, detail, detail_size);
    }
    own_detail[detail_size] = '\0';
    return source;
}

file_source *htch__source_of_file(file_volume *volume, uint64_t origin, const char *key,
                                  const found_file *file) {
    const char *detail = file->flaw != HTCH_OK ? htch_last_error() : file->handle.text;
    file_source *source = create(volume->context->allocator, key, "", detail, strlen(detail));
    if (source != NULL) {
        source->volume = htch__volume_retain(volume);
        source->identity.origin = origin;
        source->identity.version = file->version + (uint64_t)file->flaw;
        source->size = file->size;
        source->flaw = file->flaw;
    }
    return source;
}

file_source *htch__source_of_bytes(const htch_allocator *allocator, uint64_t origin,
                                   const char *key, const char *folded, const void *bytes,
                                   size_t size) {
    file_source *source = create(allocator, key, folded, bytes, size);
    if (source != NULL) {
        source->identity.origin = origin;
        source->size = size;
    }
    return source;
}

file_source *htch__source_retain(file_source *source) {
    atomic_fetch_add_explicit(&source->references, 1, memory_order_relaxed);
    return source;
}

void htch__source_release(file_source *source) {
    if (source != NULL && atomic_fetch_sub(&source->references, 1) == 1) {
        htch__volume_release(source->volume);
        htch__free(source->allocator, source, source->allocated);
    }
}

const char *htch__source_key(const file_source *source) {
    return source->key;
}

const char *htch__source_folded_key(const file_source *put) {
    return put->key + strlen(put->key) + 1;
}

const char *htch__source_mount(const file_source *source) {
    return source->volume != NULL ? source->volume->name : PUT_MOUNT_NAME;
}

uint64_t htch__source_size(const file_source *source) {
    return source->size;
}

source_identity htch__source_identity(const file_source *source) {
    return source->identity;
}

static bool is_loose(const file_source *source) {
    return source->volume != NULL && source->volume->is_folder && source->flaw == HTCH_OK;
}

bool htch__source_is_loose_file(const file_source *source, uint64_t stamp) {
    return is_loose(source) && source->identity.version == stamp;
}

void htch__source_disk_path(const file_source *source, byte_buffer *out) {
    if (is_loose(source)) {
        htch__buffer_format(out, "%s/%s", (char *)source->volume->real_path.bytes, source->detail);
    }
}

bool htch__source_is_flawed(const file_source *source) {
    return source->flaw != HTCH_OK;
}

htch_status htch__source_blame(const file_source *source, htch_status status) {
    if (status != HTCH_OK) {
        htch__error_set("%s: %s (in %s)", source->key, htch_last_error(),
                        htch__source_mount(source));
    }
    return status;
}

htch_status htch__reader_open(source_reader *reader, const file_source *source) {
    *reader = (source_reader){.source = source, .size = source->size};
    if (source->flaw != HTCH_OK) {
        return FAILURE(source->flaw, "%s", source->detail);
    }
    const file_volume *volume = source->volume;
    /* PhysicsFS 3.2 takes an empty file in a 7z for a lack of memory. */
    if (volume == NULL || (volume->unpacks_on_open && source->size == 0)) {
        return HTCH_OK;
    }
    const size_t limit = volume->context->limits.file_size;
    htch_status status =
        volume->unpacks_on_open ? htch__check_file_size(source->size, limit) : HTCH_OK;
    if (status == HTCH_OK) {
        status = htch__archiver_open(volume, source->detail, &reader->file);
    }
    if (status != HTCH_OK) {
        return status;
    }
    const PHYSFS_sint64 length = PHYSFS_fileLength(reader->file);
    reader->size = length > 0 ? (uint64_t)length : 0;
    return length >= 0 ? HTCH_OK : htch__physfs_failure();
}

/* An archiver may give fewer bytes than it is asked for. */
static htch_status read_file(source_reader *reader, uint8_t *bytes, size_t size) {
    if (htch__physfs_check_initialised() != HTCH_OK) {
        return HTCH_IO_ERROR;
    }
    for (size_t done = 0; done < size;) {
        htch__physfs_clear_failure();
        const PHYSFS_sint64 count = PHYSFS_readBytes(reader->file, bytes + done, size - done);
        if (count <= 0) {
            return htch__physfs_failure();
        }
        done += (size_t)count;
    }
    return HTCH_OK;
}

htch_status htch__reader_read(source_reader *reader, void *bytes, size_t size, size_t *got) {
    const uint64_t rest = reader->size - reader->position;
    const size_t wanted = rest < size ? (size_t)rest : size;
    *got = 0;
    if (wanted == 0) {
        return HTCH_OK;
    }
    htch_status status = htch__reader_seek(reader, reader->position);
    if (reader->file == NULL) {
        memcpy(bytes, reader->source->detail + reader->position, wanted);
    } else if (status == HTCH_OK) {
        status = read_file(reader, bytes, wanted);
    }
    if (status != HTCH_OK) {
        reader->file_position = UNKNOWN_POSITION;
        return status;
    }
    reader->position += wanted;
    reader->file_position = reader->position;
    *got = wanted;
    return HTCH_OK;
}

static htch_status seek_file(source_reader *reader, uint64_t position) {
    if (htch__physfs_check_initialised() != HTCH_OK) {
        return HTCH_IO_ERROR;
    }
    htch__physfs_clear_failure();
    if (!PHYSFS_seek(reader->file, position)) {
        return FAILURE(HTCH_UNSUPPORTED, "its archiver cannot seek to byte %" PRIu64 ": %s",
                       position, PHYSFS_getErrorByCode(PHYSFS_getLastErrorCode()));
    }
    reader->file_position = position;
    return HTCH_OK;
}

htch_status htch__reader_seek(source_reader *reader, uint64_t position) {
    if (position > reader->size) {
        return FAILURE(HTCH_INVALID,
                       "the offset %" PRIu64 " is past the end of the file, which has %" PRIu64
                       " bytes",
                       position, reader->size);
    }
    /* Nothing is read at the very end, and the archivers of PAK and WAD refuse to go there. */
    const bool must_move =
        reader->file != NULL && position != reader->file_position && position < reader->size;
    const htch_status status = must_move ? seek_file(reader, position) : HTCH_OK;
    if (status == HTCH_OK) {
        reader->position = position;
    }
    return status;
}

/* Deinitialising PhysicsFS has closed its files. */
void htch__reader_close(source_reader *reader) {
    if (reader->file != NULL && PHYSFS_isInit()) {
        (void)PHYSFS_close(reader->file);
    }
    reader->file = NULL;
}

htch_status htch__source_read(const file_source *source, size_t limit, file_bytes *out) {
    *out = (file_bytes){0};
    const file_volume *volume = source->volume;
    const size_t most =
        volume != NULL ? htch__min_size(limit, volume->context->limits.file_size) : limit;
    /* The size is checked before the opening, which may unpack, and after, as a file may grow. */
    if (source->flaw == HTCH_OK && htch__check_file_size(source->size, most) != HTCH_OK) {
        return HTCH_TOO_LARGE;
    }
    source_reader reader;
    htch_status status = htch__reader_open(&reader, source);
    if (status == HTCH_OK) {
        status = htch__check_file_size(reader.size, most);
    }
    const size_t size = (size_t)reader.size;
    uint8_t *bytes = status == HTCH_OK ? htch__alloc(source->allocator, size + 1) : NULL;
    if (status == HTCH_OK) {
        status =
            bytes != NULL ? htch__reader_read(&reader, bytes, size, &(size_t){0}) : HTCH_NO_MEMORY;
    }
    htch__reader_close(&reader);
    if (status != HTCH_OK) {
        htch__free(source->allocator, bytes, size + 1);
        return status;
    }
    bytes[size] = '\0';
    *out = (file_bytes){.bytes = bytes, .size = size};
    return HTCH_OK;
}
