/* A load stops at a file's first fault. A check runs the same code with a handler, which is told of
 * each fault and lets the code go on. So the two cannot disagree on what a fault is. */
#ifndef HTCH_PREFAB_FAULTS_H
#define HTCH_PREFAB_FAULTS_H

#include <hatchery/base.h>

typedef struct fault_handler {
    /* The last error says what the fault is, and where. It may be told of one fault twice. */
    void (*on_fault)(struct fault_handler *self, htch_status status);
    size_t count; /* of the faults so far */
} fault_handler;

/* Turns a failure into HTCH_OK, if there is a handler. Lack of memory is never excused. */
static inline htch_status htch__excuse(fault_handler *faults, htch_status status) {
    if (status == HTCH_OK || status == HTCH_NO_MEMORY || faults == NULL) {
        return status;
    }
    faults->count++;
    faults->on_fault(faults, status);
    return HTCH_OK;
}

/* The same for a member of a document that is being checked. A bad one becomes a null, which is a
 * member not given, so that the code which follows can rely on the document's form. */
struct value;
htch_status htch__excuse_member(fault_handler *faults, const struct value *member,
                                htch_status status);

/* Whether a "did you mean" that looks at the whole file is still worth its time. */
static inline bool htch__faults_are_few(const fault_handler *faults) {
    return faults == NULL || faults->count < 100;
}

#endif
