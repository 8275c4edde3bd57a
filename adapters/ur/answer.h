#pragma once

#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>

#include "adapters/ur/handle.h"

namespace mockdriver::adapters::ur {

// The three last parameters of every GetInfo function.
class Answer {
 public:
  Answer(std::size_t capacity, void* destination, std::size_t* size)
      : capacity_(capacity), destination_(destination), size_(size) {}

  // The type is never deduced, because the specification fixes it for each query.
  template <typename T>
  void value(const std::type_identity_t<T>& value) const {
    array(std::span<const T>{&value, 1});
  }
  void flag(bool value) const { this->value<ur_bool_t>(value); }
  void text(const std::string& value) const { bytes(value.c_str(), value.size() + 1); }
  void references(const Handle& handle) const { value<std::uint32_t>(handle.references); }
  template <typename T>
  void array(std::span<const T> values) const {
    bytes(values.data(), values.size_bytes());
  }
  void bytes(const void* data, std::size_t size) const {
    refuse_unless(destination_ || size_, UR_RESULT_ERROR_INVALID_NULL_POINTER);
    refuse_unless(!destination_ || capacity_ >= size, UR_RESULT_ERROR_INVALID_SIZE);
    if (destination_ && size > 0) std::memcpy(destination_, data, size);
    if (size_) *size_ = size;
  }
  [[noreturn]] static void unknown() { throw Refusal{UR_RESULT_ERROR_UNSUPPORTED_ENUMERATION}; }

 private:
  std::size_t capacity_;
  void* destination_;
  std::size_t* size_;
};

}  // namespace mockdriver::adapters::ur
