/* The tool's memory follows the largest file and the number of cores, not the archive's size. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <uv.h>

#include "support/tool.h"
#include "support/zip_builder.h"

#define SIDE 1024
#define TEXTURE_BYTES ((size_t)SIDE * SIDE * 4)
#define MIB ((size_t)1 << 20)

/* A TGA of one colour, in runs of 128 pixels. */
static void add_texture(zip_builder *zip, const char *name) {
    enum {
        HEADER = 18,
        RUN = 5,
        RUNS = SIDE * SIDE / 128
    };
    static uint8_t file[HEADER + RUN * RUNS] = {
        [2] = 10, [13] = SIDE >> 8, [15] = SIDE >> 8, [16] = 32, [17] = 0x28,
    };
    memset(file + HEADER, 0xFF, sizeof file - HEADER);
    zip_add(zip, &(zip_item){.name = name, .bytes = file, .size = sizeof file});
}

static size_t core_count(void) {
    uv_cpu_info_t *cores = NULL;
    int count = 0;
    ck_assert_int_eq(uv_cpu_info(&cores, &count), 0);
    uv_free_cpu_info(cores, count);
    return (size_t)count;
}

static const struct {
    const char *command, *pattern;
} runs[] = {{"load", "*.tga"}, {"load", "*.prefab"}, {"check", "*"}};

START_TEST(a_large_archive_is_never_held_whole) {
    const size_t allowed = 256 * MIB + 4 * core_count() * TEXTURE_BYTES;
    zip_builder zip = {0};
    for (size_t i = 0; i * TEXTURE_BYTES < 2 * allowed; i++) {
        char name[32];
        char json[96];
        (void)snprintf(name, sizeof name, "%zu.tga", i);
        add_texture(&zip, name);
        (void)snprintf(json, sizeof json, "{\"components\": {\"c\": {\"f\": \"@%s\"}}}", name);
        (void)snprintf(name, sizeof name, "%zu.prefab", i);
        zip_add_text(&zip, name, json);
    }
    zip_save(&zip, "large.zip");
    const tool_result *result = EXPECT_EXIT(0, runs[_i].command, "-mlarge.zip", runs[_i].pattern);
    ck_assert_uint_gt(result->peak_bytes, TEXTURE_BYTES);
    ck_assert_uint_lt(result->peak_bytes, allowed);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, a_large_archive_is_never_held_whole, 0,
                        sizeof runs / sizeof runs[0]);
}
