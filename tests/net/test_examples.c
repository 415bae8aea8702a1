/* examples/server.c and examples/client.c, run as the manual says. */
#include <signal.h>
#include <stdio.h>

#include "demo/demo.h"

static tool_process start(const char *program, const char *archive, const char *port) {
    return start_with((tool_setting){.program = program},
                      (const char *const[]){archive, port, NULL});
}

static const tool_result *expect_exit(tool_process process, int status) {
    return check_exit(finish_process(process), status, __FILE__, __LINE__);
}

START_TEST(the_client_sees_the_servers_fireballs) {
    const tool_process server = start(SERVER_PROGRAM, HATCHERY_GAME_ZIP, "0");
    char port[16];
    (void)snprintf(port, sizeof port, "%ld", await_output(server.out_path, "listening on port "));
    const tool_process client = start(CLIENT_PROGRAM, HATCHERY_GAME_ZIP, port);
    (void)await_output(client.out_path, "burns out");
    if (windows_lacks("signals to send to one process")) {
        ck_assert(uv_kill(client.id, SIGKILL) == 0 && uv_kill(server.id, SIGKILL) == 0);
        assert_mentions(finish_process(client)->out, ", 80) with speed 600");
        ck_assert_str_eq(finish_process(server)->err, "");
        return;
    }
    ck_assert_int_eq(uv_kill(server.id, SIGINT), 0);
    ck_assert_str_eq(expect_exit(server, 0)->err, "");

    const tool_result *seen = expect_exit(client, 0);
    assert_mentions(seen->out, ", 80) with speed 600\n");
    assert_mentions(seen->out, "goes with the server");
    ck_assert_str_eq(seen->err, "the server has closed\n");
}
END_TEST

START_TEST(bad_arguments_are_explained) {
    const char *program = _i == 0 ? SERVER_PROGRAM : CLIENT_PROGRAM;
    assert_mentions(expect_exit(start(program, HATCHERY_GAME_ZIP, "65536"), 2)->err, "usage");
    assert_mentions(expect_exit(start(program, "missing.zip", "0"), 1)->err, "missing.zip");
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, the_client_sees_the_servers_fireballs);
    tcase_add_loop_test(tests, bad_arguments_are_explained, 0, 2);
}
