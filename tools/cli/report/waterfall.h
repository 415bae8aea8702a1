/* A page's picture of the loads: a row for each, with its steps on a line of time. */
#ifndef HTCH_CLI_WATERFALL_H
#define HTCH_CLI_WATERFALL_H

#include "report/history.h"
#include "text.h"

void htch__html_waterfall(byte_buffer *page, const play_history *history);

#endif
