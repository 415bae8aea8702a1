/* Finding frames by name, through a sorted index of a sheet's names. */
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/suggest.h"
#include "codec/sheet/sheet_builder.h"
#include "codec/text/unicode.h"

#define NAMES_PER_FRAME 3
#define NAMES_PER_ANIMATION 2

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

typedef struct selector {
    const htch_allocator *allocator;
    const sprite_sheet *const *sheets;
    size_t sheet_count;
    const char *name;         /* what is being looked for, and */
    byte_buffer folded, stem; /* its looser forms */
    sheet_selection *out;
} selector;

typedef struct numbered_frame {
    const char *ending; /* what follows the name that was asked for */
    const char *number; /* without leading zeros */
    selected_frame selected;
} numbered_frame;

/* --- The index --- */

static void cut_extension(char *folded) {
    static const char *const extensions[] = {".png", ".jpg", ".jpeg", ".tga", ".bmp",
                                             ".gif", ".psd", ".webp", ".ase", ".aseprite"};
    char *dot = strrchr(folded, '.');
    for (size_t i = 0; dot != NULL && i < COUNT_OF(extensions); i++) {
        if (strcmp(dot, extensions[i]) == 0) {
            *dot = '\0';
        }
    }
}

static int compare_names(const void *left, const void *right) {
    const sheet_name *a = left;
    const sheet_name *b = right;
    if (a->kind != b->kind) {
        return a->kind < b->kind ? -1 : 1;
    }
    const int order = strcmp(a->text, b->text);
    return order != 0 ? order : (a->index > b->index) - (a->index < b->index);
}

/* Most names fold to themselves, and then share their text. */
static void add_name(sheet_builder *builder, name_kind kind, const char *text, const char *original,
                     size_t index) {
    const char *kept = strcmp(text, original) == 0 ? original : htch__sheet_string(builder, text);
    builder->sheet.names[builder->sheet.name_count++] = (sheet_name){kind, kept, index};
}

static void add_names(sheet_builder *builder, const char *name, size_t index, bool is_frame,
                      byte_buffer *scratch) {
    scratch->size = 0;
    htch__fold_append(scratch, name, strlen(name));
    if (scratch->failed) {
        builder->status = htch__no_memory_in(builder->file);
        return;
    }
    char *folded = (char *)scratch->bytes;
    add_name(builder, is_frame ? NAME_FRAME : NAME_ANIMATION, name, name, index);
    add_name(builder, is_frame ? NAME_FOLDED_FRAME : NAME_FOLDED_ANIMATION, folded, name, index);
    if (is_frame) {
        cut_extension(folded);
        add_name(builder, NAME_FRAME_STEM, folded, name, index);
    }
}

void htch__sheet_index(sheet_builder *builder) {
    sprite_sheet *sheet = &builder->sheet;
    const size_t count =
        sheet->frame_count * NAMES_PER_FRAME + sheet->animation_count * NAMES_PER_ANIMATION;
    sheet->names = htch__sheet_alloc(builder, count, sizeof *sheet->names);
    byte_buffer scratch = {.allocator = sheet->arena.allocator};
    for (size_t i = 0; i < sheet->frame_count && builder->status == HTCH_OK; i++) {
        const sheet_frame *frame = &sheet->frames[i];
        add_names(builder, frame->indexed_name ? frame->indexed_name : frame->frame.name, i, true,
                  &scratch);
    }
    for (size_t i = 0; i < sheet->animation_count && builder->status == HTCH_OK; i++) {
        add_names(builder, sheet->animations[i].name, i, false, &scratch);
    }
    htch__buffer_free(&scratch);
    if (builder->status == HTCH_OK) {
        qsort(sheet->names, count, sizeof *sheet->names, compare_names);
    }
}

