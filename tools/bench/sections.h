/* The parts of the benchmark. */
#ifndef BENCH_SECTIONS_H
#define BENCH_SECTIONS_H

void bench_churn(void);
void bench_batches(void);
void bench_features(void);
void bench_gameplay(void);
void bench_mixed(void);
void bench_trace(void);
void bench_report(void);
void bench_each(void);
void bench_timers(void);
void bench_attached(void);
void bench_memory(void);
void bench_scale(void);
void bench_growth(void);
void bench_png(void);
void bench_cooked(void);
void bench_jpeg(void);
void bench_prefabs(void);
void bench_levels(void);
void bench_mount(void);
void bench_streams(void);
void bench_frames(void);
void bench_replication(void);
void bench_net(void);

#endif
