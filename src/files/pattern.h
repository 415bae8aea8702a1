/* Patterns over keys. `?` is one character and `*` any number, within one name; `**` crosses
 * folders, and followed by a slash it also matches no folder at all. Like keys, patterns ignore
 * case, normal form and the kind of slash. Nothing here allocates. */
#ifndef HTCH_FILES_PATTERN_H
#define HTCH_FILES_PATTERN_H

#include "files/key.h"

typedef struct key_pattern {
    folded_key folded;
    size_t literal_length; /* of what comes before the first wildcard */
} key_pattern;

/* NULL matches everything. Fails as htch__key_clean does. */
htch_status htch__pattern_compile(const char *text, key_pattern *out);
/* `folded` is what `path` folds to. Takes at most the product of the two lengths in time. */
bool htch__pattern_matches(const key_pattern *pattern, const char *path, const char *folded);
/* False if nothing inside the folded `folder`, which ends in a slash, can match. */
bool htch__pattern_may_enter(const key_pattern *pattern, const char *folder);

#endif
