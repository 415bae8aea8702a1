/* Gives each test a process of its own where Check cannot fork. */
#ifndef HTCH_SUPPORT_ISOLATION_H
#define HTCH_SUPPORT_ISOLATION_H

#include <check.h>

/* Runs the tests that were added, and returns how many failed. */
int run_each_test_alone(SRunner *runner, char **argv);

#endif
