/* Parsing sprite sheets from text, and selecting from them. */
#ifndef HTCH_SUPPORT_SHEETS_H
#define HTCH_SUPPORT_SHEETS_H

#include "codec/sheet/sheet.h"

#define AREA "{\"frame\": {\"x\": 1, \"y\": 2, \"w\": 3, \"h\": 4}}"

htch_status try_parse_sheet(const char *file, const char *text, sprite_sheet **out);
sprite_sheet *parse_sheet(const char *file, const char *text);
/* The frames' indexes, such as "2 1 0", or else the status and the message. */
const char *order_of(const sprite_sheet *sheet, const char *name);
/* Parses and selects `name`, with each allocation failing in turn. */
void fail_each_sheet_allocation(const char *file, const char *text, const char *name);

#endif
