/* Files that stand where an asset should be, because a checkout, download or save went wrong. */
#ifndef HTCH_CODEC_PLACEHOLDER_H
#define HTCH_CODEC_PLACEHOLDER_H

#include <hatchery/base.h>

/* HTCH_BAD_DATA, with the cure, for an empty or zeroed file, a Git LFS pointer or a web page. */
htch_status htch__refuse_placeholder(const void *bytes, size_t size);

#endif
