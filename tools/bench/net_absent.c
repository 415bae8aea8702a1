/* Stands in for net.c in a build without ENet, or without the examples that hold its glue. */
#include <math.h>

#include "race.h"
#include "sections.h"

void bench_net(void) {
    report_title("Replication");
    report("ENet", NAN, "", (target){0});
}
