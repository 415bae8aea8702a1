/* The hatchery tool, with the demo's components. */
#include <hatchery/tool.h>

#include "components.h"

static bool setup(htch_assets *assets, htch_world *world, void *user) {
    (void)assets;
    /* No hook runs, so they need no game. */
    return components_register(world, NULL, user);
}

int main(int argc, char **argv) {
    component_ids ids;
    return htch_tool_main(argc, argv, setup, &ids);
}
