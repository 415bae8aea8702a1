#include "prefab/faults.h"

#include "codec/json/value.h"

htch_status htch__excuse_member(fault_handler *faults, const value *member, htch_status status) {
    const htch_status outcome = htch__excuse(faults, status);
    if (outcome != status) {
        /* A check has parsed the document for itself, so nobody else sees this. */
        *(value *)member = (value){.name = member->name,
                                   .kind = VALUE_NULL,
                                   .line = member->line,
                                   .column = member->column};
    }
    return outcome;
}
