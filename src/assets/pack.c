#include <stdlib.h>
#include <string.h>

#include <hatchery/pack.h>

#include "assets/failure.h"
#include "assets/state.h"
#include "assets/types/kinds.h"
#include "base/error.h"
#include "base/memory.h"
#include "codec/deflate.h"
#include "codec/image/image.h"
#include "files/key.h"
#include "files/zip/writer.h"
#include "os/file.h"

typedef struct pack_job {
    htch_assets *assets;
    const char *path;
    bool cook;
    uint64_t output_stamp; /* of the file that is at `path` now */
    file_source **sources;
    size_t count, capacity;
    htch_status listing_status;
    zip_writer writer;
} pack_job;

/* --- Choosing the files --- */

/* Many formats are zips inside, such as Krita's, so not every zip may be taken for a pack. */
static bool is_earlier_pack(const char *path) {
    int descriptor = NO_DESCRIPTOR;
    file_facts facts;
    uint8_t start[ZIP_WRITER_MARK_SIZE];
    const bool is_pack = htch__file_open(path, true, &descriptor, &facts) == 0 &&
                         htch__file_read(descriptor, 0, start, sizeof start) == 0 &&
                         htch__zip_writer_made(start);
    (void)htch__file_close(&descriptor);
    return is_pack;
}

/* The output is also one of the files to pack. It is left out if replacing it loses nothing that
 * the caller could have meant to keep. */
static htch_status check_replaceable(const pack_job *job, const file_source *source) {
    const char *key = htch__source_key(source);
    if (htch__source_size(source) == 0 || htch__key_has_extension(key, ".zip") ||
        is_earlier_pack(job->path)) {
        return HTCH_OK;
    }
    return FAILURE(HTCH_INVALID,
                   "%s: the output would destroy the input \"%s\"; choose another path", job->path,
                   key);
}

static htch_status choose_file(pack_job *job, const char *key) {
    file_source **sources = htch__grow(job->assets->allocator, job->sources, &job->capacity,
                                       job->count + 1, sizeof(file_source *));
    if (sources == NULL) {
        return HTCH_NO_MEMORY;
    }
    job->sources = sources;
    file_source *source = NULL;
    htch_status status = htch__files_resolve(job->assets->files, key, &source);
    if (status == HTCH_NOT_FOUND) {
        htch__failure_explain_missing(job->assets, htch__bytes_kind(), key);
    } else if (status == HTCH_OK && htch__source_is_loose_file(source, job->output_stamp)) {
        status = check_replaceable(job, source);
        htch__source_release(source);
    } else if (status == HTCH_OK) {
        sources[job->count++] = source;
    }
    return status;
}

static bool choose_listed_file(const file_listing *file, void *user) {
    pack_job *job = user;
    job->listing_status = choose_file(job, file->key);
    return job->listing_status == HTCH_OK;
}

static htch_status choose_files(pack_job *job, const htch_pack_desc *desc) {
    htch_status status = HTCH_OK;
    if (desc->keys == NULL) {
        status = htch__files_list(job->assets->files, NULL, choose_listed_file, job);
        return status == HTCH_OK ? job->listing_status : status;
    }
    for (size_t i = 0; i < desc->key_count && status == HTCH_OK; i++) {
        clean_key key;
        status = htch__key_clean(desc->keys[i], &key);
        if (status == HTCH_OK) {
            htch__kind_file(htch__kind_of_key(job->assets, key.text), key.text, &key);
            status = choose_file(job, key.text);
        }
    }
    return status;
}

static int compare_sources(const void *a, const void *b) {
    return strcmp(htch__source_key(*(file_source *const *)a),
                  htch__source_key(*(file_source *const *)b));
}

static htch_status blame_output(const pack_job *job, htch_status status) {
    if (status != HTCH_OK) {
        htch__error_prepend("%s: ", job->path);
    }
    return status;
}

/* --- A file that is read whole --- */

static htch_status cook_texture(const htch_assets *assets, const file_bytes *file,
                                byte_buffer *cooked) {
    decoded_image image;
    htch_status status =
        htch__image_decode(assets->allocator, file->bytes, file->size, &assets->limits, &image);
    if (status == HTCH_OK) {
        status = htch__image_cook(cooked, image.pixels, image.width, image.height);
        htch__image_free(assets->allocator, &image);
    }
    return status;
}

static htch_status write_whole(pack_job *job, const file_source *source, bool cooks) {
    const htch_assets *assets = job->assets;
    const char *key = htch__source_key(source);
    byte_buffer cooked = {.allocator = assets->allocator};
    file_bytes file;
    htch_status status = htch__source_read(source, SIZE_MAX, &file);
    if (status == HTCH_OK && cooks) {
        status = cook_texture(assets, &file, &cooked);
    }
    if (status != HTCH_OK) {
        (void)htch__source_blame(source, status);
    } else if (cooks) {
        /* Stored, for inflating it would cost the time that cooking saves. */
        status = blame_output(
            job, htch__zip_writer_add(&job->writer, key, cooked.bytes, cooked.size, false));
    } else {
        status =
            blame_output(job, htch__zip_writer_add(&job->writer, key, file.bytes, file.size, true));
    }
    htch__buffer_free(&cooked);
    htch__free(assets->allocator, file.bytes, file.size + 1);
    return status;
}

/* --- A large file, such as music or a video --- */

#define PART_SIZE ((size_t)64 << 10)
#define SAMPLED_PARTS ((size_t)128)
#define LARGE_FILE (2 * SAMPLED_PARTS * PART_SIZE)

