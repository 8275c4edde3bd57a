#pragma once

// The shapes of parameter that many entry points share: lists, properties and queries.

#include <CL/cl_icd.h>

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "mockdriver/api/call.h"

namespace mockdriver::opencl {

using api::Call;
using api::require;
using core::Ref;

[[noreturn]] void mismatched_list(cl_int error, const char* name, bool is_null);

/// An array that may be absent: it must be null exactly when its count is 0.
template <typename T>
std::span<T> optional_list(T* items, cl_uint count, cl_int error, const char* name) {
  if ((items == nullptr) != (count == 0)) mismatched_list(error, name, items == nullptr);
  return {items, count};
}

/// An array of at least one item.
template <typename T>
std::span<T> required_list(T* items, cl_uint count, const char* name) {
  if (!items || count == 0) api::invalid(CL_INVALID_VALUE, std::string(name) + " is null or empty");
  return {items, count};
}

inline bool only_bits(cl_bitfield value, cl_bitfield allowed) { return (value & ~allowed) == 0; }

/// Refuses bytes that lie outside `object`, with an `out_of_bounds` finding.
[[noreturn]] void out_of_bounds(const api::Object& object, std::string reason);

/// A copy of a list of names and values that ends with 0.
class Properties {
 public:
  Properties() = default;
  /// Throws `error` for a name that is not `known` or that comes twice.
  Properties(const cl_properties* list, std::initializer_list<cl_properties> known, cl_int error);

  [[nodiscard]] std::optional<cl_properties> find(cl_properties name) const;
  /// As it was given, with its 0; empty for a null list.
  [[nodiscard]] const std::vector<cl_properties>& words() const { return words_; }

 private:
  std::vector<cl_properties> words_;
};

/// Where a clGet...Info call wants its answer.
class Reply {
 public:
  /// Programs probe for queries that a driver may not know, so this is no finding.
  static constexpr cl_int kUnknownQuery = CL_INVALID_VALUE;

  Reply(std::size_t size, void* value, std::size_t* size_ret)
      : size_(size), value_(value), size_ret_(size_ret) {}

  template <typename T, typename Value>
  [[nodiscard]] cl_int as(const Value& value) const {
    const T converted[] = {static_cast<T>(value)};
    return bytes(converted, sizeof converted);
  }
  template <typename Range>
  [[nodiscard]] cl_int array(const Range& items) const {
    const auto view = std::as_bytes(std::span(items));
    return bytes(view.data(), view.size());
  }
  [[nodiscard]] cl_int text(const std::string& value) const {
    return bytes(value.c_str(), value.size() + 1);
  }
  /// The handle of `object`, or a null one.
  [[nodiscard]] cl_int handle(api::Object* object) const {
    return as<void*>(object ? object->lend<void*>() : nullptr);
  }
  template <typename T>
  [[nodiscard]] cl_int handles(const std::vector<Ref<T>>& objects) const {
    std::vector<void*> lent;
    lent.reserve(objects.size());
    for (const Ref<T>& object : objects) lent.push_back(object->template lend<void*>());
    return array(lent);
  }
  [[nodiscard]] cl_int empty() const { return bytes(nullptr, 0); }

  /// Reports the size of an answer that the caller writes itself, to the result if that is not
  /// null.
  [[nodiscard]] void* reserve(std::size_t size) const;

 private:
  cl_int bytes(const void* data, std::size_t size) const;

  std::size_t size_;
  void* value_;
  std::size_t* size_ret_;
};

template <typename T>
cl_int retain(Call& call, const void* handle) {
  call.retain(call.get<T>(handle));
  return CL_SUCCESS;
}

template <typename T>
cl_int release(Call& call, const void* handle) {
  call.release(call.get<T>(handle));
  return CL_SUCCESS;
}

/// The callbacks that an object's deletion causes, the last registered first.
template <typename Handle>
class DestructorCallbacks {
 public:
  using Function = void (*)(Handle, void*);

  DestructorCallbacks() = default;
  DestructorCallbacks(const DestructorCallbacks&) = delete;
  DestructorCallbacks& operator=(const DestructorCallbacks&) = delete;
  ~DestructorCallbacks() {
    if (callbacks_.empty()) return;
    engine_->post([handle = handle_, callbacks = std::move(callbacks_)] {
      for (auto it = callbacks.rbegin(); it != callbacks.rend(); ++it)
        it->first(handle, it->second);
    });
  }

  void add(Call& call, Handle handle, Function function, void* user_data) {
    require(function != nullptr, CL_INVALID_VALUE, "pfn_notify is null");
    engine_ = &call.engine();
    handle_ = handle;
    callbacks_.emplace_back(function, user_data);
  }

 private:
  core::Engine* engine_ = nullptr;
  Handle handle_ = nullptr;
  std::vector<std::pair<Function, void*>> callbacks_;
};

}  // namespace mockdriver::opencl
