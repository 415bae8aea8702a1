/* Takes the place of PhysicsFS's Objective-C file where Apple's SDK is missing, so that the rest
 * can be linked. PhysicsFS refuses to start with it. */
#include <stddef.h>

/* NOLINTBEGIN: the names and their prototypes are PhysicsFS's. */
int __PHYSFS_platformInit(void) {
    return 0;
}

void __PHYSFS_platformDeinit(void) {
}

char *__PHYSFS_platformCalcBaseDir(const char *argv0) {
    (void)argv0;
    return NULL;
}

char *__PHYSFS_platformCalcPrefDir(const char *organization, const char *application) {
    (void)organization;
    (void)application;
    return NULL;
}

void __PHYSFS_platformDetectAvailableCDs(void (*found)(void *, const char *), void *user) {
    (void)found;
    (void)user;
}
/* NOLINTEND */
