/* Sheets as real exporters write them. */
#include <stdio.h>
#include <string.h>

#include "os/allocator.h"
#include "support/check_main.h"
#include "support/picture.h"
#include "support/sheets.h"

/* `names` are separated by '|', and `tags` are such as "walk 0 3|run 4 5". */
static sprite_sheet *aseprite_sheet(const char *names, const char *tags) {
    byte_buffer text = empty_buffer();
    htch__buffer_text(&text,
                      "{\"meta\": {\"app\": \"https://www.aseprite.org/\", \"frameTags\": [");
    for (const char *at = tags; *at != '\0'; at += strcspn(at, "|"), at += *at == '|') {
        const size_t length = strcspn(at, " ");
        const size_t digits = strcspn(at + length + 1, " ");
        const char *to = at + length + 1 + digits;
        htch__buffer_format(&text, "{\"name\": \"%.*s\", \"from\": %.*s, \"to\": %.*s},",
                            (int)length, at, (int)digits, at + length + 1, (int)strcspn(to, "|"),
                            to);
    }
    htch__buffer_text(&text, "]}, \"frames\": {");
    for (const char *at = names; *at != '\0'; at += strcspn(at, "|"), at += *at == '|') {
        htch__buffer_format(&text, "\"%.*s\": " AREA ",", (int)strcspn(at, "|"), at);
    }
    htch__buffer_text(&text, "}}");
    sprite_sheet *sheet = parse_sheet("sheet", (const char *)text.bytes);
    htch__buffer_free(&text);
    return sheet;
}

static const struct {
    const char *names, *tags, *key, *order;
} timelines[] = {
    /* Empty frames are left out: in the middle, first, last, or a whole tag's. */
    {"c 0.ase|c 2.ase|c 3.ase|c 4.ase", "a 0 2|b 3 4", "a", "0 1"},
    {"c 0.ase|c 2.ase|c 3.ase|c 4.ase", "a 0 2|b 3 4", "b", "2 3"},
    {"c 1.ase|c 2.ase|c 3.ase", "a 0 1|b 2 3", "b", "1 2"},
    {"c 2.ase|c 3.ase|c 4.ase|c 5.ase", "b 2 3", "b", "0 1"},
    {"c 0.ase|c 1.ase|c 2.ase", "a 0 0|b 1 3", "b", "1 2"},
    {"c 0.ase|c 3.ase", "a 0 0|b 1 2|d 3 3", "b", "has none of those"},
    {"0|2|3|4", "a 0 2|b 3 4", "b", "2 3"},
    {"idle:0|walk:2|walk:3", "idle 0 1|walk 2 3", "walk", "1 2"},
    {"walk 0.ase|walk 2.ase|walk 3.ase", "walk 0 2", "walk", "0 1"},
    /* A range of frames is numbered afresh, so what lies past it is not guessed at. */
    {"c 0.ase|c 1.ase", "a 1 2|b 3 4", "a", "export it again"},
    /* Other formats of name, with nothing left out. */
    {"c 1.ase|c 2.ase|c 3.ase", "a 0 0|b 1 2", "b", "1 2"},
    {"c_100|c_101|c_102", "a 0 0|b 1 2", "b", "1 2"},
    {"idle 0|idle 1|walk 0|walk 1", "idle 0 1|walk 2 3", "walk", "2 3"},
    {"idle 0.ase|idle 1.ase|walk 0.ase|walk 1.ase", "all 0 3|idle 0 1|walk 2 3", "all", "0 1 2 3"},
    {"c0.ase|c1.ase|c2.ase", "a 0 0|b 1 2", "b", "1 2"},
    {"c|c|c", "a 0 0|b 1 2", "b", "1 2"},
    {"size16|size32|size64", "small 0 0|large 1 2", "large", "1 2"},
    /* Several sprites. */
    {"h 0.ase|h 1.ase|b 0.ase|b 1.ase", "r 0 1|f 0 1", "r", "0 1"},
    {"h 0.ase|h 1.ase|h 2.ase|b 0.ase|b 1.ase", "r 0 2|f 0 1", "f", "3 4"},
    {"h 0.ase|h 1.ase|b 0.ase|b 1.ase", "all 0 1|r 0 0|f 1 1|g 0 1", "r", "0"},
    {"h 0.ase|h 1.ase|b 0.ase|b 2.ase|b 3.ase", "r 0 1|f 0 1|g 2 3", "g", "3 4"},
    {"coin.ase|tile2.ase|b 0.ase|b 1.ase", "f 0 1", "f", "2 3"},
    {"h 0.ase|h 1.ase|b 0.ase|b 1.ase|b 2.ase|b 3.ase", "r 0 1|f 2 3", "f", "4 5"},
    {"a 0.ase|a 1.ase|b 0.ase|b 1.ase|c 0.ase|c 1.ase", "r 0 1|f 0 1", "f", "does not say which"},
    {"a 0.ase|a 1.ase|b 2.ase|b 3.ase", "r 0 1|f 0 3", "f", "2 3"},
    {"coin.ase|b 1.ase|b 2.ase", "r 0 0|f 0 2", "f", "1 2"},
    /* Split by layer or by tag. */
    {"h (a) 0.ase|h (a) 1.ase|h (b) 0.ase|h (b) 1.ase", "r 0 0|f 1 1", "f", "1"},
    {"h (a) 0.ase|h (b) 0.ase|b (a) 0.ase|b (b) 0.ase", "r 0 0|f 0 0", "f", "2"},
    {"h #r 0.ase|h #r 1.ase|h #f 0.ase|h #f 1.ase", "r 1 2|f 5 6", "f", "2 3"},
    {"h #r 0.ase|h #r 1.ase|h #f 0.ase|h #f 1.ase", "r 1 2|f 5 6", "r", "0 1"},
    {"h #run2 0.ase|h #run 0.ase|h #run 1.ase", "run2 1 1|run 5 6", "run", "1 2"},
};

