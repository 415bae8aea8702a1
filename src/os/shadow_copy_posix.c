#include "os/shadow_copy.h"

int htch__shadow_copy(int descriptor, uint64_t size, int *copy) {
    (void)descriptor;
    (void)size;
    *copy = NO_DESCRIPTOR;
    return 0;
}
