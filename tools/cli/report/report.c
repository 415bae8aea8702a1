/* The report command: a trace's findings as text, as JSON or as a page. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/error.h"
#include "codec/json/number.h"
#include "command.h"
#include "interrupt.h"
#include "json.h"
#include "os/file.h"
#include "os/new_file.h"
#include "report/page.h"
#include "terminal.h"

/* --- JSON --- */

/* As a prefab would have it. */
static void add_ttl(byte_buffer *out, const char *name, double seconds) {
    if (isinf(seconds)) {
        htch__json_string(out, name, "never");
    } else {
        htch__json_name(out, name);
        htch__json_write_double(out, seconds);
    }
}

static void add_proposal(byte_buffer *out, const pool_proposal *proposal) {
    const pool_history *pool = proposal->pool;
    htch__json_string(out, "key", pool->key);
    htch__json_integer(out, "prewarm", proposal->prewarm);
    add_ttl(out, "memory_release_ttl", proposal->ttl);
    htch__json_bool(out, "open_before_play", proposal->should_open);
    htch__json_string(out, "reason", chars_of(&proposal->reason));
    htch__json_integer(out, "current_prewarm", pool->prewarm);
    add_ttl(out, "current_memory_release_ttl", pool->settings.ttl);
    htch__json_integer(out, "peak", pool->peak);
    htch__json_integer(out, "loads", pool->loads);
    htch__json_integer(out, "waited", pool->usage.waited);
    htch__json_integer(out, "created_late", pool->usage.created_late);
    htch__json_integer(out, "children_created_late", pool->usage.children_created_late);
    htch__json_integer(out, "refused", pool->usage.refused);
    htch__json_integer(out, "not_loaded", pool->usage.not_loaded);
}

static void add_finding(byte_buffer *out, const play_finding *finding) {
    byte_buffer message = new_text();
    htch__buffer_format(&message, "%s %s", finding->key, chars_of(&finding->text));
    htch__json_string(out, "kind", htch__finding_kind_name(finding->kind));
    htch__json_string(out, "key", finding->key);
    htch__json_integer(out, "count", finding->count);
    htch__json_string(out, "message", chars_of(&message));
    htch__json_string(out, "cure", chars_of(&finding->cure));
    htch__buffer_free(&message);
}

static void print_json(const play_history *history, const play_advice *advice) {
    byte_buffer line = new_text();
    htch__json_name(&line, "pools");
    htch__buffer_text(&line, "[");
    for (size_t i = 0; i < advice->proposal_count; i++) {
        htch__buffer_text(&line, i > 0 ? ",{" : "{");
        add_proposal(&line, &advice->proposals[i]);
        htch__buffer_text(&line, "}");
    }
    htch__buffer_text(&line, "],\"findings\":[");
    for (size_t i = 0; i < advice->finding_count; i++) {
        htch__buffer_text(&line, i > 0 ? ",{" : "{");
        add_finding(&line, &advice->findings[i]);
        htch__buffer_text(&line, "}");
    }
    htch__buffer_text(&line, "]");
    htch__json_seconds(&line, "seconds", history->seconds);
    htch__json_integer(&line, "updates", history->updates.count + history->updates_in_waits.count);
    htch__json_bool(&line, "cut_short", history->is_cut);
    htch__json_integer(&line, "dropped_events", history->dropped_events);
    htch__json_print(&line);
}

/* --- Text --- */

static void print_text(const play_advice *advice) {
    for (size_t i = 0; i < advice->finding_count; i++) {
        const play_finding *finding = &advice->findings[i];
        htch__print_line("%s %s", finding->key, chars_of(&finding->text));
        htch__print_line("    %s", chars_of(&finding->cure));
    }
    if (advice->finding_count == 0) {
        htch__print_line("No findings.");
    }
    if (advice->proposal_count > 0) {
        htch__print_line("%s", "");
        htch__print_line("%8s %8s %18s  %s", "peak", "prewarm", "memory_release_ttl",
                         "proposed for");
    }
    for (size_t i = 0; i < advice->proposal_count; i++) {
        const pool_proposal *proposal = &advice->proposals[i];
        htch__print_line("%8" PRIu64 " %8" PRIu64 " %18s  %s", proposal->pool->peak,
                         proposal->prewarm, htch__format_setting(proposal->ttl).chars,
                         proposal->pool->key);
    }
}

/* --- The page --- */

static htch_status write_file(const char *path, const char *trace, const byte_buffer *page) {
    if (htch__is_same_file(path, trace)) {
        return FAILURE(HTCH_INVALID, "the report would destroy the trace; choose another with -o");
    }
    interrupt_guard *guard = htch__interrupt_guard_begin(path);
    new_file file;
    htch_status status = htch__new_file_open(&file, &htch__tool_allocator, path);
    if (status == HTCH_OK) {
        status = htch__new_file_write(&file, page->bytes, page->size);
    }
    if (status == HTCH_OK) {
        status = htch__new_file_commit(&file);
    }
    htch__new_file_close(&file);
    htch__interrupt_guard_end(guard);
    return status;
}

static void write_page(session *tool, const play_history *history, const play_advice *advice) {
    const char *trace = tool->request->operands[0];
    const char *path = tool->request->output;
    byte_buffer page = new_text();
    htch__page_write(&page, trace + htch__folder_length(trace), history, advice);
    const htch_status status = write_file(path, trace, &page);
    if (status != HTCH_OK) {
        htch__error_prepend("%s: ", path);
        htch__session_fail(tool, "output", path, status, htch_last_error());
    } else if (!tool->json) {
        htch__print_line("wrote %s (%s), with %zu finding%s", path,
                         htch__format_size(page.size).chars, advice->finding_count,
                         htch__plural(advice->finding_count));
    }
    htch__buffer_free(&page);
}

static void report(session *tool, const play_history *history) {
    byte_buffer caveat = new_text();
    htch__add_caveat(&caveat, history);
    if (caveat.size > 0) {
        htch__print_diagnostic(tool->request->operands[0], LEVEL_WARNING, chars_of(&caveat));
    }
    htch__buffer_free(&caveat);

    play_advice advice = htch__advise(history);
    if (tool->request->output != NULL) {
        write_page(tool, history, &advice);
    } else if (!tool->json) {
        print_text(&advice);
    }
    if (tool->json && tool->failures == 0) {
        print_json(history, &advice);
    }
    htch__advice_free(&advice);
}

static void run_report(session *tool) {
    const char *trace = tool->request->operands[0];
    play_history *history = htch__array_new(1, sizeof *history);
    const htch_status status = htch__history_read(trace, history);
    if (status == HTCH_OK) {
        report(tool, history);
    } else {
        htch__session_fail(tool, "trace", trace, status, htch_last_error());
    }
    htch__history_free(history);
    free(history);
}

const command htch__report_command = {
    .name = "report",
    .operands = "TRACE",
    .summary = "say what a trace of play shows, and propose each pool's size",
    .details = "Reads a trace that htch_trace_start wrote, even one that was cut short. It prints\n"
               "findings with their cures, and proposes prewarm and memory_release_ttl for each\n"
               "pool. With -o it writes them to one HTML page, with plots of memory, objects,\n"
               "updates and loads. It edits no other file.",
    .example = "report play.trace -o report.html",
    .fewest_operands = 1,
    .most_operands = 1,
    .options = OPTION_BIT(OPTION_OUTPUT),
    .uses_no_assets = true,
    .run = run_report,
};
