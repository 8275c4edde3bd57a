#pragma once

#include "mockdriver/kernel/image.h"
#include "mockdriver/level_zero/context.h"

namespace mockdriver::level_zero {

class Sampler : public api::Object {
 public:
  static constexpr api::Kind kKind = handle_kind("ze_sampler", "sampler");

  Sampler(Context& owner, const kernel::Sampler& described)
      : Object(kKind, &owner), settings(described) {}

  const kernel::Sampler settings;
};

/// Throws for a mode that is none.
kernel::Sampler settings_of(const ze_sampler_desc_t& desc);

}  // namespace mockdriver::level_zero
