/* The command line, and the help that describes it. */
#ifndef HTCH_CLI_ARGUMENTS_H
#define HTCH_CLI_ARGUMENTS_H

#include "command.h"

/* Says what is wrong and returns false for wrong usage. Either way, free `out` afterwards. */
bool htch__arguments_parse(int argc, char **argv, request *out);
void htch__arguments_free(request *asked);

/* For one command, or for the whole tool if that is NULL. */
void htch__print_help(const command *topic);

#endif
