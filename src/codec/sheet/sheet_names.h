/* A sheet's sorted index of names. */
#ifndef HTCH_CODEC_SHEET_NAMES_H
#define HTCH_CODEC_SHEET_NAMES_H

#include "codec/sheet/sheet_builder.h"

/* In the order that they are tried. */
typedef enum name_kind {
    NAME_ANIMATION,
    NAME_FRAME,
    NAME_FOLDED_ANIMATION,
    NAME_FOLDED_FRAME,
    NAME_FRAME_STEM, /* folded, and without an image extension */
} name_kind;

/* Sorted by each member in turn. */
typedef struct sheet_name {
    name_kind kind;
    const char *text;
    size_t index; /* of the frame or animation */
} sheet_name;

void htch__sheet_index(sheet_builder *builder);

/* The first name that does not sort before this one, which may be the end of the names. */
const sheet_name *htch__sheet_seek(const sprite_sheet *sheet, name_kind kind, const char *text);

/* Cuts an image extension, if there is one, off a folded name. */
void htch__sheet_cut_extension(char *folded);

#endif
