/* Reading a scene file on the spot, for tools. */
#ifndef HTCH_SCENE_INSPECT_H
#define HTCH_SCENE_INSPECT_H

#include <hatchery/inspect.h>

#include "scene/document.h"

/* `faults` may be NULL. */
htch_status htch__scene_read_now(htch_assets *assets, const char *key, fault_handler *faults,
                                 scene_document **out);

void htch__scene_visit_references(const scene_reference *first,
                                  void (*visit)(const htch_reference *reference, void *user),
                                  void *user);

#endif
