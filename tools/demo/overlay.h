/* The panel beside the field: every pool, live, and a graph of frame times. */
#ifndef DEMO_OVERLAY_H
#define DEMO_OVERLAY_H

#include "screen.h"

#define FRAME_HISTORY 174

typedef enum frame_part {
    PART_UPDATE,
    PART_GAME,
    PART_DRAW,
    PART_COUNT,
} frame_part;

typedef struct frame_times {
    float milliseconds[FRAME_HISTORY][PART_COUNT]; /* a ring */
    size_t count;
} frame_times;

void frame_times_add(frame_times *times, const float parts[PART_COUNT]);
void overlay_draw(const demo_screen *screen, htch_world *world, const frame_times *times);

#endif
