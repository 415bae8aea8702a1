/* Every list has a limit, so the page's size does not depend on how long the game was played. */
#include "report/page.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/memory.h"
#include "report/html.h"
#include "report/waterfall.h"
#include "terminal.h"

#define FINDINGS_SHOWN_OF_A_KIND 50
#define FINDINGS_UNFOLDED_OF_A_KIND 3
#define POOL_ROWS_SHOWN 500
#define POOL_PLOTS_SHOWN 200
/* A part of an update that took less than this share of it explains nothing. */
#define SMALLEST_SHARE 0.02

static const char head[] =
    "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<meta http-equiv=\"Content-Security-Policy\"\n"
    "      content=\"default-src 'none'; style-src 'unsafe-inline'\">\n";

static const char style[] =
    "<style>\n"
    ":root { color-scheme: light dark; --faint: #8883; --dim: #888 }\n"
    "body { font: 15px/1.45 system-ui, sans-serif; max-width: 72em; margin: 2em auto;\n"
    "       padding: 0 1em }\n"
    "h1 { margin-bottom: 0; overflow-wrap: anywhere }\n"
    "h2 { margin: 1.4em 0 .4em; border-bottom: 1px solid var(--faint) }\n"
    "code { font-size: .9em; overflow-wrap: anywhere }\n"
    "small, .axis, .key { color: var(--dim) }\n"
    ".caveat, .finding { margin: .5em 0; padding: .2em .8em; border-left: 4px solid #e69f00 }\n"
    ".caveat, .load_failed, .refused { border-color: #d55e00 }\n"
    ".over_prewarmed { border-color: #56b4e9 }\n"
    ".table { overflow-x: auto }\n"
    "table { border-collapse: collapse; width: 100%; font-size: 14px }\n"
    "th, td { padding: .2em .6em; border-bottom: 1px solid var(--faint); text-align: left;\n"
    "         vertical-align: top }\n"
    "td code { overflow-wrap: normal }\n"
    ".number { text-align: right; white-space: nowrap }\n"
    "figure { margin: .6em 0 }\n"
    ".plot { display: block; width: 100%; height: 7em; background: #8881 }\n"
    ".plots { display: grid; gap: 0 1.5em;\n"
    "         grid-template-columns: repeat(auto-fill, minmax(20em, 1fr)) }\n"
    ".plots .plot { height: 4em }\n"
    ".axis { display: flex; font-size: 12px; white-space: nowrap }\n"
    ".axis span { flex: 2 0 0; min-width: 0; text-align: center }\n"
    ".axis :first-child { flex-grow: 1; text-align: left }\n"
    ".axis :last-child { flex-grow: 1; display: flex; justify-content: flex-end }\n"
    ".load { display: grid; grid-template-columns: 38% 1fr 5em; gap: .6em; align-items: center;\n"
    "        font-size: 13px }\n"
    ".load:hover { background: #8881 }\n"
    ".load svg { width: 100%; height: 10px }\n"
    ".load svg + span { text-align: right }\n"
    "summary { cursor: pointer; margin: .4em 0 }\n"
    ".key i { display: inline-block; width: .8em; height: .8em; margin: 0 .3em 0 .8em }\n"
    "path { fill: var(--colour) } .key i { background: var(--colour) }\n"
    ".front, .decode { --colour: #0072b2 } .back { --colour: #56b4e988 }\n"
    ".wait { --colour: #e69f00 } .read { --colour: #009e73 } .finish { --colour: #cc79a7 }\n"
    ".rest { --colour: #8885 } .failed, .mark { --colour: #d55e00 }\n"
    "path.mark { stroke: var(--colour); stroke-width: 2; vector-effect: non-scaling-stroke }\n"
    "</style>\n";

static void add_key(byte_buffer *page, const char *key) {
    htch__buffer_text(page, "<code>");
    htch__html_name(page, key);
    htch__buffer_text(page, "</code>");
}

static void add_number_cell(byte_buffer *page, const char *number) {
    htch__buffer_format(page, "<td class=\"number\">%s</td>", number);
}

static void add_count_cell(byte_buffer *page, uint64_t count) {
    htch__buffer_format(page, "<td class=\"number\">%" PRIu64 "</td>", count);
}

static void add_left_out(byte_buffer *page, size_t count, const char *what) {
    if (count > 0) {
        htch__buffer_format(page, "<p>%zu more %s left out. <code>--json</code> has all.</p>\n",
                            count, what);
    }
}

