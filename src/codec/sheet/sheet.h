/* Sprite sheets as plain data: the JSON of TexturePacker, Aseprite and Animate, Starling's XML and
 * libGDX's atlas. A parsed sheet never changes, so threads can share it. */
#ifndef HTCH_CODEC_SHEET_H
#define HTCH_CODEC_SHEET_H

#include <hatchery/assets.h>
#include <hatchery/texture.h>

#include "base/arena.h"

typedef struct sheet_page {
    const char *image; /* the path as written; "" if the sheet names none */
    int width, height; /* as the sheet says; 0 if it does not */
} sheet_page;

typedef struct sheet_frame {
    htch_frame frame; /* complete but for `texture` */
    size_t page;
    uint32_t flips;           /* htch_flip bits */
    const char *indexed_name; /* "walk_2" for an atlas's region "walk" of index 2; else NULL */
} sheet_frame;

typedef struct sprite_sheet {
    memory_arena arena; /* holds everything, this struct too; `arena.bytes` is the sheet's size */
    sheet_page *pages;  /* at least one */
    size_t page_count;
    sheet_frame *frames; /* in file order */
    size_t frame_count;
    const char **related; /* "related_multi_packs": other sheets' paths, as written */
    size_t related_count;
    struct sheet_animation *animations;
    size_t animation_count;
    struct sheet_name *names; /* the index that htch__sheet_select searches */
    size_t name_count;
    bool is_from_aseprite;
} sprite_sheet;

/* The format is told by content, but an atlas needs its extension too. Messages start with `file`,
 * and a place where there is one. */
htch_status htch__sheet_parse(const htch_allocator *allocator, const char *file, const void *bytes,
                              size_t size, const htch_limits *limits, sprite_sheet **out);
/* `sheet` may be NULL. */
void htch__sheet_free(sprite_sheet *sheet);

typedef struct selected_frame {
    size_t sheet; /* which of the sheets given */
    const sheet_frame *frame;
} selected_frame;

typedef struct sheet_selection {
    selected_frame *frames; /* in playing order */
    size_t count;
} sheet_selection;

/* Selects "*", an animation or a frame of `sheets[0]`. The others are its related sheets, which
 * supply the names that it lacks; "*" never needs them. A name is matched exactly, then without
 * regard to case, normal form or an image extension, and last as the start of numbered names.
 * HTCH_NOT_FOUND, with the nearest name, if the name or one of an animation's frames is in none of
 * the sheets: a caller may try the one sheet first, and load the related ones only then. Messages
 * do not name the sheet. */
htch_status htch__sheet_select(const htch_allocator *allocator, const sprite_sheet *const *sheets,
                               size_t sheet_count, const char *name, sheet_selection *out);
void htch__selection_free(const htch_allocator *allocator, sheet_selection *selection);

/* HTCH_BAD_DATA if the frame does not lie within an image of this size. */
htch_status htch__sheet_check_frame(const htch_frame *frame, int image_width, int image_height);

#endif
