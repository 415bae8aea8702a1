#include "os/program.h"

#include <fcntl.h>
#include <io.h>
#include <stdio.h>
#include <string.h>

#include "os/utf16_windows.h"

#include <shellapi.h>

/* --- Output. The console outlives the program, so its settings are put back --- */

static struct {
    int stdout_mode, stderr_mode;
    UINT code_page;
    DWORD console_mode;
} before;

static bool has_color;

static int set_mode(FILE *stream, int mode) {
    (void)fflush(stream);
    return mode >= 0 && _fileno(stream) >= 0 ? _setmode(_fileno(stream), mode) : -1;
}

static void prepare_output(void) {
    /* In text mode each \n would become \r\n. */
    before.stdout_mode = set_mode(stdout, _O_BINARY);
    before.stderr_mode = set_mode(stderr, _O_BINARY);

    before.code_page = GetConsoleOutputCP();
    (void)SetConsoleOutputCP(CP_UTF8);
    HANDLE errors = GetStdHandle(STD_ERROR_HANDLE);
    has_color = GetConsoleMode(errors, &before.console_mode) &&
                SetConsoleMode(errors, before.console_mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
}

static void restore_output(void) {
    (void)set_mode(stdout, before.stdout_mode);
    (void)set_mode(stderr, before.stderr_mode);
    if (before.code_page != 0) {
        (void)SetConsoleOutputCP(before.code_page);
    }
    if (has_color) {
        (void)SetConsoleMode(GetStdHandle(STD_ERROR_HANDLE), before.console_mode);
    }
}

bool htch__program_can_show_color(void) {
    return has_color;
}

/* --- Arguments. Those of main() are in the system's code page, which lacks most letters --- */

/* One word of the process's command line. */
typedef struct word {
    char *narrow; /* as main() gets it */
    char *utf8;
} word;

static word *words;
static int word_count;

static char *in_code_page(const wchar_t *wide) {
    const int size = WideCharToMultiByte(CP_ACP, 0, wide, -1, NULL, 0, NULL, NULL);
    char *text = size > 0 ? malloc((size_t)size) : NULL;
    if (text != NULL) {
        (void)WideCharToMultiByte(CP_ACP, 0, wide, -1, text, size, NULL, NULL);
    }
    return text;
}

static bool read_command_line(void) {
    int count = 0;
    wchar_t **wide = CommandLineToArgvW(GetCommandLineW(), &count);
    words = wide != NULL ? calloc((size_t)count, sizeof *words) : NULL;
    bool has_memory = words != NULL;
    for (word_count = 0; has_memory && word_count < count; word_count++) {
        word *next = &words[word_count];
        *next = (word){in_code_page(wide[word_count]), htch__from_utf16(wide[word_count])};
        has_memory = next->narrow != NULL && next->utf8 != NULL;
    }
    (void)LocalFree((void *)wide);
    return has_memory;
}

/* A game may have dropped or added arguments, so each is looked for after the last that was found.
 * The order tells apart two names that both became "??.png". */
static void restore_arguments(int count, char **arguments) {
    int next = 0;
    for (int i = 0; i < count; i++) {
        int found = next;
        while (found < word_count && strcmp(words[found].narrow, arguments[i]) != 0) {
            found++;
        }
        if (found < word_count) {
            arguments[i] = words[found].utf8;
            next = found + 1;
        }
    }
}

bool htch__program_begin(int count, char **arguments) {
    prepare_output();
    if (!read_command_line()) {
        return false;
    }
    restore_arguments(count, arguments);
    return true;
}

void htch__program_end(void) {
    restore_output();
    for (int i = 0; i < word_count; i++) {
        free(words[i].narrow);
        free(words[i].utf8);
    }
    free(words);
    words = NULL;
    word_count = 0;
}
