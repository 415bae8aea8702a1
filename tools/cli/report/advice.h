/* What a history means for a game: findings, each with its cure, and a size for each pool. */
#ifndef HTCH_CLI_ADVICE_H
#define HTCH_CLI_ADVICE_H

#include "report/history.h"
#include "text.h"

typedef struct pool_proposal {
    const pool_history *pool;
    uint64_t prewarm;
    double ttl;       /* HTCH_FOREVER for never */
    bool should_open; /* No setting helps unless the game opens the pool before it spawns. */
    byte_buffer reason;
} pool_proposal;

/* In the order in which they are shown. */
typedef enum finding_kind {
    FINDING_NOT_LOADED,
    FINDING_CREATED_IN_PLAY,
    FINDING_WAITED,
    FINDING_RELOADED,
    FINDING_REFUSED,
    FINDING_OVER_PREWARMED,
    FINDING_LOAD_FAILED,
} finding_kind;

typedef struct play_finding {
    finding_kind kind;
    const char *key;
    uint64_t count;   /* of the objects, spawns or loads that it is about */
    byte_buffer text; /* goes on from the key, which is the subject of its first sentence */
    byte_buffer cure;
} play_finding;

typedef struct play_advice {
    pool_proposal *proposals; /* in order of key */
    size_t proposal_count;
    play_finding *findings; /* by kind, and then the largest first */
    size_t finding_count, finding_capacity;
} play_advice;

/* The advice points into the history. */
play_advice htch__advise(const play_history *history);
void htch__advice_free(play_advice *advice);

const char *htch__finding_kind_name(finding_kind kind);
/* Appends what the reader must know of a trace that is not whole, if it is not. */
void htch__add_caveat(byte_buffer *out, const play_history *history);

#endif
