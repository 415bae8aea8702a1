/* A plot is drawn on a grid of whole numbers, which the browser stretches to fit. */
#include "report/html.h"

#include <string.h>

#include "base/ascii.h"
#include "codec/text/unicode.h"

#define NAME_SHOWN_MAX 200
#define PLOT_WIDTH 2000
#define PLOT_HEIGHT 200
#define AXIS_STEPS 4

static void add_escaped(byte_buffer *page, const char *text, size_t length) {
    byte_buffer plain = new_text();
    htch__escape_append(&plain, text, length);
    for (const char *at = chars_of(&plain); *at != '\0'; at++) {
        const size_t run = strcspn(at, "&<>\"'");
        htch__buffer_append(page, at, run);
        at += run;
        if (*at == '\0') {
            break;
        }
        htch__buffer_format(page, "&#%d;", *at);
    }
    htch__buffer_free(&plain);
}

void htch__html_text(byte_buffer *page, const char *text) {
    add_escaped(page, text, strlen(text));
}

void htch__html_name(byte_buffer *page, const char *name) {
    size_t length = strlen(name);
    const bool is_cut = length > NAME_SHOWN_MAX;
    if (is_cut) {
        for (length = NAME_SHOWN_MAX; length > 0 && htch__is_continuation_byte(name[length]);) {
            length--;
        }
    }
    add_escaped(page, name, length);
    htch__buffer_text(page, is_cut ? "&hellip;" : "");
}

static long scaled(double value, double most, int size) {
    return most > 0 ? lround(fmin(value / most, 1) * size) : 0;
}

/* Anything above zero is at least one step high. */
static long top_of(double value, double peak) {
    const long height = scaled(value, peak, PLOT_HEIGHT);
    return PLOT_HEIGHT - (height == 0 && value > 0 ? 1 : height);
}

static void add_area(byte_buffer *page, const char *style, const time_series *series,
                     double seconds, double peak) {
    htch__buffer_format(page, "<path class=\"%s\" d=\"M0 %d", style, PLOT_HEIGHT);
    long last_top = PLOT_HEIGHT;
    for (size_t i = 0; i <= series->count; i++) {
        const long top = top_of(i < series->count ? series->peaks[i] : series->level, peak);
        if (top != last_top) {
            const long left = scaled((double)i * series->bucket_seconds, seconds, PLOT_WIDTH);
            htch__buffer_format(page, "H%ldV%ld", left, top);
            last_top = top;
        }
    }
    htch__buffer_format(page, "H%dV%dZ\"/>", PLOT_WIDTH, PLOT_HEIGHT);
}

void htch__html_plot(byte_buffer *page, const play_history *history, html_plot plot) {
    const double peak = htch__series_peak(plot.back);
    htch__buffer_format(page,
                        "<svg class=\"plot\" viewBox=\"0 0 %d %d\" preserveAspectRatio=\"none\">",
                        PLOT_WIDTH, PLOT_HEIGHT);
    add_area(page, plot.front != NULL ? "back" : "front", plot.back, history->seconds, peak);
    if (plot.front != NULL) {
        add_area(page, "front", plot.front, history->seconds, peak);
    }
    for (size_t i = 0; i < plot.mark_count; i++) {
        const long x = scaled(history->marks[i].time, history->seconds, PLOT_WIDTH);
        htch__buffer_format(page, "<path class=\"mark\" d=\"M%ld 0V%d\"><title>", x, PLOT_HEIGHT);
        htch__html_name(page, history->marks[i].label);
        htch__buffer_text(page, "</title></path>");
    }
    htch__buffer_text(page, "</svg>\n");
}

void htch__html_axis(byte_buffer *page, double seconds) {
    htch__buffer_text(page, "<div class=\"axis\"><span>0</span>");
    for (int step = 1; step <= AXIS_STEPS; step++) {
        htch__buffer_format(page, "<span>%s</span>",
                            htch__format_duration(seconds * step / AXIS_STEPS).chars);
    }
    htch__buffer_text(page, "</div>\n");
}
