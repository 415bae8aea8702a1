/** @file
 * Reads a file in parts, without loading it: music and video, from a folder or an archive.
 *
 * The thread that owns the asset manager opens a stream. After that any thread may use it, one at a
 * time. A read never waits for the manager or for another stream.
 */
#ifndef HATCHERY_STREAM_H
#define HATCHERY_STREAM_H

#include <hatchery/assets.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct htch_stream htch_stream;

/** Opens the file that `key` leads to now, whatever its type. The stream keeps that file through an
 * unmount, a put or a reload. A folder's file or a stored zip entry takes constant memory, whatever
 * its size. A compressed one is unpacked whole, by the first read (in a 7z, by this call), and past
 * `file_size` it is HTCH_TOO_LARGE. The caller owns `*out`, which is NULL on failure, and frees it
 * with htch_stream_close(). Call from: top level, a callback or a resource hook. */
HTCH_API htch_status htch_stream_open(htch_assets *assets, const char *key, htch_stream **out);

/** Reads up to `size` bytes, and blocks while the disk does. `*got` is less than `size` only at the
 * end of the file, where it is 0. After a failure it is 0 too, and the position has not moved.
 * Returns HTCH_BAD_DATA for a zip entry that does not match its CRC, which shows at the latest when
 * it has been read from start to end. Returns HTCH_IO_ERROR if the file has been overwritten or cut
 * short, and HTCH_SHUT_DOWN once htch_assets_destroy() has begun.
 * Call from: any thread, but not from `decode` or the allocator. */
HTCH_API htch_status htch_stream_read(htch_stream *stream, void *buffer, size_t size, size_t *got);

/** Moves to `offset` bytes from the start. Past htch_stream_size() it is HTCH_INVALID.
 * Call from: any thread, but not from `decode` or the allocator. */
HTCH_API htch_status htch_stream_seek(htch_stream *stream, uint64_t offset);

/** Returns the offset of the next read, or 0 for NULL. Call from: any thread. */
HTCH_API uint64_t htch_stream_tell(const htch_stream *stream);

/** Returns the file's unpacked size when it was opened, or 0 for NULL. Call from: any thread. */
HTCH_API uint64_t htch_stream_size(const htch_stream *stream);

/** Frees a stream, also during or after htch_assets_destroy(): the manager's `allocator` must last
 * until then. NULL is harmless. Call from: any thread, but not from the allocator. */
HTCH_API void htch_stream_close(htch_stream *stream);

#ifdef __cplusplus
}
#endif

#endif
