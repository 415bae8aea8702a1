/* All that the public headers take from Microsoft's C library, for compiling them without it. */
#define INFINITY __builtin_inff()