/* The first name that does not sort before this one, which may be the end of the names. */
static const sheet_name *seek(const sprite_sheet *sheet, name_kind kind, const char *text) {
    const sheet_name wanted = {kind, text, 0};
    size_t low = 0;
    size_t high = sheet->name_count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (compare_names(&sheet->names[middle], &wanted) < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return &sheet->names[low];
}

/* --- Selecting --- */

static bool look_for(selector *search, const char *name) {
    search->name = name;
    search->folded.size = 0;
    search->stem.size = 0;
    htch__fold_append(&search->folded, name, strlen(name));
    htch__buffer_append(&search->stem, search->folded.bytes, search->folded.size);
    if (search->folded.failed || search->stem.failed) {
        return false;
    }
    cut_extension((char *)search->stem.bytes);
    return true;
}

static bool is_animation(name_kind kind) {
    return kind == NAME_ANIMATION || kind == NAME_FOLDED_ANIMATION;
}

static const sheet_name *find(const selector *search, const sprite_sheet *sheet, bool frames_only) {
    const char *const texts[] = {
        [NAME_ANIMATION] = search->name,
        [NAME_FRAME] = search->name,
        [NAME_FOLDED_ANIMATION] = (const char *)search->folded.bytes,
        [NAME_FOLDED_FRAME] = (const char *)search->folded.bytes,
        [NAME_FRAME_STEM] = (const char *)search->stem.bytes,
    };
    for (name_kind kind = NAME_ANIMATION; kind <= NAME_FRAME_STEM; kind++) {
        if (frames_only && is_animation(kind)) {
            continue;
        }
        const sheet_name *found = seek(sheet, kind, texts[kind]);
        if (found < sheet->names + sheet->name_count && found->kind == kind &&
            strcmp(found->text, texts[kind]) == 0) {
            return found;
        }
    }
    return NULL;
}

static htch_status suggest_name(const selector *search) {
    suggestion nearest = {.wrong = search->name};
    for (size_t i = 0; i < search->sheet_count; i++) {
        const sprite_sheet *sheet = search->sheets[i];
        for (size_t j = 0; j < sheet->name_count && sheet->names[j].kind <= NAME_FRAME; j++) {
            htch__suggest_consider(&nearest, sheet->names[j].text);
        }
    }
    htch__suggest_append(&nearest);
    return HTCH_NOT_FOUND;
}

static bool reserve(const selector *search, size_t count) {
    search->out->frames = htch__calloc(search->allocator, count, sizeof(selected_frame));
    search->out->count = count;
    return search->out->frames != NULL;
}

static void put(const selector *search, size_t position, size_t sheet, size_t frame) {
    search->out->frames[position] = (selected_frame){sheet, &search->sheets[sheet]->frames[frame]};
}

static htch_status play_range(const selector *search, size_t sheet, const sheet_animation *range) {
    const size_t frame_count = search->sheets[sheet]->frame_count;
    /* Aseprite lists tags whose frames it left out, so only the use of one is an error. */
    if (range->from > range->to || range->to >= frame_count) {
        return FAILURE(HTCH_BAD_DATA,
                       "the tag \"%s\" runs from frame %zu to %zu, but the sheet has frames 0 to "
                       "%zu; export it again with all its frames",
                       range->name, range->from, range->to, frame_count - 1);
    }
    const size_t last = range->to - range->from;
    /* A loop that bounces shows each end once. */
    const size_t count = range->bounces && last > 0 ? 2 * last : last + 1;
    if (!reserve(search, count)) {
        return HTCH_NO_MEMORY;
    }
    for (size_t i = 0; i < count; i++) {
        const size_t step = i <= last ? i : 2 * last - i;
        put(search, i, sheet, range->is_reversed ? range->to - step : range->from + step);
    }
    return HTCH_OK;
}

/* The animation's own sheet is tried first. */
static bool put_named_frame(const selector *search, size_t position, size_t own_sheet) {
    for (size_t i = 0; i < search->sheet_count; i++) {
        const size_t sheet = (own_sheet + i) % search->sheet_count;
        const sheet_name *found = find(search, search->sheets[sheet], true);
        if (found != NULL) {
            put(search, position, sheet, found->index);
            return true;
        }
    }
    return false;
}

static htch_status play_list(selector *search, size_t sheet, const sheet_animation *list) {
    if (list->frame_name_count == 0) {
        return FAILURE(HTCH_BAD_DATA, "the animation \"%s\" has no frames", list->name);
    }
    if (!reserve(search, list->frame_name_count)) {
        return HTCH_NO_MEMORY;
    }
    for (size_t i = 0; i < list->frame_name_count; i++) {
        if (!look_for(search, list->frame_names[i])) {
            return HTCH_NO_MEMORY;
        }
        if (!put_named_frame(search, i, sheet)) {
            htch__error_set("the animation \"%s\" names a frame \"%s\" that the sheet lacks",
                            list->name, search->name);
            return suggest_name(search);
        }
    }
    return HTCH_OK;
}

/* The digits that make up the rest of a name, after any separator; else NULL. */
static const char *frame_number(const char *rest) {
    const char *digits = rest + strspn(rest, "_-./ ");
    const bool is_number = digits[0] != '\0' && digits[strspn(digits, "0123456789")] == '\0';
    return is_number ? digits + strspn(digits, "0") : NULL;
}

static int compare_numbers(const void *left, const void *right) {
    const numbered_frame *a = left;
    const numbered_frame *b = right;
    if (strlen(a->number) != strlen(b->number)) {
        return strlen(a->number) < strlen(b->number) ? -1 : 1;
    }
    const int by_sheet =
        (a->selected.sheet > b->selected.sheet) - (a->selected.sheet < b->selected.sheet);
    const int order = strcmp(a->number, b->number) != 0 ? strcmp(a->number, b->number) : by_sheet;
    return order != 0
               ? order
               : (a->selected.frame > b->selected.frame) - (a->selected.frame < b->selected.frame);
}

/* Names with one prefix lie side by side in the index, where stems come last. */
static void gather_numbered(const selector *search, size_t index, byte_buffer *found) {
    const sprite_sheet *sheet = search->sheets[index];
    const char *prefix = (const char *)search->folded.bytes;
    const size_t length = search->folded.size;
    const sheet_name *end = sheet->names + sheet->name_count;
    for (const sheet_name *name = seek(sheet, NAME_FRAME_STEM, prefix);
         length > 0 && name < end && strncmp(name->text, prefix, length) == 0; name++) {
        const numbered_frame frame = {name->text + length,
                                      frame_number(name->text + length),
                                      {index, &sheet->frames[name->index]}};
        if (frame.number != NULL) {
            htch__buffer_append(found, &frame, sizeof frame);
        }
    }
}

/* Some names only seem to belong. Animate adds four digits to a symbol's name, so beside
 * "swing0000", "swing20000" is another symbol. Beside an atlas's indexed regions, so is one with no
 * index. */
static size_t drop_other_symbols(numbered_frame *frames, size_t count) {
    size_t shortest = SIZE_MAX;
    bool has_indexes = false;
    for (size_t i = 0; i < count; i++) {
        const char *digits = frames[i].ending + strcspn(frames[i].ending, "0123456789");
        if (digits[0] == '0' && strlen(digits) == ANIMATE_DIGITS) {
            shortest = htch__min_size(shortest, strlen(frames[i].ending));
        }
        has_indexes = has_indexes || frames[i].selected.frame->indexed_name != NULL;
    }
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (has_indexes ? frames[i].selected.frame->indexed_name != NULL
                        : strlen(frames[i].ending) <= shortest) {
            frames[kept++] = frames[i];
        }
    }
    return kept;
}

