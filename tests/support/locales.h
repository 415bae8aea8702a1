/* Locales other than "C", for the tests of numbers and letter case. */
#ifndef HTCH_SUPPORT_LOCALES_H
#define HTCH_SUPPORT_LOCALES_H

#include <stdbool.h>

/* Sets it for this process, and in the environment of those that it starts. Where it cannot be had,
 * this reports a skip and returns false. */
bool use_locale(char *name);

#endif