/* [A8] */
START_TEST(a_tag_counts_on_its_own_sprites_timeline) {
    sprite_sheet *sheet = aseprite_sheet(timelines[_i].names, timelines[_i].tags);
    const char *order = order_of(sheet, timelines[_i].key);
    if (timelines[_i].order[0] <= '9') {
        ck_assert_str_eq(order, timelines[_i].order);
    } else {
        assert_mentions(order, timelines[_i].order);
    }
    htch__sheet_free(sheet);
}
END_TEST

START_TEST(libresprite_counts_tags_as_aseprite_does) {
    sprite_sheet *sheet = parse_sheet(
        "sheet", "{\"meta\": {\"app\": \"https://github.com/LibreSprite/LibreSprite/\","
                 " \"frameTags\": [{\"name\": \"a\", \"from\": 2, \"to\": 2}]},"
                 " \"frames\": {\"c0\": " AREA ", \"c2\": " AREA ", \"c3\": " AREA "}}");
    ck_assert_str_eq(order_of(sheet, "a"), "1");
    htch__sheet_free(sheet);
}
END_TEST

START_TEST(numbered_frames_play_across_a_multipack_and_yield_to_a_name) {
    sprite_sheet *first =
        parse_sheet("sheet", "{\"meta\": {\"related_multi_packs\": [\"b.json\"]},"
                             " \"frames\": {\"a_2.png\": " AREA ", \"b1\": " AREA "}}");
    sprite_sheet *next =
        parse_sheet("sheet", "{\"frames\": {\"a_1.png\": " AREA ", \"b\": " AREA "}}");
    assert_mentions(order_of(first, "a"), "not_found");
    const sprite_sheet *const sheets[] = {first, next};
    sheet_selection selection;
    assert_ok(htch__sheet_select(htch__default_allocator(), sheets, 2, "a", &selection));
    ck_assert(selection.count == 2 && selection.frames[0].sheet == 1 &&
              selection.frames[1].sheet == 0);
    htch__selection_free(htch__default_allocator(), &selection);
    assert_ok(htch__sheet_select(htch__default_allocator(), sheets, 2, "b", &selection));
    ck_assert_ptr_eq(selection.frames[0].frame, &next->frames[1]);
    htch__selection_free(htch__default_allocator(), &selection);
    htch__sheet_free(first);
    htch__sheet_free(next);
}
END_TEST

/* x, y, width, height, rotated, the offsets, the source's size and the flips. */
static void assert_frame(const sheet_frame *item, const char *expected) {
    const htch_frame *frame = &item->frame;
    char text[256];
    (void)snprintf(text, sizeof text, "%s %d,%d %dx%d r%d +%d+%d %dx%d f%u", frame->name, frame->x,
                   frame->y, frame->width, frame->height, frame->rotated, frame->offset_x,
                   frame->offset_y, frame->source_width, frame->source_height, item->flips);
    ck_assert_str_eq(text, expected);
}

