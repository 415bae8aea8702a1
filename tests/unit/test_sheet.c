#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "os/allocator.h"
#include "support/check_main.h"
#include "support/picture.h"
#include "support/scratch.h"
#include "support/sheets.h"

#define SUB(name) "<SubTexture name='" name "' x='0' y='0' width='1' height='1'/>"

static const char tagged[] =
    "{\"frames\": {\"a.png\": " AREA ", \"B\": " AREA ", \"b\": " AREA ", \"a.png\": " AREA "},"
    " \"animations\": {\"list\": [\"b\", \"a.png\", \"b\"], \"far\": [\"b\", \"other\"], \"no\": "
    "[]},"
    " \"meta\": {\"related_multi_packs\": [\"next.json\"], \"frameTags\": ["
    "  {\"name\": \"Go\", \"from\": 1, \"to\": 3},"
    "  {\"name\": \"back\", \"from\": 1, \"to\": 3, \"direction\": \"reverse\"},"
    "  {\"name\": \"bounce\", \"from\": 0, \"to\": 3, \"direction\": \"pingpong\"},"
    "  {\"name\": \"rebound\", \"from\": 0, \"to\": 3, \"direction\": \"pingpong_reverse\"},"
    "  {\"name\": \"still\", \"from\": 2, \"to\": 2, \"direction\": \"pingpong\"},"
    "  {\"name\": \"beyond\", \"from\": 2, \"to\": 4}]}}";

/* [A8] */
START_TEST(names_select_frames_in_playing_order) {
    static const char *const cases[][2] = {
        {"*", "0 1 2 3"},
        {"a.png", "0"},
        {"A.PNG", "0"},
        {"a", "0"},
        {"B", "1"},
        {"b", "2"},
        {"go", "1 2 3"},
        {"back", "3 2 1"},
        {"still", "2"},
        {"list", "2 0 2"},
        {"bounce", "0 1 2 3 2 1"},
        {"rebound", "3 2 1 0 1 2"},
    };
    sprite_sheet *sheet = parse_sheet("sheet", tagged);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        ck_assert_str_eq(order_of(sheet, cases[i][0]), cases[i][1]);
    }
    assert_mentions(order_of(sheet, "bonce"), "did you mean \"bounce\"");
    assert_mentions(order_of(sheet, "beyond"), "bad_data: the tag");
    assert_mentions(order_of(sheet, "no"), "bad_data: the animation");
    assert_mentions(order_of(sheet, "far"), "not_found: the animation");
    htch__sheet_free(sheet);
}
END_TEST

START_TEST(related_sheets_supply_what_the_first_lacks) {
    sprite_sheet *first = parse_sheet("sheet", tagged);
    sprite_sheet *next =
        parse_sheet("sheet", "{\"frames\": {\"b\": " AREA ", \"other\": " AREA "}}");
    ck_assert_str_eq(first->related[0], "next.json");
    const sprite_sheet *const sheets[] = {first, next};
    sheet_selection selection;
    assert_ok(htch__sheet_select(htch__default_allocator(), sheets, 2, "far", &selection));
    ck_assert_ptr_eq(selection.frames[0].frame, &first->frames[2]);
    ck_assert_ptr_eq(selection.frames[1].frame, &next->frames[1]);
    ck_assert_uint_eq(selection.frames[1].sheet, 1);
    htch__selection_free(htch__default_allocator(), &selection);
    htch__sheet_free(first);
    htch__sheet_free(next);
}
END_TEST

START_TEST(frames_know_their_page_and_pivot) {
    sprite_sheet *sheet = parse_sheet(
        "sheet", "{\"textures\": [{\"image\": \"0.png\", \"frames\": {\"a\": " AREA "}},"
                 " {\"image\": \"1.png\", \"frames\": [{\"filename\": \"b\", \"rotated\": true,"
                 "  \"frame\": {\"x\": 1, \"y\": 2, \"w\": 3, \"h\": 4}, \"anchor\": {\"x\": 0, "
                 "\"y\": 1}}]}]}");
    const htch_frame *frame = &sheet->frames[1].frame;
    ck_assert_str_eq(sheet->pages[sheet->frames[1].page].image, "1.png");
    ck_assert(frame->pivot_x == 0 && frame->pivot_y == 1 && sheet->frames[0].frame.pivot_x == 0.5F);
    assert_ok(htch__sheet_check_frame(frame, 5, 5));
    assert_status(htch__sheet_check_frame(frame, 4, 6), HTCH_BAD_DATA);
    htch__sheet_free(sheet);
}
END_TEST

