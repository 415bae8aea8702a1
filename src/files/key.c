#include "files/key.h"

#include <string.h>

#include "base/error.h"
#include "codec/text/unicode.h"

_Static_assert(sizeof(((folded_key *)0)->text) > (size_t)KEY_MAX * FOLD_GROWTH,
               "a folded key must fit");

static bool is_slash(char letter) {
    return letter == '/' || letter == '\\';
}

static bool ends_with(const char *text, size_t length, const char *ending) {
    const size_t ending_length = strlen(ending);
    if (ending_length > length) {
        return false;
    }
    const char *end = text + length - ending_length;
    for (size_t i = 0; i < ending_length; i++) {
        if (htch__ascii_lower(end[i]) != htch__ascii_lower(ending[i])) {
            return false;
        }
    }
    return true;
}

static bool is_named(const char *name, size_t length, const char *wanted) {
    return length == strlen(wanted) && ends_with(name, length, wanted);
}

static size_t file_length(const char *key) {
    const char *fragment = htch__key_fragment(key);
    return fragment != NULL ? (size_t)(fragment - key) : strlen(key);
}

static htch_status too_long(void) {
    return FAILURE(HTCH_TOO_LARGE, "the key is longer than the limit of %d bytes", KEY_MAX);
}

static htch_status check_text(const char *text, size_t length) {
    if (length > KEY_MAX) {
        return too_long();
    }
    const size_t valid = htch__utf8_valid_length(text, length);
    if (valid != length) {
        return FAILURE(HTCH_INVALID, "the key is not UTF-8: byte 0x%02X follows \"%.*s\"",
                       (unsigned)(uint8_t)text[valid], (int)valid, text);
    }
    return HTCH_OK;
}

static void cut_to(clean_key *key, size_t length) {
    key->length = length;
    key->text[length] = '\0';
}

static bool append(clean_key *key, const char *text, size_t length) {
    if (length > KEY_MAX - key->length) {
        return false;
    }
    memcpy(key->text + key->length, text, length);
    cut_to(key, key->length + length);
    return true;
}

static void drop_last_name(clean_key *key) {
    const size_t start = (size_t)(htch__key_base_name(key->text) - key->text);
    cut_to(key, start > 0 ? start - 1 : 0);
}

/* Follows `path` from the folder in `key`. */
static htch_status walk(clean_key *key, const char *path, size_t length) {
    for (size_t start = 0, end = 0; start < length; start = ++end) {
        while (end < length && !is_slash(path[end])) {
            end++;
        }
        const char *name = path + start;
        const size_t size = end - start;
        if (size == 0 || (size == 1 && name[0] == '.')) {
            continue;
        }
        if (size == 2 && name[0] == '.' && name[1] == '.') {
            if (key->length == 0) {
                return FAILURE(HTCH_INVALID, "\"%.*s\" leads outside its mount: too many \"..\"",
                               (int)length, path);
            }
            drop_last_name(key);
        } else if ((key->length > 0 && !append(key, "/", 1)) || !append(key, name, size)) {
            return too_long();
        }
    }
    return HTCH_OK;
}

static htch_status walk_to_file(clean_key *key, const char *path) {
    if (path == NULL) {
        return FAILURE(HTCH_INVALID, "the key is NULL");
    }
    const size_t length = strlen(path);
    const size_t path_length = file_length(path);
    htch_status status = check_text(path, length);
    if (status == HTCH_OK) {
        status = walk(key, path, path_length);
    }
    if (status != HTCH_OK) {
        return status;
    }
    if (key->length == 0 || length == 0) {
        return FAILURE(HTCH_INVALID, "the key \"%s\" is empty: it names no file", path);
    }
    return append(key, path + path_length, length - path_length) ? HTCH_OK : too_long();
}

htch_status htch__key_clean(const char *key, clean_key *out) {
    cut_to(out, 0);
    return walk_to_file(out, key);
}

