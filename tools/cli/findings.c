#include "findings.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "json.h"
#include "keys.h"
#include "terminal.h"

typedef struct finding {
    severity level;
    const char *file;
    uint32_t line, column; /* 0 where there is no place */
    const char *subject;   /* what it is about, to tell it from others at the same place */
    htch_status status;
    const char *message;
} finding;

typedef struct reporter {
    const graph *all;
    string_set seen; /* a fault in a base shows in every variant */
    finding_counts counts;
} reporter;

static void print_in_json(const finding *found) {
    byte_buffer line = new_text();
    htch__json_string(&line, "severity", htch__severity_name(found->level));
    htch__json_string(&line, "file", found->file);
    if (found->line > 0) {
        htch__json_integer(&line, "line", found->line);
        htch__json_integer(&line, "column", found->column);
    }
    htch__json_string(&line, "status", htch_status_name(found->status));
    htch__json_string(&line, "message", found->message);
    htch__json_print(&line);
}

static void report(reporter *out, const finding *found) {
    byte_buffer place = new_text();
    htch__buffer_text(&place, found->file);
    if (found->line > 0) {
        htch__buffer_format(&place, ":%" PRIu32 ":%" PRIu32, found->line, found->column);
    }
    byte_buffer identity = new_text();
    htch__buffer_format(&identity, "%s\n%d\n%s", chars_of(&place), found->level, found->subject);
    if (htch__string_set_add(&out->seen, chars_of(&identity), NULL)) {
        htch__print_diagnostic(chars_of(&place), found->level, found->message);
        if (out->all->tool->json) {
            print_in_json(found);
        }
        out->counts.errors += found->level == LEVEL_ERROR;
        out->counts.warnings += found->level == LEVEL_WARNING;
    }
    htch__buffer_free(&identity);
    htch__buffer_free(&place);
}

/* Reads ":123" and moves past it, or returns 0. */
static uint32_t take_number(const char **at) {
    if ((*at)[0] != ':' || !isdigit((unsigned char)(*at)[1])) {
        return 0;
    }
    char *end = NULL;
    const unsigned long number = strtoul(*at + 1, &end, 10);
    *at = end;
    return (uint32_t)number;
}

/* The library's messages start with "file: " or "file:line:column: ", where the file may be a base
 * of the key. If this one does, it moves that to the finding's place; `file` holds the name. */
static void take_place(htch_assets *assets, finding *found, byte_buffer *file) {
    const char *message = found->message;
    for (const char *end = strchr(message, ':'); end != NULL; end = strchr(end + 1, ':')) {
        const char *rest = end;
        const uint32_t line = take_number(&rest);
        const uint32_t column = take_number(&rest);
        file->size = 0;
        htch__buffer_append(file, message, (size_t)(end - message));
        htch_file_info info;
        if (strncmp(rest, ": ", 2) == 0 &&
            (strcmp(chars_of(file), found->file) == 0 ||
             (column > 0 && htch_file_get_info(assets, chars_of(file), &info) == HTCH_OK))) {
            found->file = chars_of(file);
            found->line = line;
            found->column = column;
            found->message = rest + 2;
            return;
        }
    }
}

static void report_bad_file(reporter *out, const node *bad) {
    finding found = {
        .level = LEVEL_ERROR,
        .file = bad->key,
        .subject = "",
        .status = bad->status,
        .message = bad->error,
    };
    byte_buffer file = new_text();
    take_place(out->all->tool->assets, &found, &file);
    if (found.file == chars_of(&file)) {
        file.bytes[htch__fragment_of(chars_of(&file)) - chars_of(&file)] = '\0';
    }
    report(out, &found);
    htch__buffer_free(&file);
}

static bool is_spelt_alike(const char *key, const char *other) {
    const size_t length = (size_t)(htch__fragment_of(key) - key);
    return other + length == htch__fragment_of(other) && strncmp(key, other, length) == 0;
}

/* Whether the node failed by a fault in its own file. What is missing is the fault of the reference
 * to it, unless it was asked for. */
static bool is_bad_file(const graph *all, size_t number) {
    const node *examined = &all->nodes[number];
    const bool is_missing = number >= all->root_count && examined->status == HTCH_NOT_FOUND;
    const bool is_wrong_guess = examined->is_guess && examined->is_no_sheet;
    return examined->status != HTCH_OK && !is_missing && !is_wrong_guess &&
           !examined->has_failed_reference;
}

/* A fault is reported where it can be mended, and not again at all that depends on it. Bases can
 * form a cycle, in which each would pass the blame on, so a base does not pass it on. */
static bool is_reported_at_target(const graph *all, const edge *reference) {
    const node *target = &all->nodes[reference->target];
    if (target->has_failed_reference) {
        return reference->kind != RELATION_BASE;
    }
    return target->status != HTCH_NOT_FOUND && is_bad_file(all, reference->target);
}

static void examine_reference(reporter *out, const edge *reference) {
    const node *target = &out->all->nodes[reference->target];
    const char *error = htch__graph_edge_error(out->all, reference);
    finding found = {
        .file = reference->file,
        .line = reference->line,
        .column = reference->column,
        .subject = reference->key,
    };
    byte_buffer message = new_text();
    if (error != NULL && !is_reported_at_target(out->all, reference)) {
        htch__buffer_format(&message, "broken reference: %s", error);
        found.level = LEVEL_ERROR;
        found.status = reference->error != NULL ? reference->status : target->status;
    } else if (!is_spelt_alike(reference->key, target->key)) {
        htch__buffer_format(&message,
                            "\"%s\" differs in letter case or normal form from its file, \"%s\"",
                            reference->key, target->key);
        found.level = LEVEL_WARNING;
    } else {
        return;
    }
    found.message = chars_of(&message);
    report(out, &found);
    htch__buffer_free(&message);
}

/* A sprite's warnings are about its sheet, which many sprites may share. */
static void report_warnings(reporter *out, const node *loaded) {
    byte_buffer file = new_text();
    htch__buffer_append(&file, loaded->key, (size_t)(htch__fragment_of(loaded->key) - loaded->key));
    for (size_t i = 0; i < loaded->warnings.count; i++) {
        const char *message = loaded->warnings.items[i];
        report(out,
               &(finding){LEVEL_WARNING, chars_of(&file), .subject = message, .message = message});
    }
    htch__buffer_free(&file);
}

static void examine_node(reporter *out, size_t number) {
    const node *holder = &out->all->nodes[number];
    for (size_t i = 0; i < holder->edge_count; i++) {
        examine_reference(out, &holder->edges[i]);
    }
    report_warnings(out, holder);
    if (is_bad_file(out->all, number)) {
        report_bad_file(out, holder);
    }
}

finding_counts htch__report_findings(const graph *all) {
    reporter out = {.all = all};
    size_t *order = htch__graph_sorted(all);
    for (size_t i = 0; i < all->keys.count; i++) {
        examine_node(&out, order[i]);
    }
    free(order);
    htch__string_set_free(&out.seen);
    all->tool->failures += out.counts.errors;
    return out.counts;
}
