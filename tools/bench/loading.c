/* `hatchery load` against its peers. Each is timed as a whole process, from start to exit. */
#include <math.h>
#include <stdlib.h>

#include "child.h"
#include "inputs.h"
#include "pixels.h"
#include "race.h"
#include "sections.h"

#if !defined(BENCH_SDL_PEER)
#define BENCH_SDL_PEER NULL
#endif

#define PROGRAMS_MAX 3
#define ARGUMENTS_MAX 6
#define PREFABS 10000
/* JPEG leaves a decoder some freedom in rounding and in stretching the chroma. */
#define JPEG_TOLERANCE 0.5

typedef struct command {
    const char *arguments[ARGUMENTS_MAX]; /* the first is NULL for a peer that is absent */
} command;

/* Each is the least of all rounds. */
typedef struct cost {
    double seconds, processor_seconds, peak_bytes;
} cost;

static void race_commands(const command *commands, size_t count, int rounds, cost *least) {
    for (size_t i = 0; i < count; i++) {
        least[i] = (cost){NAN, NAN, NAN};
    }
    for (int round = 0; round < (is_smoke_test ? 1 : rounds); round++) {
        for (size_t i = 0; i < count; i++) {
            if (commands[i].arguments[0] == NULL) {
                continue;
            }
            const double start = seconds_now();
            const child_usage usage = child_finish(child_start(commands[i].arguments));
            least[i].seconds = fmin(least[i].seconds, seconds_now() - start);
            least[i].processor_seconds = fmin(least[i].processor_seconds, usage.processor_seconds);
            least[i].peak_bytes = fmin(least[i].peak_bytes, usage.peak_bytes);
        }
    }
}

static command tool_command(const char *zip, const char *pattern) {
    return (command){{BENCH_TOOL, "load", "-m", zip, pattern}};
}

static void check_pixels(const char *row, const char *peer, const image_set *images,
                         double tolerance) {
    if (peer != NULL) {
        const double difference = pixel_difference(peer, images);
        report(row, difference, "of 255", (target){0});
        require(difference <= tolerance, "comparing pixels");
    }
}

static void compare_with_peers(const image_set *images, double tolerance, double goal) {
    const command commands[PROGRAMS_MAX] = {
        tool_command(images->own_zip, images->pattern),
        {{BENCH_STB_PEER, images->zip, images->extension}},
        {{BENCH_SDL_PEER, images->zip, images->extension}},
    };
    cost least[PROGRAMS_MAX];
    race_commands(commands, PROGRAMS_MAX, 7, least);
    const cost own = least[0];
    const cost stb = least[1];
    report("hatchery load", own.seconds * 1e3, "ms", (target){0});
    report("speed, as times PhysicsFS + stb_image", stb.seconds / own.seconds, "x",
           (target){AT_LEAST, goal});
    report("the same in processor time, of all threads",
           stb.processor_seconds / own.processor_seconds, "x", (target){0});
    report("speed, as times PhysicsFS + SDL2_image", least[2].seconds / own.seconds, "x",
           (target){0});
    report("peak memory, as times PhysicsFS + stb_image", own.peak_bytes / stb.peak_bytes, "x",
           (target){0});
    check_pixels("mean difference from stb_image, in the worst image", BENCH_STB_PEER, images,
                 tolerance);
    check_pixels("the same from SDL2_image", BENCH_SDL_PEER, images, tolerance);
}

/* Both zips are packed anew, so that they are packed alike. */
static void compare_with_tenfold(const image_set *images) {
    const command commands[] = {tool_command(zip_of_copies(images->own_zip, 10), images->pattern),
                                tool_command(zip_of_copies(images->own_zip, 1), images->pattern)};
    cost least[2];
    race_commands(commands, 2, 3, least);
    report("ten times the files: time", least[0].seconds / least[1].seconds, "x", (target){0});
    report("ten times the files: peak memory", least[0].peak_bytes / least[1].peak_bytes, "x",
           (target){0});
}

static void compare(const image_set *images, double tolerance, double goal) {
    if (images->zip == NULL) {
        report("the images", NAN, "", (target){0});
        return;
    }
    compare_with_peers(images, tolerance, goal);
    compare_with_tenfold(images);
}

void bench_png(void) {
    report_title("Loading a zip of PNGs");
    compare(&(image_set){png_zip(), png_zip(), ".png", "**.png"}, 0, 2.8);
}

void bench_cooked(void) {
    report_title("Loading the same PNGs cooked, while the peers load the PNGs");
    compare(&(image_set){png_zip(), cooked_png_zip(), ".png", "**.png"}, 0, 10);
}

void bench_jpeg(void) {
    report_title("Loading a zip of JPEGs");
    const char *zip = jpeg_zip();
    compare(&(image_set){zip, zip, ".jpg", "**.jpg"}, JPEG_TOLERANCE, 2.3);
}

/* No other library reads prefabs, so the peer is the tool of release 956286e, if that is given. */
void bench_prefabs(void) {
    report_title("Loading a zip of 10,000 small prefabs");
    const char *zip = prefab_zip(scaled(PREFABS));
    const command commands[] = {
        tool_command(zip, "**"),
        {{getenv("HATCHERY_BENCH_EARLIER_TOOL"), "load", "-m", zip, "**"}},
        tool_command(prefab_zip(10 * scaled(PREFABS)), "**"),
    };
    cost least[PROGRAMS_MAX];
    race_commands(commands, PROGRAMS_MAX, 7, least);
    report("hatchery load", least[0].seconds * 1e3, "ms", (target){0});
    report("speed, as times HATCHERY_BENCH_EARLIER_TOOL", least[1].seconds / least[0].seconds, "x",
           (target){AT_LEAST, 1.8});
    report("ten times the files: time", least[2].seconds / least[0].seconds, "x", (target){0});
}
