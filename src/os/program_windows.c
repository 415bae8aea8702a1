#include "os/program.h"

#include <fcntl.h>
#include <io.h>
#include <stdio.h>

#include "os/utf16_windows.h"

/* The console outlives the program, so its settings are put back. */
static UINT old_code_page;
static DWORD old_mode;
static bool has_color;

static void restore_console(void) {
    (void)fflush(stdout);
    if (old_code_page != 0) {
        (void)SetConsoleOutputCP(old_code_page);
    }
    if (has_color) {
        (void)SetConsoleMode(GetStdHandle(STD_ERROR_HANDLE), old_mode);
    }
}

static void prepare_output(void) {
    /* In text mode each \n would become \r\n. */
    (void)_setmode(_fileno(stdout), _O_BINARY);
    (void)_setmode(_fileno(stderr), _O_BINARY);

    old_code_page = GetConsoleOutputCP();
    (void)SetConsoleOutputCP(CP_UTF8);
    HANDLE errors = GetStdHandle(STD_ERROR_HANDLE);
    has_color = GetConsoleMode(errors, &old_mode) &&
                SetConsoleMode(errors, old_mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
    (void)atexit(restore_console);
}

bool program_can_show_color(void) {
    return has_color;
}

int wmain(int argc, wchar_t **wide);

/* The arguments of main() would be in the system's code page, which lacks most letters. */
int wmain(int argc, wchar_t **wide) {
    prepare_output();
    static char **argv; /* They last as long as the program. */
    argv = calloc((size_t)argc + 1, sizeof *argv);
    bool has_memory = argv != NULL;
    for (int i = 0; has_memory && i < argc; i++) {
        argv[i] = htch__from_utf16(wide[i]);
        has_memory = argv[i] != NULL;
    }
    if (!has_memory) {
        (void)fputs("error: out of memory\n", stderr);
        return EXIT_FAILURE;
    }
    return program_main(argc, argv);
}
