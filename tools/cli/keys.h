/* From the keys and patterns on the command line to a list of keys. */
#ifndef HTCH_CLI_KEYS_H
#define HTCH_CLI_KEYS_H

#include "base/buffer.h"
#include "command.h"
#include "string_set.h"

/* Adds each literal key as it stands, and each pattern's matches, sorted; with neither, everything.
 * A pattern that matches nothing fails the session. A file that no key can name gets a warning. */
void htch__select_keys(session *tool, string_set *keys);
/* The same, with no warning for a file that is in `mentioned`. Each warning adds its file to that.
 */
void htch__select_keys_after(session *tool, string_set *mentioned, string_set *keys);
/* It gives no warning. */
void htch__select_all_keys(session *tool, string_set *keys);
/* Adds the files that match, also those that no key can name, and returns how many do. */
size_t htch__select_matches(session *tool, const char *pattern, string_set *files);

bool htch__key_is_pattern(const char *operand);
/* Where the "#name" of a sprite's key starts, or the end of any other key. */
const char *htch__fragment_of(const char *key);
bool htch__key_has_type(const session *tool, const char *key, const char *type);
/* The file behind `key` in its own spelling, or NULL. It is good until the next such call. */
const char *htch__file_of(const session *tool, const char *key);
bool htch__has_file_of(const session *tool, const string_set *files, const char *key);
/* Whether the key has a scene's extension. Other programs use that for files of their own. */
bool htch__key_may_be_scene(const session *tool, const char *key);
/* Whether its file also has the word that marks a scene, however broken it is. */
bool htch__key_mentions_scene(const session *tool, const char *key);

/* The file without its zero bytes, so that it spells ASCII words also in UTF-16. The caller frees
 * it. It is empty if the file cannot be read. */
byte_buffer htch__file_as_ascii(const session *tool, const char *key);

#endif
