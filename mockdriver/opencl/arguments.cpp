#include "mockdriver/opencl/arguments.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

namespace mockdriver::opencl {

void mismatched_list(cl_int error, const char* name, bool is_null) {
  api::invalid(error, is_null ? fmt::format("{} is null, but its count is not 0", name)
                              : fmt::format("{} is not null, but its count is 0", name));
}

void out_of_bounds(const api::Object& object, std::string reason) {
  throw api::Error(CL_INVALID_VALUE,
                   api::misuse(ledger::Rule::kCommandRange, std::move(reason), object.kind().name));
}

Properties::Properties(const cl_properties* list, std::initializer_list<cl_properties> known,
                       cl_int error) {
  if (!list) return;
  for (; *list != 0; list += 2) {
    const cl_properties name = *list;
    if (std::find(known.begin(), known.end(), name) == known.end()) {
      api::decline(error, fmt::format("property {:#x} is unknown or not supported", name));
    }
    if (find(name)) api::invalid(error, fmt::format("property {:#x} is given twice", name));
    words_.insert(words_.end(), list, list + 2);
  }
  words_.push_back(0);
}

std::optional<cl_properties> Properties::find(cl_properties name) const {
  for (std::size_t i = 0; i + 1 < words_.size(); i += 2) {
    if (words_[i] == name) return words_[i + 1];
  }
  return std::nullopt;
}

void* Reply::reserve(std::size_t size) const {
  if (value_ && size_ < size) {
    api::invalid(CL_INVALID_VALUE,
                 fmt::format("param_value_size is {}, but the answer takes {} bytes", size_, size));
  }
  if (size_ret_) *size_ret_ = size;
  return value_;
}

cl_int Reply::bytes(const void* data, std::size_t size) const {
  void* const target = reserve(size);
  if (target && size != 0) std::memcpy(target, data, size);
  return CL_SUCCESS;
}

}  // namespace mockdriver::opencl
