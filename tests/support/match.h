/* The fixture of the tests of replication: a server at `host`, and a client at `guest`. */
#ifndef HTCH_SUPPORT_MATCH_H
#define HTCH_SUPPORT_MATCH_H

#include "support/check_main.h"
#include "support/pipe.h"

/* The host's pools are open, the guest's are not, and `line` is the server's peer. */
extern net_node host, guest;
extern net_pipe line;

void use_match(TCase *tests);
/* Starts the guest and its line anew, with a client that has these limits. */
void rejoin(node_desc node, htch_client_desc limits);
/* Flushes, delivers and waits for the guest. Returns the client's status after all that. */
htch_status try_relay(void);
void relay(void);

htch_instance replica_of(htch_instance original);
htch_instance host_child(htch_instance instance, const char *name);

/* Checks all that the node has traced since the last check. */
#define assert_hooks(node, expected) check_hooks(&(node), (expected), __FILE__, __LINE__)
/* Relays, and checks that the guest has the host's `count` replicated lives. */
#define assert_in_step(count) check_in_step((count), __FILE__, __LINE__)
/* The same, and that both have run the same hooks since the last check. */
#define assert_mirrored(count) check_mirrored((count), __FILE__, __LINE__)

void check_hooks(net_node *node, const char *expected, const char *file, int place);
void check_in_step(size_t count, const char *file, int place);
void check_mirrored(size_t count, const char *file, int place);

#endif
