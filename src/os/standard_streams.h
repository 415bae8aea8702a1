/* A process that starts with stdin, stdout or stderr closed gives their numbers to the next files
 * it opens. libuv aborts when it closes such a descriptor, and a log line would land in the file.
 */
#ifndef HTCH_OS_STANDARD_STREAMS_H
#define HTCH_OS_STANDARD_STREAMS_H

#include <hatchery/base.h>

/* Opens the null device in place of each stream that is closed. */
htch_status htch__reserve_standard_streams(void);

#endif