START_TEST(a_spritemap_has_sizes_as_they_lie_in_the_image) {
    sprite_sheet *sheet = parse_sheet(
        "sheet", "\xEF\xBB\xBF{\"ATLAS\": {\"SPRITES\": [{\"SPRITE\": {\"name\": \"0000\","
                 " \"x\": 1, \"y\": 2, \"w\": 3, \"h\": 4, \"rotated\": true}}]}}");
    assert_frame(&sheet->frames[0], "0000 1,2 4x3 r1 +0+0 4x3 f0");
    htch__sheet_free(sheet);
}
END_TEST

static const char atlas[] =
    "pma: false\r\n"
    "one.png\r\n\tsize: 64, 32\r\n\tfilter: Linear, Linear\r\n"
    "walk\r\n\tindex: 10\r\n\tbounds: 1, 2, 3, 4\r\n\toffsets: 1, 2, 9, 9\r\n"
    "walk2\r\n\tbounds: 1, 2, 3, 4\r\n\trotate: 270\r\n\tsplit: 1, 1, 1, 1\r\n"
    " \r\n"
    "C:\\art\\two.png\nsize:8,8\n"
    "walk\n  rotate: true\n  xy: 5, 6\n  size: 7, 8\n  orig: 10, 12\n"
    "  offset: 2, 1\n  index: 9\n"
    "ui/ok\n  bounds:0,0,1,1\n  rotate:180";

/* [E3] */
START_TEST(an_atlas_is_read_in_its_old_and_new_forms) {
    sprite_sheet *sheet = parse_sheet("a.ATLAS", atlas);
    ck_assert_uint_eq(sheet->page_count, 2);
    ck_assert(sheet->pages[0].width == 64 && sheet->frames[2].page == 1);
    ck_assert_str_eq(sheet->pages[1].image, "C:\\art\\two.png");
    assert_frame(&sheet->frames[0], "walk 1,2 3x4 r0 +1+3 9x9 f0");
    assert_frame(&sheet->frames[1], "walk2 1,2 3x4 r1 +0+0 3x4 f0");
    assert_frame(&sheet->frames[2], "walk 5,6 7x8 r1 +2+3 10x12 f3");
    assert_frame(&sheet->frames[3], "ui/ok 0,0 1x1 r0 +0+0 1x1 f3");
    ck_assert_str_eq(order_of(sheet, "walk"), "2 0");
    ck_assert_str_eq(order_of(sheet, "walk_10"), "0");
    ck_assert_str_eq(order_of(sheet, "walk2"), "1");
    htch__sheet_free(sheet);
    fail_each_sheet_allocation("a.atlas", atlas, "walk");
}
END_TEST

/* [E3] [G6] */
START_TEST(an_atlas_fault_has_a_place_and_a_cause) {
    static const char *const cases[][2] = {
        {"a.png\nleg\n  xy: 1, 2\n",
         "a.atlas:2:1: the region \"leg\" has no \"bounds\" or \"size\""},
        {"a.png\nleg\n  bounds: 1, 2, 3", "a.atlas:3:1: \"bounds\" must be 4 numbers"},
        {"a.png\nleg\n  bounds: 1, -2, 3, 4", "0 or more"},
        {"a.png\nleg\n  bounds: 1, 2, 3, 4\n  rotate: yes", "\"rotate\" must be 1 number"},
        {"a.png\nsize: 1, 1\n", "has no frames"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        sprite_sheet *sheet = NULL;
        assert_status(try_parse_sheet("a.atlas", cases[i][0], &sheet), HTCH_BAD_DATA);
        assert_mentions(htch_last_error(), cases[i][1]);
    }
    sprite_sheet *tilted = NULL;
    assert_status(
        try_parse_sheet("a.atlas", "a.png\nleg\n  bounds: 1, 2, 3, 4\n  rotate: 45", &tilted),
        HTCH_UNSUPPORTED);
    assert_mentions(htch_last_error(), "multiple of 90");
}
END_TEST

#if defined(HATCHERY_HAS_EXPAT)

#define RAW(name) "<SubTexture name=\"" name "\" x=\"0\" y=\"0\" width=\"1\" height=\"1\"/>\n"

START_TEST(xml_names_may_be_unescaped_and_a_comment_may_come_first) {
    static const char text[] =
        "\n<!-- a=\"<\" it's -->\n<?xml version=\"1.0\"?><TextureAtlas>" RAW("<0") RAW("&0")
            RAW("\"0") RAW("&amp;&#65;'>") "</TextureAtlas>";
    static const char *const names[] = {"<0", "&0", "\"0", "&A'>"};
    sprite_sheet *sheet = parse_sheet("sheet", text);
    ck_assert_uint_eq(sheet->frame_count, COUNT_OF(names));
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        ck_assert_str_eq(sheet->frames[i].frame.name, names[i]);
    }
    htch__sheet_free(sheet);
    fail_each_sheet_allocation("sheet", text, "*");
    assert_status(try_parse_sheet("sheet", "<TextureAtlas>" RAW("<") "<SubTexture/>", &sheet),
                  HTCH_BAD_DATA);
    assert_mentions(htch_last_error(), "sheet:2:1: this SubTexture has no \"x\"");
}
END_TEST

