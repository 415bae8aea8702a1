/* What the reader of each format fills in. */
#ifndef HTCH_CODEC_SHEET_BUILDER_H
#define HTCH_CODEC_SHEET_BUILDER_H

#include "codec/json/value.h"
#include "codec/sheet/sheet.h"

/* No coordinate is further from zero, so sums of them fit an int. */
#define COORDINATE_MAX (1 << 24)
#define DEFAULT_PIVOT 0.5F
/* Adobe Animate names a frame by its symbol and this many digits. */
#define ANIMATE_DIGITS 4

/* Either a list of frame names, or a tag: a range of frames, kept short however long it plays. */
typedef struct sheet_animation {
    const char *name;
    bool is_tag;
    const char **frame_names;
    size_t frame_name_count;
    size_t from, to;
    bool is_reversed, bounces;
} sheet_animation;

/* The first failure sticks, so a reader can go on asking for fields and look at `status` later. */
typedef struct sheet_builder {
    sprite_sheet sheet;
    const char *file;
    byte_buffer frames; /* of sheet_frame, until their number is known */
    htch_status status;
} sheet_builder;

void htch__sheet_read_json(sheet_builder *builder, const value *root);
/* `source` is valid UTF-8 unless `is_latin1`. */
void htch__sheet_read_xml(sheet_builder *builder, const source_text *source, bool is_latin1);
void htch__sheet_read_atlas(sheet_builder *builder, const source_text *source);
/* Makes the index of names, once the frames and animations are there. */
void htch__sheet_index(sheet_builder *builder);
/* Turns a tag's range on Aseprite's timeline into a range of the sheet's frames. */
htch_status htch__aseprite_find_frames(const sprite_sheet *sheet, const sheet_animation *tag,
                                       sheet_animation *out);

/* These give NULL, or "", once memory has run out. */
void *htch__sheet_alloc(sheet_builder *builder, size_t count, size_t size);
const char *htch__sheet_string(sheet_builder *builder, const char *text);
/* Moves what the buffer holds into the sheet. */
void *htch__sheet_keep(sheet_builder *builder, byte_buffer *items);

/* Fails the builder with a message at `place`, unless it has failed already. */
void htch__sheet_fail(sheet_builder *builder, text_place place, const char *format, ...)
    PRINTF_LIKE(3, 4);

/* A position or size in the image must be a whole number from 0. Others are rounded. */
int htch__sheet_coordinate(sheet_builder *builder, text_place place, const char *name,
                           double number, bool is_in_image);

#endif
