/* Holds a prefab to its limit on size before any of it is built. */
#ifndef HTCH_PREFAB_MEASURE_H
#define HTCH_PREFAB_MEASURE_H

#include "prefab/outline.h"

/* HTCH_TOO_LARGE if the merged document, as JSON without spaces, would pass the outline's
 * `max_size`. It stops as soon as it knows. */
htch_status htch__outline_measure(prefab_outline *outline);

#endif
