/* Why a load failed. Only the entry where it began keeps any text: the whole message is put
 * together when somebody is to read it. */
#ifndef HTCH_ASSETS_FAILURE_H
#define HTCH_ASSETS_FAILURE_H

#include "assets/entry.h"

/* The entry's own failure. The last error is the cause, to which this adds key and mount. */
void htch__failure_record(asset_entry *entry, htch_status status);
/* The same for an entry with no file. The last error says where that was looked for. */
void htch__failure_record_missing(asset_entry *entry);
void htch__failure_clear(asset_entry *entry);
/* The failure of an edge's target becomes its holder's. */
void htch__failure_inherit(asset_entry *entry, const entry_edge *edge);

/* Ends the last error with the mount of the file that it is about, if the entry knows that. */
void htch__failure_name_mount(const asset_entry *entry);

/* Sets the last error to a failed entry's whole message, and returns its status. */
htch_status htch__failure_explain(const asset_entry *entry);
/* Sets it to the message for a clean key that has no file. It needs no lock. */
void htch__failure_explain_missing(htch_assets *assets, const asset_kind *kind, const char *key);

#endif
