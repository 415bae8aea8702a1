/* Turns the bytes of a field back into the JSON that the field writer takes. */
#ifndef HTCH_PREFAB_FIELD_READER_H
#define HTCH_PREFAB_FIELD_READER_H

#include "base/buffer.h"
#include "prefab/shape.h"

typedef struct field_reader {
    byte_buffer *out;
    /* Appends the asset, pool or instance at `from`, which only a world can name. */
    void (*read_handle)(struct field_reader *reader, field_form form, const uint8_t *from);
} field_reader;

/* Appends the value of a field that is not a kept one. HTCH_INVALID if it cannot be written, with a
 * message that goes on from the field's name, such as "[2].kind: ...". */
htch_status htch__field_read(field_reader *reader, const shape_member *member, const uint8_t *from);

/* Appends an array of floats, finite or not. */
void htch__floats_read(byte_buffer *out, const float *numbers, size_t count);

#endif
