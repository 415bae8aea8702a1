/* Words for the mistakes that people make in JSON. */
#ifndef HTCH_CODEC_JSON_MISTAKES_H
#define HTCH_CODEC_JSON_MISTAKES_H

#include "codec/text/text.h"

/* Fails on the token at `offset`, where the grammar wanted `expected`, such as "':'". */
htch_status htch__json_unexpected(source_text *source, size_t offset, const char *expected);

/* Fails on the token at `offset`, which is quoted between `before` and `after`. */
htch_status htch__json_refuse(source_text *source, size_t offset, const char *before,
                              const char *after);

#endif
