/* Tells archives apart by their first bytes. A zip has no fixed start, so it is whatever is left.
 */
#ifndef HTCH_FILES_ARCHIVE_FORMAT_H
#define HTCH_FILES_ARCHIVE_FORMAT_H

#include "files/storage.h"

/* Gives the extension of the PhysicsFS archiver that reads it, or NULL for what may be a zip. Fails
 * for a kind that is known and not read. */
htch_status htch__format_identify(const archive_storage *storage, const char **extension);
/* The error for a file that no archiver took. */
htch_status htch__format_refuse_unknown(const archive_storage *storage);

/* The extension of an archiver that the host has registered, if `name` ends in one, or NULL. */
const char *htch__host_extension(const char *name);

#endif
