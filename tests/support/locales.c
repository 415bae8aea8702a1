#include "support/locales.h"

#include <locale.h>
#include <stdio.h>
#include <uv.h>

#include "support/check_main.h"
#include "support/scratch.h"

static void close_process(uv_process_t *process, int64_t status, int signal) {
    (void)status;
    (void)signal;
    uv_close((uv_handle_t *)process, NULL);
}

/* Few machines have the locale installed, but glibc can compile it into a folder of ours. */
static void compile_locale(char *name) {
    char folder[1024];
    (void)snprintf(folder, sizeof folder, "%s", scratch_path(name));
    char *arguments[] = {"localedef", "-f", "UTF-8", "-i", name, folder, NULL};
    const uv_process_options_t options = {
        .file = arguments[0], .args = arguments, .exit_cb = close_process};
    uv_loop_t loop;
    uv_process_t process;
    ck_assert_int_eq(uv_loop_init(&loop), 0);
    if (uv_spawn(&loop, &process, &options) != 0) {
        close_process(&process, 0, 0);
    }
    (void)uv_run(&loop, UV_RUN_DEFAULT);
    ck_assert_int_eq(uv_loop_close(&loop), 0);
    ck_assert_int_eq(uv_os_setenv("LOCPATH", scratch_path("")), 0);
}

bool use_locale(char *name) {
    compile_locale(name);
    if (setlocale(LC_ALL, name) == NULL) {
        (void)printf("SKIPPED: there is no locale %s\n", name);
        return false;
    }
    ck_assert_int_eq(uv_os_setenv("LC_ALL", name), 0);
    return true;
}