/* [G6] */
START_TEST(faults_have_a_place_and_a_cause) {
    static const char *const cases[][2] = {
        {"{\"a\": 1}", "sheet:1:1: this is not a TexturePacker"},
        {"{\"frames\": []}", "sheet: the sprite sheet has no frames"},
        {"{\"frames\": [[0, 0]]}", "sheet:1:13: this must be an object, not an array"},
        {"{\"frames\": [" AREA "]}", "\"filename\" is missing"},
        {"{\"frames\": {\"a\": {\"frame\": {\n\"x\": -1}}}}", "sheet:2:6: \"x\" must be a whole"},
        {"{\"frames\": {\"a\": {\"frame\": {\"x\": 1e10}}}}", "too large"},
        {"{\"frames\": {}, \"meta\": {\"image\": \"a\\u0000\"}}", "cannot hold"},
        {"{\"frames\": {}, \"meta\": {\"frameTags\": [{\"name\": \"t\", \"from\": 0, \"to\": 0,"
         " \"direction\": \"up\"}]}}",
         "direction \"up\""},
#if defined(HATCHERY_HAS_EXPAT)
        {"<plist/>", "starts with <plist>"},
        {"<TextureAtlas>\r\n <SubTexture x='1'/>", "sheet:2:2: this SubTexture has no \"y\""},
        {"<TextureAtlas><SubTexture x='1,5'/>", "must be a number"},
        {"<TextureAtlas><SubTexture rotated='90'/>", "true or false"},
        {"<TextureAtlas>" SUB("a"), "invalid XML"},
        {"<!DOCTYPE a [<!ENTITY b 'c'>]><TextureAtlas/>", "entities"},
#endif
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        sprite_sheet *sheet = NULL;
        assert_status(try_parse_sheet("sheet", cases[i][0], &sheet), HTCH_BAD_DATA);
        assert_mentions(htch_last_error(), cases[i][1]);
    }
}
END_TEST

/* [G5] */
START_TEST(each_allocation_may_fail) {
    fail_each_sheet_allocation("sheet", tagged, "list");
#if defined(HATCHERY_HAS_EXPAT)
    fail_each_sheet_allocation("sheet",
                               "<TextureAtlas>" SUB("A1.png") SUB("A2.png") "</TextureAtlas>", "a");
#endif
}
END_TEST

START_TEST(xml_frames_with_one_prefix_play_by_number) {
    static const char text[] =
        "\n<?xml version='1.0' encoding='UTF-16'?><TextureAtlas>" SUB("walk_10.png")
            SUB("walk_2.png") SUB("walker1.png")
                SUB("walk_01.png") "<SubTexture name='p' x='0' y='0' width='8' height='4' "
                                   "pivotX='2' pivotY='NaN'/></TextureAtlas>";
    sprite_sheet *sheet = NULL;
#if defined(HATCHERY_HAS_EXPAT)
    sheet = parse_sheet("sheet", text);
    ck_assert_str_eq(order_of(sheet, "Walk"), "3 1 0");
    ck_assert_str_eq(order_of(sheet, "walk_"), "3 1 0");
    assert_mentions(order_of(sheet, "wal"), "not_found");
    ck_assert(sheet->frames[4].frame.pivot_x == 0.25F && sheet->frames[4].frame.pivot_y == 0.5F);
    htch__sheet_free(sheet);
    assert_status(try_parse_sheet("sheet", "<TextureAtlas><sprite/>", &sheet), HTCH_UNSUPPORTED);
#else
    assert_status(try_parse_sheet("sheet", text, &sheet), HTCH_UNSUPPORTED);
    assert_mentions(htch_last_error(), "Expat");
#endif
}
END_TEST

