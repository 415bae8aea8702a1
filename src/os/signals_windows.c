#include "os/signals.h"

void htch__block_write_signals(void) {
}
