/* The pieces of the stream, which docs/networking.md describes. */
#ifndef HTCH_NET_WIRE_H
#define HTCH_NET_WIRE_H

#include <hatchery/instance.h>

#include "base/buffer.h"

#define WIRE_HEADER_SIZE 8
/* A child's path is cut to this many bytes. */
#define WIRE_PATH_MAX 1024

typedef enum message_type {
    MESSAGE_COMPONENTS = 1,
    MESSAGE_KEY = 2,
    MESSAGE_SHAPE = 3,
    MESSAGE_SPAWN = 4,
    MESSAGE_SYNC = 5,
    MESSAGE_MOVE = 6,
    MESSAGE_DESPAWN = 7,
} message_type;

/* What follows the flags in a life's record. */
#define LIFE_POSITION 1U
#define LIFE_ROTATION 2U
#define LIFE_SCALE 4U
#define LIFE_PARENT 8U
#define LIFE_PREFAB_CHILD 16U /* nothing: it is where its prefab put it */
#define LIFE_TRANSFORM (LIFE_POSITION | LIFE_ROTATION | LIFE_SCALE)
#define LIFE_FLAGS (LIFE_TRANSFORM | LIFE_PARENT | LIFE_PREFAB_CHILD)

/* --- Writing. The buffer remembers a failure --- */

void htch__put_header(byte_buffer *out);
void htch__put_byte(byte_buffer *out, unsigned byte);
void htch__put_number(byte_buffer *out, uint64_t number);
void htch__put_text(byte_buffer *out, const char *text, size_t length);
/* `parts` are LIFE_POSITION and the like. */
void htch__put_transform(byte_buffer *out, const htch_transform *transform, unsigned parts);
/* Pass what the first returns to the second. */
size_t htch__message_begin(byte_buffer *out, message_type type);
void htch__message_end(byte_buffer *out, size_t start);

/* The parts whose bits differ, and those that are not finite. */
unsigned htch__changed_parts(const htch_transform *a, const htch_transform *b);
unsigned htch__non_finite_parts(const htch_transform *transform);

/* --- Reading. Past the end everything is zero, and the reader remembers --- */

typedef struct wire_reader {
    const uint8_t *next;
    size_t left;
    bool failed;
} wire_reader;

typedef struct wire_text {
    const char *bytes; /* no NUL follows */
    size_t length;
} wire_text;

/* Checks as much of the header as has come. */
htch_status htch__check_header(const uint8_t *bytes, size_t size);
/* NULL if there are too few. */
const uint8_t *htch__take_bytes(wire_reader *in, uint64_t size);
unsigned htch__take_byte(wire_reader *in);
uint64_t htch__take_number(wire_reader *in);
wire_text htch__take_text(wire_reader *in);
void htch__take_transform(wire_reader *in, htch_transform *transform, unsigned parts);

bool htch__text_is(wire_text text, const char *own);

#endif
