#include "overlay.h"

#include <inttypes.h>

#include "game.h"
#include "pool_table.h"
#include "text.h"

#define LEFT (FIELD_WIDTH + 16.0f)
#define RIGHT (SCREEN_WIDTH - 16.0f)
#define BAR_LEFT (LEFT + 84)
#define BAR_WIDTH 96.0f
#define LIVE_RIGHT (LEFT + 218)
#define IDLE_RIGHT (LEFT + 256)
#define BYTES_RIGHT (LEFT + 296)
#define ROWS_TOP 70.0f
#define ROW_HEIGHT 17
#define ROWS_BOTTOM 512.0f
#define GRAPH_TOP 612.0f
#define GRAPH_HEIGHT 70.0f

static text_style on_left(SDL_Color color) {
    return (text_style){FONT_SMALL, color, ALIGN_LEFT};
}

static text_style on_right(SDL_Color color) {
    return (text_style){FONT_SMALL, color, ALIGN_RIGHT};
}

static void draw_rule(const demo_screen *screen, float y) {
    screen_fill(screen, (SDL_FRect){LEFT, y, RIGHT - LEFT, 1}, (SDL_Color){40, 48, 78, 255});
}

static void draw_heading(const demo_screen *screen, htch_world *world) {
    text_draw(screen, (text_style){FONT_MEDIUM, COLOR_TEXT, ALIGN_LEFT}, LEFT - 1, 14, "pools");
    if (htch_progress(world) < 1) {
        text_draw(screen, on_right(COLOR_AMBER), RIGHT, 18, "loading %.0f%%",
                  100 * htch_progress(world));
    }
    text_draw(screen, on_right(COLOR_CYAN), LIVE_RIGHT, 46, "live");
    text_draw(screen, on_right(COLOR_DIM), IDLE_RIGHT, 46, "idle");
    text_draw(screen, on_right(COLOR_DIM), BYTES_RIGHT, 46, "KiB");
    text_draw(screen, on_right(COLOR_AMBER), RIGHT, 46, "ends");
    draw_rule(screen, 64);
}

/* The length grows with the root of the count, so that 3 and 300 can both be read. */
static void draw_bar(const demo_screen *screen, const htch_pool_stats *stats, float y) {
    const float objects = fmaxf((float)(stats->live + stats->idle), 1);
    const float width = fminf(5.5f * sqrtf(objects), BAR_WIDTH) / objects;
    const float live = ceilf(width * (float)stats->live);
    const float idle = floorf(width * (float)stats->idle);
    screen_fill(screen, (SDL_FRect){BAR_LEFT, y + 3, live, 9}, COLOR_CYAN);
    screen_fill(screen, (SDL_FRect){BAR_LEFT + live, y + 3, idle, 9}, COLOR_BLUE);
}

static void draw_row(const demo_screen *screen, const pool_row *row, float y) {
    const htch_pool_stats *stats = &row->stats;
    screen_fill(screen, (SDL_FRect){BAR_LEFT, y + 3, BAR_WIDTH, 9}, COLOR_TRACK);
    if (!stats->loaded) {
        text_draw(screen, on_left(COLOR_FAINT), LEFT, y, "%.10s", row->name);
        text_draw(screen, on_right(COLOR_FAINT), RIGHT, y, "released");
        return;
    }
    draw_bar(screen, stats, y);
    text_draw(screen, on_left(stats->live > 0 ? COLOR_TEXT : COLOR_DIM), LEFT, y, "%.10s",
              row->name);
    text_draw(screen, on_right(stats->live > 0 ? COLOR_CYAN : COLOR_FAINT), LIVE_RIGHT, y, "%u",
              stats->live);
    text_draw(screen, on_right(COLOR_DIM), IDLE_RIGHT, y, "%u", stats->idle);
    text_draw(screen, on_right(COLOR_DIM), BYTES_RIGHT, y, "%zu", (stats->bytes + 1023) / 1024);
    if (isfinite(stats->release_in)) {
        text_draw(screen, on_right(COLOR_AMBER), RIGHT, y, "%.1f", stats->release_in);
    }
}

