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
    text line = {0};
    json_string(&line, "severity", severity_name(found->level));
    json_string(&line, "file", found->file);
    if (found->line > 0) {
        json_integer(&line, "line", found->line);
        json_integer(&line, "column", found->column);
    }
    json_string(&line, "status", htch_status_name(found->status));
    json_string(&line, "message", found->message);
    json_print(&line);
}

static void report(reporter *out, const finding *found) {
    text place = {0};
    text_add(&place, "%s", found->file);
    if (found->line > 0) {
        text_add(&place, ":%" PRIu32 ":%" PRIu32, found->line, found->column);
    }
    text identity = {0};
    text_add(&identity, "%s\n%d\n%s", place.chars, found->level, found->subject);
    if (string_set_add(&out->seen, identity.chars, NULL)) {
        print_diagnostic(place.chars, found->level, found->message);
        if (out->all->tool->json) {
            print_in_json(found);
        }
        out->counts.errors += found->level == SEVERITY_ERROR;
        out->counts.warnings += found->level == SEVERITY_WARNING;
    }
    free(identity.chars);
    free(place.chars);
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
static void take_place(htch_assets *assets, finding *found, text *file) {
    const char *message = found->message;
    for (const char *end = strchr(message, ':'); end != NULL; end = strchr(end + 1, ':')) {
        const char *rest = end;
        const uint32_t line = take_number(&rest);
        const uint32_t column = take_number(&rest);
        file->length = 0;
        text_add_bytes(file, message, (size_t)(end - message));
        htch_file_info info;
        if (strncmp(rest, ": ", 2) == 0 &&
            (strcmp(file->chars, found->file) == 0 ||
             (column > 0 && htch_file_get_info(assets, file->chars, &info) == HTCH_OK))) {
            found->file = file->chars;
            found->line = line;
            found->column = column;
            found->message = rest + 2;
            return;
        }
    }
}

static void report_bad_file(reporter *out, const node *bad) {
    finding found = {
        .level = SEVERITY_ERROR,
        .file = bad->key,
        .subject = "",
        .status = bad->status,
        .message = bad->error,
    };
    text file = {0};
    take_place(out->all->tool->assets, &found, &file);
    if (found.file == file.chars) {
        file.chars[key_fragment(file.chars) - file.chars] = '\0';
    }
    report(out, &found);
    free(file.chars);
}

static bool is_spelt_alike(const char *key, const char *other) {
    const size_t length = (size_t)(key_fragment(key) - key);
    return other + length == key_fragment(other) && strncmp(key, other, length) == 0;
}

static void examine_reference(reporter *out, const edge *reference) {
    const node *target = &out->all->nodes[reference->target];
    const char *error = graph_edge_error(out->all, reference);
    finding found = {
        .file = reference->file,
        .line = reference->line,
        .column = reference->column,
        .subject = reference->key,
    };
    text message = {0};
    if (error != NULL) {
        text_add(&message, "broken reference: %s", error);
        found.level = SEVERITY_ERROR;
        found.status = reference->error != NULL ? reference->status : target->status;
    } else if (!is_spelt_alike(reference->key, target->key)) {
        text_add(&message, "\"%s\" differs in letter case or normal form from its file, \"%s\"",
                 reference->key, target->key);
        found.level = SEVERITY_WARNING;
    } else {
        return;
    }
    found.message = message.chars;
    report(out, &found);
    free(message.chars);
}

static void examine_node(reporter *out, const node *holder, bool is_only_referred_to) {
    bool is_explained = false;
    for (size_t i = 0; i < holder->edge_count; i++) {
        examine_reference(out, &holder->edges[i]);
        is_explained = is_explained || holder->edges[i].error != NULL;
    }
    /* A missing file is the fault of the reference to it. */
    const bool is_missing = is_only_referred_to && holder->status == HTCH_NOT_FOUND;
    const bool is_wrong_guess = holder->is_guess && holder->is_no_sheet;
    if (holder->status != HTCH_OK && !is_explained && !is_missing && !is_wrong_guess) {
        report_bad_file(out, holder);
    }
}

finding_counts report_findings(const graph *all) {
    reporter out = {.all = all};
    size_t *order = graph_sorted(all);
    for (size_t i = 0; i < all->keys.count; i++) {
        examine_node(&out, &all->nodes[order[i]], order[i] >= all->root_count);
    }
    free(order);
    string_set_free(&out.seen);
    all->tool->failures += out.counts.errors;
    return out.counts;
}