#define DECLARED(encoding, name)                                                                   \
    "<?xml version='1.0' encoding='" encoding "'?><TextureAtlas>" RAW(name) "</TextureAtlas>"

START_TEST(xml_is_latin1_if_it_says_so_and_is_not_utf8) {
    static const char *const texts[] = {DECLARED("iso-8859-1", "<\xE9"),
                                        DECLARED("ISO-8859-1", "<\u00E9")};
    sprite_sheet *sheet = NULL;
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        sheet = parse_sheet("sheet", texts[i]);
        ck_assert_str_eq(sheet->frames[0].frame.name, "<\u00E9");
        htch__sheet_free(sheet);
    }
    assert_status(try_parse_sheet("sheet", DECLARED("Shift_JIS", "\x83\x41"), &sheet),
                  HTCH_BAD_DATA);
    assert_mentions(htch_last_error(), "save it as UTF-8");
}
END_TEST

START_TEST(a_long_banner_may_stand_before_any_declaration) {
    char text[1024];
    (void)snprintf(text, sizeof text,
                   "<!------ %400s -- ------>\n<?xml\tversion='1.0' encoding='%s'?>%s", "licence",
                   _i == 0 ? "ISO-8859-1" : "latin1",
                   "<TextureAtlas>" RAW("\xE9") "</TextureAtlas>");
    sprite_sheet *sheet = parse_sheet("sheet", text);
    ck_assert_str_eq(sheet->frames[0].frame.name, "\u00E9");
    htch__sheet_free(sheet);
    assert_status(try_parse_sheet("sheet", "<TextureAtlas>" RAW("<") "<!-- a -", &sheet),
                  HTCH_BAD_DATA);
}
END_TEST

#define SIZED(name, more) "<SubTexture name='" name "' x='0' y='0' w='4' h='2' " more "/>"

/* [E4] */
START_TEST(animate_symbols_keep_their_own_frames_and_pivots) {
    static const char text[] =
        "<TextureAtlas>" SIZED("hit0000", "pivotX='1' pivotY='2'") SIZED("hit20000", "")
            SIZED("hit0001", "frameX='-1' frameY='-1' frameWidth='8' frameHeight='8' flipX='true'")
                SIZED("hit 20000", "flipY='true'") SIZED("hit20001", "") "</TextureAtlas>";
    sprite_sheet *sheet = parse_sheet("sheet", text);
    ck_assert_str_eq(order_of(sheet, "hit"), "0 2");
    ck_assert_str_eq(order_of(sheet, "hit2"), "1 4");
    ck_assert(sheet->frames[2].frame.pivot_x == 0.125F && sheet->frames[2].frame.pivot_y == 0.25F);
    ck_assert(sheet->frames[1].frame.pivot_x == 0.5F);
    assert_frame(&sheet->frames[2], "hit0001 0,0 4x2 r0 +3+1 8x8 f1");
    ck_assert_uint_eq(sheet->frames[3].flips, HTCH_FLIP_Y);
    htch__sheet_free(sheet);
    fail_each_sheet_allocation("sheet", text, "hit");
}
END_TEST

#endif

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, a_tag_counts_on_its_own_sprites_timeline, 0, COUNT_OF(timelines));
    tcase_add_test(tests, libresprite_counts_tags_as_aseprite_does);
    tcase_add_test(tests, numbered_frames_play_across_a_multipack_and_yield_to_a_name);
    tcase_add_test(tests, a_spritemap_has_sizes_as_they_lie_in_the_image);
    tcase_add_test(tests, an_atlas_is_read_in_its_old_and_new_forms);
    tcase_add_test(tests, an_atlas_fault_has_a_place_and_a_cause);
#if defined(HATCHERY_HAS_EXPAT)
    tcase_add_test(tests, xml_names_may_be_unescaped_and_a_comment_may_come_first);
    tcase_add_test(tests, xml_is_latin1_if_it_says_so_and_is_not_utf8);
    tcase_add_loop_test(tests, a_long_banner_may_stand_before_any_declaration, 0, 2);
    tcase_add_test(tests, animate_symbols_keep_their_own_frames_and_pivots);
#endif
}