static void draw_pools(const demo_screen *screen, const pool_table *table) {
    htch_pool_stats all = {0};
    float y = ROWS_TOP;
    for (const pool_row *row = table->rows; row < table->rows + table->count; row++) {
        all.spawned += row->stats.spawned;
        all.created += row->stats.created;
        all.bytes += row->stats.bytes;
        if (y < ROWS_BOTTOM) {
            draw_row(screen, row, y);
            y += ROW_HEIGHT;
        }
    }
    const htch_assets_stats cache = htch_assets_get_stats(screen->assets);
    draw_rule(screen, ROWS_BOTTOM + 14);
    text_draw(screen, on_left(COLOR_TEXT), LEFT, ROWS_BOTTOM + 22,
              "%" PRIu64 " spawns from %" PRIu64 " objects", all.spawned, all.created);
    text_draw(screen, on_right(COLOR_DIM), RIGHT, ROWS_BOTTOM + 22, "%zu KiB", all.bytes / 1024);
    text_draw(screen, on_left(COLOR_TEXT), LEFT, ROWS_BOTTOM + 40, "%zu assets loaded",
              cache.loaded);
    text_draw(screen, on_right(COLOR_DIM), RIGHT, ROWS_BOTTOM + 40, "%zu KiB", cache.bytes / 1024);
    draw_rule(screen, ROWS_BOTTOM + 62);
}

void frame_times_add(frame_times *times, const float parts[PART_COUNT]) {
    float *row = times->milliseconds[times->count++ % FRAME_HISTORY];
    SDL_memcpy(row, parts, PART_COUNT * sizeof *parts);
}

static size_t count_slower(const frame_times *times, float milliseconds) {
    size_t count = 0;
    for (size_t i = 0; i < FRAME_HISTORY; i++) {
        const float *parts = times->milliseconds[i];
        count += parts[PART_UPDATE] + parts[PART_GAME] + parts[PART_DRAW] > milliseconds;
    }
    return count;
}

/* A few slow frames may reach the top, so that they do not flatten all the others. */
static float graph_scale(const frame_times *times) {
    float scale = 0.125f;
    while (count_slower(times, scale) > FRAME_HISTORY / 30) {
        scale *= 2;
    }
    return scale;
}

static void draw_graph(const demo_screen *screen, const frame_times *times) {
    static const char *const names[PART_COUNT] = {"update", "game", "draw"};
    const SDL_Color colors[PART_COUNT] = {COLOR_AMBER, COLOR_CYAN, COLOR_BLUE};
    const float scale = graph_scale(times);
    float sums[PART_COUNT] = {0};

    text_draw(screen, on_left(COLOR_TEXT), LEFT, GRAPH_TOP - 24, "frame time");
    text_draw(screen, on_right(COLOR_DIM), RIGHT, GRAPH_TOP - 24, "0 to %g ms", scale);
    screen_fill(screen, (SDL_FRect){LEFT, GRAPH_TOP, RIGHT - LEFT, GRAPH_HEIGHT}, COLOR_TRACK);
    for (size_t i = 0; i < FRAME_HISTORY; i++) {
        const float *parts = times->milliseconds[(times->count + i) % FRAME_HISTORY];
        float y = GRAPH_TOP + GRAPH_HEIGHT;
        for (int part = 0; part < PART_COUNT; part++) {
            const float height = fminf(ceilf(GRAPH_HEIGHT * parts[part] / scale), y - GRAPH_TOP);
            y -= height;
            screen_fill(screen, (SDL_FRect){LEFT + 2 * (float)i, y, 2, height}, colors[part]);
            sums[part] += parts[part];
        }
    }

    const float frames = clamp((float)times->count, 1, FRAME_HISTORY);
    for (int part = 0; part < PART_COUNT && sums[part] > 0; part++) {
        const float x = LEFT + 124 * (float)part;
        const float y = GRAPH_TOP + GRAPH_HEIGHT + 10;
        screen_fill(screen, (SDL_FRect){x, y + 4, 7, 7}, colors[part]);
        text_draw(screen, on_left(COLOR_DIM), x + 11, y, "%s %.3f", names[part],
                  sums[part] / frames);
    }
}

void overlay_draw(const demo_screen *screen, htch_world *world, const frame_times *times) {
    const SDL_FRect panel = {FIELD_WIDTH, 0, SCREEN_WIDTH - FIELD_WIDTH, SCREEN_HEIGHT};
    screen_fill(screen, panel, (SDL_Color){11, 14, 28, 255});
    screen_fill(screen, (SDL_FRect){FIELD_WIDTH, 0, 1, SCREEN_HEIGHT}, COLOR_FAINT);
    draw_heading(screen, world);
    const pool_table table = pool_table_of(world);
    draw_pools(screen, &table);
    draw_graph(screen, times);
}
