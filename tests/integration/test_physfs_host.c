/* Asset managers beside each other, and beside a host that uses PhysicsFS itself. */
#include <physfs.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <uv.h>
#if !defined(_WIN32)
#include <pwd.h>
#endif

#include <hatchery/stream.h>

#include "support/load_checks.h"
#include "support/scratch.h"
#include "support/zip_builder.h"

#define OWN_MARK "OWN1"
#define GODOT_MARK "GDPC"
#define THREADS 3

static htch_assets *manager_of(const char *path) {
    htch_assets *assets = NULL;
    assert_ok(htch_assets_create(NULL, &assets));
    assert_ok(htch_mount(assets, path, NULL));
    return assets;
}

static size_t count_and_free(char **names) {
    size_t count = 0;
    while (names[count] != NULL) {
        count++;
    }
    PHYSFS_freeList(names);
    return count;
}

static size_t count_archivers(void) {
    size_t count = 0;
    while (PHYSFS_supportedArchiveTypes()[count] != NULL) {
        count++;
    }
    return count;
}

static bool host_reads(const char *path, char letter) {
    PHYSFS_File *file = PHYSFS_openRead(path);
    char first = '\0';
    return file != NULL && PHYSFS_readBytes(file, &first, 1) == 1 && PHYSFS_close(file) &&
           first == letter;
}

/* [G7] Without a host, PhysicsFS lives from the first manager to the last. */
START_TEST(managers_share_physfs) {
    const char *path = zip_of_text("game.zip", "a", "a");
    htch_assets *first = manager_of(path);
    htch_assets *second = manager_of(path);
    assert_ok(htch_assets_destroy(first));
    assert_key_holds(second, "a", "a");
    assert_ok(htch_assets_destroy(second));
    ck_assert(!PHYSFS_isInit());
}
END_TEST

/* [G7] A host that mounts the same path sees one extra folder, and nothing once we have gone. */
START_TEST(a_host_is_undisturbed) {
    scratch_write_text("game/a", "a");
    const char *path = _i == 0 ? scratch_path("game") : zip_of_text("game.zip", "a", "a");
    ck_assert(PHYSFS_init(NULL) && PHYSFS_mount(path, NULL, 1));
    ck_assert(PHYSFS_mount(zip_of_text("host.zip", "host", "h"), NULL, 1));
    const size_t archivers = count_archivers();

    htch_assets *assets = manager_of(path);
    assert_ok(htch_mount(assets, zip_of_text("mod.zip", "mod", "m"), NULL));
    assert_key_holds(assets, "a", "a");
    assert_key_fails(assets, "host", HTCH_NOT_FOUND, "not found");
    ck_assert(host_reads("a", 'a') && !PHYSFS_exists("mod"));
    ck_assert_uint_eq(count_and_free(PHYSFS_enumerateFiles("/")), 3);
    ck_assert_uint_eq(count_and_free(PHYSFS_enumerateFiles(".hatchery")), 2);
    ck_assert(PHYSFS_mount(zip_of_text("late.zip", "late", "l"), NULL, 0));
    assert_ok(htch_assets_destroy(assets));

    ck_assert(host_reads("a", 'a') && host_reads("late", 'l'));
    ck_assert_uint_eq(count_and_free(PHYSFS_getSearchPath()), 3);
    ck_assert_uint_eq(count_archivers(), archivers);
    ck_assert(PHYSFS_deinit());
}
END_TEST

/* [G7] [A3] The host's setting for links is neither changed nor obeyed. */
START_TEST(a_host_may_permit_links) {
    if (!scratch_link(scratch_write_text("secret", "s"), "game/link")) {
        return;
    }
    ck_assert(PHYSFS_init(NULL) && PHYSFS_mount(scratch_path("game"), NULL, 1));
    PHYSFS_permitSymbolicLinks(1);
    htch_assets *assets = manager_of(scratch_path("game"));
    assert_key_fails(assets, "link", HTCH_UNSUPPORTED, "symbolic link");
    ck_assert(host_reads("link", 's'));
    assert_ok(htch_assets_destroy(assets));
    ck_assert(PHYSFS_symbolicLinksPermitted() && PHYSFS_deinit());
}
END_TEST

