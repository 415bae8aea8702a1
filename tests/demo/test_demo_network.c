/* A host and its spectators, each a process of its own, on loopback. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "demo.h"

static const char *port_of(tool_process host) {
    static char port[16];
    const long number = await_output(host.out_path, "hosting at 127.0.0.1 on port ");
    (void)snprintf(port, sizeof port, "%ld", number);
    return port;
}

/* So that there is a score within the test's two seconds. */
static void send_rocks_into_the_guns(void) {
    write_json("mod/shooter/waves/wave_1.prefab",
               "{'pool': {'replicated': true}, 'components': {'spawner': {"
               "'enemy': '@../rocks/rock.prefab', 'inset': 450, 'interval': 0.1, 'rounds': 99}}}");
}

/* [N1] [N2] */
START_TEST(a_spectator_ends_with_the_hosts_game) {
    send_rocks_into_the_guns();
    const tool_process host =
        START_DEMO("--host", "--port", "0", "--frames", "120", "--mod", "mod");
    const tool_result *result =
        RUN_DEMO(0, "--join", "--port", port_of(host), UNTIL_STOPPED, "--mod", "mod");
    ck_assert_str_eq(result->err, "");
    assert_mentions(result->out, "the server has closed");
    char *seen = strdup(result->out);
    const char *played = FINISH_DEMO(0, host)->out;

    ck_assert_int_gt(number_after(played, "score "), 0);
    ck_assert_int_eq(number_after(seen, "score "), number_after(played, "score "));
    /* The spectator is not sent the dust: its own on_despawn hooks make it. */
    const char *const pools[] = {"player", "laser", "rock", "dust"};
    for (size_t i = 0; i < sizeof pools / sizeof *pools; i++) {
        ck_assert_int_gt(pool_in(played, pools[i]).spawned, 0);
        ck_assert_int_eq(pool_in(seen, pools[i]).spawned, pool_in(played, pools[i]).spawned);
    }
    ck_assert_int_eq(pool_in(seen, "laser").live, pool_in(played, "laser").live);
    free(seen);
}
END_TEST

START_TEST(only_the_token_lets_a_spectator_in) {
    const tool_process host = START_DEMO("--host", "--port", "0", "--token", "t", UNTIL_STOPPED);
    const char *port = port_of(host);
    assert_mentions(RUN_DEMO(1, "--join", "--port", port, "--frames", "1")->err, "check the token");
    assert_mentions(RUN_DEMO(1, "--host", "--port", port, "--frames", "1")->err, "in use");

    const tool_result *result =
        RUN_DEMO(0, "--join", "--port", port, "--token", "t", "--frames", "1");
    ck_assert_int_eq(pool_in(result->out, "match").live, 1);
    interrupt(host);
    FINISH_DEMO(0, host);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, a_spectator_ends_with_the_hosts_game);
    tcase_add_test(tests, only_the_token_lets_a_spectator_in);
}
