#include "support/check_main.h"

#include <ctype.h>
#include <stdlib.h>

#include "support/isolation.h"
#include "support/scratch.h"

/* Only a guard against a hang: no test measures speed. */
#define TIMEOUT_SECONDS 180

void check_status(htch_status status, htch_status expected, const char *call, const char *file,
                  int line) {
    if (status != expected) {
        ck_abort_msg("%s:%d: %s gave %s, not %s (%.1000s)", file, line, call,
                     htch_status_name(status), htch_status_name(expected), htch_last_error());
    }
}

static bool starts_with(const char *text, const char *part) {
    while (*part != '\0' && tolower((unsigned char)*text) == tolower((unsigned char)*part)) {
        text++;
        part++;
    }
    return *part == '\0';
}

void check_mentions(const char *text, const char *part, const char *file, int line) {
    const char *shown = text != NULL ? text : "";
    for (const char *rest = shown; *rest != '\0'; rest++) {
        if (starts_with(rest, part)) {
            return;
        }
    }
    ck_abort_msg("%s:%d: \"%s\" is not in: %.1000s", file, line, part, shown);
}

bool assert_ok_or_no_memory(htch_status status) {
    if (status != HTCH_OK) {
        assert_status(status, HTCH_NO_MEMORY);
        assert_mentions(htch_last_error(), "memory");
    }
    return status == HTCH_OK;
}

int main(int argc, char **argv) {
    Suite *suite = suite_create(argc > 0 ? argv[0] : "hatchery");
    TCase *tests = tcase_create("all");
    tcase_set_timeout(tests, TIMEOUT_SECONDS);
    SRunner *runner = srunner_create(suite);
    /* With CK_FORK=no, all tests share one process. */
    if (srunner_fork_status(runner) == CK_NOFORK) {
        tcase_add_checked_fixture(tests, scratch_start_afresh, NULL);
    }
    add_tests(tests);
    suite_add_tcase(suite, tests);

    const int failed = run_each_test_alone(runner, argv);
    srunner_free(runner);
    return failed == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
