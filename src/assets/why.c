/* htch_asset_why: tells the chains of holders above an asset as an indented tree.
 *
 * The holds form a graph, with cycles and with more paths than could ever be printed. So each
 * holder is explained once, under the hold that is nearest to the asset, and other holds point
 * there. */
#include <stdlib.h>
#include <string.h>

#include "assets/cache.h"
#include "assets/collect.h"
#include "assets/holders.h"
#include "assets/state.h"
#include "base/error.h"
#include "base/memory.h"
#include "codec/text/unicode.h"

/* A deeper chain goes on in a paragraph of its own. */
#define DEPTH_MAX 8
/* Of one asset's holders that nothing keeps, only so many are named. */
#define PASSING_HOLDERS_NAMED 10

typedef struct holder_node {
    asset_holder holder;
    uint32_t world;
    size_t name_at; /* in the graph's `names` */
    struct holder_edge *holders;
    size_t holder_count;
    struct holder_edge *first_held;
    const struct holder_edge *home; /* under which it is explained */
    bool is_reached, is_explained;
    bool is_kept; /* It lasts by itself, or a chain leads up from it to one that does. */
    struct holder_node *next_queued;
} holder_node;

typedef struct holder_edge {
    const listed_hold *hold;
    holder_node *held, *holder;
    const char *name; /* the holder's */
    struct holder_edge *next_held;
    bool is_told;
} holder_edge;

typedef struct node_queue {
    holder_node *first, *last;
} node_queue;

typedef struct holder_graph {
    hold_list list;
    byte_buffer nodes;  /* each a holder_node, sorted by address */
    holder_edge *edges; /* one for each hold */
    byte_buffer names;  /* each with its NUL */
    holder_node *target;
    bool names_worlds;
    node_queue paragraphs;
    byte_buffer text;
} holder_graph;

static void enqueue(node_queue *queue, holder_node *node) {
    node->next_queued = NULL;
    *(queue->first != NULL ? &queue->last->next_queued : &queue->first) = node;
    queue->last = node;
}

/* --- From the list to a graph --- */

static int by_subject(const void *left, const void *right) {
    const uintptr_t a = (uintptr_t)((const holder_node *)left)->holder.subject;
    const uintptr_t b = (uintptr_t)((const holder_node *)right)->holder.subject;
    return htch__compare_addresses(&a, &b);
}

static holder_node *nodes_of(const holder_graph *graph) {
    return (holder_node *)(void *)graph->nodes.bytes;
}

static holder_node *find_node(const holder_graph *graph, const void *subject) {
    const holder_node wanted = {.holder.subject = subject};
    return bsearch(&wanted, nodes_of(graph), graph->nodes.size / sizeof wanted, sizeof wanted,
                   by_subject);
}

static void list_nodes(holder_graph *graph, const asset_entry *target) {
    holder_node node = {.holder = htch__entry_as_holder(target)};
    htch__buffer_append(&graph->nodes, &node, sizeof node);
    for (size_t i = 0; i < htch__holds_count(&graph->list); i++) {
        const listed_hold *hold = &htch__holds_begin(&graph->list)[i];
        node = (holder_node){.holder = hold->holder, .world = hold->world};
        htch__buffer_append(&graph->nodes, &node, sizeof node);
    }
    htch__buffer_sort(&graph->nodes, sizeof node, by_subject);
    holder_node *nodes = nodes_of(graph);
    size_t kept = 0;
    for (size_t i = 0; i < graph->nodes.size / sizeof node; i++) {
        if (kept == 0 || by_subject(&nodes[kept - 1], &nodes[i]) != 0) {
            nodes[kept++] = nodes[i];
        }
    }
    graph->nodes.size = kept * sizeof node;
}

/* Only the holders that lead to the asset are described, and get their edges. */
static void reach(holder_graph *graph, node_queue *reached, holder_node *node) {
    node->is_reached = true;
    enqueue(reached, node);
    node->name_at = graph->names.size;
    node->is_kept = node->holder.describe(node->holder.subject, &graph->names);
    htch__buffer_append(&graph->names, "", 1);

    const listed_hold *holds = htch__holds_begin(&graph->list);
    const size_t first = htch__holders_find(&graph->list, node->holder.subject);
    node->holders = &graph->edges[first];
    for (size_t i = first;
         i < htch__holds_count(&graph->list) && holds[i].held == node->holder.subject; i++) {
        node->holders[node->holder_count++] = (holder_edge){
            .hold = &holds[i], .held = node, .holder = find_node(graph, holds[i].holder.subject)};
    }
}

