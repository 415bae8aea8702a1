#include "keys.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "text.h"

static bool ends_with(const char *key, const char *end, const char *extension) {
    const size_t length = strlen(extension);
    if ((size_t)(end - key) < length) {
        return false;
    }
    const char *tail = end - length;
    for (size_t i = 0; i < length; i++) {
        if (tolower((unsigned char)tail[i]) != extension[i]) {
            return false;
        }
    }
    return true;
}

static bool ends_like_sheet(const char *key, const char *end) {
    return ends_with(key, end, ".json") || ends_with(key, end, ".xml");
}

const char *key_fragment(const char *key) {
    const char *at = key;
    while (*at != '\0' && !(*at == '#' && ends_like_sheet(key, at))) {
        at++;
    }
    return at;
}

bool key_may_be_sheet(const char *key) {
    return ends_like_sheet(key, key_fragment(key));
}

bool key_has_type(const session *tool, const char *key, const char *type) {
    const char *actual = htch_key_type(tool->assets, key);
    return actual != NULL && strcmp(actual, type) == 0;
}

typedef struct matches {
    string_set *keys;
    const char *fragment; /* follows each match: "*.json#idle" is that sprite of every sheet */
    size_t count;
} matches;

static bool add_match(const char *file, void *user) {
    matches *found = user;
    text key = {0};
    text_add(&key, "%s%s", file, found->fragment);
    string_set_add(found->keys, key.chars, NULL);
    free(key.chars);
    found->count++;
    return true;
}

static void select_operand(session *tool, const char *operand, string_set *keys) {
    matches found = {.keys = keys, .fragment = key_fragment(operand)};
    const size_t file_length = (size_t)(found.fragment - operand);
    if (strcspn(operand, "*?") >= file_length) {
        string_set_add(keys, operand, NULL);
        return;
    }
    text pattern = {0};
    text_add_bytes(&pattern, operand, file_length);
    const htch_status status = htch_list(tool->assets, pattern.chars, add_match, &found);
    if (session_check(tool, operand, status) && found.count == 0) {
        text error = {0};
        text_add(&error, "no key matches \"%s\" (* stays inside one folder, ** crosses them)",
                 pattern.chars);
        session_fail(tool, "key", operand, HTCH_NOT_FOUND, error.chars);
        free(error.chars);
    }
    free(pattern.chars);
}

void select_all_keys(session *tool, string_set *keys) {
    matches found = {.keys = keys, .fragment = ""};
    session_check(tool, "**", htch_list(tool->assets, NULL, add_match, &found));
}

void select_keys(session *tool, string_set *keys) {
    if (tool->request->operand_count == 0) {
        select_all_keys(tool, keys);
    }
    for (size_t i = 0; i < tool->request->operand_count; i++) {
        select_operand(tool, tool->request->operands[i], keys);
    }
}
