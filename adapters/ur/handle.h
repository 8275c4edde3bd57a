#pragma once

#include <ur_api.h>

#include <atomic>
#include <cstdint>
#include <memory>
#include <utility>

#include "adapters/common/error.h"

namespace mockdriver::adapters::ur {

// Ends an entry point with a particular result. An Error is translated from its kind instead.
struct Refusal {
  ur_result_t result;
};

inline void refuse_unless(bool condition, ur_result_t result) {
  if (!condition) throw Refusal{result};
}

// Every entry point, in the order that the loader expects.
const void* dispatch_table();

// The base of every handle. The loader reads the first word of a handle to find its adapter, so a
// handle has no virtual function and no other base.
struct Handle {
  const void* dispatch = dispatch_table();
  std::atomic<std::uint32_t> references = 1;
};

template <typename T>
T& use(T* handle) {
  refuse_unless(handle != nullptr, UR_RESULT_ERROR_INVALID_NULL_HANDLE);
  return *handle;
}

template <typename T>
T* non_null(T* pointer) {
  refuse_unless(pointer != nullptr, UR_RESULT_ERROR_INVALID_NULL_POINTER);
  return pointer;
}

// Gives a new handle to the caller.
template <typename T>
void hand_over(std::unique_ptr<T>& handle, T** out) {
  non_null(out);
  *out = handle.release();
}

template <typename T>
void retain(T* handle) {
  ++use(handle).references;
}

template <typename T>
void release(T* handle) {
  if (--use(handle).references == 0) delete handle;
}

// One handle's reference to another.
template <typename T>
class Ref {
 public:
  explicit Ref(T* handle) : handle_(handle) { retain(handle); }
  Ref(const Ref&) = delete;
  Ref& operator=(const Ref&) = delete;
  ~Ref() { release(handle_); }

  T* get() const { return handle_; }
  T* operator->() const { return handle_; }

 private:
  T* handle_;
};

}  // namespace mockdriver::adapters::ur