/* A multipack's frames may lie in any of its sheets, so the first alone gives none. */
static htch_status play_numbered(const selector *search) {
    byte_buffer found = {.allocator = search->allocator};
    for (size_t i = 0;
         i < search->sheet_count && search->sheet_count > search->sheets[0]->related_count; i++) {
        gather_numbered(search, i, &found);
    }
    numbered_frame *frames = (void *)found.bytes;
    const size_t count = drop_other_symbols(frames, found.size / sizeof *frames);
    htch_status status = HTCH_NO_MEMORY;
    if (!found.failed && count == 0) {
        htch__error_set("the sheet has no frame or animation \"%s\"", search->name);
        status = suggest_name(search);
    } else if (!found.failed && reserve(search, count)) {
        qsort(frames, count, sizeof *frames, compare_numbers);
        for (size_t i = 0; i < count; i++) {
            search->out->frames[i] = frames[i].selected;
        }
        status = HTCH_OK;
    }
    htch__buffer_free(&found);
    return status;
}

static htch_status play(selector *search, size_t sheet, const sheet_name *name) {
    if (!is_animation(name->kind)) {
        return play_range(search, sheet,
                          &(sheet_animation){.from = name->index, .to = name->index});
    }
    const sheet_animation *animation = &search->sheets[sheet]->animations[name->index];
    if (!animation->is_tag) {
        return play_list(search, sheet, animation);
    }
    sheet_animation range = *animation;
    const htch_status status = htch__aseprite_find_frames(search->sheets[sheet], animation, &range);
    return status == HTCH_OK ? play_range(search, sheet, &range) : status;
}

static htch_status select_name(selector *search, const char *name) {
    if (strcmp(name, "*") == 0) {
        return play_range(search, 0, &(sheet_animation){.to = search->sheets[0]->frame_count - 1});
    }
    if (!look_for(search, name)) {
        return HTCH_NO_MEMORY;
    }
    for (size_t sheet = 0; sheet < search->sheet_count; sheet++) {
        const sheet_name *found = find(search, search->sheets[sheet], false);
        if (found != NULL) {
            return play(search, sheet, found);
        }
    }
    return play_numbered(search);
}

htch_status htch__sheet_select(const htch_allocator *allocator, const sprite_sheet *const *sheets,
                               size_t sheet_count, const char *name, sheet_selection *out) {
    *out = (sheet_selection){0};
    selector search = {
        .allocator = allocator,
        .sheets = sheets,
        .sheet_count = sheet_count,
        .folded.allocator = allocator,
        .stem.allocator = allocator,
        .out = out,
    };
    const htch_status status = select_name(&search, name);
    htch__buffer_free(&search.folded);
    htch__buffer_free(&search.stem);
    if (status != HTCH_OK) {
        htch__selection_free(allocator, out);
    }
    return status;
}

void htch__selection_free(const htch_allocator *allocator, sheet_selection *selection) {
    htch__free(allocator, selection->frames, selection->count * sizeof *selection->frames);
    *selection = (sheet_selection){0};
}
