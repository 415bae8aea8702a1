/* A file to stream, TRACK_KEY, from each kind of source. */
#ifndef HTCH_SUPPORT_TRACK_H
#define HTCH_SUPPORT_TRACK_H

#include <hatchery/stream.h>

#define TRACK_KEY "music/Theme.ogg"
#define TRACK_SIZE ((size_t)300007)
/* The scratch folder or archive that holds it. */
#define TRACK_MOUNT "album"

enum {
    TRACK_LOOSE,
    TRACK_STORED,
    TRACK_PAK,
    TRACK_DEFLATED,
    TRACK_PUT,
    TRACK_KINDS
};

/* Bytes that do not repeat, and that Deflate cannot shrink. */
void fill_with_noise(uint8_t *bytes, size_t size);
/* TRACK_SIZE of them, once the track has been provided. */
const uint8_t *track_bytes(void);

/* Mounts or puts it. `damage` is added to a byte in the middle of an archive. */
void provide_track(htch_assets *assets, int kind, uint8_t damage);
htch_stream *open_track(htch_assets *assets);

/* Reads `size` bytes at the stream's position. Bytes, a count or a new position that are not the
 * track's end the program, so any thread may call it. */
htch_status read_track(htch_stream *stream, size_t size);
/* The same in pieces of that size, until the end or a failure. */
htch_status read_rest_of_track(htch_stream *stream, size_t piece);

#endif
