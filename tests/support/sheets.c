#include "support/sheets.h"

#include <stdio.h>
#include <string.h>

#include "base/limits.h"
#include "os/allocator.h"
#include "support/check_main.h"
#include "support/test_allocator.h"

htch_status try_parse_sheet(const char *file, const char *text, sprite_sheet **out) {
    const htch_limits limits = htch__default_limits();
    return htch__sheet_parse(htch__default_allocator(), file, text, strlen(text), &limits, out);
}

sprite_sheet *parse_sheet(const char *file, const char *text) {
    sprite_sheet *sheet = NULL;
    assert_ok(try_parse_sheet(file, text, &sheet));
    return sheet;
}

const char *order_of(const sprite_sheet *sheet, const char *name) {
    static char text[1024];
    sheet_selection selection;
    const htch_status status =
        htch__sheet_select(htch__default_allocator(), &sheet, 1, name, &selection);
    (void)snprintf(text, sizeof text, "%s: %.900s", htch_status_name(status), htch_last_error());
    for (size_t i = 0, used = 0; i < selection.count; i++) {
        used += (size_t)snprintf(text + used, sizeof text - used, "%s%td", i > 0 ? " " : "",
                                 selection.frames[i].frame - sheet->frames);
    }
    htch__selection_free(htch__default_allocator(), &selection);
    return text;
}

void fail_each_sheet_allocation(const char *file, const char *text, const char *name) {
    const htch_limits limits = htch__default_limits();
    htch_status status = HTCH_NO_MEMORY;
    for (size_t skipped = 0; status != HTCH_OK; skipped++) {
        test_allocator heap;
        test_allocator_init(&heap);
        test_allocator_fail(&heap, skipped, 1);
        sprite_sheet *sheet = NULL;
        sheet_selection selection = {0};
        status = htch__sheet_parse(&heap.allocator, file, text, strlen(text), &limits, &sheet);
        if (status == HTCH_OK) {
            const sprite_sheet *parsed = sheet;
            status = htch__sheet_select(&heap.allocator, &parsed, 1, name, &selection);
        }
        assert_status(status, heap.failures > 0 ? HTCH_NO_MEMORY : HTCH_OK);
        htch__selection_free(&heap.allocator, &selection);
        htch__sheet_free(sheet);
        ck_assert_uint_eq(heap.blocks, 0);
    }
}