/* --- The top --- */

static void add_opening(byte_buffer *page, const char *trace_name, const play_history *history) {
    htch__buffer_format(page, "%s<title>", head);
    htch__html_name(page, trace_name);
    htch__buffer_format(page, "</title>\n%s<h1>", style);
    htch__html_name(page, trace_name);
    htch__buffer_format(page,
                        "</h1>\n<p>Real time: %s. Updates: %" PRIu64 ". Loads: %zu. Pools: %zu. "
                        "Most memory: %s.</p>\n",
                        htch__format_duration(history->seconds).chars,
                        history->updates.count + history->updates_in_waits.count,
                        history->load_count, history->pool_count,
                        htch__format_size((uint64_t)htch__series_peak(&history->all_bytes)).chars);
    byte_buffer caveat = new_text();
    htch__add_caveat(&caveat, history);
    if (caveat.size > 0) {
        htch__buffer_format(page, "<p class=\"caveat\">%s</p>\n", chars_of(&caveat));
    }
    htch__buffer_free(&caveat);
}

static void add_finding(byte_buffer *page, const play_finding *finding) {
    htch__buffer_format(page, "<p class=\"finding %s\">", htch__finding_kind_name(finding->kind));
    add_key(page, finding->key);
    htch__buffer_text(page, " ");
    htch__html_text(page, chars_of(&finding->text));
    htch__buffer_text(page, "<br><b>Cure:</b> ");
    htch__html_text(page, chars_of(&finding->cure));
    htch__buffer_text(page, "</p>\n");
}

static void add_findings_of_kind(byte_buffer *page, const play_finding *findings, size_t count) {
    const size_t shown = htch__min_size(count, FINDINGS_SHOWN_OF_A_KIND);
    for (size_t i = 0; i < shown; i++) {
        if (i == FINDINGS_UNFOLDED_OF_A_KIND) {
            htch__buffer_format(page, "<details><summary>%zu more like these</summary>\n",
                                count - i);
        }
        add_finding(page, &findings[i]);
    }
    add_left_out(page, count - shown, "of the smaller findings are");
    htch__buffer_text(page, shown > FINDINGS_UNFOLDED_OF_A_KIND ? "</details>\n" : "");
}

static void add_findings(byte_buffer *page, const play_advice *advice) {
    const play_finding *findings = advice->findings;
    htch__buffer_text(page, "<h2>Findings</h2>\n");
    if (advice->finding_count == 0) {
        htch__buffer_text(page, "<p>There are none.</p>\n");
    }
    for (size_t first = 0, end = 0; first < advice->finding_count; first = end) {
        while (end < advice->finding_count && findings[end].kind == findings[first].kind) {
            end++;
        }
        add_findings_of_kind(page, &findings[first], end - first);
    }
}

/* --- Pools --- */

static void add_change_cell(byte_buffer *page, double now, double proposed) {
    htch__buffer_format(page, "<td class=\"number\">%s", htch__format_setting(now).chars);
    if (proposed != now) {
        htch__buffer_format(page, " &rarr; <b>%s</b>", htch__format_setting(proposed).chars);
    }
    htch__buffer_text(page, "</td>");
}

static void add_proposal(byte_buffer *page, const pool_proposal *proposal) {
    const pool_history *pool = proposal->pool;
    htch__buffer_text(page, "<tr><td>");
    add_key(page, pool->key);
    htch__buffer_text(page, "</td>");
    add_count_cell(page, pool->peak);
    add_change_cell(page, (double)pool->prewarm, (double)proposal->prewarm);
    add_change_cell(page, pool->settings.ttl, proposal->ttl);
    htch__buffer_text(page, "<td>");
    htch__html_text(page, chars_of(&proposal->reason));
    htch__buffer_text(page, "</td></tr>\n");
}

static int compare_busiest_first(const void *left, const void *right) {
    const pool_history *a = ((const pool_proposal *)left)->pool;
    const pool_history *b = ((const pool_proposal *)right)->pool;
    return a->peak != b->peak ? (a->peak < b->peak) - (a->peak > b->peak) : (a > b) - (a < b);
}

/* The caller frees the array, which shares its texts with the advice. */
static pool_proposal *busiest_first(const play_advice *advice) {
    pool_proposal *sorted = htch__array_new(advice->proposal_count, sizeof *sorted);
    for (size_t i = 0; i < advice->proposal_count; i++) {
        sorted[i] = advice->proposals[i];
    }
    htch__array_sort(sorted, advice->proposal_count, sizeof *sorted, compare_busiest_first);
    return sorted;
}

