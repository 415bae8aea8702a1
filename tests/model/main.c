/* The model test: random calls on the public API, checked against a model of the contract. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "calls.h"

enum {
    QUICK_OPERATIONS = 500000,
};

typedef struct options {
    uint64_t seed, operations;
} options;

static const char usage[] =
    "Usage: test_model [--operations COUNT] [--seed FIRST]\n"
    "       test_model --replay SEED\n"
    "Runs one episode for each seed from FIRST (default 1), until COUNT calls have been made.\n"
    "--replay runs a single episode and prints every call.\n";

static bool parse_number(const char *text, uint64_t *number) {
    char *end;
    errno = 0;
    *number = strtoull(text, &end, 10);
    return text[0] >= '0' && text[0] <= '9' && *end == '\0' && errno == 0;
}

static bool parse_option(const char *name, const char *value, options *chosen) {
    if (strcmp(name, "--operations") == 0) {
        return parse_number(value, &chosen->operations) && chosen->operations > 0;
    }
    if (strcmp(name, "--replay") == 0) {
        tracing = true;
        chosen->operations = 1;
        return parse_number(value, &chosen->seed);
    }
    return strcmp(name, "--seed") == 0 && parse_number(value, &chosen->seed);
}

int main(int argc, char **argv) {
    options chosen = {.seed = 1, .operations = QUICK_OPERATIONS};
    for (int i = 1; i < argc; i += 2) {
        if (i + 1 == argc || !parse_option(argv[i], argv[i + 1], &chosen)) {
            (void)fputs(usage, stderr);
            return 2;
        }
    }
    report_crashes();
    uint64_t done = 0;
    uint64_t seed = chosen.seed;
    for (; done < chosen.operations; seed++) {
        report_episode(argv[0], seed);
        done += run_episode(seed);
    }
    report_end();
    printf("%" PRIu64 " operations agreed with the model, in seeds %" PRIu64 " to %" PRIu64 ".\n",
           done, chosen.seed, seed - 1);
    return 0;
}
