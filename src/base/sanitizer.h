/* Tells AddressSanitizer which pooled memory is idle, so that it catches a use after despawn. */
#ifndef HTCH_BASE_SANITIZER_H
#define HTCH_BASE_SANITIZER_H

#include <stddef.h>

#if defined(__SANITIZE_ADDRESS__)
#define HAS_ADDRESS_SANITIZER 1
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define HAS_ADDRESS_SANITIZER 1
#endif
#endif

#if defined(HAS_ADDRESS_SANITIZER)

#include <sanitizer/asan_interface.h>

static inline void htch__poison(const void *memory, size_t size) {
    __asan_poison_memory_region(memory, size);
}

static inline void htch__unpoison(const void *memory, size_t size) {
    __asan_unpoison_memory_region(memory, size);
}

#else

#define HAS_ADDRESS_SANITIZER 0

static inline void htch__poison(const void *memory, size_t size) {
    (void)memory;
    (void)size;
}

static inline void htch__unpoison(const void *memory, size_t size) {
    (void)memory;
    (void)size;
}

#endif

#endif
