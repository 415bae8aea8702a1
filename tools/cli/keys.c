#include "keys.h"

#include <string.h>

#include "files/key.h"
#include "terminal.h"
#include "text.h"

const char *htch__fragment_of(const char *key) {
    const char *fragment = htch__key_sprite_mark(key);
    return fragment != NULL ? fragment : key + strlen(key);
}

bool htch__key_is_pattern(const char *operand) {
    return operand + strcspn(operand, "*?") < htch__fragment_of(operand);
}

bool htch__key_has_type(const session *tool, const char *key, const char *type) {
    const char *actual = htch_key_type(tool->assets, key);
    return actual != NULL && strcmp(actual, type) == 0;
}

const char *htch__file_of(const session *tool, const char *key) {
    htch_file_info file;
    return htch_file_get_info(tool->assets, key, &file) == HTCH_OK ? file.key : NULL;
}

bool htch__has_file_of(const session *tool, const string_set *files, const char *key) {
    const char *file = files->count > 0 ? htch__file_of(tool, key) : NULL;
    return file != NULL && htch__string_set_has(files, file);
}

static void append_without_zeros(const void *bytes, size_t size, void *user) {
    byte_buffer *file = user;
    htch__buffer_append(file, bytes, size);
    file->size = 0;
    for (size_t i = 0; i < size && !file->failed; i++) {
        if (file->bytes[i] != 0) {
            file->bytes[file->size++] = file->bytes[i];
        }
    }
    htch__buffer_text(file, "\n");
}

byte_buffer htch__file_as_ascii(const session *tool, const char *key) {
    byte_buffer file = new_text();
    (void)htch_file_read(tool->assets, key, append_without_zeros, &file);
    return file;
}

/* A game's type for a scene's extension claims the file, but one for all JSON does not. */
bool htch__key_may_be_scene(const session *tool, const char *key) {
    if (htch__key_has_extension(key, ".scene.json")) {
        const char *json_type = htch_key_type(tool->assets, "any.json");
        return json_type != NULL && htch__key_has_type(tool, key, json_type);
    }
    return htch__key_has_extension(key, ".scene") && htch__key_has_type(tool, key, "bytes");
}

bool htch__key_mentions_scene(const session *tool, const char *key) {
    if (!htch__key_may_be_scene(tool, key)) {
        return false;
    }
    byte_buffer file = htch__file_as_ascii(tool, key);
    const bool has_member = strstr(chars_of(&file), "hatchery_scene") != NULL;
    htch__buffer_free(&file);
    return has_member;
}

typedef struct matches {
    string_set *keys;
    const char *fragment;  /* follows each match: "*.json#idle" is that sprite of every sheet */
    string_set *mentioned; /* files that need no warning, or NULL if none does */
    size_t count;
} matches;

static bool add_file(const char *file, void *user) {
    matches *found = user;
    byte_buffer key = new_text();
    htch__buffer_format(&key, "%s%s", file, found->fragment);
    htch__string_set_add(found->keys, chars_of(&key), NULL);
    htch__buffer_free(&key);
    found->count++;
    return true;
}

static bool add_key(const char *file, void *user) {
    const matches *found = user;
    if (htch__key_fragment(file) == NULL) {
        return add_file(file, user);
    }
    if (found->mentioned != NULL && htch__string_set_add(found->mentioned, file, NULL)) {
        htch__print_warning("%s is left out: no key can name it, because its \"#\" selects from a "
                            "sprite sheet; rename it",
                            file);
    }
    return true;
}

static void select_operand(session *tool, const char *operand, string_set *mentioned,
                           string_set *keys) {
    matches found = {keys, htch__fragment_of(operand), mentioned, 0};
    const size_t file_length = (size_t)(found.fragment - operand);
    if (!htch__key_is_pattern(operand)) {
        htch__string_set_add(keys, operand, NULL);
        return;
    }
    byte_buffer pattern = new_text();
    htch__buffer_append(&pattern, operand, file_length);
    const htch_status status = htch_list(tool->assets, chars_of(&pattern), add_key, &found);
    if (htch__session_check(tool, operand, status) && found.count == 0) {
        byte_buffer error = new_text();
        htch__buffer_format(&error,
                            "no key matches \"%s\" (* stays inside one folder, ** crosses them)",
                            chars_of(&pattern));
        htch__session_fail(tool, "key", operand, HTCH_NOT_FOUND, chars_of(&error));
        htch__buffer_free(&error);
    }
    htch__buffer_free(&pattern);
}

size_t htch__select_matches(session *tool, const char *pattern, string_set *files) {
    matches found = {.keys = files, .fragment = ""};
    htch__session_check(tool, pattern, htch_list(tool->assets, pattern, add_file, &found));
    return found.count;
}

static void select_everything(session *tool, string_set *mentioned, string_set *keys) {
    matches found = {keys, "", mentioned, 0};
    htch__session_check(tool, "**", htch_list(tool->assets, "**", add_key, &found));
}

void htch__select_all_keys(session *tool, string_set *keys) {
    select_everything(tool, NULL, keys);
}

void htch__select_keys_after(session *tool, string_set *mentioned, string_set *keys) {
    if (tool->request->operand_count == 0) {
        select_everything(tool, mentioned, keys);
    }
    for (size_t i = 0; i < tool->request->operand_count; i++) {
        select_operand(tool, tool->request->operands[i], mentioned, keys);
    }
}

void htch__select_keys(session *tool, string_set *keys) {
    string_set mentioned = {0};
    htch__select_keys_after(tool, &mentioned, keys);
    htch__string_set_free(&mentioned);
}
