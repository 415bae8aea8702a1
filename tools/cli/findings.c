#include "findings.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "heap.h"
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
    size_t turn; /* in which it was found */
} finding;

typedef struct reporter {
    const graph *all;
    string_set seen; /* a fault in a base shows in every variant */
    finding *kept;   /* with strings of their own */
    size_t count, capacity;
    const edge **cycle_edges; /* by node: its reference that closes a cycle of failures, or NULL */
} reporter;

/* --- Keeping and printing --- */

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

static void print_finding(const session *tool, const finding *found) {
    byte_buffer place = new_text();
    htch__buffer_text(&place, found->file);
    if (found->line > 0) {
        htch__buffer_format(&place, ":%" PRIu32 ":%" PRIu32, found->line, found->column);
    }
    htch__print_diagnostic(chars_of(&place), found->level, found->message);
    if (tool->json) {
        print_in_json(found);
    }
    htch__buffer_free(&place);
}

static void report(reporter *out, const finding *found) {
    byte_buffer identity = new_text();
    htch__buffer_format(&identity, "%s:%" PRIu32 ":%" PRIu32 "\n%d\n%s", found->file, found->line,
                        found->column, found->level, found->subject);
    if (htch__string_set_add(&out->seen, chars_of(&identity), NULL)) {
        out->kept = htch__array_reserve(out->kept, &out->capacity, out->count + 1, sizeof *found);
        finding *kept = &out->kept[out->count];
        *kept = *found;
        kept->file = htch__copy_of(found->file);
        kept->message = htch__copy_of(found->message);
        kept->subject = NULL;
        kept->turn = out->count++;
    }
    htch__buffer_free(&identity);
}

static int by_place(const void *left, const void *right) {
    const finding *a = left;
    const finding *b = right;
    const int order = strcmp(a->file, b->file);
    if (order != 0) {
        return order;
    }
    if (a->line != b->line) {
        return a->line < b->line ? -1 : 1;
    }
    if (a->column != b->column) {
        return a->column < b->column ? -1 : 1;
    }
    return (a->turn > b->turn) - (a->turn < b->turn);
}

static finding_counts print_and_free_findings(reporter *out) {
    finding_counts counts = {0};
    htch__array_sort(out->kept, out->count, sizeof *out->kept, by_place);
    for (size_t i = 0; i < out->count; i++) {
        const finding *found = &out->kept[i];
        print_finding(out->all->tool, found);
        counts.errors += found->level == LEVEL_ERROR;
        counts.warnings += found->level == LEVEL_WARNING;
        free((void *)found->file);
        free((void *)found->message);
    }
    free(out->kept);
    return counts;
}

/* --- Finding who is to blame --- */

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