/* A game's own format: the whole archive, mark and all, is its one file. */
static void *open_own(PHYSFS_Io *io, const char *name, int for_writing, int *claimed) {
    (void)name;
    (void)for_writing;
    char mark[4];
    *claimed = io->read(io, mark, 4) == 4 &&
               (memcmp(mark, OWN_MARK, 4) == 0 || memcmp(mark, GODOT_MARK, 4) == 0);
    return *claimed ? io : NULL;
}

static PHYSFS_EnumerateCallbackResult list_own(void *io, const char *folder,
                                               PHYSFS_EnumerateCallback visit, const char *asked,
                                               void *user) {
    (void)io;
    (void)folder;
    return visit(user, asked, "Only");
}

static PHYSFS_Io *read_own(void *opaque, const char *name) {
    (void)name;
    PHYSFS_Io *io = opaque;
    return io->duplicate(io);
}

static int describe_own(void *opaque, const char *name, PHYSFS_Stat *out) {
    PHYSFS_Io *io = opaque;
    out->filetype = name[0] == '\0' ? PHYSFS_FILETYPE_DIRECTORY : PHYSFS_FILETYPE_REGULAR;
    out->filesize = io->length(io);
    return 1;
}

static int change_own(void *io, const char *name) {
    (void)io;
    (void)name;
    return 0;
}

static void close_own(void *opaque) {
    PHYSFS_Io *io = opaque;
    io->destroy(io);
}

/* [G7] A host's archiver is used by content; and by its extension even around a zip, or for a kind
 * that we refuse. */
START_TEST(a_host_brings_its_own_format) {
    static const PHYSFS_Archiver own = {
        0,          {"own", "", "", "", 0},
        open_own,   list_own,
        read_own,   read_own,
        read_own,   change_own,
        change_own, describe_own,
        close_own,
    };
    ck_assert(PHYSFS_init(NULL) && PHYSFS_registerArchiver(&own));
    htch_assets *assets = manager_of(scratch_write_text("game.dat", OWN_MARK " data"));
    assert_key_holds(assets, "only", OWN_MARK " data");

    size_t size = 0;
    void *zip = read_whole_file(zip_of_text("inner.zip", "inner", "no"), &size);
    char wrapped[512] = OWN_MARK;
    memcpy(wrapped + strlen(OWN_MARK), zip, size);
    free(zip);
    assert_ok(htch_mount(assets, scratch_write("more.OWN", wrapped, size + 4), NULL));
    assert_keys_listed(assets, NULL, "Only");
    assert_ok(htch_mount(assets, scratch_write_text("godot.own", GODOT_MARK), NULL));
    assert_key_holds(assets, "only", GODOT_MARK);
    assert_ok(htch_assets_destroy(assets));
    ck_assert(PHYSFS_deinit());
}
END_TEST

static int refuse_to_seek(PHYSFS_Io *io, PHYSFS_uint64 offset) {
    (void)io;
    (void)offset;
    PHYSFS_setErrorCode(PHYSFS_ERR_UNSUPPORTED);
    return 0;
}

static PHYSFS_Io *read_own_forwards(void *opaque, const char *name) {
    PHYSFS_Io *io = read_own(opaque, name);
    io->seek = refuse_to_seek;
    return io;
}

