#pragma once

#include <CL/cl.h>

#include <cstdint>
#include <string>
#include <vector>

namespace mockdriver::differential {

template <typename Value, typename Query, typename Handle>
Value info(Query query, Handle handle, cl_uint name) {
  Value value{};
  // NOLINTNEXTLINE(bugprone-sizeof-expression, bugprone-multi-level-implicit-pointer-conversion)
  query(handle, name, sizeof value, &value, nullptr);
  return value;
}

std::vector<std::string> mistake_names();
/// Makes one call that breaks one rule, on objects of its own, and returns its result.
cl_int make_mistake(size_t index, cl_context context, cl_device_id device, std::uint64_t seed);
/// Some mistakes need a second context, which is slow to make and so is kept.
void release_other_context();

}  // namespace mockdriver::differential
