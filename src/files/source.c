#include "files/source_internal.h"

#include <string.h>

#include "base/error.h"
#include "base/memory.h"

/* One block holds this, then the key, then the detail. */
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

static file_source *create(const htch_allocator *allocator, const char *key, const void *detail,
                           size_t detail_size) {
    const size_t key_size = strlen(key) + 1;
    const size_t allocated = sizeof(file_source) + key_size + detail_size + 1;
    file_source *source = htch__alloc(allocator, allocated);
    if (source == NULL) {
        return NULL;
    }
    char *own_detail = source->key + key_size;
    *source = (file_source){.allocator = allocator, .allocated = allocated, .detail = own_detail};
    atomic_init(&source->references, 1);
    memcpy(source->key, key, key_size);
    if (detail_size > 0) {
        memcpy(own_detail, detail, detail_size);
    }
    own_detail[detail_size] = '\0';
    return source;
}

file_source *htch__source_of_file(file_volume *volume, uint64_t origin, const char *key,
                                  const found_file *file) {
    const char *detail = file->flaw != HTCH_OK ? htch_last_error() : file->handle.text;
    file_source *source = create(volume->allocator, key, detail, strlen(detail));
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
                                   const char *key, const void *bytes, size_t size) {
    file_source *source = create(allocator, key, bytes, size);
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

const char *htch__source_mount(const file_source *source) {
    return source->volume != NULL ? source->volume->name : PUT_MOUNT_NAME;
}

uint64_t htch__source_size(const file_source *source) {
    return source->size;
}

source_identity htch__source_identity(const file_source *source) {
    return source->identity;
}

bool htch__source_is_loose_file(const file_source *source, uint64_t stamp) {
    const bool is_loose = source->volume != NULL && source->volume->is_folder;
    return is_loose && source->flaw == HTCH_OK && source->identity.version == stamp;
}

bool htch__source_is_flawed(const file_source *source) {
    return source->flaw != HTCH_OK;
}

static htch_status copy_put(const file_source *source, file_bytes *out) {
    const size_t size = (size_t)source->size;
    out->bytes = htch__alloc(source->allocator, size + 1);
    if (out->bytes == NULL) {
        return HTCH_NO_MEMORY;
    }
    memcpy(out->bytes, source->detail, size + 1);
    out->size = size;
    return HTCH_OK;
}

htch_status htch__source_read(const file_source *source, size_t limit, file_bytes *out) {
    *out = (file_bytes){0};
    if (source->flaw != HTCH_OK) {
        return FAILURE(source->flaw, "%s", source->detail);
    }
    const file_volume *volume = source->volume;
    const size_t most = volume != NULL ? htch__min_size(limit, volume->limits->file_size) : limit;
    /* Before it is opened, which in a 7z already unpacks it. */
    const htch_status status = htch__check_file_size(source->size, most);
    if (status != HTCH_OK) {
        return status;
    }
    return volume != NULL ? htch__volume_read(volume, source->detail, most, out)
                          : copy_put(source, out);
}
