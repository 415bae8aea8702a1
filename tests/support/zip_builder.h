/* Builds a zip in memory, apart from the library's own writer. Start with `{0}`. */
#ifndef HTCH_SUPPORT_ZIP_BUILDER_H
#define HTCH_SUPPORT_ZIP_BUILDER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct zip_bytes {
    uint8_t *bytes;
    size_t size, capacity;
} zip_bytes;

typedef struct zip_builder {
    zip_bytes file, directory;
    size_t count;
} zip_builder;

/* The members after `deflated` are for odd and damaged archives; zero gives a plain entry. */
typedef struct zip_item {
    const char *name;
    const void *bytes;
    size_t size;
    bool deflated;
    uint16_t method, flags;
    uint32_t claimed_size;
    uint32_t unix_mode;
    const void *extra; /* for the central directory */
    size_t extra_size;
} zip_item;

void zip_add(zip_builder *zip, const zip_item *item);
/* Deflated. */
void zip_add_text(zip_builder *zip, const char *name, const char *text);

/* Both end the zip and leave the builder empty. The caller frees the bytes. */
uint8_t *zip_finish(zip_builder *zip, size_t *size);
/* Writes it as the scratch file `name`, and returns the path. */
const char *zip_save(zip_builder *zip, const char *name);

/* A scratch zip of one text file. */
const char *zip_of_text(const char *name, const char *key, const char *text);

#endif
