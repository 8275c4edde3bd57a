#include "mockdriver/level_zero/validation.h"

#include <fmt/core.h>

#include <bit>
#include <utility>

#include "mockdriver/api/memory.h"

namespace mockdriver::level_zero {
namespace {

std::string too_large(std::uint32_t value, std::uint32_t last, const char* name) {
  return fmt::format("{} is {:#x}, and may be at most {:#x}", name, value, last);
}

}  // namespace

void require_pointer(const void* pointer, const char* name) {
  if (!pointer) api::invalid(ZE_RESULT_ERROR_INVALID_NULL_POINTER, fmt::format("{} is null", name));
}

void require_at_most(std::uint32_t value, std::uint32_t last, const char* name) {
  if (value > last) api::invalid(ZE_RESULT_ERROR_INVALID_ENUMERATION, too_large(value, last, name));
}

void require_array(const void* array, std::uint32_t count, const char* name, ze_result_t error) {
  if (!array && count > 0) {
    api::invalid(error, fmt::format("{} is null, but its count is {}", name, count));
  }
}

void tolerate(Call& call, std::string reason, const char* object, api::Check check) {
  call.report(api::misuse(ledger::Rule::kUnchecked, std::move(reason), object, check));
}

void check_at_most(Call& call, std::uint32_t value, std::uint32_t last, const char* name,
                   api::Check check) {
  if (value > last) tolerate(call, too_large(value, last, name), "", check);
}

void relies_on_intel(Call& call, std::string reason, const char* object, api::Check check) {
  call.report(api::misuse(ledger::Rule::kReliesOnIntel, std::move(reason), object, check));
}

void check_childless(Call& call, const api::Object& parent, std::size_t count,
                     const char* children) {
  if (count == 0) return;
  call.report(api::misuse(
      ledger::Rule::kParentFirst,
      fmt::format("{} is destroyed before its {} ({} left)", parent.name(), children, count),
      parent.kind().name));
}

std::string belongs_elsewhere(const api::Object& object, const api::Object& owner,
                              const api::Object& user) {
  return fmt::format("{} belongs to {}, not to {}", object.name(), owner.name(), user.name());
}

Chain::Chain(const void* first)
    : link_(static_cast<ze_base_properties_t*>(const_cast<void*>(first))) {}

void Chain::next() {
  // Brent's method: a loop comes back to a mark that moves ever less often.
  if (std::has_single_bit(++steps_)) mark_ = link_;
  link_ = static_cast<ze_base_properties_t*>(link_->pNext);
  api::require(link_ != mark_, ZE_RESULT_ERROR_INVALID_ARGUMENT, "the pNext chain loops");
}

void require_no_parameters(const void* next) {
  if (!next) return;
  api::unsupported(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE,
                   fmt::format("the structure of type {:#x} in pNext",
                               static_cast<std::uint32_t>(Chain(next).type())));
}

void return_bytes(std::span<const std::byte> bytes, std::size_t* size, void* target) {
  if (required(size, "pSize") != 0 && target) {
    if (*size < bytes.size()) {
      api::decline(ZE_RESULT_ERROR_INVALID_SIZE, "*pSize is smaller than the binary");
    }
    std::ranges::copy(bytes, static_cast<std::byte*>(target));
  }
  *size = bytes.size();
}

void return_text(std::string_view text, std::size_t* size, char* target) {
  if (required(size, "pSize") == 0 || !target) {
    *size = text.size() + 1;
    return;
  }
  const std::size_t length = text.copy(target, *size - 1);
  target[length] = '\0';
  *size = length + 1;
}

void need_memory(Call& call, core::Work& work, const void* pointer, std::size_t size) {
  api::need_bytes(call, work, pointer, size, ZE_RESULT_ERROR_INVALID_ARGUMENT);
}

ze_result_t result_of(const Call& call, core::WaitResult result, core::Failure failure) {
  if (result == core::WaitResult::kDeadlock || call.engine().device_lost()) {
    return ZE_RESULT_ERROR_DEVICE_LOST;
  }
  if (result == core::WaitResult::kNotReady) return ZE_RESULT_NOT_READY;
  if (!failure) return ZE_RESULT_SUCCESS;
  // A rule may give a command one of OpenCL's codes, which are negative.
  const bool has_code = failure.cause == core::Failure::Cause::kCode && failure.code > 0;
  return has_code ? static_cast<ze_result_t>(failure.code) : ZE_RESULT_ERROR_DEVICE_LOST;
}

}  // namespace mockdriver::level_zero
