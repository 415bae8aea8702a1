#include "os/file_writer.h"

bool htch__file_has_writer(const char *path) {
    (void)path;
    return false;
}
