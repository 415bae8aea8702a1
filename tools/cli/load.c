#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bulk.h"
#include "heap.h"
#include "json.h"
#include "keys.h"
#include "terminal.h"

static const char *const built_in_types[] = {"texture", "sprite", "prefab", "bytes"};

typedef struct tally {
    size_t loaded, failed;
    uint64_t file_bytes, memory;
} tally;

/* Loads end in any order, so what is said of each waits here for its turn. */
typedef struct report {
    bool is_ready;
    byte_buffer line;
    char *error;
} report;

typedef struct loading {
    session *tool;
    report *reports;
    size_t report_count, printed;
    string_set types;
    tally *by_type;
    size_t type_capacity;
    tally total;
} loading;

typedef struct outcome {
    bulk_result load;
    size_t memory;
    const htch_texture *texture; /* only for a key that is one */
    char crc32[9];               /* empty unless asked for */
} outcome;

static void checksum_bytes(const void *bytes, size_t size, void *user) {
    outcome *found = user;
    (void)snprintf(found->crc32, sizeof found->crc32, "%08" PRIx32, htch_crc32(0, bytes, size));
}

static void add_checksum(htch_assets *assets, outcome *found) {
    const htch_texture *texture = found->texture;
    if (texture != NULL) {
        const size_t size = (size_t)texture->width * (size_t)texture->height * 4;
        checksum_bytes(texture->pixels, size, found);
    } else if (strcmp(found->load.type, "bytes") == 0) {
        size_t size = 0;
        const void *bytes = htch_asset_bytes(assets, found->load.asset, &size);
        checksum_bytes(bytes, size, found);
    } else {
        found->load.status = htch_file_read(assets, found->load.key, checksum_bytes, found);
        found->load.error = found->load.status != HTCH_OK ? htch_last_error() : NULL;
    }
}

static outcome examine(const session *tool, const bulk_result *result) {
    outcome found = {.load = *result};
    if (result->status != HTCH_OK) {
        return found;
    }
    found.memory = htch_asset_get_info(tool->assets, result->asset).memory;
    if (strcmp(found.load.type, "texture") == 0) {
        found.texture = htch_asset_texture(tool->assets, result->asset);
    }
    if (tool->request->has[OPTION_CHECKSUM]) {
        add_checksum(tool->assets, &found);
    }
    return found;
}

static void add_frames(byte_buffer *line, htch_assets *assets, htch_asset sprite) {
    size_t count = 0;
    const htch_frame *frames = htch_asset_frames(assets, sprite, &count);
    htch__json_name(line, "frames");
    htch__buffer_text(line, "[");
    for (size_t i = 0; i < count; i++) {
        const htch_frame *frame = &frames[i];
        htch__buffer_format(line, "%s{", i > 0 ? "," : "");
        htch__json_string(line, "name", frame->name);
        htch__buffer_format(line, ",\"x\":%d,\"y\":%d,\"width\":%d,\"height\":%d", frame->x,
                            frame->y, frame->width, frame->height);
        htch__json_bool(line, "rotated", frame->rotated);
        if (htch_asset_flips(assets, sprite, i) != 0) {
            htch__json_integer(line, "flips", htch_asset_flips(assets, sprite, i));
        }
        htch__buffer_text(line, "}");
    }
    htch__buffer_text(line, "]");
}

static void describe_in_json(byte_buffer *line, htch_assets *assets, const outcome *found) {
    htch__json_string(line, "key", found->load.key);
    htch__json_string(line, "type", found->load.type);
    htch__json_string(line, "status", htch_status_name(found->load.status));
    htch__json_integer(line, "bytes", found->load.file_size);
    if (found->load.status != HTCH_OK) {
        htch__json_string(line, "error", found->load.error);
        return;
    }
    htch__json_integer(line, "memory", found->memory);
    if (found->texture != NULL) {
        htch__json_integer(line, "width", (uint64_t)found->texture->width);
        htch__json_integer(line, "height", (uint64_t)found->texture->height);
    }
    if (found->crc32[0] != '\0') {
        htch__json_string(line, "crc32", found->crc32);
    }
    if (strcmp(found->load.type, "sprite") == 0) {
        add_frames(line, assets, found->load.asset);
    }
}

