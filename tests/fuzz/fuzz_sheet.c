/* Every name that a sheet lists can be asked for, and each of its frames is then found. */
#include <stdlib.h>

#include "base/limits.h"
#include "codec/sheet/sheet_builder.h"
#include "os/allocator.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static htch_status select_frames(const sprite_sheet *sheet, const char *name) {
    sheet_selection selection;
    const htch_status status =
        htch__sheet_select(htch__default_allocator(), &sheet, 1, name, &selection);
    for (size_t i = 0; i < selection.count; i++) {
        const sheet_frame *frame = selection.frames[i].frame;
        if (frame->page >= sheet->page_count) {
            abort();
        }
        (void)htch__sheet_check_frame(&frame->frame, 64, 64);
    }
    htch__selection_free(htch__default_allocator(), &selection);
    return status;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const htch_limits limits = htch__default_limits();
    sprite_sheet *sheet = NULL;
    if (htch__sheet_parse(htch__default_allocator(), "fuzz.atlas", data, size, &limits, &sheet) !=
        HTCH_OK) {
        return 0;
    }
    if (select_frames(sheet, "*") != HTCH_OK) {
        abort();
    }
    (void)select_frames(sheet, "walk");
    for (size_t i = 0; i < sheet->animation_count; i++) {
        (void)select_frames(sheet, sheet->animations[i].name);
    }
    for (size_t i = 0; i < sheet->frame_count; i++) {
        const sheet_frame *frame = &sheet->frames[i];
        const htch_status status =
            select_frames(sheet, frame->indexed_name ? frame->indexed_name : frame->frame.name);
        if (status != HTCH_OK && sheet->animation_count == 0) {
            abort();
        }
    }
    htch__sheet_free(sheet);
    return 0;
}