static bool has_flag(const holder_edge *edge, hold_flag flag) {
    return (edge->hold->flags & flag) != 0;
}

/* Goes up from `first` and all that follow it in the queue, by every hold but the shortcuts. */
static void reach_holders(holder_graph *graph, node_queue *reached, holder_node *first) {
    for (holder_node *node = first; node != NULL; node = node->next_queued) {
        for (holder_edge *edge = node->holders; edge < node->holders + node->holder_count; edge++) {
            edge->is_told = !has_flag(edge, HOLD_SHORTCUT);
            if (edge->is_told && !edge->holder->is_reached) {
                reach(graph, reached, edge->holder);
            }
        }
    }
}

static node_queue reach_all(holder_graph *graph) {
    node_queue reached = {0};
    reach(graph, &reached, graph->target);
    reach_holders(graph, &reached, graph->target);
    for (const holder_node *node = reached.first; node != NULL; node = node->next_queued) {
        for (holder_edge *edge = node->holders; edge < node->holders + node->holder_count; edge++) {
            if (!edge->holder->is_reached) {
                edge->is_told = true;
                reach(graph, &reached, edge->holder);
                reach_holders(graph, &reached, edge->holder);
            }
        }
    }
    return reached;
}

/* --- What is kept, and the order of telling --- */

static const char *name_of(const holder_graph *graph, const holder_node *node) {
    return (const char *)graph->names.bytes + node->name_at;
}

static void spread_keeping(const node_queue *reached) {
    node_queue kept = {0};
    for (holder_node *node = reached->first, *next; node != NULL; node = next) {
        next = node->next_queued;
        for (holder_edge *edge = node->holders; edge < node->holders + node->holder_count; edge++) {
            edge->next_held = edge->holder->first_held;
            edge->holder->first_held = edge;
        }
        if (node->is_kept) {
            enqueue(&kept, node);
        }
    }
    for (const holder_node *node = kept.first; node != NULL; node = node->next_queued) {
        for (const holder_edge *edge = node->first_held; edge != NULL; edge = edge->next_held) {
            if (!edge->held->is_kept) {
                edge->held->is_kept = true;
                enqueue(&kept, edge->held);
            }
        }
    }
}

/* The text does not depend on addresses, so it is the same on every run. */
static int by_importance(const void *left, const void *right) {
    const holder_edge *a = left;
    const holder_edge *b = right;
    const int ranks[] = {
        (int)b->is_told - (int)a->is_told,
        (int)b->holder->is_kept - (int)a->holder->is_kept,
        (a->holder->holder_count > 0) - (b->holder->holder_count > 0),
        (int)a->hold->world - (int)b->hold->world,
        (int)a->hold->flags - (int)b->hold->flags,
    };
    for (size_t i = 0; i < COUNT_OF(ranks); i++) {
        if (ranks[i] != 0) {
            return ranks[i];
        }
    }
    return strcmp(a->name, b->name);
}

static bool has_told_keeper(const holder_node *node) {
    for (size_t i = 0; i < node->holder_count; i++) {
        if (node->holders[i].is_told && node->holders[i].holder->is_kept) {
            return true;
        }
    }
    return false;
}

/* Afterwards it has only the holders that are told. A shortcut is, if nothing else keeps it. */
static void sort_holders(const holder_graph *graph, holder_node *node) {
    const bool tells_all = !has_told_keeper(node);
    size_t told = 0;
    for (holder_edge *edge = node->holders; edge < node->holders + node->holder_count; edge++) {
        edge->name = name_of(graph, edge->holder);
        edge->is_told |= tells_all;
        told += edge->is_told;
    }
    qsort(node->holders, node->holder_count, sizeof *node->holders, by_importance);
    node->holder_count = told;
}

