/* The signals that a failed write raises on POSIX. */
#ifndef HTCH_OS_SIGNALS_H
#define HTCH_OS_SIGNALS_H

/* On the calling thread, a write past the limit on file size or into a closed pipe then fails,
 * where it would have ended the process. It is for the library's own threads. */
void htch__block_write_signals(void);

#endif
