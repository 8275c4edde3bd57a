#include "mockdriver/kernel/source/intel_sub_groups.h"

#include <fmt/core.h>

#include <string_view>
#include <utility>

namespace mockdriver::kernel {
namespace {

std::string declared(std::string_view result, std::string_view name, std::string_view parameters) {
  return fmt::format("{} __attribute__((overloadable, convergent)) intel_sub_group_{}({});\n",
                     result, name, parameters);
}

std::string shuffles_of(const std::string& type) {
  const std::string one = type + ", uint";
  const std::string two = type + ", " + one;
  return declared(type, "shuffle", one) + declared(type, "shuffle_xor", one) +
         declared(type, "shuffle_down", two) + declared(type, "shuffle_up", two);
}

/// Clang has these for every type, under the standard's names.
std::string collectives() {
  std::string text = "#define intel_sub_group_broadcast sub_group_broadcast\n";
  for (const char* kind : {"reduce", "scan_inclusive", "scan_exclusive"}) {
    for (const char* operation : {"add", "min", "max"}) {
      text += fmt::format("#define intel_sub_group_{0}_{1} sub_group_{0}_{1}\n", kind, operation);
    }
  }
  return text;
}

std::string block_accesses_of(const std::string& element, const std::string& suffix,
                              const std::string& count, bool with_images) {
  const std::string type = element + count;
  const std::string read = "block_read" + suffix + count;
  const std::string write = "block_write" + suffix + count;
  std::string text;
  for (const char* space : {"global", "local"}) {
    text += declared(type, read, fmt::format("const __{} {}*", space, element)) +
            declared("void", write, fmt::format("__{} {}*, {}", space, element, type));
  }
  if (!with_images) return text;
  return text + declared(type, read, "__read_only image2d_t, int2") +
         declared("void", write, "__write_only image2d_t, int2, " + type) +
         "#ifdef __opencl_c_read_write_images\n" +
         declared(type, read, "__read_write image2d_t, int2") +
         declared("void", write, "__read_write image2d_t, int2, " + type) + "#endif\n";
}

}  // namespace

std::string intel_sub_group_declarations(bool with_images) {
  std::string text = collectives() + shuffles_of("long") + shuffles_of("ulong");
  text += "#ifdef cl_khr_fp64\n" + shuffles_of("double") + "#endif\n";
  text += "#ifdef cl_khr_fp16\n#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n" +
          shuffles_of("half") + "#pragma OPENCL EXTENSION cl_khr_fp16 : disable\n#endif\n";
  for (const std::string element : {"char", "uchar", "short", "ushort", "int", "uint", "float"}) {
    for (const char* count : {"", "2", "3", "4", "8", "16"}) text += shuffles_of(element + count);
  }
  for (const auto& [element, suffix] :
       {std::pair("uint", ""), std::pair("uint", "_ui"), std::pair("ushort", "_us"),
        std::pair("uchar", "_uc"), std::pair("ulong", "_ul")}) {
    for (const char* count : {"", "2", "4", "8"})
      text += block_accesses_of(element, suffix, count, with_images);
  }
  return text + block_accesses_of("uchar", "_uc", "16", with_images);
}

}  // namespace mockdriver::kernel