typedef struct large_file {
    source_reader reader;
    size_t part_size;
    uint8_t part[PART_SIZE], packed[PART_SIZE];
} large_file;

static htch_status read_part(large_file *file, uint64_t offset) {
    htch_status status = htch__reader_seek(&file->reader, offset);
    if (status == HTCH_OK) {
        status = htch__reader_read(&file->reader, file->part, PART_SIZE, &file->part_size);
    }
    return htch__source_blame(file->reader.source, status);
}

/* The deflater works on whole buffers, so parts from all over the file are tried first. */
static htch_status try_deflating(large_file *file, bool *is_worth_it) {
    uint64_t size = 0;
    uint64_t packed_size = 0;
    htch_status status = HTCH_OK;
    for (size_t i = 0; i < SAMPLED_PARTS && status == HTCH_OK; i++) {
        size_t packed = 0;
        status = read_part(file, file->reader.size / SAMPLED_PARTS * i);
        if (status == HTCH_OK) {
            status = htch__deflate(file->part, file->part_size, file->packed, PART_SIZE, &packed);
        }
        size += file->part_size;
        packed_size += packed > 0 ? packed : file->part_size;
    }
    *is_worth_it = htch__zip_is_worth_deflating(size, packed_size);
    return status;
}

/* The CRC stands before the bytes, so they are read twice. A write in between fails the read. */
static htch_status store_in_parts(pack_job *job, large_file *file) {
    const uint64_t size = file->reader.size;
    uint32_t crc = 0;
    htch_status status = HTCH_OK;
    for (uint64_t at = 0; at < size && status == HTCH_OK; at += PART_SIZE) {
        status = read_part(file, at);
        crc = htch__crc32(crc, file->part, file->part_size);
    }
    if (status == HTCH_OK) {
        const char *key = htch__source_key(file->reader.source);
        status = blame_output(job, htch__zip_writer_begin(&job->writer, key, size, crc));
    }
    for (uint64_t at = 0; at < size && status == HTCH_OK; at += PART_SIZE) {
        status = read_part(file, at);
        if (status == HTCH_OK) {
            status = blame_output(
                job, htch__zip_writer_append(&job->writer, file->part, file->part_size));
        }
    }
    return status;
}

/* Past file_size it is always stored, because nothing could read it if it were compressed. */
static htch_status write_large(pack_job *job, const file_source *source) {
    const htch_assets *assets = job->assets;
    large_file *file = htch__calloc(assets->allocator, 1, sizeof *file);
    if (file == NULL) {
        return htch__source_blame(source, HTCH_NO_MEMORY);
    }
    bool deflates = false;
    htch_status status = htch__source_blame(source, htch__reader_open(&file->reader, source));
    if (status == HTCH_OK && file->reader.size <= assets->limits.file_size) {
        status = try_deflating(file, &deflates);
    }
    if (status == HTCH_OK && !deflates) {
        status = store_in_parts(job, file);
    }
    htch__reader_close(&file->reader);
    htch__free(assets->allocator, file, sizeof *file);
    return status == HTCH_OK && deflates ? write_whole(job, source, false) : status;
}

/* --- The pack --- */

static htch_status write_file(pack_job *job, const file_source *source) {
    const htch_assets *assets = job->assets;
    const bool cooks =
        job->cook && htch__kind_of_key(assets, htch__source_key(source)) == htch__texture_kind();
    const bool is_large =
        htch__source_size(source) > htch__min_size(LARGE_FILE, assets->limits.file_size);
    return is_large && !cooks ? write_large(job, source) : write_whole(job, source, cooks);
}

static htch_status write_files(pack_job *job) {
    if (job->count > 1) {
        qsort(job->sources, job->count, sizeof(file_source *), compare_sources);
    }
    htch_status status =
        blame_output(job, htch__zip_writer_open(&job->writer, job->assets->allocator, job->path));
    for (size_t i = 0; i < job->count && status == HTCH_OK; i++) {
        const bool is_repeated =
            i > 0 && compare_sources(&job->sources[i - 1], &job->sources[i]) == 0;
        status = is_repeated ? HTCH_OK : write_file(job, job->sources[i]);
    }
    if (status == HTCH_OK) {
        status = blame_output(job, htch__zip_writer_finish(&job->writer));
    }
    htch__zip_writer_close(&job->writer);
    return status;
}

htch_status htch_pack(htch_assets *assets, const char *path, const htch_pack_desc *desc) {
    htch_status status = htch__assets_admit_running(assets, CALL_TOP_LEVEL, __func__);
    if (status != HTCH_OK) {
        return status;
    }
    const htch_pack_desc asked = desc != NULL ? *desc : (htch_pack_desc){0};
    if (path == NULL || path[0] == '\0') {
        return FAILURE(HTCH_INVALID, "%s: `path` is NULL or empty", __func__);
    }
    if (asked.keys == NULL && asked.key_count > 0) {
        return FAILURE(HTCH_INVALID, "%s: `keys` is NULL, but `key_count` is not 0", __func__);
    }
    file_facts output;
    (void)htch__file_examine(path, &output); /* a missing file has the stamp 0 */
    pack_job job = {
        .assets = assets, .path = path, .cook = asked.cook, .output_stamp = output.stamp};
    status = choose_files(&job, &asked);
    if (status == HTCH_OK) {
        status = write_files(&job);
    }
    for (size_t i = 0; i < job.count; i++) {
        htch__source_release(job.sources[i]);
    }
    htch__free(assets->allocator, job.sources, job.capacity * sizeof(file_source *));
    return status;
}
