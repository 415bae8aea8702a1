/* The input is two lines: a key, and a pattern or reference to use with it. */
#include <stdlib.h>
#include <string.h>

#include "files/pattern.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require(bool condition) {
    if (!condition) {
        abort();
    }
}

/* Cleaning again changes nothing, and what is clean cannot leave its mount. */
static void check_clean(const clean_key *key) {
    clean_key again;
    require(key->length == strlen(key->text));
    require(htch__key_clean(key->text, &again) == HTCH_OK && strcmp(again.text, key->text) == 0);
    htch__key_file(key->text, &again);
    require(again.text[0] != '/' && strncmp(again.text, "../", 3) != 0);
    require(strstr(again.text, "/../") == NULL && strchr(again.text, '\\') == NULL);
    folded_key folded;
    htch__key_fold(key->text, &folded);
    require(folded.length == strlen(folded.text));
}

/* A walk must be let into every folder above a match. */
static void check_pattern(const char *text, const clean_key *key) {
    key_pattern pattern;
    folded_key folded;
    htch__path_fold(key->text, key->length, &folded);
    if (htch__pattern_compile(text, &pattern) != HTCH_OK ||
        !htch__pattern_matches(&pattern, key->text, folded.text)) {
        return;
    }
    for (char *slash; (slash = strrchr(folded.text, '/')) != NULL; *slash = '\0') {
        slash[1] = '\0';
        require(htch__pattern_may_enter(&pattern, folded.text));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *first = calloc(size + 2, 1);
    if (first == NULL) {
        return 0;
    }
    memcpy(first, data, size);
    char *second = first + strcspn(first, "\n");
    *second++ = '\0';
    clean_key key;
    if (htch__key_clean(first, &key) == HTCH_OK) {
        check_clean(&key);
        check_pattern(second, &key);
        clean_key resolved;
        if (htch__key_resolve(key.text, second, &resolved) == HTCH_OK) {
            check_clean(&resolved);
        }
    }
    free(first);
    return 0;
}
