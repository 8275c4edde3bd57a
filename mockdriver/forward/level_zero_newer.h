#pragma once

// A loader and a driver that are both newer than our headers share slots, and whole tables, that we
// know nothing of. Those are passed on as unknown functions.

#include <level_zero/ze_api.h>

#include <cstddef>

#include "mockdriver/forward/route.h"

namespace mockdriver::forward {

/// The real driver has filled `table`, of which we know the first `known` slots.
void pass_newer_slots(const char* getter, ze_api_version_t version, AnyFunction* table,
                      std::size_t known);

/// From now on a loader that looks in our library for a getter which it lacks finds the real one's.
void offer_newer_tables();

}  // namespace mockdriver::forward
