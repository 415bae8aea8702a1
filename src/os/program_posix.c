#include "os/program.h"

#include <signal.h>
#include <unistd.h>

bool program_can_show_color(void) {
    return isatty(STDERR_FILENO) == 1;
}

int main(int argc, char **argv) {
    /* A limit on file size then fails the write, and pack can remove its temporary file. */
    (void)signal(SIGXFSZ, SIG_IGN);
    return program_main(argc, argv);
}