/* [T4] A host's archiver need not be able to seek. */
START_TEST(a_hosts_format_streams) {
    const PHYSFS_Archiver own = {
        .info = {"own", "", "", "", 0},
        .openArchive = open_own,
        .enumerate = list_own,
        .openRead = _i == 0 ? read_own : read_own_forwards,
        .openWrite = read_own,
        .openAppend = read_own,
        .remove = change_own,
        .mkdir = change_own,
        .stat = describe_own,
        .closeArchive = close_own,
    };
    static char bytes[100000] = OWN_MARK;
    ck_assert(PHYSFS_init(NULL) && PHYSFS_registerArchiver(&own));
    htch_assets *assets = manager_of(scratch_write("game.own", bytes, sizeof bytes));
    htch_stream *stream = NULL;
    assert_ok(htch_stream_open(assets, "only", &stream));
    char piece[1000];
    for (size_t got = 1; got > 0;) {
        assert_ok(htch_stream_read(stream, piece, sizeof piece, &got));
    }
    ck_assert_uint_eq(htch_stream_tell(stream), sizeof bytes);
    assert_status(htch_stream_seek(stream, 0), _i == 0 ? HTCH_OK : HTCH_UNSUPPORTED);
    if (_i == 0) {
        assert_ok(htch_stream_read(stream, piece, sizeof piece, &(size_t){0}));
        ck_assert_str_eq(piece, OWN_MARK);
    } else {
        assert_mentions(htch_last_error(), "Only: its archiver cannot seek");
    }
    assert_ok(htch_assets_destroy(assets));
    ck_assert(PHYSFS_deinit());
    htch_stream_close(stream);
}
END_TEST

/* [G7] Deinitialising has closed the stream's file. */
START_TEST(a_stream_is_told_that_physfs_has_gone) {
    ck_assert(PHYSFS_init(NULL));
    htch_assets *assets = manager_of(zip_of_text("game.zip", "a", "text"));
    htch_stream *stream = NULL;
    assert_ok(htch_stream_open(assets, "a", &stream));
    ck_assert(PHYSFS_deinit());
    assert_status(htch_stream_read(stream, &(char){0}, 1, &(size_t){0}), HTCH_IO_ERROR);
    assert_mentions(htch_last_error(), "has deinitialised");
    assert_status(htch_stream_seek(stream, 1), HTCH_IO_ERROR);
    htch_stream_close(stream);
    assert_ok(htch_assets_destroy(assets));
}
END_TEST

typedef struct thread_work {
    const char *path;
    char letter;
    int successes;
} thread_work;

static void load_often(void *user) {
    thread_work *work = user;
    for (int i = 0; i < 20; i++) {
        htch_assets *assets = NULL;
        htch_asset asset;
        if (htch_assets_create(NULL, &assets) == HTCH_OK &&
            htch_mount(assets, work->path, NULL) == HTCH_OK &&
            htch_load(assets, "a", &asset) == HTCH_OK) {
            work->successes += *(const char *)htch_asset_bytes(assets, asset, NULL) == work->letter;
            (void)htch_asset_release(assets, asset);
        }
        (void)htch_assets_destroy(assets);
    }
}

/* [G7] Managers come and go on several threads, with and without a busy host. */
START_TEST(managers_live_on_several_threads) {
    const bool has_host = _i == 1;
    scratch_write_text("game/a", "f");
    const char *zip = zip_of_text("game.zip", "a", "z");
    ck_assert(!has_host || (PHYSFS_init(NULL) && PHYSFS_mount(zip, NULL, 1)));
    thread_work work[THREADS] = {{zip, 'z', 0}, {zip, 'z', 0}, {scratch_path("game"), 'f', 0}};
    uv_thread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++) {
        ck_assert_int_eq(uv_thread_create(&threads[i], load_often, &work[i]), 0);
    }
    for (int i = 0; has_host && i < 500; i++) {
        ck_assert(host_reads("a", 'z'));
    }
    for (size_t i = 0; i < THREADS; i++) {
        ck_assert_int_eq(uv_thread_join(&threads[i]), 0);
        ck_assert_int_eq(work[i].successes, 20);
    }
    ck_assert(has_host ? PHYSFS_deinit() : !PHYSFS_isInit());
}
END_TEST

/* The path in PhysicsFS of something in our one mount. */
static const char *in_our_mount(const char *inner) {
    static char path[256];
    char **points = PHYSFS_enumerateFiles(".hatchery");
    (void)snprintf(path, sizeof path, ".hatchery/%s/%s", points[0], inner);
    ck_assert_uint_eq(count_and_free(points), 1);
    return path;
}

