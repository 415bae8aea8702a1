/** @file
 * Asynchronous, asset-backed object pools. This includes every other header but tool.h.
 */
#ifndef HATCHERY_HATCHERY_H
#define HATCHERY_HATCHERY_H

#include <hatchery/asset_type.h>
#include <hatchery/assets.h>
#include <hatchery/base.h>
#include <hatchery/component.h>
#include <hatchery/inspect.h>
#include <hatchery/instance.h>
#include <hatchery/net.h>
#include <hatchery/pack.h>
#include <hatchery/pool.h>
#include <hatchery/query.h>
#include <hatchery/scene.h>
#include <hatchery/stream.h>
#include <hatchery/texture.h>
#include <hatchery/trace.h>
#include <hatchery/world.h>

#endif
