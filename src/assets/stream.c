/* A stream is read on the game's own threads, so it shares nothing with the manager but its place
 * in a list. Its lock is contended only by shutdown, which takes the file away.
 *
 * The game may close a stream at any moment of that shutdown. Whichever of the two gets the lock
 * first closes the file, and whichever lets go of the stream last frees it. The manager cannot end
 * before each stream has closed its file, so a stream that has a file may still use the manager. */
#include "assets/stream.h"

#include <string.h>

#include "assets/failure.h"
#include "assets/state.h"
#include "assets/types/kinds.h"
#include "base/error.h"
#include "base/memory.h"
#include "files/key.h"

/* Decoders read in small pieces, and each visit to the disk costs two system calls. */
#define READ_AHEAD ((size_t)32 << 10)

/* One block holds this, then the bytes that were read ahead, then the key. */
struct htch_stream {
    guarded_allocator allocator; /* a copy, since the stream may outlive the manager */
    size_t allocated;
    atomic_uint references;
    atomic_bool is_shut_down;
    stream_state *list;
    list_node link;
    const char *key;
    uint64_t size, position;

    uv_mutex_t lock;     /* guards what follows */
    file_source *source; /* NULL once the file is closed */
    source_reader reader;
    uint64_t ahead_offset; /* in the file */
    size_t ahead_size, ahead_capacity;
    uint8_t ahead[];
};

/* --- Opening --- */

/* A stream that on_read itself opens is not asked about, or that would never end. */
static htch_status ask_on_read(htch_assets *assets, const char *key) {
    const loader_state *loader = &assets->loader;
    if (loader->on_read == NULL || assets->streams.is_asking) {
        return HTCH_OK;
    }
    assets->streams.is_asking = true;
    const call_scope outer = htch__guard_enter(&assets->call_guard, SCOPE_RESOURCE_HOOK);
    const htch_status status = loader->on_read(key, loader->on_read_user);
    htch__guard_leave(&assets->call_guard, outer);
    assets->streams.is_asking = false;
    if (status == HTCH_NOT_LOADED) {
        htch__error_set("on_read holds its read, and a stream cannot wait for that");
    } else if (status != HTCH_OK) {
        htch__error_set("on_read failed its read with \"%s\"", htch_status_name(status));
    }
    return status;
}

/* On success the stream owns `source` and `reader`. */
static htch_status create(htch_assets *assets, file_source *source, const source_reader *reader,
                          htch_stream **out) {
    const char *key = htch__source_key(source);
    const size_t key_size = strlen(key) + 1;
    const size_t capacity = reader->size < READ_AHEAD ? (size_t)reader->size : READ_AHEAD;
    const size_t allocated = sizeof(htch_stream) + capacity + key_size;
    htch_stream *stream = htch__alloc(&assets->guard.outer, allocated);
    if (stream == NULL) {
        return HTCH_NO_MEMORY;
    }
    *stream = (htch_stream){
        .allocated = allocated,
        .list = &assets->streams,
        .size = reader->size,
        .source = source,
        .reader = *reader,
        .ahead_capacity = capacity,
    };
    if (uv_mutex_init(&stream->lock) != 0) {
        htch__free(&assets->guard.outer, stream, allocated);
        return htch__no_memory();
    }
    stream->key = memcpy(stream->ahead + capacity, key, key_size);
    htch__guard_allocator(&stream->allocator, htch__assets_base_allocator(assets));
    atomic_init(&stream->references, 1);
    atomic_init(&stream->is_shut_down, false);
    uv_mutex_lock(&stream->list->lock);
    htch__list_push(&stream->list->open, &stream->link);
    uv_mutex_unlock(&stream->list->lock);
    *out = stream;
    return HTCH_OK;
}

static htch_status open_reader(source_reader *reader, const file_source *source) {
    const htch_status status = htch__reader_open(reader, source);
    if (status == HTCH_TOO_LARGE) {
        htch__error_set("%s, and is compressed: store it in a zip, where it streams at any size",
                        htch_last_error());
    }
    return status;
}

static htch_status open_source(htch_assets *assets, file_source *source, htch_stream **out) {
    source_reader reader = {0};
    htch_status status = ask_on_read(assets, htch__source_key(source));
    if (status == HTCH_OK) {
        status = open_reader(&reader, source);
    }
    if (status == HTCH_OK) {
        status = create(assets, source, &reader, out);
    }
    if (htch__source_blame(source, status) != HTCH_OK) {
        htch__reader_close(&reader);
        htch__source_release(source);
    }
    return status;
}

htch_status htch_stream_open(htch_assets *assets, const char *key, htch_stream **out) {
    if (out == NULL) {
        return FAILURE(HTCH_INVALID, "%s: `out` is NULL", __func__);
    }
    *out = NULL;
    clean_key clean;
    htch_status status = htch__assets_admit_running(assets, CALL_READ, __func__);
    if (status == HTCH_OK) {
        status = htch__key_clean(key, &clean);
    }
    if (status != HTCH_OK) {
        return status;
    }
    file_source *source = NULL;
    status = htch__files_resolve(assets->files, clean.text, &source);
    if (status == HTCH_NOT_FOUND) {
        htch__failure_explain_missing(assets, htch__bytes_kind(), clean.text);
        return status;
    }
    return status == HTCH_OK ? open_source(assets, source, out) : htch__no_memory_in(clean.text);
}

/* --- Reading --- */

/* On success the stream is locked, and has its file. The flag is looked at before the lock, so that
 * a thread which reads without a pause cannot keep shutdown from getting it. */
