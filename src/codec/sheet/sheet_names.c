#include "codec/sheet/sheet_names.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "codec/text/unicode.h"

#define NAMES_PER_FRAME 3
#define NAMES_PER_ANIMATION 2

void htch__sheet_cut_extension(char *folded) {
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
        htch__sheet_cut_extension(folded);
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
        add_names(builder, sheet->frames[i].frame.name, i, true, &scratch);
    }
    for (size_t i = 0; i < sheet->animation_count && builder->status == HTCH_OK; i++) {
        add_names(builder, sheet->animations[i].name, i, false, &scratch);
    }
    htch__buffer_free(&scratch);
    if (builder->status == HTCH_OK) {
        qsort(sheet->names, count, sizeof *sheet->names, compare_names);
    }
}

const sheet_name *htch__sheet_seek(const sprite_sheet *sheet, name_kind kind, const char *text) {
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
