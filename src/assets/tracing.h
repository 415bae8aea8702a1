/* The manager's trace: its start and end, and the events of loads, updates and memory. */
#ifndef HTCH_ASSETS_TRACING_H
#define HTCH_ASSETS_TRACING_H

#include "assets/state.h"

/* When a worker's round began, had read its file, and ended. All are 0 if there was no trace. */
typedef struct round_times {
    uint64_t began, read, ended;
} round_times;

/* The time for an event, or 0 if there is no trace. An event that began at 0 is not recorded. */
static inline uint64_t htch__assets_trace_time(const htch_assets *assets) {
    return htch__trace_time(assets->tracing.recorder);
}

/* Each of these is for something that ends now. */
void htch__trace_wait(const asset_entry *entry);
void htch__trace_finish(const asset_entry *entry, uint64_t began);
void htch__trace_load(const asset_entry *entry);
void htch__trace_blocking_load(const asset_entry *entry, uint64_t began);
void htch__trace_assets_update(htch_assets *assets, uint64_t began, bool is_in_wait);

void htch__trace_round(const asset_entry *entry, const round_times *times);
void htch__trace_memory(htch_assets *assets);

/* These two are for the owning thread, unlocked. Both log a write that has failed. */
void htch__trace_end_if_failed(htch_assets *assets);
void htch__trace_shut_down(htch_assets *assets);

#endif