static void count_in(tally *sum, const outcome *found) {
    if (found->load.status == HTCH_OK) {
        sum->loaded++;
        sum->file_bytes += found->load.file_size;
        sum->memory += found->memory;
    } else {
        sum->failed++;
    }
}

static tally *tally_of(loading *all, const char *type) {
    size_t index = 0;
    if (htch__string_set_add(&all->types, type, &index)) {
        all->by_type =
            htch__array_reserve(all->by_type, &all->type_capacity, index + 1, sizeof(tally));
        all->by_type[index] = (tally){0};
    }
    return &all->by_type[index];
}

static void print_ready_reports(loading *all) {
    for (; all->printed < all->report_count && all->reports[all->printed].is_ready;
         all->printed++) {
        report *next = &all->reports[all->printed];
        if (next->error != NULL) {
            htch__print_error("%s", next->error);
            all->tool->failures++;
        }
        if (all->tool->json) {
            htch__progress_hide();
            htch__json_print(&next->line);
        } else if (next->line.size > 0) {
            htch__print_line("%s", chars_of(&next->line));
        }
        htch__buffer_free(&next->line);
        free(next->error);
    }
}

static void visit_result(const bulk_result *result, void *user) {
    loading *all = user;
    const outcome found = examine(all->tool, result);
    report *said = &all->reports[result->index];
    said->is_ready = true;
    said->line = new_text();
    said->error = htch__copy_of(found.load.error);
    if (all->tool->json) {
        describe_in_json(&said->line, all->tool->assets, &found);
    } else if (found.crc32[0] != '\0') {
        htch__buffer_format(&said->line, "%s  %s", found.crc32, result->key);
    }
    count_in(&all->total, &found);
    count_in(tally_of(all, result->type), &found);
    print_ready_reports(all);
}

static void print_row(const char *name, const tally *sum) {
    htch__print_line("%-8s %8zu %8zu %11s %11s", name, sum->loaded, sum->failed,
                     htch__format_size(sum->file_bytes).chars,
                     htch__format_size(sum->memory).chars);
}

static void print_summary(const loading *all, double seconds) {
    htch__print_line("%-8s %8s %8s %11s %11s", "type", "loaded", "failed", "in files", "in memory");
    for (size_t i = 0; i < all->types.count; i++) {
        if (all->by_type[i].loaded + all->by_type[i].failed > 0) {
            print_row(all->types.items[i], &all->by_type[i]);
        }
    }
    print_row("total", &all->total);
    htch__print_line("in %.3f s", seconds);
}

static void run_load(session *tool) {
    const uint64_t start = uv_hrtime();
    string_set keys = {0};
    htch__select_keys(tool, &keys);
    loading all = {.tool = tool, .report_count = keys.count};
    all.reports = htch__array_new(keys.count, sizeof *all.reports);
    /* A game's own types follow the built-in ones, in an order that does not depend on the workers.
     */
    for (size_t i = 0; i < COUNT_OF(built_in_types); i++) {
        (void)tally_of(&all, built_in_types[i]);
    }
    for (size_t i = 0; i < keys.count; i++) {
        const char *type = htch_key_type(tool->assets, keys.items[i]);
        (void)tally_of(&all, type != NULL ? type : "bytes");
    }
    htch__bulk_load(tool, &keys, visit_result, &all);
    if (!tool->json) {
        print_summary(&all, (double)(uv_hrtime() - start) / 1e9);
    }
    free(all.reports);
    free(all.by_type);
    htch__string_set_free(&all.types);
    htch__string_set_free(&keys);
}

const command htch__load_command = {
    .name = "load",
    .operands = "[KEY|PATTERN]...",
    .summary = "load assets on all cores, and say how it went",
    .details = "Loads the keys (default: everything) on all cores, frees each as it goes, and\n"
               "prints a summary. One bad file does not stop the others.",
    .example = "load -m game.zip 'textures/*.png' --json --checksum",
    .most_operands = SIZE_MAX,
    .options = OPTION_BIT(OPTION_CHECKSUM),
    .run = run_load,
};