static void add_proposals(byte_buffer *page, const pool_proposal *proposals, size_t count) {
    const size_t shown = htch__min_size(count, POOL_ROWS_SHOWN);
    htch__buffer_text(page, "<h2>Proposed sizes</h2>\n<div class=\"table\"><table><tr><th>Pool</th>"
                            "<th class=\"number\">Peak</th><th class=\"number\">prewarm</th>"
                            "<th class=\"number\">memory_release_ttl</th><th>Why</th></tr>\n");
    for (size_t i = 0; i < shown; i++) {
        add_proposal(page, &proposals[i]);
    }
    htch__buffer_text(page, "</table></div>\n");
    add_left_out(page, count - shown, "of the smaller pools are");
}

static void add_pool_plots(byte_buffer *page, const play_history *history,
                           const pool_proposal *proposals, size_t count) {
    const size_t shown = htch__min_size(count, POOL_PLOTS_SHOWN);
    htch__buffer_text(page, "<h2>Objects</h2>\n<p class=\"key\">After each update:"
                            "<i class=\"front\"></i>live<i class=\"back\"></i>idle</p>\n"
                            "<div class=\"plots\">\n");
    for (size_t i = 0; i < shown; i++) {
        const pool_history *pool = proposals[i].pool;
        htch__buffer_text(page, "<figure><figcaption>");
        add_key(page, pool->key);
        htch__buffer_format(page, " <small>up to %.0f</small></figcaption>",
                            htch__series_peak(&pool->objects));
        htch__html_plot(page, history, (html_plot){.back = &pool->objects, .front = &pool->live});
        htch__html_axis(page, history->seconds);
        htch__buffer_text(page, "</figure>\n");
    }
    htch__buffer_text(page, "</div>\n");
    if (shown < count) {
        htch__buffer_format(page, "<p>These are the %zu largest of %zu pools.</p>\n", shown, count);
    }
}

/* --- Memory and marks --- */

static size_t marks_kept(const play_history *history) {
    return history->mark_count < MARKS_KEPT ? (size_t)history->mark_count : MARKS_KEPT;
}

static void add_memory(byte_buffer *page, const play_history *history) {
    htch__buffer_format(page,
                        "<h2>Memory</h2>\n<figure><figcaption class=\"key\">Up to %s:"
                        "<i class=\"front\"></i>assets<i class=\"back\"></i>pools"
                        "<i class=\"mark\"></i>marks</figcaption>",
                        htch__format_size((uint64_t)htch__series_peak(&history->all_bytes)).chars);
    htch__html_plot(page, history,
                    (html_plot){&history->all_bytes, &history->asset_bytes, marks_kept(history)});
    htch__html_axis(page, history->seconds);
    htch__buffer_text(page, "</figure>\n");
}

static void add_marks(byte_buffer *page, const play_history *history) {
    if (history->mark_count == 0) {
        return;
    }
    htch__buffer_text(page, "<h2>Marks</h2>\n<table>\n");
    for (size_t i = 0; i < marks_kept(history); i++) {
        htch__buffer_text(page, "<tr>");
        add_number_cell(page, htch__format_duration(history->marks[i].time).chars);
        htch__buffer_text(page, "<td style=\"width: 100%\">");
        htch__html_name(page, history->marks[i].label);
        htch__buffer_text(page, "</td></tr>\n");
    }
    htch__buffer_text(page, "</table>\n");
    if (history->mark_count > MARKS_KEPT) {
        htch__buffer_format(page, "<p>These are the first %d of %" PRIu64 " marks.</p>\n",
                            MARKS_KEPT, history->mark_count);
    }
}

/* --- Loads and updates --- */

static void add_loads(byte_buffer *page, const play_history *history) {
    htch__buffer_text(page, "<h2>Loads</h2>\n");
    if (history->load_count == 0) {
        htch__buffer_text(page, "<p>Nothing was loaded.</p>\n");
        return;
    }
    htch__buffer_text(page, "<p class=\"key\">Each load's time:<i class=\"wait\"></i>waiting for a "
                            "worker<i class=\"read\"></i>read<i class=\"decode\"></i>decode"
                            "<i class=\"finish\"></i>finish<i class=\"rest\"></i>waiting for "
                            "what it needs, or for an update</p>\n");
    htch__html_waterfall(page, history);
}

