/* Aseprite's tags count on a sprite's own timeline, but its sheet may leave out empty frames, and
 * may hold several sprites, layers or tags one after another. Only the frames' names tell, which by
 * default are "title (layer) #tag 3.aseprite". Where they tell nothing, a tag counts the sheet's
 * frames. */
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "codec/sheet/sheet_builder.h"

/* Frames with rising numbers: one sprite, layer or tag. It is empty past the last frame. */
typedef struct frame_run {
    size_t first, end;
    bool keeps_title; /* it also ends where the first word of the names changes */
} frame_run;

static const char *name_at(const sprite_sheet *sheet, size_t frame) {
    return sheet->frames[frame].frame.name;
}

static bool is_digit(char character) {
    return character >= '0' && character <= '9';
}

static bool is_word_part(char character) {
    return is_digit(character) || ((character | ' ') >= 'a' && (character | ' ') <= 'z');
}

static bool has_default_name(const char *name) {
    const char *dot = strrchr(name, '.');
    return dot != NULL && (strcmp(dot, ".ase") == 0 || strcmp(dot, ".aseprite") == 0);
}

/* A sprite of one frame has no number, and the "2" of "tile2.ase" is part of its title. */
static size_t number_at(const sprite_sheet *sheet, size_t frame) {
    const char *name = name_at(sheet, frame);
    const char *dot = strrchr(name, '.');
    const char *at = dot != NULL && !is_digit(dot[1]) ? dot : name + strlen(name);
    size_t number = 0;
    for (size_t scale = 1; at > name && is_digit(at[-1]) && scale < COORDINATE_MAX; scale *= 10) {
        number += (size_t)(*--at - '0') * scale;
    }
    return at > name && is_word_part(at[-1]) && has_default_name(name) ? 0 : number;
}

static bool have_one_title(const char *name, const char *later) {
    const char *space = strchr(later, ' ');
    return space == NULL || strncmp(name, later, (size_t)(space - later) + 1) == 0;
}

static frame_run run_after(const sprite_sheet *sheet, frame_run run) {
    run.first = run.end;
    run.end += run.first < sheet->frame_count;
    while (
        run.end < sheet->frame_count && number_at(sheet, run.end) > number_at(sheet, run.end - 1) &&
        (!run.keeps_title || have_one_title(name_at(sheet, run.first), name_at(sheet, run.end)))) {
        run.end++;
    }
    return run;
}

/* A sprite's tags go to its first layer. */
static frame_run next_sprite(const sprite_sheet *sheet, frame_run run) {
    const char *name = name_at(sheet, run.first);
    const char *layer = strstr(name, " (");
    do {
        run = run_after(sheet, run);
    } while (layer != NULL && run.first < run.end &&
             strncmp(name, name_at(sheet, run.first), (size_t)(layer - name) + 2) == 0);
    return run;
}

/* Tags come sprite by sprite, and each sprite's are in order of first frame, longest first. So a
 * shorter tag with the same start is either nested in the one before, or the next sprite's. */
static bool opens_sprite(const sheet_animation *tag, bool may_nest) {
    const bool is_nested = may_nest && tag->from == tag[-1].from && tag->to < tag[-1].to;
    return tag->from <= tag[-1].from && !is_nested;
}

/* Moves `out` from the first sprite to that of `wanted`. Returns 0 if the tags and sprites end
 * together, 1 if sprites are left over, and -1 if tags are. */
static int deal_tags(const sprite_sheet *sheet, const sheet_animation *wanted, bool may_nest,
                     size_t first_number, frame_run *out) {
    frame_run run = *out;
    for (size_t i = 0; i < sheet->animation_count && sheet->animations[i].is_tag; i++) {
        const sheet_animation *tag = &sheet->animations[i];
        if (i > 0 && opens_sprite(tag, may_nest)) {
            run = next_sprite(sheet, run);
        }
        while (run.first < run.end && tag->to + first_number > number_at(sheet, run.end - 1)) {
            run = next_sprite(sheet, run);
        }
        if (run.first == run.end) {
            return -1;
        }
        *out = tag == wanted ? run : *out;
    }
    return next_sprite(sheet, run).first < sheet->frame_count;
}

/* Where the name holds the tag's as a whole word; else NULL. */
static const char *find_word(const char *name, const char *word) {
    const char *at = strstr(name, word);
    const bool is_whole =
        at != NULL && (at == name || !is_word_part(at[-1])) && !is_word_part(at[strlen(word)]);
    return is_whole ? at : NULL;
}

/* Frames that are named for the tag are its frames if there are as many, or if they say "#tag" and
 * the sheet is short of frames. Those where the tag points are tried first. */
