#include "os/program.h"

#include <signal.h>
#include <stddef.h>
#include <unistd.h>

static struct sigaction old_file_size_action;

bool htch__program_begin(int count, char **arguments) {
    (void)count;
    (void)arguments;
    /* A limit on file size then fails the write, and pack can remove its temporary file. */
    (void)sigaction(SIGXFSZ, &(struct sigaction){.sa_handler = SIG_IGN}, &old_file_size_action);
    return true;
}

void htch__program_end(void) {
    (void)sigaction(SIGXFSZ, &old_file_size_action, NULL);
}

bool htch__program_can_show_color(void) {
    return isatty(STDERR_FILENO) == 1;
}