static int compare_parts(const void *left, const void *right) {
    const update_part *a = left;
    const update_part *b = right;
    return (a->seconds < b->seconds) - (a->seconds > b->seconds);
}

/* Time outside the parts is most often time for which the system ran another thread. */
static void add_parts(byte_buffer *page, update_history update) {
    htch__array_sort(update.parts, update.part_count, sizeof *update.parts, compare_parts);
    const double least = update.seconds * SMALLEST_SHARE;
    double rest = update.seconds;
    size_t shown = 0;
    for (; shown < update.part_count && update.parts[shown].seconds >= least; shown++) {
        htch__buffer_text(page, shown > 0 ? ", " : "");
        htch__html_name(page, update.parts[shown].name);
        htch__buffer_format(page, " %s", htch__format_duration(update.parts[shown].seconds).chars);
        rest -= update.parts[shown].seconds;
    }
    if (rest >= least) {
        htch__buffer_format(page, "%sother %s", shown > 0 ? ", " : "",
                            htch__format_duration(rest).chars);
    }
}

static void add_deeds(byte_buffer *page, update_history update) {
    add_parts(page, update);
    if (update.finishes > 0) {
        htch__buffer_format(
            page, "<br>Loads finished: %" PRIu64 ". The longest, in %s: ", update.finishes,
            htch__format_duration(update.longest_finish.seconds).chars);
        add_key(page, update.longest_finish.name);
    }
    if (update.busiest_pool != NULL) {
        htch__buffer_text(page, "<br>The pool that changed most: ");
        add_key(page, update.busiest_pool);
    }
}

static void add_ranking(byte_buffer *page, const char *title, const update_ranking *ranking,
                        bool names_worlds) {
    if (ranking->count == 0) {
        return;
    }
    htch__buffer_format(
        page,
        "<h3>%s</h3>\n<div class=\"table\"><table><tr><th class=\"number\">At</th>"
        "<th class=\"number\">Took</th><th>What it did</th>"
        "<th class=\"number\">Spawned</th><th class=\"number\">Despawned</th>"
        "<th class=\"number\">Created</th><th class=\"number\">Destroyed</th></tr>\n",
        title);
    for (size_t i = 0; i < SLOWEST_UPDATES && i < ranking->count; i++) {
        const update_history *update = &ranking->slowest[i];
        htch__buffer_text(page, "<tr>");
        add_number_cell(page, htch__format_duration(update->start).chars);
        add_number_cell(page, htch__format_duration(update->seconds).chars);
        htch__buffer_text(page, "<td>");
        if (names_worlds && update->world > 0) {
            htch__buffer_format(page, "World %" PRIu64 ": ", update->world);
        }
        add_deeds(page, *update);
        htch__buffer_text(page, "</td>");
        add_count_cell(page, update->spawned);
        add_count_cell(page, update->despawned);
        add_count_cell(page, update->created);
        add_count_cell(page, update->destroyed);
        htch__buffer_text(page, "</tr>\n");
    }
    htch__buffer_text(page, "</table></div>\n");
}

static void add_updates(byte_buffer *page, const play_history *history) {
    htch__buffer_format(page,
                        "<h2>Updates</h2>\n<figure><figcaption class=\"key\">The longest of each "
                        "moment, up to %s. Waits are left out.</figcaption>",
                        htch__format_duration(htch__series_peak(&history->update_seconds)).chars);
    htch__html_plot(page, history, (html_plot){.back = &history->update_seconds});
    htch__html_axis(page, history->seconds);
    htch__buffer_text(page, "</figure>\n<p>An update's counts include what the game did since the "
                            "update before.</p>\n");
    add_ranking(page, "The slowest updates", &history->updates, history->has_several_worlds);
    add_ranking(page, "The slowest in waits, which have no budget", &history->updates_in_waits,
                history->has_several_worlds);
}

void htch__page_write(byte_buffer *page, const char *trace_name, const play_history *history,
                      const play_advice *advice) {
    pool_proposal *proposals = busiest_first(advice);
    add_opening(page, trace_name, history);
    add_findings(page, advice);
    if (advice->proposal_count > 0) {
        add_proposals(page, proposals, advice->proposal_count);
    }
    add_memory(page, history);
    if (advice->proposal_count > 0) {
        add_pool_plots(page, history, proposals, advice->proposal_count);
    }
    add_updates(page, history);
    add_loads(page, history);
    add_marks(page, history);
    htch__buffer_text(page, "</html>\n");
    free(proposals);
}
