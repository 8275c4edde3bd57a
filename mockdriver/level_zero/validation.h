#pragma once

// The checks and calling conventions that many entry points share.

#include <level_zero/ze_api.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "mockdriver/level_zero/entry.h"

namespace mockdriver::level_zero {

/// The specification has one error for every handle that is not valid.
constexpr api::Kind handle_kind(const char* name, const char* label) {
  return {name, label, ZE_RESULT_ERROR_INVALID_NULL_HANDLE, ZE_RESULT_ERROR_INVALID_NULL_HANDLE};
}

constexpr api::Kind as_permanent(api::Kind kind) {
  kind.permanent = true;
  return kind;
}

/// `name` is the parameter's, here and below.
void require_pointer(const void* pointer, const char* name);

template <typename T>
T& required(T* pointer, const char* name) {
  require_pointer(pointer, name);
  return *pointer;
}

/// Ends a query whose answer is one value.
template <typename T>
ze_result_t give(const std::type_identity_t<T>& value, T* target, const char* name) {
  required(target, name) = value;
  return ZE_RESULT_SUCCESS;
}

/// For an enumeration that the call cannot do without.
void require_at_most(std::uint32_t value, std::uint32_t last, const char* name);

/// An array that may be null only when it is empty.
void require_array(const void* array, std::uint32_t count, const char* name,
                   ze_result_t error = ZE_RESULT_ERROR_INVALID_SIZE);

/// Reports `invalid_usage` and lets the call go on. A driver need not validate anything, so this
/// is for mistakes that Intel's driver lets pass and that leave the meaning clear: an error would
/// send the program down a path that it does not take on hardware.
void tolerate(Call& call, std::string reason, const char* object = "",
              api::Check check = api::Check::current());

/// The same for flags, whose `last` is all of them together, and for hints. Unknown ones are
/// ignored.
void check_at_most(Call& call, std::uint32_t value, std::uint32_t last, const char* name,
                   api::Check check = api::Check::current());

/// A warning, for what the specification does not promise and Intel's driver makes harmless.
void relies_on_intel(Call& call, std::string reason, const char* object = "",
                     api::Check check = api::Check::current());

/// Reports that `parent` is being destroyed before the `count` objects that must go first.
void check_childless(Call& call, const api::Object& parent, std::size_t count,
                     const char* children);

/// The reason why `user` cannot have `object`, which was made in `owner`.
std::string belongs_elsewhere(const api::Object& object, const api::Object& owner,
                              const api::Object& user);

/// The structures of a pNext chain, one at a time. A chain that loops is refused.
class Chain {
 public:
  explicit Chain(const void* first);

  [[nodiscard]] bool done() const { return link_ == nullptr; }
  [[nodiscard]] ze_structure_type_t type() const { return link_->stype; }
  template <typename T>
  [[nodiscard]] T& as() const {
    return *reinterpret_cast<T*>(link_);
  }
  void next();

 private:
  ze_base_properties_t* link_;
  const ze_base_properties_t* mark_ = nullptr;
  std::size_t steps_ = 0;
};

/// Null if the chain has no structure of that type. Unknown ones are skipped.
template <typename T>
T* find_in_chain(const void* first, ze_structure_type_t type) {
  for (Chain chain(first); !chain.done(); chain.next()) {
    if (chain.type() == type) return &chain.as<T>();
  }
  return nullptr;
}

/// For the appends whose pNext changes what they do, so that no structure may be skipped.
void require_no_parameters(const void* next);

/// Zeroes a structure of properties, but for its type and chain.
template <typename T>
T& cleared(T& properties) {
  properties = T{.stype = properties.stype, .pNext = properties.pNext};
  return properties;
}

/// A count-then-fill query of `total` items. Returns the part of `items` to fill.
template <typename T>
std::span<T> items_to_fill(std::uint32_t* count, T* items, std::size_t total) {
  const bool only_counts = required(count, "pCount") == 0 || !items;
  if (only_counts || *count > total) *count = static_cast<std::uint32_t>(total);
  return {items, only_counts ? 0 : *count};
}

/// A size-then-fill query of bytes.
void return_bytes(std::span<const std::byte> bytes, std::size_t* size, void* target);
/// The same for text, whose size includes the null that ends it, even when it is cut short.
void return_text(std::string_view text, std::size_t* size, char* target);

template <std::size_t N>
void copy_text(std::string_view text, char (&target)[N]) {
  std::size_t size = N;
  return_text(text, &size, target);
}

/// Checks bytes that a command will access, and notes that it needs their allocation.
void need_memory(Call& call, core::Work& work, const void* pointer, std::size_t size);

/// The result of a host wait or query.
ze_result_t result_of(const Call& call, core::WaitResult result, core::Failure failure);

}  // namespace mockdriver::level_zero
