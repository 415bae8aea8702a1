/* Real files, through the public API, against the tables that come with them. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/assets_fixture.h"
#include "support/picture.h"
#include "support/scratch.h"
#include "support/text.h"

#define COLUMNS_MAX 16

typedef struct table {
    char *text, *rest;
    const char *cells[COLUMNS_MAX];
} table;

static bool next_row(table *rows) {
    char *line = cut_at(&rows->rest, '\n');
    if (line == NULL || line[0] == '\0') {
        free(rows->text);
        return false;
    }
    line[strcspn(line, "\r")] = '\0';
    for (size_t i = 0; i < COLUMNS_MAX; i++) {
        rows->cells[i] = line != NULL ? cut_at(&line, '\t') : "";
    }
    return true;
}

/* Skips the heading. */
static table open_table(const char *path) {
    char *text = read_whole_file(path, NULL);
    return (table){.text = text, .rest = strchr(text, '\n') + 1};
}

static long number_in(const table *rows, size_t column) {
    return strtol(rows->cells[column], NULL, 10);
}

/* `column` has the width, and the height and the CRC follow. */
static void check_texture(htch_asset asset, const table *rows, size_t column) {
    const htch_texture *texture = htch_asset_texture(fixture.assets, asset);
    ck_assert_int_eq(texture->width, number_in(rows, column));
    ck_assert_int_eq(texture->height, number_in(rows, column + 1));
    const char *crc = rows->cells[column + 2];
    const size_t size = (size_t)texture->width * (size_t)texture->height * 4;
    ck_assert_msg(crc[0] == '-' || htch_crc32(0, texture->pixels, size) == strtoul(crc, NULL, 16),
                  "%s has other pixels", htch_asset_key(fixture.assets, asset));
}

/* [A7] */
START_TEST(everyday_files_load_or_say_why_not) {
    size_t count = 0;
    table rows = open_table(HATCHERY_SOURCE_DIR "/tests/data/everyday/expected.tsv");
    for (; next_row(&rows); count++) {
        char path[1024];
        (void)snprintf(path, sizeof path, "%s/tests/data/everyday/%s", HATCHERY_SOURCE_DIR,
                       rows.cells[0]);
        fixture_start((htch_assets_desc){0});
        assert_ok(htch_mount(fixture.assets, path, NULL));
        htch_asset asset;
        const htch_status status = htch_load(fixture.assets, rows.cells[1], &asset);
        ck_assert_msg(strcmp(htch_status_name(status), rows.cells[2]) == 0, "%s: %s (%s)",
                      rows.cells[1], htch_status_name(status), htch_last_error());
        if (rows.cells[6][0] != '-') {
            assert_mentions(htch_last_error(), rows.cells[6]);
        }
        if (rows.cells[3][0] != '-') {
            check_texture(asset, &rows, 3);
        }
    }
    ck_assert_uint_eq(count, 23);
}
END_TEST

static void add_warning(const char *message, void *user) {
    htch__buffer_text(user, message);
}

/* As the table of exports writes it. */
static void describe(htch_asset asset, byte_buffer *out) {
    size_t count = 0;
    const htch_frame *frames = htch_asset_frames(fixture.assets, asset, &count);
    if (strcmp(htch_asset_get_info(fixture.assets, asset).type, "texture") == 0) {
        const size_t size = (size_t)frames->width * (size_t)frames->height * 4;
        htch__buffer_format(out, "%08x %dx%d",
                            (unsigned)htch_crc32(0, frames->texture->pixels, size), frames->width,
                            frames->height);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        const htch_frame *frame = &frames[i];
        htch__buffer_format(out, "%s%s:%d,%d,%d,%d", i > 0 ? ";" : "", frame->name, frame->x,
                            frame->y, frame->width, frame->height);
        if (frame->pivot_x != 0.5F) {
            htch__buffer_format(out, ",pivot=%g/%g", frame->pivot_x, frame->pivot_y);
        }
        if (htch_asset_flips(fixture.assets, asset, i) != 0) {
            htch__buffer_format(out, ",flips=%u", htch_asset_flips(fixture.assets, asset, i));
        }
    }
}

static void check_export(const table *rows) {
    char text[1024];
    (void)snprintf(text, sizeof text, "%s/tests/data/exports/%s", HATCHERY_SOURCE_DIR,
                   rows->cells[0]);
    fixture_start((htch_assets_desc){0});
    assert_ok(htch_mount(fixture.assets, text, NULL));
    if (strcmp(rows->cells[0], "webp") == 0) {
        assert_ok(htch_texture_extension_add(fixture.assets, ".webp"));
    }
    const bool is_sheet = strcmp(htch_key_type(fixture.assets, rows->cells[1]), "bytes") == 0;
    (void)snprintf(text, sizeof text, "%s%s", rows->cells[1], is_sheet ? "#*" : "");
    const htch_asset asset = fixture_cache(text);
    byte_buffer found = empty_buffer();
    assert_ok(htch_asset_warnings(fixture.assets, asset, add_warning, &found));
    if (strcmp(rows->cells[2], "warning") == 0) {
        ck_assert_ptr_nonnull(found.bytes);
        assert_mentions((const char *)found.bytes, rows->cells[3]);
    } else {
        describe(asset, &found);
        ck_assert_str_eq((const char *)found.bytes, rows->cells[3]);
    }
    htch__buffer_free(&found);
}

