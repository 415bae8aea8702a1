/* Keys. A clean key keeps its letters and has one spelling of its path. A folded key is what two
 * keys share when they name the same file. Nothing here allocates, and any thread may call it. */
#ifndef HTCH_FILES_KEY_H
#define HTCH_FILES_KEY_H

#include <hatchery/base.h>

#include "base/limits.h"

/* Folding makes UTF-8 at most three times as long. */
#define FOLDED_KEY_MAX ((size_t)KEY_MAX * 3)

typedef struct clean_key {
    size_t length;
    char text[KEY_MAX + 1];
} clean_key;

typedef struct folded_key {
    size_t length;
    char text[FOLDED_KEY_MAX + 1];
} folded_key;

/* Turns `\` into `/` and resolves `.`, `..` and spare slashes. The `#name` of a sprite sheet stays
 * as written. HTCH_TOO_LARGE past KEY_MAX; HTCH_INVALID for a key that is NULL or empty, is not
 * UTF-8, or leaves its mount. */
htch_status htch__key_clean(const char *key, clean_key *out);
/* The same for the path of a folder or a file: it may be empty, and `#` means nothing in it. */
htch_status htch__path_clean(const char *path, size_t length, clean_key *out);

/* Cleans `reference`, found in the file `holder`. One that starts with `./` or `../` is relative to
 * that file's folder, and any other is a whole key. */
htch_status htch__key_resolve(const char *holder, const char *reference, clean_key *out);
/* Cleans `path`, which is relative to the folder of the file `holder` however it starts. */
htch_status htch__key_beside(const char *holder, const char *path, clean_key *out);

/* Folds case and normal form of a clean key. A `#name` stays as written. */
void htch__key_fold(const char *key, folded_key *out);
/* The same for a clean path, all of which is folded. */
void htch__path_fold(const char *path, size_t length, folded_key *out);

/* The `#` of `sheet.json#name` or `sheet.xml#name`. NULL in other keys, which may hold a `#`, as
 * an editor's `#level.json#` does. */
const char *htch__key_fragment(const char *key);
/* The same, or else the `#` of `sheet.atlas#name`. Such a key may also be a file's whole name,
 * which only the asset manager can tell. */
const char *htch__key_sprite_mark(const char *key);
/* A clean key without that `#name`. */
void htch__key_file(const char *key, clean_key *out);
/* What follows the last slash of a clean path. */
const char *htch__key_base_name(const char *path);
/* Whether `key` ends in `extension`, such as ".png", whatever the case of ASCII letters. */
bool htch__key_has_extension(const char *key, const char *extension);
/* Whether it ends in ".prefab" or ".prefab.json". */
bool htch__key_has_prefab_extension(const char *key);

/* Whether a reference to it is a link: "sheet.json#a.prefab" is a sprite. */
static inline bool htch__key_names_prefab(const char *key) {
    return htch__key_fragment(key) == NULL && htch__key_has_prefab_extension(key);
}

/* Whether a clean path is, or is inside, something that tools leave behind, such as `.DS_Store`. */
bool htch__path_is_litter(const char *path);

#endif
