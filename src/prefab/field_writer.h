/* Turns the JSON of one component into the bytes of its fields. A prefab's templates and the values
 * that are laid over a live instance both come from here. They differ in where the bytes go and in
 * who keeps what they point at, which is what `writer_calls` says. */
#ifndef HTCH_PREFAB_FIELD_WRITER_H
#define HTCH_PREFAB_FIELD_WRITER_H

#include "codec/json/value.h"
#include "prefab/shape.h"

typedef struct field_writer field_writer;

typedef struct writer_calls {
    /* Gives the place for one of the component's own fields, or NULL when out of memory. All that
     * follows until `close_field` is for that field. */
    uint8_t *(*open_field)(field_writer *writer, const shape_member *member);
    void (*close_field)(field_writer *writer, bool is_written);
    /* For a string, or a list's items. */
    void *(*allocate)(field_writer *writer, size_t size, size_t align);
    /* The first two get a VALUE_REFERENCE, and the third a string. A message gives only the cause.
     */
    htch_status (*write_asset)(field_writer *writer, const value *given, uint8_t *to);
    htch_status (*write_pool)(field_writer *writer, const value *given, uint8_t *to);
    htch_status (*write_instance)(field_writer *writer, const value *given, uint8_t *to);
} writer_calls;

struct field_writer {
    const writer_calls *calls;
    htch_assets *assets;
    const value *root; /* the whole document, for the paths in messages */
    /* The document is as parsed, and not a merged prefab. It may hold "inf", "-inf" and "nan". */
    bool is_override;
    /* If set, a bad field or item of a list is left out, a bad value of a fixed array stays as it
     * was, and this is called with the last error saying why. */
    void (*on_fault)(void *context);
    void *fault_context;

    size_t list_bytes;
    uint32_t list_depth;
};

/* A message starts with the file, the place and the JSON path. */
htch_status htch__fields_write(field_writer *writer, const struct_shape *shape,
                               const value *object);

/* Turns a failure into HTCH_OK if `on_fault` takes it. Lack of memory is never excused. */
htch_status htch__writer_excuse(const field_writer *writer, htch_status status);

#endif
