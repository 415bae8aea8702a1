#include <stdio.h>
#include <string.h>

#include "race.h"
#include "sections.h"

typedef struct section {
    const char *name;
    void (*run)(void);
} section;

static const section sections[] = {
    /* The first ones measure memory, so they run while this process's own is small and still. */
    {"memory", bench_memory},     {"png", bench_png},
    {"cooked", bench_cooked},     {"jpeg", bench_jpeg},
    {"prefabs", bench_prefabs},   {"report", bench_report},
    {"frames", bench_frames},     {"levels", bench_levels},
    {"mount", bench_mount},       {"streams", bench_streams},
    {"churn", bench_churn},       {"batches", bench_batches},
    {"features", bench_features}, {"gameplay", bench_gameplay},
    {"mixed", bench_mixed},       {"trace", bench_trace},
    {"each", bench_each},         {"timers", bench_timers},
    {"attached", bench_attached}, {"scale", bench_scale},
    {"growth", bench_growth},     {"replication", bench_replication},
    {"net", bench_net},
};

enum {
    SECTION_COUNT = sizeof sections / sizeof sections[0]
};

static int usage(void) {
    (void)fputs("usage: bench [--smoke] [SECTION]...\nsections:", stderr);
    for (size_t i = 0; i < SECTION_COUNT; i++) {
        (void)fprintf(stderr, " %s", sections[i].name);
    }
    (void)fputs("\n--smoke runs each once at a hundredth of its size, to see that it works\n",
                stderr);
    return 2;
}

static size_t find_section(const char *name) {
    size_t i = 0;
    while (i < SECTION_COUNT && strcmp(sections[i].name, name) != 0) {
        i++;
    }
    return i;
}

int main(int argc, char **argv) {
    bool is_named[SECTION_COUNT] = {false};
    bool runs_all = true;
    for (int i = 1; i < argc; i++) {
        const size_t found = find_section(argv[i]);
        if (strcmp(argv[i], "--smoke") == 0) {
            is_smoke_test = true;
        } else if (found < SECTION_COUNT) {
            is_named[found] = true;
            runs_all = false;
        } else {
            return usage();
        }
    }
    for (size_t i = 0; i < SECTION_COUNT; i++) {
        if (runs_all || is_named[i]) {
            sections[i].run();
        }
    }
    return 0;
}
