/* Runs hatchery and its peers in turn, round after round, and prints how they compare. Only ratios
 * from one run mean anything: the machine's speed drifts, but it drifts for everyone. */
#ifndef BENCH_RACE_H
#define BENCH_RACE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* One of those compared. */
typedef struct runner {
    const char *name;
    /* Returns the runner's state, or NULL if this peer is not installed. */
    void *(*set_up)(const void *work);
    void (*round)(void *state);
    void (*tear_down)(void *state);
} runner;

/* Writes each runner's best round, in seconds; NAN for one that is absent. */
void race(const runner *const *runners, size_t count, const void *work, int rounds, double *best);
/* The same, where each runner has its own work. */
void race_apart(const runner *const *runners, size_t count, const void *const *works, int rounds,
                double *best);
/* The same, by another clock. */
void race_by(double (*now)(void), const runner *const *runners, size_t count,
             const void *const *works, int rounds, double *best);

typedef enum target_kind {
    NO_TARGET,
    AT_MOST,
    AT_LEAST,
} target_kind;

typedef struct target {
    target_kind kind;
    double value;
} target;

void report_title(const char *title);
/* One row. A value of NAN says that a peer is absent. */
void report(const char *what, double value, const char *unit, target goal);

/* The size that a benchmark names, or a hundredth of it under --smoke. */
size_t scaled(size_t size);
double seconds_now(void);
/* Sorts the values. */
double percentile(double *values, size_t count, size_t percent);
/* The numbers below `count`, in an order that is random but the same on every run. */
uint32_t *shuffled_numbers(size_t count);
/* Both end the program on failure. */
void *must_allocate(size_t count, size_t size);
void require(bool condition, const char *what);

extern bool is_smoke_test;

#ifdef __cplusplus
}
#endif

#endif
