/* The manual's C and C++ blocks are excerpts of compiled files, and its names exist. */
#include <ctype.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>

#include "support/check_main.h"
#include "support/scratch.h"

#define ROOT HATCHERY_SOURCE_DIR "/"
#define FENCE "\n```"
#define GAP "\n/* ... */\n"

typedef struct file_set {
    glob_t paths;
    char **texts;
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

static void read_files(file_set *set, const char *const *patterns) {
    for (size_t i = 0; patterns[i] != NULL; i++) {
        const int result = glob(patterns[i], i > 0 ? GLOB_APPEND : 0, NULL, &set->paths);
        ck_assert_msg(result == 0, "nothing matches %s", patterns[i]);
    }
    set->count = set->paths.gl_pathc;
    set->texts = calloc(set->count, sizeof *set->texts);
    ck_assert_ptr_nonnull(set->texts);
    for (size_t i = 0; i < set->count; i++) {
        char *text = read_whole_file(set->paths.gl_pathv[i], NULL);
        set->texts[i] = squeeze(text);
        free(text);
    }
}

static void free_files(file_set *set) {
    for (size_t i = 0; i < set->count; i++) {
        free(set->texts[i]);
    }
    free(set->texts);
    globfree(&set->paths);
}

static void start(void) {
    read_files(&pages, (const char *const[]){ROOT "README.md", ROOT "docs/*.md", NULL});
    read_files(&headers, (const char *const[]){ROOT "include/hatchery/*.h", NULL});
    read_files(&sources, (const char *const[]){ROOT "examples/*.[ch]", ROOT "examples/*.cpp",
                                               ROOT "include/hatchery/*.h", ROOT "tests/*/*.c",
                                               ROOT "tools/*/*.[ch]", NULL});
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
        char *part = strndup(block, gap != NULL ? (size_t)(gap + 1 - block) : strlen(block));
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

        char *block = strndup(first, last + 1 - first);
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
        check_blocks(pages.paths.gl_pathv[i], pages.texts[i]);
    }
}
END_TEST

START_TEST(every_name_exists) {
    for (size_t i = 0; i < pages.count; i++) {
        check_names(pages.paths.gl_pathv[i], pages.texts[i], "htch_");
        check_names(pages.paths.gl_pathv[i], pages.texts[i], "HTCH_");
    }
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, start, stop);
    tcase_add_test(tests, an_excerpt_is_whole_lines_in_order);
    tcase_add_test(tests, every_code_block_is_compiled);
    tcase_add_test(tests, every_name_exists);
}
