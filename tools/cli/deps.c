#include <stdio.h>
#include <stdlib.h>

#include "findings.h"
#include "heap.h"
#include "json.h"
#include "keys.h"
#include "terminal.h"

/* Links can chain any number of prefabs, and indenting them all would take quadratic space. */
#define DEEPEST_INDENT 32

static const char *const relation_names[] = {
    [RELATION_SHEET] = "sheet", [RELATION_DEPENDENCY] = "dependency", [RELATION_BASE] = "base",
    [RELATION_LINK] = "link",   [RELATION_DEFERRED] = "deferred",
};

/* A line of the tree. Reversed, `via` leads from the node to its parent. */
typedef struct branch {
    size_t node, parent, depth;
    const edge *via;
} branch;

typedef struct branch_list {
    branch *items;
    size_t count, capacity;
} branch_list;

typedef struct tree {
    const graph *all;
    bool is_reversed;
    branch_list *branches; /* from each node */
    bool *is_shown;
    uint64_t memory;
} tree;

static void push(branch_list *list, branch added) {
    list->items = htch__array_reserve(list->items, &list->capacity, list->count + 1, sizeof added);
    list->items[list->count++] = added;
}

/* One branch for each pair of nodes, however often the reference is written. */
static void collect_branches(tree *shown) {
    const graph *all = shown->all;
    size_t *order = htch__graph_sorted(all);
    const node **latest_holder = htch__array_new(all->keys.count, sizeof(const node *));
    for (size_t i = 0; i < all->keys.count; i++) {
        const node *holder = &all->nodes[order[i]];
        for (size_t j = 0; j < holder->edge_count; j++) {
            const edge *via = &holder->edges[j];
            const bool is_made_up = holder->is_guess && via->kind == RELATION_SHEET;
            if (!is_made_up && latest_holder[via->target] != holder) {
                latest_holder[via->target] = holder;
                const size_t from = shown->is_reversed ? via->target : order[i];
                const size_t to = shown->is_reversed ? order[i] : via->target;
                push(&shown->branches[from], (branch){.node = to, .parent = from, .via = via});
            }
        }
    }
    free(latest_holder);
    free(order);
}

/* A base or a sheet stands for its file, not for what loading it would give. Returns the edge that
 * only read it; NULL for any other line. */
static const edge *reading_edge(const tree *shown, const branch *line) {
    const edge *via = line->via;
    if (shown->is_reversed || via == NULL) {
        return NULL;
    }
    return via->is_only_read ? via : NULL;
}

static size_t memory_of(const tree *shown, const branch *line) {
    const edge *reading = reading_edge(shown, line);
    return reading != NULL ? reading->memory : shown->all->nodes[line->node].memory;
}

static htch_status status_of(const tree *shown, const branch *line) {
    const edge *reading = reading_edge(shown, line);
    return reading != NULL ? reading->status : shown->all->nodes[line->node].status;
}

static void print_as_text(const tree *shown, const branch *line, bool is_repeat) {
    const int indent = 2 * (int)(line->depth < DEEPEST_INDENT ? line->depth : DEEPEST_INDENT);
    const htch_status status = status_of(shown, line);
    /* A sheet's memory counts with its sprite. */
    const edge *reading = reading_edge(shown, line);
    const bool is_sheet = reading != NULL && reading->kind == RELATION_SHEET;
    const size_text memory = htch__format_size(memory_of(shown, line));
    byte_buffer notes = new_text();
    htch__buffer_text(&notes, shown->all->nodes[line->node].key);
    if (line->via != NULL && line->via->kind != RELATION_DEPENDENCY) {
        htch__buffer_format(&notes, " (%s)", relation_names[line->via->kind]);
    }
    if (status != HTCH_OK) {
        htch__buffer_format(&notes, " [%s]", htch_status_name(status));
    }
    htch__print_line("%10s  %*s%s%s", is_repeat || is_sheet ? "" : memory.chars, indent, "",
                     chars_of(&notes), is_repeat ? ", as above" : "");
    htch__buffer_free(&notes);
}

static void print_as_json(const tree *shown, const branch *line, bool is_repeat) {
    const node *nodes = shown->all->nodes;
    byte_buffer out = new_text();
    htch__json_string(&out, "key", nodes[line->node].key);
    htch__json_string(&out, "type", htch_key_type(shown->all->tool->assets, nodes[line->node].key));
    htch__json_string(&out, "status", htch_status_name(status_of(shown, line)));
    htch__json_integer(&out, "memory", memory_of(shown, line));
    htch__json_integer(&out, "depth", line->depth);
    htch__json_string(&out, "parent", line->via != NULL ? nodes[line->parent].key : NULL);
    htch__json_string(&out, "relation", line->via != NULL ? relation_names[line->via->kind] : NULL);
    htch__json_bool(&out, "repeat", is_repeat);
    htch__json_print(&out);
}

