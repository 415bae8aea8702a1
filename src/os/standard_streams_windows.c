#include "os/standard_streams.h"

/* Handles have no fixed numbers here. */
htch_status htch__reserve_standard_streams(void) {
    return HTCH_OK;
}
