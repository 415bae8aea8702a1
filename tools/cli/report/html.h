/* The pieces of a page: a user's text, and plots as SVG that need no script. */
#ifndef HTCH_CLI_HTML_H
#define HTCH_CLI_HTML_H

#include "report/history.h"
#include "text.h"

/* Appends any bytes as text that is safe in an element or a quoted attribute. */
void htch__html_text(byte_buffer *page, const char *text);
/* The same for a key or a label, of which only so much is shown. */
void htch__html_name(byte_buffer *page, const char *name);

/* Two series on one scale, the second drawn over the first. The second may be NULL. */
typedef struct html_plot {
    const time_series *back, *front;
    size_t mark_count; /* of the history's marks, to draw as lines */
} html_plot;

void htch__html_plot(byte_buffer *page, const play_history *history, html_plot plot);
/* Evenly spaced times from 0 to `seconds`, to go under a plot. */
void htch__html_axis(byte_buffer *page, double seconds);

#endif