static bool find_by_name(const sprite_sheet *sheet, bool is_short, sheet_animation *tag) {
    const bool is_at_home = !is_short && find_word(name_at(sheet, tag->from), tag->name) != NULL;
    size_t first = is_at_home ? tag->from : 0;
    while (first < sheet->frame_count && find_word(name_at(sheet, first), tag->name) == NULL) {
        first++;
    }
    const frame_run run = run_after(sheet, (frame_run){.end = first});
    size_t end = first;
    while (end < run.end && find_word(name_at(sheet, end), tag->name) != NULL) {
        end++;
    }
    const char *word = end > first ? find_word(name_at(sheet, first), tag->name) : NULL;
    const bool is_marked = word != NULL && word > name_at(sheet, first) && word[-1] == '#';
    const bool is_tag =
        is_marked ? is_short || end - first == tag->to - tag->from + 1
                  : is_at_home && end == tag->to + 1 &&
                        number_at(sheet, tag->to) - number_at(sheet, first) == tag->to - first;
    tag->to = is_tag ? end - 1 : tag->to;
    tag->from = is_tag ? first : tag->from;
    return is_tag;
}

static htch_status find_in_run(const sprite_sheet *sheet, frame_run run, size_t first_number,
                               sheet_animation *tag) {
    while (run.first < run.end && number_at(sheet, run.first) < tag->from + first_number) {
        run.first++;
    }
    while (run.first < run.end && number_at(sheet, run.end - 1) > tag->to + first_number) {
        run.end--;
    }
    if (run.first == run.end) {
        return FAILURE(
            HTCH_BAD_DATA,
            "the tag \"%s\" runs from frame %zu to %zu, and the sheet has none of those; "
            "export it again with all its frames, and without \"Ignore Empty\"",
            tag->name, tag->from, tag->to);
    }
    tag->from = run.first;
    tag->to = run.end - 1;
    return HTCH_OK;
}

htch_status htch__aseprite_find_frames(const sprite_sheet *sheet, const sheet_animation *tag,
                                       sheet_animation *out) {
    size_t last_tagged = 0;
    size_t last_start = 0;
    bool tags_restart = false;
    for (size_t i = 0; i < sheet->animation_count && sheet->animations[i].is_tag; i++) {
        last_tagged = htch__max_size(last_tagged, sheet->animations[i].to);
        tags_restart |= i > 0 && opens_sprite(&sheet->animations[i], true);
        last_start = htch__max_size(last_start, sheet->animations[i].from);
    }
    const bool is_default = has_default_name(name_at(sheet, 0));
    if ((!sheet->is_from_aseprite && !is_default) || tag->from > tag->to ||
        find_by_name(sheet, last_tagged >= sheet->frame_count, out)) {
        return HTCH_OK;
    }
    /* A format such as "{frame1}" counts from 1, and then no tag reaches the last number. */
    size_t lowest = SIZE_MAX;
    size_t highest = 0;
    for (size_t i = 0; i < sheet->frame_count; i++) {
        lowest = htch__min_size(lowest, number_at(sheet, i));
        highest = htch__max_size(highest, number_at(sheet, i));
    }
    const size_t first_number = lowest == 1 && last_tagged < highest ? 1 : 0;
    if (lowest > 1 && !is_default && last_tagged < sheet->frame_count) {
        return HTCH_OK; /* These numbers are something else, such as sizes. */
    }

    /* A sprite whose first frames were left out may seem to go on counting from the one before. */
    frame_run run = run_after(sheet, (frame_run){.keeps_title = tags_restart && is_default});
    if (next_sprite(sheet, run).first == sheet->frame_count) {
        /* With whole tags missing, a range of frames was exported, and its numbers start afresh. */
        const bool is_range = last_start > highest && tag->to > highest;
        return is_range ? HTCH_OK : find_in_run(sheet, run, first_number, out);
    }
    frame_run other = run;
    const int spare = deal_tags(sheet, tag, true, first_number, &run);
    if (spare > 0 && deal_tags(sheet, tag, false, first_number, &other) == 0) {
        return find_in_run(sheet, other, first_number, out);
    }
    if (spare == 0 || (spare > 0 && run.first == 0)) {
        return find_in_run(sheet, run, first_number, out);
    }
    if (spare < 0 && (!tags_restart || highest == 0 || !is_default)) {
        return HTCH_OK;
    }
    return FAILURE(HTCH_BAD_DATA,
                   "the sheet holds several sprites, and does not say which has the tag \"%s\"; "
                   "export each on its own, or give every sprite a tag from its first frame",
                   tag->name);
}
