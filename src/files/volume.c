#include "files/volume.h"

#include <inttypes.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "codec/text/unicode.h"
#include "files/archiver.h"

htch_status htch__volume_init(file_volume *volume, const volume_methods *methods,
                              const volume_context *context, const char *name, const char *path) {
    volume->methods = methods;
    volume->context = context;
    atomic_init(&volume->references, 1);
    volume->name = htch__string_copy(context->allocator, name);
    volume->real_path = (byte_buffer){.allocator = context->allocator};
    if (path != NULL) {
        htch__real_path_append(&volume->real_path, path);
    }
    return volume->name == NULL || volume->real_path.failed ? htch__no_memory() : HTCH_OK;
}

file_volume *htch__volume_retain(file_volume *volume) {
    atomic_fetch_add_explicit(&volume->references, 1, memory_order_relaxed);
    return volume;
}

/* A volume in which the host has a file open is never freed, since that file points into it. */
void htch__volume_release(file_volume *volume) {
    if (volume != NULL && atomic_fetch_sub(&volume->references, 1) == 1 &&
        htch__physfs_unmount(&volume->physfs)) {
        htch__string_free(volume->context->allocator, volume->name);
        htch__buffer_free(&volume->real_path);
        volume->methods->destroy(volume);
    }
}

/* In code page 437 an accent is seldom two bytes after another, or before a backslash. */
static name_doubt doubt_of(const uint8_t *name, size_t length) {
    for (size_t i = 0; i + 1 < length; i++) {
        if (name[i] >= 0x80 && (name[i + 1] == '\\' || (i + 2 < length && name[i + 2] >= 0x80))) {
            return NAME_ODD;
        }
    }
    return NAME_OLD;
}

htch_status htch__spell_path(const htch_allocator *allocator, const char *stored, size_t length,
                             bool is_on_disk, clean_key *out, name_doubt *doubt) {
    /* Many tools write UTF-8 without saying so, and other text is rarely valid UTF-8 by chance. */
    htch_status status = htch__path_clean(stored, length, out);
    if (status == HTCH_INVALID && !htch__utf8_is_valid(stored, length)) {
        /* On a disk each name has its own encoding, while in an archive the whole path has one. */
        byte_buffer text = {.allocator = allocator};
        for (size_t at = 0, size = 0; at < length; at += size) {
            size = is_on_disk ? 1 + strcspn(stored + at + 1, "/") : length;
            if (htch__utf8_is_valid(stored + at, size)) {
                htch__buffer_append(&text, stored + at, size);
            } else {
                htch__cp437_append(&text, stored + at, size);
            }
        }
        *doubt = *doubt == NAME_ODD ? NAME_ODD : doubt_of((const uint8_t *)stored, length);
        length = text.size;
        status =
            text.failed ? htch__no_memory() : htch__path_clean((char *)text.bytes, length, out);
        htch__buffer_free(&text);
    }
    /* A name on a disk that cleaning shortens, such as `a\..\b`, would stand for another file. */
    const bool is_spelt = status == HTCH_OK && (!is_on_disk || out->length == length);
    return is_spelt || status == HTCH_NO_MEMORY ? status : HTCH_NOT_FOUND;
}

htch_status htch__check_file_size(uint64_t size, size_t limit) {
    if (size > limit || size >= SIZE_MAX / 2) {
        return FAILURE(HTCH_TOO_LARGE,
                       "the file has %" PRIu64 " bytes, past the limit of %zu (see htch_limits)",
                       size, limit);
    }
    return HTCH_OK;
}

htch_status htch__too_many_entries(const htch_limits *limits) {
    return FAILURE(HTCH_TOO_LARGE,
                   "it has more entries than the limit of %" PRIu32
                   " (see archive_entries in htch_limits)",
                   limits->archive_entries);
}

htch_status htch__link_flaw(const char *link, const char *advice) {
    return FAILURE(HTCH_UNSUPPORTED, "\"%s\" is a symbolic link, and symlinks are not followed: %s",
                   link, advice);
}

htch_status htch__twin_flaw(const char *path, const char *twin, name_doubt doubt) {
    const bool is_first = strcmp(path, twin) < 0;
    return FAILURE(HTCH_BAD_DATA,
                   "\"%s\" and \"%s\" differ only in letter case or Unicode normal form, which "
                   "keys ignore: rename or remove one of them%s",
                   is_first ? path : twin, is_first ? twin : path,
                   doubt != NAME_UTF8 ? "; " OLD_NAMES_ADVICE : "");
}