/* Adds the inside of a Graphviz string. */
static void add_dot_string(byte_buffer *out, const char *raw) {
    byte_buffer shown = new_text();
    htch__text_add_escaped(&shown, raw);
    for (const char *at = chars_of(&shown); *at != '\0'; at++) {
        if (*at == '&') {
            htch__buffer_text(out, "&amp;");
        } else {
            htch__buffer_format(out, "%s%c", *at == '"' || *at == '\\' ? "\\" : "", *at);
        }
    }
    htch__buffer_free(&shown);
}

static void print_as_dot(const tree *shown, const branch *line, bool is_repeat) {
    byte_buffer name = new_text();
    add_dot_string(&name, shown->all->nodes[line->node].key);
    if (!is_repeat) {
        printf("  \"%s\" [label=\"%s\\n%s\"%s];\n", chars_of(&name), chars_of(&name),
               htch__format_size(memory_of(shown, line)).chars,
               status_of(shown, line) != HTCH_OK ? ", color=red" : "");
    }
    if (line->via != NULL) {
        byte_buffer parent = new_text();
        add_dot_string(&parent, shown->all->nodes[line->parent].key);
        printf("  \"%s\" -> \"%s\" [label=\"%s\"];\n",
               shown->is_reversed ? chars_of(&name) : chars_of(&parent),
               shown->is_reversed ? chars_of(&parent) : chars_of(&name),
               relation_names[line->via->kind]);
        htch__buffer_free(&parent);
    }
    htch__buffer_free(&name);
}

static void print_branch(tree *shown, const branch *line, bool is_repeat) {
    const request *asked = shown->all->tool->request;
    shown->memory += is_repeat ? 0 : memory_of(shown, line);
    if (asked->has[OPTION_JSON]) {
        print_as_json(shown, line, is_repeat);
    } else if (asked->has[OPTION_DOT]) {
        print_as_dot(shown, line, is_repeat);
    } else {
        print_as_text(shown, line, is_repeat);
    }
}

static void walk(tree *shown, size_t root) {
    bool *is_expanded = htch__array_new(shown->all->keys.count, sizeof *is_expanded);
    branch_list stack = {0};
    push(&stack, (branch){.node = root});
    while (stack.count > 0) {
        const branch line = stack.items[--stack.count];
        const bool expands = !is_expanded[line.node] && reading_edge(shown, &line) == NULL;
        print_branch(shown, &line, shown->is_shown[line.node] && !expands);
        shown->is_shown[line.node] = true;
        is_expanded[line.node] = is_expanded[line.node] || expands;
        const branch_list *below = &shown->branches[line.node];
        for (size_t i = expands ? below->count : 0; i > 0; i--) {
            branch next = below->items[i - 1];
            next.depth = line.depth + 1;
            push(&stack, next);
        }
    }
    free(stack.items);
    free(is_expanded);
}

static void print_tree(const graph *all, size_t root) {
    const request *asked = all->tool->request;
    tree shown = {.all = all, .is_reversed = asked->has[OPTION_REVERSE]};
    shown.branches = htch__array_new(all->keys.count, sizeof *shown.branches);
    shown.is_shown = htch__array_new(all->keys.count, sizeof *shown.is_shown);
    collect_branches(&shown);
    if (asked->has[OPTION_DOT]) {
        puts("digraph deps {\n  rankdir=LR;\n  node [shape=box];");
    }
    walk(&shown, root);
    if (asked->has[OPTION_DOT]) {
        puts("}");
    } else if (!asked->has[OPTION_JSON] && !shown.is_reversed) {
        htch__print_line("%10s  in all", htch__format_size(shown.memory).chars);
    }
    for (size_t i = 0; i < all->keys.count; i++) {
        free(shown.branches[i].items);
    }
    free(shown.branches);
    free(shown.is_shown);
}

/* Only the key's own failure counts: the rest of the mount was not asked about. */
static void show_users(graph *all, size_t root) {
    string_set everything = {0};
    htch__select_all_keys(all->tool, &everything);
    all->skips_leaves = true;
    htch__graph_want_all(all, &everything);
    htch__graph_load(all);
    print_tree(all, root);
    const node *asked = &all->nodes[root];
    if (asked->status != HTCH_OK) {
        htch__session_fail(all->tool, "key", asked->key, asked->status, asked->error);
    }
    htch__string_set_free(&everything);
}

static void run_deps(session *tool) {
    graph all = {.tool = tool};
    const size_t root = htch__graph_want(&all, tool->request->operands[0]);
    if (tool->request->has[OPTION_REVERSE]) {
        show_users(&all, root);
    } else {
        htch__graph_load(&all);
        print_tree(&all, root);
        htch__report_findings(&all);
    }
    htch__graph_free(&all);
}

const command htch__deps_command = {
    .name = "deps",
    .operands = "KEY",
    .summary = "show what an asset needs, or what needs it",
    .details = "Prints the tree of a key's bases, dependencies and links, with the memory of each.",
    .example = "deps -m game.zip textures/fireball.png --reverse",
    .fewest_operands = 1,
    .most_operands = 1,
    .options =
        OPTION_BIT(OPTION_IGNORE_UNKNOWN) | OPTION_BIT(OPTION_REVERSE) | OPTION_BIT(OPTION_DOT),
    .run = run_deps,
};
