/* From the keys and patterns on the command line to a list of keys. */
#ifndef HTCH_CLI_KEYS_H
#define HTCH_CLI_KEYS_H

#include "command.h"
#include "string_set.h"

/* Adds each literal key as it stands, and each pattern's matches, sorted; with neither, everything.
 * A pattern that matches nothing fails the session. */
void select_keys(session *tool, string_set *keys);
void select_all_keys(session *tool, string_set *keys);
/* Adds the files that match, and returns how many do. */
size_t select_matches(session *tool, const char *pattern, string_set *files);

bool key_is_pattern(const char *operand);
/* Where the "#name" of a sprite's key starts, or the end of any other key. */
const char *key_fragment(const char *key);
bool key_has_type(const session *tool, const char *key, const char *type);

#endif
