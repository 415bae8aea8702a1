/* Which files a pack takes, and which it leaves out. */
#ifndef HTCH_CLI_PACK_PLAN_H
#define HTCH_CLI_PACK_PLAN_H

#include "command.h"
#include "string_set.h"

/* Each set holds keys of files, in their own spelling. */
typedef struct pack_plan {
    string_set files;
    string_set excluded;  /* all that match an --exclude */
    string_set leftovers; /* of editors, if a whole mount is packed; some may be in `files` too */
    string_set needed;    /* named on the command line, or referred to by what is packed */
} pack_plan;

/* Whatever is wrong fails the session. */
void htch__plan_pack(session *tool, pack_plan *plan);
void htch__pack_plan_free(pack_plan *plan);

#endif