/* A stand-in is explained where its asset is, even if a link from it is nearer. */
static void choose_homes(holder_graph *graph) {
    node_queue queue = {0};
    enqueue(&queue, graph->target);
    for (holder_node *node = queue.first; node != NULL; node = node->next_queued) {
        sort_holders(graph, node);
        for (holder_edge *edge = node->holders; edge < node->holders + node->holder_count; edge++) {
            holder_node *holder = edge->holder;
            const bool is_new = holder->home == NULL && holder != graph->target;
            if (is_new) {
                enqueue(&queue, holder);
            }
            if (is_new || has_flag(edge, HOLD_STAND_IN)) {
                holder->home = edge;
            }
        }
    }
}

static bool build(holder_graph *graph, const asset_entry *target) {
    list_nodes(graph, target);
    const size_t size = (htch__holds_count(&graph->list) + 1) * sizeof *graph->edges;
    graph->edges = htch__alloc(graph->nodes.allocator, size);
    if (graph->list.holds.failed || graph->nodes.failed || graph->edges == NULL) {
        return false;
    }
    graph->target = find_node(graph, target);
    const node_queue reached = reach_all(graph);
    if (graph->names.failed) {
        return false;
    }
    spread_keeping(&reached);
    choose_homes(graph);
    return true;
}

/* --- The text --- */

static void write_name(holder_graph *graph, const holder_node *node) {
    const char *name = name_of(graph, node);
    htch__escape_append(&graph->text, name, strlen(name));
    if (graph->names_worlds && node->world != 0) {
        htch__buffer_format(&graph->text, " in world %u", node->world);
    }
}

static void indent(holder_graph *graph, int depth) {
    htch__buffer_format(&graph->text, "%*s", 2 * depth, "");
}

static void write_holders(holder_graph *graph, holder_node *node, int depth);

static void write_hold(holder_graph *graph, const holder_edge *edge, int depth) {
    byte_buffer *text = &graph->text;
    holder_node *holder = edge->holder;
    indent(graph, depth);
    htch__buffer_text(text, has_flag(edge, HOLD_LINK) ? "a link from " : "");
    write_name(graph, holder);
    if (has_flag(edge, HOLD_COUNTED)) {
        htch__buffer_format(text, " (%zu reference%s)", edge->hold->count,
                            edge->hold->count == 1 ? "" : "s");
    }
    if (holder->holder_count == 0) {
        htch__buffer_text(text, holder->is_kept ? "\n" : ", which nothing holds\n");
    } else if (holder->home == edge && depth < DEPTH_MAX) {
        htch__buffer_text(text, ", which is held by\n");
        write_holders(graph, holder, depth + 1);
    } else if (holder->is_kept) {
        htch__buffer_text(text, holder->is_explained ? " (see above)\n" : " (see below)\n");
        if (holder->home == edge) {
            enqueue(&graph->paragraphs, holder);
        }
    } else {
        htch__buffer_text(text, ", which nothing keeps\n");
    }
}

/* The asset for which this is a world's stand-in, if that asset is told too. */
static const void *asset_behind(const holder_node *node) {
    const holder_edge *home = node->home;
    return home != NULL && has_flag(home, HOLD_STAND_IN) ? home->held->holder.subject : NULL;
}

/* A world follows links through a game's own assets, and so repeats the manager's holds on them. */
static bool is_repeat(const holder_graph *graph, const holder_edge *edge) {
    return htch__holders_have(&graph->list, asset_behind(edge->held), asset_behind(edge->holder));
}

static void write_holders(holder_graph *graph, holder_node *node, int depth) {
    node->is_explained = true;
    size_t passing = 0;
    for (holder_edge *edge = node->holders; edge < node->holders + node->holder_count; edge++) {
        if (is_repeat(graph, edge)) {
            continue;
        }
        passing += !edge->holder->is_kept;
        if (passing > PASSING_HOLDERS_NAMED) {
            continue;
        }
        if (!has_flag(edge, HOLD_STAND_IN)) {
            write_hold(graph, edge, depth);
        } else if (edge->holder->holder_count > 0) {
            write_holders(graph, edge->holder, depth);
        } else {
            indent(graph, depth);
            htch__buffer_text(&graph->text, "a world, until its next update\n");
        }
    }
    if (passing > PASSING_HOLDERS_NAMED) {
        indent(graph, depth);
        htch__buffer_format(&graph->text, "and %zu more that nothing keeps\n",
                            passing - PASSING_HOLDERS_NAMED);
    }
}