static htch_status begin_call(htch_stream *stream, const char *function) {
    if (stream == NULL) {
        return FAILURE(HTCH_INVALID, "%s: `stream` is NULL", function);
    }
    if (htch__thread_is_sealed()) {
        return FAILURE(HTCH_INVALID, "%s cannot be called from decode or the allocator", function);
    }
    if (!atomic_load(&stream->is_shut_down)) {
        uv_mutex_lock(&stream->lock);
        if (stream->source != NULL) {
            return HTCH_OK;
        }
        uv_mutex_unlock(&stream->lock);
    }
    return FAILURE(HTCH_SHUT_DOWN, "%s: the asset manager has shut down", stream->key);
}

static htch_status end_call(htch_stream *stream, htch_status status) {
    (void)htch__source_blame(stream->source, status);
    uv_mutex_unlock(&stream->lock);
    return status;
}

static bool is_read_ahead(const htch_stream *stream, uint64_t offset) {
    return offset >= stream->ahead_offset && offset - stream->ahead_offset < stream->ahead_size;
}

/* Copies what has been read ahead at `offset`, and returns how much that was. */
static size_t take_ahead(const htch_stream *stream, uint64_t offset, uint8_t *bytes, size_t size) {
    if (!is_read_ahead(stream, offset)) {
        return 0;
    }
    const size_t skipped = (size_t)(offset - stream->ahead_offset);
    const size_t count = htch__min_size(size, stream->ahead_size - skipped);
    memcpy(bytes, stream->ahead + skipped, count);
    return count;
}

/* All `size` bytes lie inside the file. A large read goes straight to the caller's memory. */
static htch_status read_at(htch_stream *stream, uint64_t offset, uint8_t *bytes, size_t size) {
    const size_t taken = take_ahead(stream, offset, bytes, size);
    const size_t rest = size - taken;
    if (rest == 0) {
        return HTCH_OK;
    }
    htch_status status = htch__reader_seek(&stream->reader, offset + taken);
    if (status != HTCH_OK) {
        return status;
    }
    if (rest >= READ_AHEAD) {
        return htch__reader_read(&stream->reader, bytes + taken, rest, &(size_t){0});
    }
    stream->ahead_offset = offset + taken;
    status = htch__reader_read(&stream->reader, stream->ahead, stream->ahead_capacity,
                               &stream->ahead_size);
    if (status == HTCH_OK) {
        memcpy(bytes + taken, stream->ahead, rest);
    }
    return status;
}

htch_status htch_stream_read(htch_stream *stream, void *buffer, size_t size, size_t *got) {
    if (got == NULL) {
        return FAILURE(HTCH_INVALID, "%s: `got` is NULL", __func__);
    }
    *got = 0;
    if (buffer == NULL && size > 0) {
        return FAILURE(HTCH_INVALID, "%s: `buffer` is NULL, but `size` is not 0", __func__);
    }
    htch_status status = begin_call(stream, __func__);
    if (status != HTCH_OK) {
        return status;
    }
    const uint64_t rest = stream->size - stream->position;
    const size_t count = rest < size ? (size_t)rest : size;
    status = count > 0 ? read_at(stream, stream->position, buffer, count) : HTCH_OK;
    if (status == HTCH_OK) {
        stream->position += count;
        *got = count;
    }
    return end_call(stream, status);
}

htch_status htch_stream_seek(htch_stream *stream, uint64_t offset) {
    htch_status status = begin_call(stream, __func__);
    if (status != HTCH_OK) {
        return status;
    }
    status = is_read_ahead(stream, offset) ? HTCH_OK : htch__reader_seek(&stream->reader, offset);
    if (status == HTCH_OK) {
        stream->position = offset;
    }
    return end_call(stream, status);
}

uint64_t htch_stream_tell(const htch_stream *stream) {
    return stream != NULL ? stream->position : 0;
}

uint64_t htch_stream_size(const htch_stream *stream) {
    return stream != NULL ? stream->size : 0;
}

/* --- Closing --- */

/* Leaving the list comes last, because the manager may end as soon as that is empty. */
static void close_file(htch_stream *stream) {
    uv_mutex_lock(&stream->lock);
    if (stream->source != NULL) {
        htch__reader_close(&stream->reader);
        htch__source_release(stream->source);
        stream->source = NULL;
        uv_mutex_lock(&stream->list->lock);
        htch__list_remove(&stream->link);
        uv_mutex_unlock(&stream->list->lock);
    }
    uv_mutex_unlock(&stream->lock);
}

static void release(htch_stream *stream) {
    if (atomic_fetch_sub(&stream->references, 1) == 1) {
        uv_mutex_destroy(&stream->lock);
        htch__free(&stream->allocator.outer, stream, stream->allocated);
    }
}

void htch_stream_close(htch_stream *stream) {
    if (stream != NULL) {
        close_file(stream);
        release(stream);
    }
}

/* Takes a stream out of the list, with a reference for the caller. NULL if there is none. */
static htch_stream *take_open_stream(stream_state *list) {
    uv_mutex_lock(&list->lock);
    list_node *node = htch__list_pop(&list->open);
    htch_stream *stream = node != NULL ? CONTAINER_OF(node, htch_stream, link) : NULL;
    if (stream != NULL) {
        atomic_fetch_add(&stream->references, 1);
    }
    uv_mutex_unlock(&list->lock);
    return stream;
}

void htch__streams_shut_down(htch_assets *assets) {
    for (htch_stream *stream; (stream = take_open_stream(&assets->streams)) != NULL;) {
        atomic_store(&stream->is_shut_down, true);
        close_file(stream);
        release(stream);
    }
}
