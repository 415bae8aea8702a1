#include "prefab/reference_text.h"

#include <string.h>

#include "base/error.h"
#include "files/file_system.h"

bool htch__is_reference(const value *text) {
    return text->kind == VALUE_STRING && text->string.text[0] == '@' && text->string.text[1] != '@';
}

/* `key` starts with "?", which a file's name may do too. */
static htch_status decide_deferral(file_system *files, const char *key, bool *is_deferred) {
    clean_key clean;
    htch_status status = htch__key_clean(key, &clean);
    file_source *source = NULL;
    /* In "?../../key", cleaning takes the "?" away. */
    if (status == HTCH_OK && clean.text[0] == '?') {
        clean_key file;
        htch__key_file(clean.text, &file);
        status = htch__files_resolve(files, file.text, &source);
    }
    *is_deferred = source == NULL;
    htch__source_release(source);
    return status == HTCH_NO_MEMORY ? status : HTCH_OK;
}

htch_status htch__reference_read(file_system *files, const value *text, file_reference *out) {
    const char *key = text->string.text + 1;
    if (strlen(key) + 1 != text->string.length) {
        return FAILURE(HTCH_BAD_DATA, "a reference cannot hold \\u0000");
    }
    out->is_deferred = false;
    if (*key == '?' && files != NULL && decide_deferral(files, key, &out->is_deferred) != HTCH_OK) {
        return HTCH_NO_MEMORY;
    }
    key += out->is_deferred;
    if (*key == '\0') {
        return FAILURE(HTCH_BAD_DATA, "\"%s\" names no file; for a literal @, write \"@@\"",
                       text->string.text);
    }
    const htch_status status = htch__key_resolve(htch__value_file(text), key, &out->key);
    if (status != HTCH_OK) {
        return status == HTCH_TOO_LARGE ? HTCH_TOO_LARGE : HTCH_BAD_DATA;
    }
    out->names_prefab = htch__key_names_prefab(out->key.text);
    return HTCH_OK;
}

bool htch__instance_reference_read(const value *text, instance_reference *out) {
    if (text->kind != VALUE_STRING || text->string.text[0] != '#') {
        return false;
    }
    const char *name = text->string.text + 1;
    const size_t length = strcspn(name, "/");
    *out = (instance_reference){{name, length}, name + length + (name[length] == '/')};
    return true;
}
