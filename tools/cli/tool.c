/* The command-line tool. It reaches the asset manager and worlds through the public API alone. */
#include <hatchery/tool.h>

#include <errno.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "arguments.h"
#include "os/program.h"
#include "os/standard_streams.h"
#include "terminal.h"

static int serve(const request *asked) {
    if (asked->has[OPTION_HELP]) {
        htch__print_help(asked->command);
    } else if (asked->has[OPTION_VERSION]) {
        printf("hatchery %s\n", htch_version());
    } else {
        return htch__session_run(asked);
    }
    return EXIT_SUCCESS;
}

static void suggest_help(const command *topic) {
    (void)fprintf(stderr, "Usage and an example: %s %s%s--help\n", htch__program_name(),
                  topic != NULL ? topic->name : "", topic != NULL ? " " : "");
}

static int run(int argc, char **argv, game_setup setup) {
    if (htch__reserve_standard_streams() != HTCH_OK) {
        htch__print_error("a standard stream is closed, and nothing can take its place");
        return EXIT_FAILURE;
    }
    request asked;
    const bool is_understood = htch__arguments_parse(argc, argv, &asked);
    asked.setup = setup;
    const int status = is_understood ? serve(&asked) : EXIT_USAGE;
    if (status == EXIT_USAGE) {
        suggest_help(asked.command);
    }
    htch__arguments_free(&asked);

    errno = 0;
    if (fflush(stdout) != 0 || ferror(stdout)) {
        htch__print_error("cannot write to stdout: %s",
                          errno != 0 ? strerror(errno) : "a write failed");
        return EXIT_FAILURE;
    }
    return status;
}

int htch_tool_main(int argc, char **argv,
                   bool (*setup)(htch_assets *assets, htch_world *world, void *user), void *user) {
    /* The caller's array is left as it is, and need not end with NULL. */
    char **arguments = (char **)htch__array_new(argc > 0 ? (size_t)argc + 1 : 1, sizeof(char *));
    int count = 0;
    for (; argv != NULL && count < argc && argv[count] != NULL; count++) {
        arguments[count] = argv[count];
    }
    /* A game's main may have set a locale, whose decimal comma would break JSON and options. */
    char *game_locale = htch__copy_of(setlocale(LC_NUMERIC, NULL));
    (void)setlocale(LC_NUMERIC, "C");
    int status = EXIT_FAILURE;
    if (htch__program_begin(count, arguments)) {
        htch__program_set_name(setup != NULL ? arguments[0] : NULL);
        status = run(count, arguments, (game_setup){setup, user});
    } else {
        htch__print_error("out of memory");
    }
    htch__program_end();
    (void)setlocale(LC_NUMERIC, game_locale);
    free(game_locale);
    free((void *)arguments);
    return status;
}
