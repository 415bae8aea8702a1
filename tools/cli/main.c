/* The stock tool, which knows no game's components or types. */
#include <hatchery/tool.h>

int main(int argc, char **argv) {
    return htch_tool_main(argc, argv, NULL, NULL);
}
