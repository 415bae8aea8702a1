/* Random prefab files, and the mounts and puts that deliver them. */
#ifndef HTCH_MODEL_PREFABS_H
#define HTCH_MODEL_PREFABS_H

#include "model.h"

enum {
    DEFAULT_FILLER = 0xee,
};

const char *node_path(uint32_t node);
const char *node_name(uint32_t node);
uint32_t node_parent(uint32_t node);
float node_x(uint32_t node);
const char *part_name(uint32_t kind);

double any_time(void);
htch_policy any_policy(void);

void prefabs_mount(void);
void prefabs_free(void);
bool is_time_for_reads(void);
bool may_start_read(family *owner);
void finish_reads(void);
void pool_was_reloaded(family *owner);
/* Whether a request might have the pool load afresh, which the model leaves to other tests. */
bool may_load_afresh(family *owner);
void call_put(void);
void call_mount(void);

#endif
