#include "pack_plan.h"

#include <stdlib.h>
#include <string.h>

#include "files/pattern.h"
#include "findings.h"
#include "keys.h"
#include "terminal.h"

/* Editors' backups, autosaves and swap files, and the file in which developers keep secrets. */
static const char *const leftover_patterns[] = {"**/*~", "**/#*#", "**/.*.swp", "**/.env"};

/* --- What is asked for --- */

static void find_excluded(session *tool, pack_plan *plan) {
    for (size_t i = 0; i < tool->request->exclude_count; i++) {
        const char *pattern = tool->request->excludes[i];
        if (htch__select_matches(tool, pattern, &plan->excluded) == 0 && tool->failures == 0) {
            htch__print_warning(
                "--exclude \"%s\" matches no key (* stays inside one folder, ** crosses them)",
                pattern);
        }
    }
}

static bool takes_everything(const request *asked) {
    bool is_all = asked->operand_count == 0;
    for (size_t i = 0; i < asked->operand_count; i++) {
        is_all = is_all || strcmp(asked->operands[i], "**") == 0 ||
                 strcmp(asked->operands[i], "**/*") == 0;
    }
    return is_all;
}

static void find_leftovers(session *tool, pack_plan *plan) {
    if (takes_everything(tool->request)) {
        for (size_t i = 0; i < COUNT_OF(leftover_patterns); i++) {
            (void)htch__select_matches(tool, leftover_patterns[i], &plan->leftovers);
        }
    }
}

static bool matches_any(const key_pattern *patterns, size_t count, const char *file) {
    folded_key folded;
    htch__path_fold(file, strlen(file), &folded);
    for (size_t i = 0; i < count; i++) {
        if (htch__pattern_matches(&patterns[i], file, folded.text)) {
            return true;
        }
    }
    return false;
}

/* A pattern for part of a mount takes all that it matches, but hardly means these. */
static void warn_of_packed_leftovers(const pack_plan *plan) {
    key_pattern patterns[COUNT_OF(leftover_patterns)];
    for (size_t i = 0; i < COUNT_OF(patterns); i++) {
        (void)htch__pattern_compile(leftover_patterns[i], &patterns[i]);
    }
    for (size_t i = 0; i < plan->files.count; i++) {
        const char *file = plan->files.items[i];
        if (!htch__string_set_has(&plan->needed, file) &&
            matches_any(patterns, COUNT_OF(patterns), file)) {
            htch__print_warning("%s is packed, but looks like an editor's leftover or a file of "
                                "secrets; leave it out with --exclude",
                                file);
        }
    }
}

static void find_named(const session *tool, pack_plan *plan) {
    for (size_t i = 0; i < tool->request->operand_count; i++) {
        const char *operand = tool->request->operands[i];
        const char *file = htch__key_is_pattern(operand) ? NULL : htch__file_of(tool, operand);
        if (file != NULL) {
            htch__string_set_add(&plan->needed, file, NULL);
        }
    }
}

/* Adds the keys that are packed to `roots`. */
static void choose_roots(session *tool, pack_plan *plan, string_set *roots) {
    string_set keys = {0};
    string_set mentioned = {0};
    htch__string_set_add_all(&mentioned, &plan->excluded);
    htch__string_set_add_all(&mentioned, &plan->leftovers);
    htch__select_keys_after(tool, &mentioned, &keys);
    htch__string_set_free(&mentioned);
    for (size_t i = 0; i < keys.count; i++) {
        htch_file_info file;
        if (!htch__session_check(tool, keys.items[i],
                                 htch_file_get_info(tool->assets, keys.items[i], &file))) {
            continue;
        }
        const bool is_unwanted = htch__string_set_has(&plan->leftovers, file.key) &&
                                 !htch__string_set_has(&plan->needed, file.key);
        if (!is_unwanted && !htch__string_set_has(&plan->excluded, file.key)) {
            htch__string_set_add(&plan->files, file.key, NULL);
            htch__string_set_add(roots, keys.items[i], NULL);
        }
    }
    htch__string_set_free(&keys);
}

/* --- What that refers to --- */

/* A leftover that something refers to is no leftover, so --no-follow does not keep it out. */
static void take_reached_files(session *tool, pack_plan *plan, const graph *all) {
    const bool follows = !tool->request->has[OPTION_NO_FOLLOW];
    for (size_t i = all->root_count; i < all->keys.count; i++) {
        const char *file = htch__file_of(tool, all->nodes[i].key);
        if (file != NULL && !htch__string_set_has(&plan->excluded, file) &&
            (follows || htch__string_set_has(&plan->leftovers, file))) {
            htch__string_set_add(&plan->files, file, NULL);
        }
    }
}

static void note_reference(const session *tool, pack_plan *plan, const edge *reference,
                           string_set *warned) {
    const char *file = htch__file_of(tool, reference->key);
    if (file == NULL) {
        return;
    }
    htch__string_set_add(&plan->needed, file, NULL);
    if (htch__string_set_has(&plan->excluded, file) && htch__string_set_add(warned, file, NULL)) {
        htch__print_warning("%s is left out by --exclude, but %s refers to it", file,
                            reference->file);
    }
}

static void note_references(const session *tool, pack_plan *plan, const graph *all) {
    string_set seen = {0};
    string_set warned = {0};
    size_t *order = htch__graph_sorted(all);
    for (size_t i = 0; i < all->keys.count; i++) {
        const node *holder = &all->nodes[order[i]];
        if (holder->edge_count == 0 || !htch__has_file_of(tool, &plan->files, holder->key)) {
            continue;
        }
        for (const edge *at = holder->edges; at < holder->edges + holder->edge_count; at++) {
            if (at->kind != RELATION_SHEET && htch__string_set_add(&seen, at->key, NULL)) {
                note_reference(tool, plan, at, &warned);
            }
        }
    }
    free(order);
    htch__string_set_free(&seen);
    htch__string_set_free(&warned);
}

/* With --no-follow a broken reference is no fault, and references matter only for what would be
 * left out or overwritten. */
static void follow_references(session *tool, pack_plan *plan, const string_set *roots) {
    graph all = {.tool = tool, .skips_leaves = true, .excluded = &plan->excluded};
    htch__graph_want_all(&all, roots);
    htch__graph_load(&all);
    if (!tool->request->has[OPTION_NO_FOLLOW] && htch__report_findings(&all).errors > 0) {
        htch__print_error("nothing was packed: mend these, or use --no-follow, which checks "
                          "nothing and leaves references out");
    } else {
        take_reached_files(tool, plan, &all);
        note_references(tool, plan, &all);
    }
    htch__graph_free(&all);
}

void htch__plan_pack(session *tool, pack_plan *plan) {
    *plan = (pack_plan){0};
    string_set roots = {0};
    find_excluded(tool, plan);
    find_leftovers(tool, plan);
    find_named(tool, plan);
    choose_roots(tool, plan, &roots);
    if (tool->failures == 0) {
        follow_references(tool, plan, &roots);
    }
    if (tool->failures == 0 && !takes_everything(tool->request)) {
        warn_of_packed_leftovers(plan);
    }
    htch__string_set_free(&roots);
}

void htch__pack_plan_free(pack_plan *plan) {
    htch__string_set_free(&plan->files);
    htch__string_set_free(&plan->excluded);
    htch__string_set_free(&plan->leftovers);
    htch__string_set_free(&plan->needed);
}