/* [A7] [A8] [E1] [E3] [E4] */
START_TEST(exports_of_real_tools_have_their_right_values) {
    size_t count = 0;
    table rows = open_table(HATCHERY_SOURCE_DIR "/tests/data/exports/expected.tsv");
    for (; next_row(&rows); count++) {
#if !defined(HATCHERY_HAS_EXPAT)
        if (strstr(rows.cells[1], ".xml") != NULL) {
            continue;
        }
#endif
        check_export(&rows);
    }
    ck_assert_uint_eq(count, 22);
}
END_TEST

static bool mount_corpus(const char *name) {
    const char *path = corpus_path(name);
    if (path != NULL) {
        fixture_start((htch_assets_desc){0});
        assert_ok(htch_mount(fixture.assets, path, NULL));
    }
    return path != NULL;
}

/* [A7] */
START_TEST(pngsuite_is_right_or_refused) {
    if (!mount_corpus("pngsuite")) {
        return;
    }
    size_t right = 0;
    size_t refused = 0;
    for (table rows = open_table(corpus_path("pngsuite/expected.tsv")); next_row(&rows);) {
        if (strncmp(rows.cells[0], "png/", 4) != 0) {
            continue;
        }
        if (strcmp(rows.cells[1], "valid") == 0) {
            check_texture(fixture_cache(rows.cells[0]), &rows, 2);
            right++;
        } else {
            assert_status(htch_load(fixture.assets, rows.cells[0], NULL), HTCH_BAD_DATA);
            refused++;
        }
    }
    ck_assert_uint_eq(right, 161);
    ck_assert_uint_eq(refused, 14);
}
END_TEST

/* NULL for XML in a build that cannot read it. */
static const htch_frame *load_sprite(const char *sheet, const char *name, size_t *count) {
    char key[256];
    (void)snprintf(key, sizeof key, "%s#%s", sheet, name);
#if !defined(HATCHERY_HAS_EXPAT)
    if (strstr(sheet, ".xml") != NULL) {
        assert_status(htch_load(fixture.assets, key, NULL), HTCH_UNSUPPORTED);
        return NULL;
    }
#endif
    return htch_asset_frames(fixture.assets, fixture_cache(key), count);
}

static void check_frame(const htch_frame *frame, const table *rows) {
    const long numbers[] = {
        frame->x,
        frame->y,
        frame->width,
        frame->height,
        frame->rotated,
        frame->source_width,
        frame->source_height,
        frame->offset_x,
        frame->offset_y,
        lround(frame->duration * 1000),
    };
    ck_assert_str_eq(frame->name, rows->cells[2]);
    ck_assert_ptr_nonnull(frame->texture->pixels);
    for (size_t i = 0; i < sizeof numbers / sizeof numbers[0]; i++) {
        ck_assert_msg(numbers[i] == number_in(rows, 3 + i), "%s#%s: column %zu is %ld",
                      rows->cells[0], frame->name, 3 + i, numbers[i]);
    }
}

/* [A8] */
START_TEST(every_frame_of_every_sheet_is_as_listed) {
    if (!mount_corpus("atlases")) {
        return;
    }
    size_t sheets = 0;
    for (table rows = open_table(corpus_path("atlases/expected_frames.tsv")); next_row(&rows);) {
        size_t count = 0;
        const htch_frame *frames = load_sprite(rows.cells[0], "*", &count);
        const size_t index = (size_t)number_in(&rows, 1);
        if (frames != NULL) {
            ck_assert_uint_lt(index, count);
            check_frame(&frames[index], &rows);
        }
        sheets += index == 0;
    }
    ck_assert_uint_eq(sheets, 24);
}
END_TEST

/* [A8] */
START_TEST(every_tag_plays_in_its_direction) {
    if (!mount_corpus("atlases")) {
        return;
    }
    size_t tags = 0;
    for (table rows = open_table(corpus_path("atlases/expected_tags.tsv")); next_row(&rows);) {
        size_t count = 0;
        const htch_frame *all = load_sprite(rows.cells[0], "*", &count);
        const htch_frame *tag = load_sprite(rows.cells[0], rows.cells[1], &count);
        const long span = number_in(&rows, 3) - number_in(&rows, 2) + 1;
        const bool bounces = strcmp(rows.cells[4], "pingpong") == 0 && span > 1;
        const long first = number_in(&rows, strcmp(rows.cells[4], "reverse") == 0 ? 3 : 2);
        /* Of two tags with one name, the first is meant. */
        const bool is_repeat = strcmp(rows.cells[1], "fall") == 0 && first == 4;
        ck_assert_int_eq((long)count, bounces ? 2 * span - 2 : span);
        ck_assert_str_eq(tag[0].name, all[is_repeat ? 2 : first].name);
        tags++;
    }
    ck_assert_uint_eq(tags, 31);
}
END_TEST

void add_tests(TCase *tests) {
    use_assets_fixture(tests);
    tcase_add_test(tests, everyday_files_load_or_say_why_not);
    tcase_add_test(tests, exports_of_real_tools_have_their_right_values);
    tcase_add_test(tests, pngsuite_is_right_or_refused);
    tcase_add_test(tests, every_frame_of_every_sheet_is_as_listed);
    tcase_add_test(tests, every_tag_plays_in_its_direction);
}