static const char *save_game(int kind) {
    zip_builder zip = {0};
    zip_add(&zip, &(zip_item){
                      .name = "Gfx/Été.txt", .bytes = "0123456789", .size = 10, .deflated = kind});
    zip_add_text(&zip, "Gfx/deep/b", "b");
    scratch_write_text("game/Gfx/Été.txt", "0123456789");
    scratch_write_text("game/Gfx/deep/b", "b");
    const char *path = zip_save(&zip, "game.zip");
    return kind == 2 ? scratch_path("game") : path;
}

/* [G7] Stored, deflated and loose. */
START_TEST(our_archiver_is_an_ordinary_one) {
    htch_assets *assets = manager_of(save_game(_i));
    char **names = PHYSFS_enumerateFiles(in_our_mount("Gfx"));
    ck_assert_str_eq(names[0], "deep");
    ck_assert_str_eq(names[1], "Été.txt");
    ck_assert_uint_eq(count_and_free(names), 2);
    PHYSFS_Stat facts;
    ck_assert(PHYSFS_stat(in_our_mount("Gfx/deep"), &facts));
    ck_assert_int_eq(facts.filetype, PHYSFS_FILETYPE_DIRECTORY);
    ck_assert(PHYSFS_stat(in_our_mount("Gfx/Été.txt"), &facts));
    ck_assert(facts.filetype == PHYSFS_FILETYPE_REGULAR && facts.filesize == 10);
    ck_assert(!PHYSFS_exists(in_our_mount("Gfx/c")) && !PHYSFS_openRead(in_our_mount("Gfx/c")));
    ck_assert_ptr_null(PHYSFS_openRead(in_our_mount("Gfx")));

    PHYSFS_File *file = PHYSFS_openRead(in_our_mount("Gfx/Été.txt"));
    char part[4] = "";
    ck_assert(file != NULL && PHYSFS_seek(file, 4) && PHYSFS_readBytes(file, part, 3) == 3);
    ck_assert_str_eq(part, "456");
    ck_assert(PHYSFS_tell(file) == 7 && !PHYSFS_eof(file) && !PHYSFS_seek(file, 11));
    ck_assert(PHYSFS_readBytes(file, part, 4) == 3 && PHYSFS_eof(file) && PHYSFS_close(file));
    assert_ok(htch_assets_destroy(assets));
}
END_TEST

/* [G7] PhysicsFS does not let go of a mount with an open file, so that mount stays, and is empty.
 */
START_TEST(a_file_of_the_host_outlives_the_manager) {
    ck_assert(PHYSFS_init(NULL));
    const char *path = save_game(_i);
    htch_assets *assets = manager_of(path);
    const char *name = in_our_mount("Gfx/Été.txt");
    PHYSFS_File *file = PHYSFS_openRead(name);
    assert_ok(htch_assets_destroy(assets));
    char part[4] = "";
    ck_assert(file != NULL && PHYSFS_readBytes(file, part, 3) == 3 && PHYSFS_close(file));
    ck_assert_str_eq(part, "012");
    ck_assert(!PHYSFS_exists(name));
    assets = manager_of(path);
    assert_key_holds(assets, "gfx/deep/b", "b");
    assert_ok(htch_assets_destroy(assets));
}
END_TEST

/* [G7] [G6] */
START_TEST(a_host_that_takes_our_mount_away_is_told_so) {
    ck_assert(PHYSFS_init(NULL));
    const char *path = _i < 3 ? save_game(_i) : HATCHERY_SOURCE_DIR "/tests/data/archives/lzma2.7z";
    const char *key = _i < 3 ? "gfx/deep/b" : "a.txt";
    htch_assets *assets = manager_of(path);
    char **mounts = PHYSFS_getSearchPath();
    ck_assert(PHYSFS_unmount(mounts[0]));
    PHYSFS_freeList(mounts);
    assert_key_fails(assets, key, HTCH_IO_ERROR, "has unmounted");
    assert_ok(htch_mount(assets, path, NULL));
    ck_assert(PHYSFS_deinit());
    assert_key_fails(assets, key, HTCH_IO_ERROR, "has deinitialised");
    assert_status(htch_mount(assets, path, NULL), HTCH_IO_ERROR);
    assert_ok(htch_assets_destroy(assets));
}
END_TEST

