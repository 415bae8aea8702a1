#include "race.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <uv.h>

#include <hatchery/base.h>

#define RUNNERS_MAX 8

bool is_smoke_test;

size_t scaled(size_t size) {
    return is_smoke_test ? (size + 99) / 100 : size;
}

double seconds_now(void) {
    return (double)uv_hrtime() / 1e9;
}

void require(bool condition, const char *what) {
    if (!condition) {
        (void)fprintf(stderr, "bench: %s failed (last error: %s)\n", what, htch_last_error());
        abort();
    }
}

void *must_allocate(size_t count, size_t size) {
    void *memory = calloc(count, size);
    require(memory != NULL, "an allocation");
    return memory;
}

uint32_t *shuffled_numbers(size_t count) {
    uint32_t *numbers = must_allocate(count, sizeof *numbers);
    uint64_t seed = 1;
    for (size_t i = 0; i < count; i++) {
        seed = seed * 6364136223846793005U + 1442695040888963407U;
        const size_t other = (size_t)(seed >> 33) % (i + 1);
        numbers[i] = numbers[other];
        numbers[other] = (uint32_t)i;
    }
    return numbers;
}

static int by_value(const void *left, const void *right) {
    const double *a = left;
    const double *b = right;
    return (*a > *b) - (*a < *b);
}

double percentile(double *values, size_t count, size_t percent) {
    qsort(values, count, sizeof *values, by_value);
    return values[percent < 100 ? count * percent / 100 : count - 1];
}

void race(const runner *const *runners, size_t count, const void *work, int rounds, double *best) {
    const void *works[RUNNERS_MAX];
    require(count > 0 && count <= RUNNERS_MAX, "entering the runners");
    for (size_t i = 0; i < count; i++) {
        works[i] = work;
    }
    race_apart(runners, count, works, rounds, best);
}

void race_by(double (*now)(void), const runner *const *runners, size_t count,
             const void *const *works, int rounds, double *best) {
    void **states = must_allocate(count, sizeof(void *));
    for (size_t i = 0; i < count; i++) {
        states[i] = runners[i]->set_up(works[i]);
        best[i] = NAN;
    }
    for (int round = 0; round < (is_smoke_test ? 1 : rounds); round++) {
        for (size_t i = 0; i < count; i++) {
            if (states[i] != NULL) {
                const double start = now();
                runners[i]->round(states[i]);
                best[i] = fmin(best[i], now() - start);
            }
        }
    }
    for (size_t i = 0; i < count; i++) {
        if (states[i] != NULL) {
            runners[i]->tear_down(states[i]);
        }
    }
    free(states);
}

void race_apart(const runner *const *runners, size_t count, const void *const *works, int rounds,
                double *best) {
    race_by(seconds_now, runners, count, works, rounds, best);
}

void report_title(const char *title) {
    printf("\n%s\n", title);
}

void report(const char *what, double value, const char *unit, target goal) {
    printf("  %-58s", what);
    if (isnan(value)) {
        printf("    absent\n");
        return;
    }
    printf("%10.2f %-6s", value, unit);
    if (goal.kind != NO_TARGET && !is_smoke_test) {
        const bool is_met = goal.kind == AT_MOST ? value <= goal.value : value >= goal.value;
        printf(" target %s %g: %s", goal.kind == AT_MOST ? "<=" : ">=", goal.value,
               is_met ? "met" : "MISSED");
    }
    printf("\n");
    (void)fflush(stdout);
}
