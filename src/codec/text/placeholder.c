#include "codec/text/placeholder.h"

#include <string.h>

#include "base/error.h"
#include "codec/text/unicode.h"

/* `prefix` is in lower case. */
static bool starts_with(const char *text, size_t size, const char *prefix) {
    size_t at = 0;
    while (at < size && prefix[at] != '\0' && htch__ascii_lower(text[at]) == prefix[at]) {
        at++;
    }
    return prefix[at] == '\0';
}

static bool is_web_page(const char *text, size_t size) {
    size_t at = starts_with(text, size, "\xEF\xBB\xBF") ? 3 : 0;
    at += htch__count_spaces(text + at, size - at);
    return starts_with(text + at, size - at, "<!doctype html") ||
           starts_with(text + at, size - at, "<html");
}

htch_status htch__refuse_placeholder(const void *bytes, size_t size) {
    const char *text = bytes;
    if (size == 0) {
        return FAILURE(HTCH_BAD_DATA, "the file is empty");
    }
    if (text[0] == '\0' && memcmp(text, text + 1, size - 1) == 0) {
        return FAILURE(HTCH_BAD_DATA,
                       "the file holds only zero bytes, as after an interrupted save; restore it");
    }
    if (starts_with(text, size, "version https://git-lfs.")) {
        return FAILURE(HTCH_BAD_DATA,
                       "this is a Git LFS pointer, not the file itself; run \"git lfs pull\"");
    }
    if (is_web_page(text, size)) {
        return FAILURE(HTCH_BAD_DATA,
                       "this is an HTML page, saved in place of the file; download it again");
    }
    return HTCH_OK;
}
