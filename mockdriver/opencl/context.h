#pragma once

#include <list>
#include <vector>

#include "mockdriver/opencl/device.h"

namespace mockdriver::opencl {

class Queue;

class Context : public api::Object {
 public:
  static constexpr api::Kind kKind{.name = "cl_context",
                                   .label = "context",
                                   .null_error = CL_INVALID_CONTEXT,
                                   .bad_error = CL_INVALID_CONTEXT,
                                   .reference_counted = true};

  using Notify = void (*)(const char*, const void*, size_t, void*);

  Context(std::vector<Ref<Device>> members, Properties given, Notify notify, void* user_data);
  ~Context() override;

  /// Throws CL_INVALID_DEVICE unless it is one of `devices`, or part of one.
  Device& device(Call& call, cl_device_id handle) const {
    return get_device(call, handle, devices, *this);
  }

  /// The object behind a handle. Throws CL_INVALID_CONTEXT if it belongs to another context.
  template <typename T>
  T& member(Call& call, const void* handle, std::optional<api::Code> bad_error = {}) const {
    T& object = call.get<T>(handle, bad_error);
    if (&object.context != this) refuse(object, object.context);
    return object;
  }

  /// Where its buffers and images may lie.
  [[nodiscard]] std::vector<scenario::DevicePlace> homes() const;
  /// The largest that one of its devices allows. `flags` may lift Intel's limit.
  [[nodiscard]] std::uint64_t max_allocation(const scenario::Profile& profile,
                                             cl_mem_flags flags) const;

  const std::vector<Ref<Device>> devices;
  const Properties properties;
  std::list<Queue*> queues;
  DestructorCallbacks<cl_context> destructor_callbacks;

 private:
  [[noreturn]] void refuse(const api::Object& stranger, const Context& home) const;
};

/// If the device is lost, tells the callback of each context that has not heard. Needs the lock.
void announce_device_loss();

}  // namespace mockdriver::opencl
