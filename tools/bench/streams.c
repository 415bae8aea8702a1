/* A round opens a file, reads it from start to end in pieces, and closes it. The file is in the
 * system's cache, so no disk hides the cost of the CRC, and processor time is all there is. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include <hatchery/hatchery.h>

#include "inputs.h"
#include "race.h"
#include "sections.h"

#define ROUNDS 15

typedef struct listening {
    const char *path; /* to mount, or to open */
    const char *key;
    size_t size, piece;
} listening;

typedef struct listener {
    const listening *work;
    htch_assets *assets;
    uint8_t *piece;
} listener;

static void *set_up(const void *work) {
    listener *self = must_allocate(1, sizeof *self);
    self->work = work;
    self->piece = must_allocate(self->work->piece, 1);
    if (self->work->key != NULL) {
        require(htch_assets_create(NULL, &self->assets) == HTCH_OK &&
                    htch_mount(self->assets, self->work->path, NULL) == HTCH_OK,
                "mounting");
    }
    return self;
}

static void stream_round(void *state) {
    const listener *self = state;
    htch_stream *stream = NULL;
    require(htch_stream_open(self->assets, self->work->key, &stream) == HTCH_OK, "opening");
    for (size_t got = 1; got > 0;) {
        require(htch_stream_read(stream, self->piece, self->work->piece, &got) == HTCH_OK,
                "htch_stream_read");
    }
    require(htch_stream_tell(stream) == self->work->size, "reading to the end");
    htch_stream_close(stream);
}

static void fread_round(void *state) {
    const listener *self = state;
    FILE *file = fopen(self->work->path, "rb");
    require(file != NULL, "fopen");
    size_t size = 0;
    while (!feof(file) && !ferror(file)) {
        size += fread(self->piece, 1, self->work->piece, file);
    }
    require(fclose(file) == 0 && size == self->work->size, "fread");
}

static void tear_down(void *state) {
    listener *self = state;
    htch_assets_destroy(self->assets);
    free(self->piece);
    free(self);
}

static double processor_seconds(void) {
    return (double)clock() / CLOCKS_PER_SEC;
}

static void race_in_pieces(const music_files *music, size_t size, size_t piece) {
    static const runner stream = {"hatchery", set_up, stream_round, tear_down};
    static const runner plain = {"fread", set_up, fread_round, tear_down};
    const runner *const runners[] = {&stream, &stream, &plain};
    const listening stored = {music->zip, music->key, size, piece};
    const listening loose = {music->folder, music->key, size, piece};
    const listening by_path = {music->path, NULL, size, piece};
    double best[3];
    race_by(processor_seconds, runners, 3, (const void *[]){&stored, &loose, &by_path}, ROUNDS,
            best);

    char title[80];
    (void)snprintf(title, sizeof title, "Streaming a stored entry in pieces of %zu KiB",
                   piece >> 10);
    report_title(title);
    report("speed, with its CRC", (double)size / best[0] / 1e9, "GB/s", (target){0});
    report("as times a stream of the loose file", best[1] / best[0], "x", (target){AT_LEAST, 0.8});
    report("as times fread of the loose file", best[2] / best[0], "x", (target){0});
}

void bench_streams(void) {
    const size_t size = scaled((size_t)64 << 20);
    const music_files music = music_of_size(size);
    for (size_t piece = (size_t)4 << 10; piece <= (size_t)64 << 10; piece *= 4) {
        race_in_pieces(&music, size, piece);
    }
}
