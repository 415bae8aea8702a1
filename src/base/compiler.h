/* Hints that compilers spell differently. Each is only a hint, so the fall-back is nothing. */
#ifndef HTCH_BASE_COMPILER_H
#define HTCH_BASE_COMPILER_H

/* To MinGW's GCC, plain `printf` means Microsoft's old one, which has no %zu. */
#if defined(__MINGW32__) && !defined(__clang__)
#define PRINTF_DIALECT gnu_printf
#else
#define PRINTF_DIALECT printf
#endif

#if defined(__GNUC__)
#define PRINTF_LIKE(text, first) __attribute__((format(PRINTF_DIALECT, text, first)))
#define NOINLINE __attribute__((noinline))
#define COLD __attribute__((cold, noinline))
#define ALWAYS_INLINE __attribute__((always_inline)) inline
#define UNLIKELY(condition) __builtin_expect((condition), 0)
/* Into the second-level cache, which can wait for more lines at once than the first. */
#define PREFETCH(address) __builtin_prefetch((address), 1, 2)
#else
#define PRINTF_LIKE(text, first)
#define NOINLINE
#define COLD
#define ALWAYS_INLINE inline
#define UNLIKELY(condition) (condition)
#define PREFETCH(address) ((void)(address))
#endif

/* Lets other files of the library reach a variable directly, not through the loader's table. */
#if defined(__GNUC__) && !defined(_WIN32)
#define HIDDEN __attribute__((visibility("hidden")))
#else
#define HIDDEN
#endif

#if defined(_MSC_VER)
#define THREAD_LOCAL __declspec(thread)
#else
#define THREAD_LOCAL _Thread_local
#endif

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#endif
