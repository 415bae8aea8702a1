#include "support/isolation.h"

int run_each_test_alone(SRunner *runner, char **argv) {
    (void)argv;
    srunner_run_all(runner, CK_ENV);
    return srunner_ntests_failed(runner);
}
