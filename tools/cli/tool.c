/* The command-line tool. It reaches the asset manager and worlds through the public API alone. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "arguments.h"
#include "os/program.h"
#include "os/standard_streams.h"
#include "terminal.h"

#define EXIT_USAGE 2

static int serve(const request *asked) {
    if (asked->has[OPTION_HELP]) {
        htch__print_help(asked->command);
    } else if (asked->has[OPTION_VERSION]) {
        printf("hatchery %s\n", htch_version());
    } else if (!htch__session_run(asked)) {
        return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}

static int suggest_help(const command *topic) {
    (void)fprintf(stderr, "Usage and an example: hatchery %s%s--help\n",
                  topic != NULL ? topic->name : "", topic != NULL ? " " : "");
    return EXIT_USAGE;
}

int program_main(int argc, char **argv) {
    if (htch__reserve_standard_streams() != HTCH_OK) {
        htch__print_error("a standard stream is closed, and nothing can take its place");
        return EXIT_FAILURE;
    }
    request asked;
    const bool is_understood = htch__request_parse(argc, argv, &asked);
    const int status = is_understood ? serve(&asked) : suggest_help(asked.command);
    htch__request_free(&asked);

    errno = 0;
    if (fflush(stdout) != 0 || ferror(stdout)) {
        htch__print_error("cannot write to stdout: %s",
                          errno != 0 ? strerror(errno) : "a write failed");
        return EXIT_FAILURE;
    }
    return status;
}
