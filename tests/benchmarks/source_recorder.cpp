// A layer of the OpenCL loader that saves each source which a program builds, for build_benchmark.
// A file in the folder RECORDED_SOURCES has the options on its first line, and then the source.

#include <CL/cl_layer.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <string>

namespace {

cl_icd_dispatch own_table;
decltype(cl_icd_dispatch::clBuildProgram) next_build;

cl_int build(cl_program program, cl_uint count, const cl_device_id* devices, const char* options,
             void (*notify)(cl_program, void*), void* context) {
  size_t size = 0;
  own_table.clGetProgramInfo(program, CL_PROGRAM_SOURCE, 0, nullptr, &size);
  std::string source(size, '\0');
  own_table.clGetProgramInfo(program, CL_PROGRAM_SOURCE, size, source.data(), nullptr);
  if (const char* const folder = std::getenv("RECORDED_SOURCES"); folder && size > 1) {
    std::string text = options ? options : "";
    std::ranges::replace(text, '\n', ' ');
    text += "\n" + source.substr(0, size - 1);
    std::ofstream(std::string(folder) + "/" + std::to_string(std::hash<std::string>()(text)) +
                  ".cl")
        << text;
  }
  return next_build(program, count, devices, options, notify, context);
}

}  // namespace

extern "C" [[gnu::visibility("default")]] cl_int clGetLayerInfo(cl_layer_info param_name,
                                                                size_t param_value_size,
                                                                void* param_value,
                                                                size_t* param_value_size_ret) {
  constexpr cl_layer_api_version kVersion = CL_LAYER_API_VERSION_100;
  if (param_name != CL_LAYER_API_VERSION) return CL_INVALID_VALUE;
  if (param_value) std::memcpy(param_value, &kVersion, std::min(param_value_size, sizeof kVersion));
  if (param_value_size_ret) *param_value_size_ret = sizeof kVersion;
  return CL_SUCCESS;
}

extern "C" [[gnu::visibility("default")]] cl_int clInitLayer(
    cl_uint num_entries, const cl_icd_dispatch* target_dispatch, cl_uint* num_entries_ret,
    const cl_icd_dispatch** layer_dispatch_ret) {
  *num_entries_ret = std::min<cl_uint>(num_entries, sizeof own_table / sizeof(void*));
  std::memcpy(&own_table, target_dispatch, *num_entries_ret * sizeof(void*));
  next_build = own_table.clBuildProgram;
  own_table.clBuildProgram = build;
  *layer_dispatch_ret = &own_table;
  return CL_SUCCESS;
}
