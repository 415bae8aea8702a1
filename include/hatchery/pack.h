/** @file
 * Writes mounted files into one zip, to ship with a game.
 */
#ifndef HATCHERY_PACK_H
#define HATCHERY_PACK_H

#include <hatchery/assets.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct htch_pack_desc {
    const char *const *keys; /**< The files to pack, in any order. Default: all that are listed. */
    size_t key_count;
    bool cook; /**< Store each texture already decoded, under its own key, to load faster. */
} htch_pack_desc;

/** Writes a standard zip at `path`, and blocks until it is on the disk. With one version of
 * libdeflate, the same files give the same bytes. It packs exactly the keys given, not what they
 * refer to; `sheet.json#name` stands for its file. `path` may be mounted, and is never packed into
 * itself. Returns HTCH_INVALID if `path` is one of the files to pack, unless it is empty, is named
 * `*.zip` or is an earlier pack. Otherwise it returns the error of the first file that cannot be
 * read or cooked, or HTCH_IO_ERROR. After a failure, a file that was at `path` is as it was.
 * A file is stored, so that it can be streamed in constant memory, if Deflate shrinks it by under
 * 5% or if it is past `file_size`.
 * Call from: top level. */
HTCH_API htch_status htch_pack(htch_assets *assets, const char *path, const htch_pack_desc *desc);

#ifdef __cplusplus
}
#endif

#endif
