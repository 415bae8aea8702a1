/* The report as one HTML page, which has no script and refers to nothing outside itself. */
#ifndef HTCH_CLI_PAGE_H
#define HTCH_CLI_PAGE_H

#include "report/advice.h"

void htch__page_write(byte_buffer *page, const char *trace_name, const play_history *history,
                      const play_advice *advice);

#endif
