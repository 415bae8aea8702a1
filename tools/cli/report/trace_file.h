/* Reads a trace an event at a time, so that its length does not matter. */
#ifndef HTCH_CLI_TRACE_FILE_H
#define HTCH_CLI_TRACE_FILE_H

#include "codec/json/value.h"

/* `event` is a JSON object that is good during the call. A failure sets the last error. */
typedef htch_status trace_visitor(const value *event, void *user);

/* A file that stops early, even within an event, is no failure: `*is_cut` then says so. A message
 * begins with the path, and the line if there is one. */
htch_status htch__trace_file_read(const char *path, trace_visitor *visit, void *user, bool *is_cut);

#endif
