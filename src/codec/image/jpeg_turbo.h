/* JPEG through libjpeg-turbo, which takes its working memory from malloc. */
#ifndef HTCH_CODEC_JPEG_TURBO_H
#define HTCH_CODEC_JPEG_TURBO_H

#include "codec/image/image_job.h"

#if defined(HATCHERY_HAS_JPEG)
/* The job's size is set, and its markers have been checked. */
htch_status htch__jpeg_turbo_decode(image_job *job);
#endif

#endif
