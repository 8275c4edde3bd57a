#pragma once

#include "mockdriver/kernel/image.h"
#include "mockdriver/opencl/context.h"

namespace mockdriver::opencl {

class Sampler : public api::Object {
 public:
  static constexpr api::Kind kKind{.name = "cl_sampler",
                                   .label = "sampler",
                                   .null_error = CL_INVALID_SAMPLER,
                                   .bad_error = CL_INVALID_SAMPLER,
                                   .reference_counted = true};

  Sampler(Context& owner, kernel::Sampler settings, Properties given)
      : Object(kKind, &owner), context(owner), value(settings), properties(std::move(given)) {}

  Context& context;
  const kernel::Sampler value;
  const Properties properties;
};

}  // namespace mockdriver::opencl
