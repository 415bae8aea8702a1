/* The manual's C and C++ blocks are excerpts of compiled files, and its names exist. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <hatchery/assets.h>

#include "support/check_main.h"
#include "support/scratch.h"
#include "support/text.h"

#define ROOT HATCHERY_SOURCE_DIR "/"
#define MOST_FILES 2000
#define FENCE "\n```"
#define GAP "\n/* ... */\n"

typedef struct file_set {
    char *paths[MOST_FILES];
    char *texts[MOST_FILES];
    size_t count;
} file_set;

static file_set pages, sources, headers;

/* Drops indentation and blank lines, and leaves a line end before and after every line. */
static char *squeeze(const char *text) {
    char *lines = malloc(strlen(text) + 3);
    ck_assert_ptr_nonnull(lines);
    char *end = lines;
    *end++ = '\n';
    for (text += strspn(text, " \r\n"); *text != '\0'; text += strspn(text, " \r\n")) {
        const size_t length = strcspn(text, "\r\n");
        memcpy(end, text, length);
        end += length;
        *end++ = '\n';
        text += length;
    }
    *end = '\0';
    return lines;
}

static bool add_file(const char *key, void *user) {
    file_set *set = user;
    ck_assert_uint_lt(set->count, MOST_FILES);
    char path[4096];
    (void)snprintf(path, sizeof path, ROOT "%s", key);
    char *text = read_whole_file(path, NULL);
    set->paths[set->count] = copy_of_start(path, strlen(path));
    set->texts[set->count++] = squeeze(text);
    free(text);
    return true;
}

static void read_files(file_set *set, const char *const *patterns) {
    htch_assets *assets = NULL;
    assert_ok(htch_assets_create(NULL, &assets));
    assert_ok(htch_mount(assets, ROOT, NULL));
    for (size_t i = 0; patterns[i] != NULL; i++) {
        const size_t count = set->count;
        assert_ok(htch_list(assets, patterns[i], add_file, set));
        ck_assert_msg(set->count > count, "nothing matches %s", patterns[i]);
    }
    assert_ok(htch_assets_destroy(assets));
}

static void free_files(file_set *set) {
    for (size_t i = 0; i < set->count; i++) {
        free(set->paths[i]);
        free(set->texts[i]);
    }
    set->count = 0;
}

static void start(void) {
    read_files(&pages, (const char *const[]){"README.md", "docs/*.md", NULL});
    read_files(&headers, (const char *const[]){"include/hatchery/*.h", NULL});
    read_files(&sources, (const char *const[]){"examples/*.c", "examples/*.h", "examples/*.cpp",
                                               "include/hatchery/*.h", "tests/*/*.c", "tools/*/*.c",
                                               "tools/*/*.h", NULL});
}

static void stop(void) {
    free_files(&pages);
    free_files(&headers);
    free_files(&sources);
}

/* Whether the block's lines stand in `source` in a row, but for what its gaps leave out. */
static bool is_excerpt(const char *block, const char *source) {
    while (source != NULL && block != NULL) {
        const char *gap = strstr(block, GAP);
        char *part = copy_of_start(block, gap != NULL ? (size_t)(gap + 1 - block) : strlen(block));
        source = strstr(source, part);
        if (source != NULL) {
            source += strlen(part) - 1;
        }
        free(part);
        block = gap != NULL ? gap + strlen(GAP) - 1 : NULL;
    }
    return source != NULL;
}

static bool is_compiled(const char *block) {
    for (size_t i = 0; i < sources.count; i++) {
        if (is_excerpt(block, sources.texts[i])) {
            return true;
        }
    }
    return false;
}

static bool is_c_or_cpp(const char *language) {
    static const char *const names[] = {"c\n", "C\n", "h\n", "cpp\n", "c++\n", "C++\n"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        if (strncmp(language, names[i], strlen(names[i])) == 0) {
            return true;
        }
    }
    return false;
}

static void check_blocks(const char *path, const char *page) {
    for (const char *fence = strstr(page, FENCE); fence != NULL;) {
        const char *language = fence + strlen(FENCE);
        const char *first = strchr(language, '\n');
        const char *last = strstr(first, FENCE "\n");
        ck_assert_msg(last != NULL, "%s: a code block has no end", path);
        ck_assert_msg(first != language, "%s: a code block names no language:%.80s", path, first);

        char *block = copy_of_start(first, last + 1 - first);
        ck_assert_msg(!is_c_or_cpp(language) || is_compiled(block),
                      "%s: this is not an excerpt of a compiled file:%.600s", path, block);
        free(block);
        fence = strstr(last + 1, FENCE);
    }
}

static size_t name_length(const char *text) {
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '_') {
        length++;
    }
    return length;
}

static bool has_name(const char *text, const char *name, size_t length) {
    for (text = strchr(text, *name); text != NULL; text = strchr(text + 1, *name)) {
        if (strncmp(text, name, length) == 0 && name_length(text) == length) {
            return true;
        }
    }
    return false;
}

/* A prefix such as HTCH_FIELD_ is not a name. */
static void check_names(const char *path, const char *page, const char *prefix) {
    for (const char *name = strstr(page, prefix); name != NULL; name = strstr(name + 1, prefix)) {
        const size_t length = name_length(name);
        bool exists = name[length - 1] == '_' || strncmp(name, "htch__", 6) == 0;
        for (size_t i = 0; !exists && i < headers.count; i++) {
            exists = has_name(headers.texts[i], name, length);
        }
        ck_assert_msg(exists, "%s: no header has %.*s", path, (int)length, name);
    }
}

START_TEST(an_excerpt_is_whole_lines_in_order) {
    char *source = squeeze("a();\n\n    b();\nc();");
    ck_assert(is_excerpt("\na();\nb();\n", source));
    ck_assert(is_excerpt("\na();" GAP "c();\n", source));
    ck_assert(!is_excerpt("\na();\nc();\n", source));
    ck_assert(!is_excerpt("\nc();" GAP "a();\n", source));
    ck_assert(!is_excerpt("\nb()\n", source));
    free(source);
    ck_assert(!is_compiled("\nhtch_no_such_call();\n"));
}
END_TEST

START_TEST(every_code_block_is_compiled) {
    for (size_t i = 0; i < pages.count; i++) {
        check_blocks(pages.paths[i], pages.texts[i]);
    }
}
END_TEST

/* A new user copies this block, so it has to be all of a program that the tests run. */
START_TEST(the_first_example_is_a_whole_program) {
    char *text = read_whole_file(HATCHERY_SOURCE_DIR "/examples/service.c", NULL);
    char *program = squeeze(strstr(text, "#include"));
    const char *block = strstr(pages.texts[0], FENCE "c\n") + strlen(FENCE "c");
    ck_assert_int_eq(strncmp(block, program, strlen(program)), 0);
    ck_assert_int_eq(strncmp(block + strlen(program), "```", 3), 0);
    free(program);
    free(text);
}
END_TEST

START_TEST(every_name_exists) {
    for (size_t i = 0; i < pages.count; i++) {
        check_names(pages.paths[i], pages.texts[i], "htch_");
        check_names(pages.paths[i], pages.texts[i], "HTCH_");
    }
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, start, stop);
    tcase_add_test(tests, an_excerpt_is_whole_lines_in_order);
    tcase_add_test(tests, every_code_block_is_compiled);
    tcase_add_test(tests, the_first_example_is_a_whole_program);
    tcase_add_test(tests, every_name_exists);
}