static void write_chains(holder_graph *graph) {
    enqueue(&graph->paragraphs, graph->target);
    for (holder_node *node = graph->target; node != NULL; node = node->next_queued) {
        write_name(graph, node);
        htch__buffer_text(&graph->text, " is held by\n");
        write_holders(graph, node, 1);
    }
}

static bool is_about_to_be_freed(const asset_entry *entry) {
    const list_node *queue = &entry->assets->cache.free_queue;
    const list_node *node = queue->next;
    while (node != queue && node != &entry->queue_link) {
        node = node->next;
    }
    return node != queue;
}

static void write_next_sweep(htch_assets *assets, byte_buffer *text) {
    const int weight = assets->desc.sweep_weight;
    const double left = htch__next_sweep_time(assets) - htch__assets_now(assets);
    htch__buffer_text(text, "The next sweep frees it: ");
    if (assets->sweep.is_wanted || assets->sweep.weight >= weight || left <= 0) {
        htch__buffer_text(text, "one is due in the next update.\n");
        return;
    }
    if (isfinite(left)) {
        htch__buffer_format(text, "in %.0f s, ", ceil(left));
    }
    htch__buffer_format(text, "at a sweep weight of %d (now %d), or at htch_assets_sweep.\n",
                        weight, (int)assets->sweep.weight);
}

static void write_fate(const asset_entry *entry, byte_buffer *text) {
    htch_assets *assets = entry->assets;
    if (is_about_to_be_freed(entry)) {
        htch__buffer_text(text, "It is queued to be freed in an update.\n");
        return;
    }
    write_next_sweep(assets, text);
    if (assets->desc.memory_budget != SIZE_MAX) {
        htch__buffer_format(
            text, "It may go sooner if memory passes the budget of %zu bytes (now %zu).\n",
            assets->desc.memory_budget, assets->cache.bytes + assets->cache.pool_bytes);
    }
}

static void write_answer(holder_graph *graph, const asset_entry *entry) {
    if (graph->target->holder_count == 0) {
        htch__buffer_text(&graph->text, "Nothing holds ");
        write_name(graph, graph->target);
        htch__buffer_text(&graph->text, ".\n");
    } else {
        write_chains(graph);
        htch__buffer_text(&graph->text, graph->target->is_kept ? "" : "So nothing keeps it.\n");
    }
    if (!graph->target->is_kept) {
        write_fate(entry, &graph->text);
    }
}

/* --- The call --- */

static byte_buffer explain(asset_entry *entry) {
    const htch_allocator *allocator = entry->assets->allocator;
    const list_node *worlds = &entry->assets->subscribers;
    holder_graph graph = {
        .list = htch__holders_list(entry),
        .nodes.allocator = allocator,
        .names.allocator = allocator,
        .text.allocator = allocator,
        .names_worlds = worlds->next != worlds->previous,
    };
    if (build(&graph, entry)) {
        write_answer(&graph, entry);
    } else {
        graph.text.failed = true;
    }
    htch__free(allocator, graph.edges, (htch__holds_count(&graph.list) + 1) * sizeof *graph.edges);
    htch__buffer_free(&graph.list.holds);
    htch__buffer_free(&graph.nodes);
    htch__buffer_free(&graph.names);
    return graph.text;
}

htch_status htch_asset_why(htch_assets *assets, htch_asset asset, htch_receive_text *receive,
                           void *user) {
    htch_status status = htch__assets_admit(assets, CALL_READ, __func__);
    if (status != HTCH_OK) {
        return status;
    }
    if (receive == NULL) {
        return FAILURE(HTCH_INVALID, "%s: `receive` is NULL", __func__);
    }
    asset_entry *entry = htch__asset_read(assets, asset, __func__);
    if (entry == NULL) {
        return HTCH_STALE;
    }
    htch__assets_lock(assets);
    byte_buffer text = explain(entry);
    htch__assets_unlock(assets);
    status = text.failed ? htch__no_memory() : HTCH_OK;
    if (status == HTCH_OK) {
        htch__guard_give_text(&assets->call_guard, SCOPE_RESOURCE_HOOK, &text, receive, user);
    }
    htch__buffer_free(&text);
    return status;
}
