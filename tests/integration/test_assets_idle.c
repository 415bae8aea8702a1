/* That an idle update makes no system call, which Linux can be asked to enforce. */
#include <hatchery/hatchery.h>

#include "base/sanitizer.h"
#include "support/check_main.h"

#if defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define HAS_THREAD_SANITIZER
#endif
#endif

/* Sanitizers make system calls of their own. */
#if defined(__linux__) && !HAS_ADDRESS_SANITIZER && !defined(__SANITIZE_THREAD__) &&               \
    !defined(HAS_THREAD_SANITIZER)

#include <linux/seccomp.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <uv.h>

static double still_clock(void *user) {
    (void)user;
    return 0;
}

/* In strict mode a thread dies at any call but read and write, and then never reports. */
static void idle_and_report(int report) {
    htch_assets *assets = NULL;
    const htch_assets_desc desc = {.clock = still_clock};
    static const char large[1 << 20];
    bool is_ok = htch_assets_create(&desc, &assets) == HTCH_OK &&
                 htch_put(assets, "a.txt", "a", 1) == HTCH_OK &&
                 htch_put(assets, "large.png", large, sizeof large) == HTCH_OK &&
                 htch_load(assets, "a.txt", NULL) == HTCH_OK &&
                 htch_load(assets, "large.png", NULL) == HTCH_BAD_DATA; /* frees a large block */
    uv_sleep(300); /* until no worker is after the lock */
    (void)prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT);
    for (int i = 0; i < 1000; i++) {
        is_ok = is_ok && htch_assets_update(assets) == HTCH_OK;
    }
    _exit(write(report, &is_ok, sizeof is_ok) < 0);
}

/* [G8] */
START_TEST(an_idle_update_makes_no_system_call) {
    int ends[2];
    ck_assert_int_eq(pipe(ends), 0);
    const pid_t child = fork();
    if (child == 0) {
        idle_and_report(ends[1]);
    }
    ck_assert_int_gt(child, 0);
    bool is_ok = false;
    struct pollfd report = {.fd = ends[0], .events = POLLIN};
    const bool has_reported =
        poll(&report, 1, 60000) == 1 && read(ends[0], &is_ok, sizeof is_ok) > 0;
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
    ck_assert(has_reported && is_ok);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, an_idle_update_makes_no_system_call);
}

#else

void add_tests(TCase *tests) {
    (void)tests;
}

#endif
