#pragma once

#include <span>
#include <utility>
#include <vector>

#include "mockdriver/level_zero/device.h"

namespace mockdriver::level_zero {

class Context : public api::Object {
 public:
  static constexpr api::Kind kKind = handle_kind("ze_context", "context");

  explicit Context(std::vector<Device*> devices) : Object(kKind), devices_(std::move(devices)) {}

  /// The device behind a handle, which must be one of its own or a sub-device of one.
  Device& device(Call& call, ze_device_handle_t handle) const;
  /// Throws `error` unless `object`, which was made in `owner`, may be used in this context.
  void require_owns(const api::Object& object, const api::Object& owner, ze_result_t error) const;
  /// The same rule, for what works in any context all the same: it is only reported.
  void check_owns(Call& call, const api::Object& object, const api::Object& owner) const;

 private:
  std::vector<Device*> devices_;
};

}  // namespace mockdriver::level_zero