/* Whether it has no backslash, and no name that is empty or starts with a dot, as most have not. */
static bool needs_no_cleaning(const char *path, size_t length) {
    const char *end = path + length;
    for (const char *name = path; name < end && *name != '/' && *name != '.'; name++) {
        name = memchr(name, '/', (size_t)(end - name));
        if (name == NULL) {
            return memchr(path, '\\', length) == NULL;
        }
    }
    return false;
}

htch_status htch__path_clean(const char *path, size_t length, clean_key *out) {
    cut_to(out, 0);
    const htch_status status = check_text(path, length);
    if (status != HTCH_OK || (needs_no_cleaning(path, length) && append(out, path, length))) {
        return status;
    }
    return walk(out, path, length);
}

static bool is_relative(const char *reference) {
    const size_t dots = strspn(reference, ".");
    return (dots == 1 || dots == 2) && is_slash(reference[dots]);
}

htch_status htch__key_resolve(const char *holder, const char *reference, clean_key *out) {
    if (reference != NULL && is_relative(reference)) {
        return htch__key_beside(holder, reference, out);
    }
    return htch__key_clean(reference, out);
}

htch_status htch__key_beside(const char *holder, const char *path, clean_key *out) {
    const htch_status status = htch__path_clean(holder, file_length(holder), out);
    if (status != HTCH_OK) {
        return status;
    }
    drop_last_name(out);
    return walk_to_file(out, path);
}

void htch__path_fold(const char *path, size_t length, folded_key *out) {
    out->length = htch__fold(path, length, out->text);
}

void htch__key_fold(const char *key, folded_key *out) {
    const size_t length = file_length(key);
    htch__path_fold(key, length, out);
    const size_t fragment_length = strlen(key + length);
    memcpy(out->text + out->length, key + length, fragment_length + 1);
    out->length += fragment_length;
}

static const char *find_mark(const char *key, bool in_atlas) {
    for (const char *mark = strchr(key, '#'); mark != NULL; mark = strchr(mark + 1, '#')) {
        const size_t length = (size_t)(mark - key);
        const bool follows_sheet =
            in_atlas ? ends_with(key, length, ".atlas")
                     : ends_with(key, length, ".json") || ends_with(key, length, ".xml");
        if (follows_sheet && mark[1] != '\0') {
            return mark;
        }
    }
    return NULL;
}

const char *htch__key_fragment(const char *key) {
    return find_mark(key, false);
}

const char *htch__key_sprite_mark(const char *key) {
    const char *fragment = htch__key_fragment(key);
    return fragment != NULL ? fragment : find_mark(key, true);
}

void htch__key_file(const char *key, clean_key *out) {
    const char *mark = htch__key_sprite_mark(key);
    const size_t length = mark != NULL ? (size_t)(mark - key) : strlen(key);
    memmove(out->text, key, length);
    cut_to(out, length);
}

const char *htch__key_base_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash != NULL ? slash + 1 : path;
}

bool htch__key_has_extension(const char *key, const char *extension) {
    return ends_with(key, strlen(key), extension);
}

bool htch__key_has_prefab_extension(const char *key) {
    return htch__key_has_extension(key, ".prefab") || htch__key_has_extension(key, ".prefab.json");
}

/* What a pack that was killed leaves behind. */
static bool is_unfinished_pack(const char *name, size_t length) {
    return strncmp(name, ".hatchery-", strlen(".hatchery-")) == 0 &&
           ends_with(name, length, ".tmp");
}

bool htch__path_is_litter(const char *path) {
    for (const char *name = path;; name++) {
        const size_t length = strcspn(name, "/");
        if (strncmp(name, "._", 2) == 0 || is_named(name, length, "__MACOSX") ||
            is_named(name, length, ".DS_Store") || is_named(name, length, "Thumbs.db") ||
            is_named(name, length, ".git") || is_unfinished_pack(name, length)) {
            return true;
        }
        name += length;
        if (*name == '\0') {
            return false;
        }
    }
}
