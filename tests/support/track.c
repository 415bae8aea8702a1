#include "support/track.h"

#include <stdlib.h>
#include <string.h>

#include "base/endian.h"
#include "support/check_main.h"
#include "support/scratch.h"
#include "support/zip_builder.h"

#define PAK_HEADER_SIZE 12
#define PAK_RECORD_SIZE 64
#define PAK_NAME_SIZE 56

static uint8_t track[TRACK_SIZE];

void fill_with_noise(uint8_t *bytes, size_t size) {
    uint64_t state = 1;
    for (size_t i = 0; i < size; i++) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        bytes[i] = (uint8_t)(state >> 56);
    }
}

const uint8_t *track_bytes(void) {
    return track;
}

static uint8_t *make_pak(size_t *size) {
    *size = PAK_HEADER_SIZE + TRACK_SIZE + PAK_RECORD_SIZE;
    uint8_t *pak = calloc(1, *size);
    ck_assert_ptr_nonnull(pak);
    memcpy(pak, "PACK", sizeof "PACK");
    htch__write_le32(pak + 4, PAK_HEADER_SIZE + TRACK_SIZE);
    htch__write_le32(pak + 8, PAK_RECORD_SIZE);
    memcpy(pak + PAK_HEADER_SIZE, track, TRACK_SIZE);
    uint8_t *record = pak + PAK_HEADER_SIZE + TRACK_SIZE;
    memcpy(record, TRACK_KEY, sizeof TRACK_KEY);
    htch__write_le32(record + PAK_NAME_SIZE, PAK_HEADER_SIZE);
    htch__write_le32(record + PAK_NAME_SIZE + 4, TRACK_SIZE);
    return pak;
}

static uint8_t *make_zip(bool is_deflated, size_t *size) {
    const zip_item item = {
        .name = TRACK_KEY, .bytes = track, .size = TRACK_SIZE, .deflated = is_deflated};
    zip_builder zip = {0};
    zip_add(&zip, &item);
    return zip_finish(&zip, size);
}

void provide_track(htch_assets *assets, int kind, uint8_t damage) {
    fill_with_noise(track, TRACK_SIZE);
    if (kind == TRACK_PUT) {
        assert_ok(htch_put(assets, TRACK_KEY, track, TRACK_SIZE));
        return;
    }
    if (kind == TRACK_LOOSE) {
        scratch_write(TRACK_MOUNT "/" TRACK_KEY, track, TRACK_SIZE);
    } else {
        size_t size = 0;
        uint8_t *bytes =
            kind == TRACK_PAK ? make_pak(&size) : make_zip(kind == TRACK_DEFLATED, &size);
        bytes[size / 2] += damage;
        scratch_write(TRACK_MOUNT, bytes, size);
        free(bytes);
    }
    assert_ok(htch_mount(assets, scratch_path(TRACK_MOUNT), NULL));
}

htch_stream *open_track(htch_assets *assets) {
    htch_stream *stream = NULL;
    assert_ok(htch_stream_open(assets, TRACK_KEY, &stream));
    return stream;
}

htch_status read_track(htch_stream *stream, size_t size) {
    const size_t start = (size_t)htch_stream_tell(stream);
    const size_t rest = TRACK_SIZE - start;
    uint8_t *bytes = malloc(size);
    size_t got = SIZE_MAX;
    const htch_status status = htch_stream_read(stream, bytes, size, &got);
    const size_t whole = size < rest ? size : rest;
    if (bytes == NULL || got != (status == HTCH_OK ? whole : 0) ||
        htch_stream_tell(stream) != start + got || memcmp(bytes, track + start, got) != 0) {
        abort();
    }
    free(bytes);
    return status;
}

htch_status read_rest_of_track(htch_stream *stream, size_t piece) {
    htch_status status = HTCH_OK;
    while (status == HTCH_OK && htch_stream_tell(stream) < TRACK_SIZE) {
        status = read_track(stream, piece);
    }
    return status;
}