static bool is_user_unknown;

#if !defined(_WIN32)
/* Takes the place of the C library's own, for PhysicsFS in this program. */
struct passwd *getpwuid(uid_t uid) {
    static char home[] = "/";
    static struct passwd user = {.pw_dir = home};
    user.pw_uid = uid;
    return is_user_unknown ? NULL : &user;
}
#endif

/* [G7] As in a container that runs under a number which names no user. */
START_TEST(a_user_needs_no_home_folder) {
    is_user_unknown = true;
    ck_assert_int_eq(_i == 0 ? uv_os_unsetenv("HOME") : uv_os_setenv("HOME", "/no/such"), 0);
    htch_assets *assets = manager_of(zip_of_text("game.zip", "a", "a"));
    assert_key_holds(assets, "a", "a");
    char home[16] = "";
    (void)uv_os_getenv("HOME", home, &(size_t){sizeof home});
    ck_assert_str_eq(home, _i == 0 ? "" : "/no/such");
    assert_ok(htch_assets_destroy(assets));
}
END_TEST

#if defined(HATCHERY_SHARED_LIBRARY)
/* [G7] This program has one copy of the library, and loads another. Either may go first. */
START_TEST(a_second_copy_of_the_library_shares_physfs) {
    uv_lib_t library;
    ck_assert_int_eq(uv_dlopen(HATCHERY_SHARED_LIBRARY, &library), 0);
    htch_status (*create)(const htch_assets_desc *, htch_assets **) = NULL;
    htch_status (*mount)(htch_assets *, const char *, const htch_mount_desc *) = NULL;
    htch_status (*load)(htch_assets *, const char *, htch_asset *) = NULL;
    htch_status (*destroy)(htch_assets *) = NULL;
    ck_assert(uv_dlsym(&library, "htch_assets_create", (void **)&create) == 0 &&
              uv_dlsym(&library, "htch_mount", (void **)&mount) == 0 &&
              uv_dlsym(&library, "htch_load", (void **)&load) == 0 &&
              uv_dlsym(&library, "htch_assets_destroy", (void **)&destroy) == 0);
    htch_assets *first = manager_of(zip_of_text("first.zip", "a", "first"));
    htch_assets *second = NULL;
    assert_ok(create(NULL, &second));
    assert_ok(mount(second, zip_of_text("second.zip", "b", "second"), NULL));
    assert_ok(_i == 0 ? htch_assets_destroy(first) : destroy(second));
    assert_ok(_i == 0 ? load(second, "b", NULL) : htch_load(first, "a", NULL));
    assert_ok(_i == 0 ? destroy(second) : htch_assets_destroy(first));
    ck_assert(!PHYSFS_isInit());
}
END_TEST
#endif

/* PhysicsFS crashes while it notes the error, if it is ended without ever having started. */
static void end_physfs(void) {
    if (PHYSFS_isInit()) {
        (void)PHYSFS_deinit();
    }
}

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, NULL, end_physfs);
    tcase_add_test(tests, managers_share_physfs);
    tcase_add_loop_test(tests, a_host_is_undisturbed, 0, 2);
    tcase_add_test(tests, a_host_may_permit_links);
    tcase_add_test(tests, a_host_brings_its_own_format);
    tcase_add_loop_test(tests, a_hosts_format_streams, 0, 2);
    tcase_add_test(tests, a_stream_is_told_that_physfs_has_gone);
    tcase_add_loop_test(tests, managers_live_on_several_threads, 0, 2);
    tcase_add_loop_test(tests, our_archiver_is_an_ordinary_one, 0, 3);
    tcase_add_loop_test(tests, a_file_of_the_host_outlives_the_manager, 0, 3);
    tcase_add_loop_test(tests, a_host_that_takes_our_mount_away_is_told_so, 0, 4);
    tcase_add_loop_test(tests, a_user_needs_no_home_folder, 0, 2);
#if defined(HATCHERY_SHARED_LIBRARY)
    tcase_add_loop_test(tests, a_second_copy_of_the_library_shares_physfs, 0, 2);
#endif
}