static void append_frame_rows(byte_buffer *table, const char *atlas, const sprite_sheet *sheet) {
    for (size_t i = 0; i < sheet->frame_count; i++) {
        const htch_frame *frame = &sheet->frames[i].frame;
        htch__buffer_format(table, "%s\t%zu\t%s\t%d\t%d\t%d\t%d\t%d\t%d\t%d\t%d\t%d\t%.0ld\n",
                            atlas, i, frame->name, frame->x, frame->y, frame->width, frame->height,
                            frame->rotated, frame->source_width, frame->source_height,
                            frame->offset_x, frame->offset_y, lround(frame->duration * 1000));
    }
}

/* Parses the sheet that a row of a table starts with. NULL if this build cannot read it. */
static sprite_sheet *parse_row(const char *row, char atlas[256]) {
    char name[512];
    (void)snprintf(atlas, 256, "%.*s", (int)strcspn(row, "\t"), row);
    (void)snprintf(name, sizeof name, "atlases/%s", atlas);
#if !defined(HATCHERY_HAS_EXPAT)
    if (strstr(name, ".xml") != NULL) {
        return NULL;
    }
#endif
    char *text = read_whole_file(corpus_path(name), NULL);
    sprite_sheet *sheet = parse_sheet("sheet", text);
    free(text);
    return sheet;
}

static const char *next_row(const char *row) {
    return strchr(row, '\n') + 1;
}

START_TEST(real_sheets_have_their_expected_frames) {
    const char *path = corpus_path("atlases/expected_frames.tsv");
    if (path == NULL) {
        return;
    }
    char *expected = read_whole_file(path, NULL);
    for (const char *row = next_row(expected); *row != '\0';) {
        char atlas[256];
        sprite_sheet *sheet = parse_row(row, atlas);
        if (sheet == NULL) {
            row = next_row(row);
            continue;
        }
        byte_buffer table = empty_buffer();
        append_frame_rows(&table, atlas, sheet);
        ck_assert_msg(strncmp(row, (const char *)table.bytes, table.size) == 0, "%s", atlas);
        row += table.size;
        htch__buffer_free(&table);
        htch__sheet_free(sheet);
    }
    free(expected);
}
END_TEST

/* Of two tags with one name, only the first can be selected. */
static bool repeats_a_tag(const char *table, const char *row) {
    const size_t atlas = strcspn(row, "\t") + 1;
    const size_t length = atlas + strcspn(row + atlas, "\t") + 1;
    while (strncmp(table, row, length) != 0) {
        table = next_row(table);
    }
    return table != row;
}

START_TEST(real_sheets_have_their_expected_tags) {
    const char *path = corpus_path("atlases/expected_tags.tsv");
    if (path == NULL) {
        return;
    }
    char *expected = read_whole_file(path, NULL);
    for (const char *row = next_row(expected); *row != '\0'; row = next_row(row)) {
        if (repeats_a_tag(expected, row)) {
            continue;
        }
        char atlas[256];
        sprite_sheet *sheet = parse_row(row, atlas);
        const char *field = row + strlen(atlas) + 1;
        char tag[64];
        (void)snprintf(tag, sizeof tag, "%.*s", (int)strcspn(field, "\t"), field);
        char *rest = NULL;
        const long from = strtol(field + strlen(tag), &rest, 10);
        const long to = strtol(rest, &rest, 10);

        byte_buffer order = empty_buffer();
        for (long i = from; i <= to; i++) {
            htch__buffer_format(&order, " %ld", rest[1] == 'r' ? from + to - i : i);
        }
        for (long i = to - 1; rest[1] == 'p' && i > from; i--) {
            htch__buffer_format(&order, " %ld", i);
        }
        ck_assert_str_eq(order_of(sheet, tag), (const char *)order.bytes + 1);
        htch__buffer_free(&order);
        htch__sheet_free(sheet);
    }
    free(expected);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, names_select_frames_in_playing_order);
    tcase_add_test(tests, related_sheets_supply_what_the_first_lacks);
    tcase_add_test(tests, frames_know_their_page_and_pivot);
    tcase_add_test(tests, faults_have_a_place_and_a_cause);
    tcase_add_test(tests, each_allocation_may_fail);
    tcase_add_test(tests, xml_frames_with_one_prefix_play_by_number);
    tcase_add_test(tests, real_sheets_have_their_expected_frames);
    tcase_add_test(tests, real_sheets_have_their_expected_tags);
}