/* Whether two keys have the same file, letter for letter. */
static bool is_spelt_alike(const char *key, const char *other) {
    const size_t length = (size_t)(htch__fragment_of(key) - key);
    return other + length == htch__fragment_of(other) && strncmp(key, other, length) == 0;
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
            (is_spelt_alike(chars_of(file), found->file) ||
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

static bool is_wrong_guess(const node *examined) {
    return examined->is_guess && examined->is_no_sheet;
}

/* Whether the node failed by a fault in its own file. What is missing is the fault of the reference
 * to it, unless it was asked for. */
static bool is_bad_file(const graph *all, size_t number) {
    const node *examined = &all->nodes[number];
    const bool is_missing = number >= all->root_count && examined->status == HTCH_NOT_FOUND;
    return examined->status != HTCH_OK && !is_missing && !is_wrong_guess(examined) &&
           !examined->has_failed_reference;
}

static const edge *first_failed_edge(const node *holder) {
    for (size_t i = 0; i < holder->edge_count; i++) {
        if (holder->edges[i].error != NULL) {
            return &holder->edges[i];
        }
    }
    return NULL;
}

/* A game's own assets can depend on one another in a cycle, in which each would pass the blame on.
 * So this follows each chain of blame, and marks the reference that leads back into it. */
static void find_cycles(reporter *out, const size_t *order) {
    const graph *all = out->all;
    size_t *walks = htch__array_new(all->keys.count, sizeof *walks);
    for (size_t walk = 1; walk <= all->keys.count; walk++) {
        size_t at = order[walk - 1];
        for (const edge *next;
             walks[at] == 0 && (next = first_failed_edge(&all->nodes[at])) != NULL;
             at = next->target) {
            walks[at] = walk;
            out->cycle_edges[at] = walks[next->target] == walk ? next : NULL;
        }
    }
    free(walks);
}

static bool has_fault_in(const node *holder, const char *file) {
    for (size_t i = 0; i < holder->fault_count; i++) {
        if (strcmp(holder->faults[i].file, file) == 0) {
            return true;
        }
    }
    return false;
}

/* A fault is reported where it can be mended, and not again at all that depends on it. A prefab's
 * base is only read, so how it fares as a prefab of its own explains nothing. */
static bool is_reported_at_target(const reporter *out, size_t holder, const edge *reference) {
    const graph *all = out->all;
    const node *target = &all->nodes[reference->target];
    if (reference->is_only_read && htch__key_has_type(all->tool, target->key, "prefab") &&
        has_fault_in(&all->nodes[holder], target->key)) {
        return true;
    }
    if (target->has_failed_reference) {
        return !reference->is_only_read && reference != out->cycle_edges[holder];
    }
    return target->status != HTCH_NOT_FOUND && is_bad_file(all, reference->target);
}

static void examine_reference(reporter *out, size_t holder, const edge *reference) {
    const node *target = &out->all->nodes[reference->target];
    const char *error = htch__graph_edge_error(out->all, reference);
    finding found = {
        .file = reference->file,
        .line = reference->line,
        .column = reference->column,
        .subject = reference->key,
    };
    byte_buffer message = new_text();
    const bool is_excused =
        is_wrong_guess(&out->all->nodes[holder]) && reference->status != HTCH_NOT_FOUND;
    if (error != NULL && !is_excused && !is_reported_at_target(out, holder, reference)) {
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
    if (is_wrong_guess(loaded) && loaded->is_foreign_atlas) {
        byte_buffer message = new_text();
        htch__buffer_format(&message, "it loads only as bytes: %s", loaded->error);
        report(out, &(finding){LEVEL_WARNING, chars_of(&file), .subject = "",
                               .message = chars_of(&message)});
        htch__buffer_free(&message);
    }
    htch__buffer_free(&file);
}

/* A fault in another file is in a base. It may be one only for this variant, so that is named. */
static void report_faults(reporter *out, const node *holder, bool in_own_file) {
    for (size_t i = 0; i < holder->fault_count; i++) {
        const fault *at = &holder->faults[i];
        if ((strcmp(at->file, holder->key) == 0) != in_own_file) {
            continue;
        }
        byte_buffer message = new_text();
        htch__buffer_text(&message, at->message);
        if (!in_own_file) {
            htch__buffer_format(&message, "; in the prefab %s", holder->key);
        }
        report(out, &(finding){LEVEL_ERROR, at->file, at->line, at->column, "", at->status,
                               chars_of(&message), 0});
        htch__buffer_free(&message);
    }
}

static bool has_fault_in_base(const node *holder) {
    for (size_t i = 0; i < holder->fault_count; i++) {
        if (strcmp(holder->faults[i].file, holder->key) != 0) {
            return true;
        }
    }
    return false;
}

/* This comes once every file has reported its own faults, which then need no variant's name. */
static void examine_bases(reporter *out, size_t number) {
    const node *holder = &out->all->nodes[number];
    report_faults(out, holder, false);
    if (is_bad_file(out->all, number) && has_fault_in_base(holder)) {
        report_bad_file(out, holder);
    }
}

static void examine_node(reporter *out, size_t number) {
    const node *holder = &out->all->nodes[number];
    for (size_t i = 0; i < holder->edge_count; i++) {
        examine_reference(out, number, &holder->edges[i]);
    }
    report_warnings(out, holder);
    if (is_bad_file(out->all, number) && !has_fault_in_base(holder)) {
        report_bad_file(out, holder);
    }
    report_faults(out, holder, true);
}

finding_counts htch__report_findings(const graph *all) {
    reporter out = {.all = all};
    size_t *order = htch__graph_sorted(all);
    out.cycle_edges = (const edge **)htch__array_new(all->keys.count, sizeof(const edge *));
    find_cycles(&out, order);
    for (size_t i = 0; i < all->keys.count; i++) {
        examine_node(&out, order[i]);
    }
    for (size_t i = 0; i < all->keys.count; i++) {
        examine_bases(&out, order[i]);
    }
    free(order);
    htch__string_set_free(&out.seen);
    free((void *)out.cycle_edges);
    const finding_counts counts = print_and_free_findings(&out);
    all->tool->failures += counts.errors;
    return counts;
}
