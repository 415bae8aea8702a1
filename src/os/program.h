/* What a command-line program needs of the system. It is for the tool's library alone. */
#ifndef HTCH_OS_PROGRAM_H
#define HTCH_OS_PROGRAM_H

#include <stdbool.h>

/* Until the end, what is written to stdout and stderr arrives byte for byte. Each of `arguments`
 * that came through main() is replaced by its UTF-8, which lasts until then too. Returns false when
 * out of memory. */
bool htch__program_begin(int count, char **arguments);
/* Puts back all that was changed. Call it after a failure too. */
void htch__program_end(void);

/* Whether stderr is a terminal that obeys escape sequences. */
bool htch__program_can_show_color(void);

#endif
