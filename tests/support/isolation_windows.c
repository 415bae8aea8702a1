/* The program starts itself once for each test, with that test's number in the environment. The
 * build sends Check's tcase_add_test here, so that only this one is added. With CK_FORK=no all run
 * in one process, as on other systems. */
#undef _tcase_add_test

#include "support/isolation.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <uv.h>

#define NUMBER_VARIABLE "HATCHERY_TEST_NUMBER"

static int test_count;

static bool shares_one_process(void) {
    const char *forks = getenv("CK_FORK");
    return forks != NULL && strcmp(forks, "no") == 0;
}

void add_numbered_test(TCase *tests, const TTest *test, int signal, int exit_status, int start,
                       int end) {
    const char *wanted = getenv(NUMBER_VARIABLE);
    for (int i = start; i < end; i++, test_count++) {
        if (wanted != NULL ? strtol(wanted, NULL, 10) == test_count : shares_one_process()) {
            _tcase_add_test(tests, test, signal, exit_status, i, i + 1);
        }
    }
}

static void note_exit(uv_process_t *process, int64_t status, int signal) {
    (void)signal;
    *(int64_t *)process->data = status;
    uv_close((uv_handle_t *)process, NULL);
}

static void require(int error, const char *action) {
    if (error != 0) {
        const unsigned long code = GetLastError();
        (void)fprintf(stderr, "cannot %s: %s (%s, system error %lu)\n", action, uv_strerror(error),
                      uv_err_name(error), code);
        exit(EXIT_FAILURE);
    }
}

static bool passes_in_a_child(int number, char **argv) {
    char text[16];
    (void)snprintf(text, sizeof text, "%d", number);
    uv_stdio_container_t streams[] = {{.flags = UV_IGNORE},
                                      {.flags = UV_INHERIT_FD, .data.fd = 1},
                                      {.flags = UV_INHERIT_FD, .data.fd = 2}};
    char program[4096];
    const uv_process_options_t options = {
        .file = program, .args = argv, .exit_cb = note_exit, .stdio = streams, .stdio_count = 3};
    int64_t status = -1;
    uv_process_t child = {.data = &status};
    require(uv_exepath(program, &(size_t){sizeof program}), "find this program");
    require(uv_os_setenv(NUMBER_VARIABLE, text), "set " NUMBER_VARIABLE);
    require(uv_spawn(uv_default_loop(), &child, &options), "start a test's process");
    (void)uv_run(uv_default_loop(), UV_RUN_DEFAULT);
    if (status != 0) {
        printf(NUMBER_VARIABLE "=%d ended with status %#x\n", number, (unsigned)status);
        (void)fflush(stdout);
    }
    return status == 0;
}

int run_each_test_alone(SRunner *runner, char **argv) {
    if (getenv(NUMBER_VARIABLE) != NULL || shares_one_process()) {
        srunner_run_all(runner, CK_SILENT);
        if (srunner_ntests_failed(runner) > 0 || shares_one_process()) {
            srunner_print(runner, CK_NORMAL);
        }
        return srunner_ntests_failed(runner);
    }
    int failures = 0;
    for (int number = 0; number < test_count; number++) {
        failures += !passes_in_a_child(number, argv);
    }
    printf("Checks: %d, Failures: %d, Errors: 0\n", test_count, failures);
    return failures;
}
