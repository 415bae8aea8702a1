/* The least that a game does to have a tool of its own. */
#include <hatchery/tool.h>

static bool setup(htch_assets *assets, htch_world *world, void *user) {
    (void)user;
    const htch_component_desc tag = {.name = "tag"};
    return htch_component_register(world, &tag, NULL) == HTCH_OK &&
           htch_put(assets, "from-setup.txt", "hello", 5) == HTCH_OK;
}

int main(int argc, char **argv) {
    return htch_tool_main(argc, argv, setup, NULL);
}
