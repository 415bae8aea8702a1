/* Keeps Ctrl+C and its like from leaving the temporary file of a write behind. */
#ifndef HTCH_CLI_INTERRUPT_H
#define HTCH_CLI_INTERRUPT_H

typedef struct interrupt_guard interrupt_guard;

/* Until the guard ends, a signal to stop first removes this process's temporary files beside
 * `output`, and then ends the process as it would have. NULL if signals cannot be watched. */
interrupt_guard *htch__interrupt_guard_begin(const char *output);
/* `guard` may be NULL. */
void htch__interrupt_guard_end(interrupt_guard *guard);

#endif
