/* How a command-line program starts. It is for the tool, and no part of the library. */
#ifndef HTCH_OS_PROGRAM_H
#define HTCH_OS_PROGRAM_H

#include <stdbool.h>

/* The program defines this in place of main(). Its arguments are UTF-8, and what it writes to
 * stdout and stderr arrives byte for byte. */
int program_main(int argc, char **argv);

/* Whether stderr is a terminal that obeys escape sequences. */
bool program_can_show_color(void);

#endif
