/* A load takes milliseconds and a play takes an hour, so one line of time would show nothing. Loads
 * that follow one another closely make a burst, and each burst gets a line of its own. */
#include "report/waterfall.h"

#include <stdlib.h>

#include "base/memory.h"
#include "report/html.h"
#include "terminal.h"

#define BURST_GAP_SECONDS 0.1
#define BURSTS_SHOWN 12
#define BURSTS_UNFOLDED 3
#define ROWS_SHOWN 100
#define STEPS_SHOWN 16
#define ROW_WIDTH 2000
#define THINNEST_BAR 3

/* Some loads in a row of the history's: a burst, or one load of a burst. */
typedef struct load_run {
    const load_history *first;
    size_t count;
    double seconds;
} load_run;

static int compare_starts(const void *left, const void *right) {
    const load_run *a = left;
    const load_run *b = right;
    return (a->first > b->first) - (a->first < b->first);
}

static int compare_longest_first(const void *left, const void *right) {
    const load_run *a = left;
    const load_run *b = right;
    return a->seconds != b->seconds ? (a->seconds < b->seconds) - (a->seconds > b->seconds)
                                    : compare_starts(a, b);
}

/* Moves the longest to the front, in order of start, and returns how many those are. */
static size_t choose_longest(load_run *runs, size_t count, size_t most) {
    const size_t chosen = htch__min_size(count, most);
    htch__array_sort(runs, count, sizeof *runs, compare_longest_first);
    htch__array_sort(runs, chosen, sizeof *runs, compare_starts);
    return chosen;
}

static size_t find_bursts(const play_history *history, load_run *bursts) {
    size_t count = 0;
    for (size_t i = 0; i < history->load_count; i++) {
        const load_history *load = &history->loads[i];
        if (count == 0 || load->start > bursts[count - 1].first->start + bursts[count - 1].seconds +
                                            BURST_GAP_SECONDS) {
            bursts[count++].first = load;
        }
        load_run *burst = &bursts[count - 1];
        burst->count++;
        burst->seconds = fmax(burst->seconds, load->start + load->seconds - burst->first->start);
    }
    return count;
}

static void add_bar(byte_buffer *page, const load_run *burst, const char *style, double start,
                    double seconds) {
    const double scale = burst->seconds > 0 ? ROW_WIDTH / burst->seconds : 0;
    const double left =
        fmin(fmax(start - burst->first->start, 0) * scale, ROW_WIDTH - THINNEST_BAR);
    const double width = fmin(fmax(seconds * scale, THINNEST_BAR), ROW_WIDTH);
    htch__buffer_format(page, "<path class=\"%s\" d=\"M%ld 0h%ldv1h-%ldz\"/>", style, lround(left),
                        lround(width), lround(width));
}

static void add_step_times(byte_buffer *page, const load_step *steps, size_t count) {
    double seconds[STEP_KIND_COUNT] = {0};
    for (size_t i = 0; i < count; i++) {
        seconds[steps[i].kind] += steps[i].seconds;
    }
    for (step_kind kind = 0; kind < STEP_KIND_COUNT; kind++) {
        htch__buffer_format(page, "%s%s %s", kind > 0 ? ", " : "", htch__step_names[kind],
                            htch__format_duration(seconds[kind]).chars);
    }
}

static void add_row(byte_buffer *page, const play_history *history, const load_run *burst,
                    const load_history *load) {
    size_t count = 0;
    const load_step *steps = htch__history_steps(history, load->id, &count);
    htch__buffer_text(page, "<div class=\"load\"><span><code>");
    htch__html_name(page, load->key);
    htch__buffer_text(page, "</code> <small>");
    htch__html_name(page, load->failure != NULL ? load->failure : load->type);
    htch__buffer_format(page,
                        "</small></span><svg viewBox=\"0 0 %d 1\" preserveAspectRatio=\"none\">"
                        "<title>",
                        ROW_WIDTH);
    add_step_times(page, steps, count);
    htch__buffer_format(page, "; %s read, %s kept</title>",
                        htch__format_size(load->file_size).chars,
                        htch__format_size(load->bytes).chars);
    add_bar(page, burst, load->failure != NULL ? "failed" : "rest", load->start, load->seconds);
    for (size_t i = 0; i < htch__min_size(count, STEPS_SHOWN); i++) {
        add_bar(page, burst, htch__step_names[steps[i].kind], steps[i].start, steps[i].seconds);
    }
    htch__buffer_format(page, "</svg><span>%s</span></div>\n",
                        htch__format_duration(load->seconds).chars);
}

static void add_burst(byte_buffer *page, const play_history *history, const load_run *burst,
                      bool is_unfolded) {
    load_run *rows = htch__array_new(burst->count, sizeof *rows);
    for (size_t i = 0; i < burst->count; i++) {
        rows[i] = (load_run){&burst->first[i], 1, burst->first[i].seconds};
    }
    const size_t shown = choose_longest(rows, burst->count, ROWS_SHOWN);
    htch__buffer_format(page, "<details%s><summary>At %s: %zu load%s in %s",
                        is_unfolded ? " open" : "",
                        htch__format_duration(burst->first->start).chars, burst->count,
                        htch__plural(burst->count), htch__format_duration(burst->seconds).chars);
    if (shown < burst->count) {
        htch__buffer_format(page, ", of which these are the %zu longest", shown);
    }
    htch__buffer_text(page, "</summary>\n");
    for (size_t i = 0; i < shown; i++) {
        add_row(page, history, burst, rows[i].first);
    }
    htch__buffer_text(page, "<div class=\"load\"><span></span>");
    htch__html_axis(page, burst->seconds);
    htch__buffer_text(page, "</div></details>\n");
    free(rows);
}

void htch__html_waterfall(byte_buffer *page, const play_history *history) {
    load_run *bursts = htch__array_new(history->load_count, sizeof *bursts);
    const size_t count = find_bursts(history, bursts);
    const size_t shown = choose_longest(bursts, count, BURSTS_SHOWN);
    if (shown < count) {
        htch__buffer_format(page, "<p>These are the %zu longest of %zu bursts of loads.</p>\n",
                            shown, count);
    }
    for (size_t i = 0; i < shown; i++) {
        add_burst(page, history, &bursts[i], i < BURSTS_UNFOLDED);
    }
    free(bursts);
}
