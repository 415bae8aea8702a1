/* Why a load failed. Only the entry where it began keeps any text: the whole message is put
 * together when somebody is to read it. */
#ifndef HTCH_ASSETS_FAILURE_H
#define HTCH_ASSETS_FAILURE_H

#include "assets/entry.h"

/* The entry's own failure. The last error is the cause, to which this adds key and mount. */
void htch__failure_record(asset_entry *entry, htch_status status);
void htch__failure_record_missing(asset_entry *entry);
/* The failure of an edge's target becomes its holder's. */
void htch__failure_inherit(asset_entry *entry, const entry_edge *edge);

/* Sets the last error to a failed entry's whole message, and returns its status. */
htch_status htch__failure_explain(const asset_entry *entry);
/* Sets it to the message for a clean key that has no file. */
void htch__failure_explain_missing(htch_assets *assets, const char *key);

#endif
