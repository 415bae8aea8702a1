/** @file
 * Records what an asset manager and its worlds do, for Perfetto and for `hatchery report`.
 */
#ifndef HATCHERY_TRACE_H
#define HATCHERY_TRACE_H

#include <hatchery/assets.h>

#ifdef __cplusplus
extern "C" {
#endif

/** The most bytes in a mark's label. */
#define HTCH_MARK_MAX 4096

/** Starts to write a trace to the file at `path`, which it replaces. The trace covers every world
 * of this manager, until htch_trace_stop() or htch_assets_destroy(). Returns HTCH_IO_ERROR if the
 * file cannot be created, and HTCH_INVALID if a trace is running. A write that fails later is
 * logged, and ends the trace. Call from: top level or a callback. */
HTCH_API htch_status htch_trace_start(htch_assets *assets, const char *path);

/** Notes a moment of the game, such as "level 2", and copies the label. With no trace running it
 * does nothing, so a game can ship with its marks. Returns HTCH_TOO_LARGE for a label past
 * HTCH_MARK_MAX. Call from: top level, a callback or a resource hook. */
HTCH_API htch_status htch_trace_mark(htch_assets *assets, const char *label);

/** Ends the trace, and blocks until all of it is written. Returns HTCH_IO_ERROR if a write failed,
 * now or earlier, and HTCH_INVALID if no trace was started. Call from: top level or a callback. */
HTCH_API htch_status htch_trace_stop(htch_assets *assets);

#ifdef __cplusplus
}
#endif

#endif
