/* One machine of a networked game: an asset manager, a world, and a server or a client. Its hooks
 * write a trace such as "spawn:bolt@3 despawn:bolt@3(call)", with each instance's local x.
 *
 * It needs no test runner, so a fuzzer or a second process can use it: a failure aborts. The
 * manager's clock stands still unless `tick` is set. */
#ifndef HTCH_SUPPORT_NET_NODE_H
#define HTCH_SUPPORT_NET_NODE_H

#include <hatchery/hatchery.h>

enum {
    TEAM_RED,
    TEAM_BLUE,
    TEAM_GREEN
};

/* The replicated component "unit". */
typedef struct node_unit {
    const char *label; /* a string, so it is not sent */
    double range[2];
    int64_t score;
    int32_t health; /* default 100 */
    float speed;
    uint16_t team; /* an enum */
    uint8_t tint[4];
    bool armed;
} node_unit;

typedef struct node_desc {
    const htch_allocator *allocator;
    bool is_server;        /* its pools are replicated, but for "rock.prefab" */
    bool has_other_fields; /* a unit's `speed` is an integer */
    bool lacks_ship;
} node_desc;

typedef struct net_node {
    htch_assets *assets;
    htch_world *world;
    htch_server *server;
    htch_client *client;
    htch_component mark, unit; /* "mark" has a `name`, and the hooks */
    /* A bolt and a rock have a mark, and a drone a unit too. A ship is a drone with the children
     * "turret", "turret/barrel", which has a unit, and "trail". */
    htch_pool bolt, rock, drone, ship;
    double now, tick;
    size_t spawns, despawns;
    char trace[1024];
    char log[2048];
    /* A test's own code, which the hooks run once they have traced. */
    bool (*on_create)(const htch_hook_event *event);
    void (*on_spawn)(const htch_hook_event *event);
    void (*on_despawn)(const htch_hook_event *event);
} net_node;

/* Aborts, with the last error, unless the condition holds. */
#define must(condition) node_require((condition), #condition, __FILE__, __LINE__)
void node_require(bool condition, const char *text, const char *file, int line);

void node_open(net_node *node, node_desc desc);
/* Destroys what is not NULL, and checks that the hooks came in pairs. */
void node_close(net_node *node);

/* Single quotes stand for double ones. */
htch_pool node_put(net_node *node, const char *key, const char *json);
/* Opens the four pools, and waits. */
void node_load(net_node *node);

htch_instance node_spawn(net_node *node, htch_pool pool, float x);
htch_instance node_spawn_with(net_node *node, htch_pool pool, htch_spawn_desc desc);
node_unit *node_unit_of(net_node *node, htch_instance instance);
/* From the node's server or client, whichever it has. */
uint64_t node_id(net_node *node, htch_instance instance);
bool node_hook_is(const htch_hook_event *event, const char *name);

/* Two nodes with the same summary have the same replicated lives: ids, keys, parents, transforms
 * and fields. */
typedef struct node_summary {
    size_t count;
    uint64_t digest;
} node_summary;

node_summary node_summarise(net_node *node);

#endif
