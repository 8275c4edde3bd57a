// What OpenCL says of its device. `clinfo` is compared too, and asks the rest.

#include <array>

#include "tests/intel/opencl_rig.h"

namespace mockdriver::intel_test {
namespace {

#define DEVICE(name) std::pair<const char*, cl_device_info>(#name, CL_DEVICE_##name)

// clang-format off
constexpr std::array kNumbers = {
    DEVICE(TYPE), DEVICE(VENDOR_ID), DEVICE(MAX_COMPUTE_UNITS), DEVICE(MAX_WORK_ITEM_DIMENSIONS),
    DEVICE(MAX_WORK_GROUP_SIZE), DEVICE(MAX_WORK_ITEM_SIZES), DEVICE(PREFERRED_VECTOR_WIDTH_CHAR),
    DEVICE(PREFERRED_VECTOR_WIDTH_SHORT), DEVICE(PREFERRED_VECTOR_WIDTH_INT),
    DEVICE(PREFERRED_VECTOR_WIDTH_LONG), DEVICE(PREFERRED_VECTOR_WIDTH_FLOAT),
    DEVICE(PREFERRED_VECTOR_WIDTH_DOUBLE), DEVICE(PREFERRED_VECTOR_WIDTH_HALF),
    DEVICE(NATIVE_VECTOR_WIDTH_CHAR), DEVICE(NATIVE_VECTOR_WIDTH_SHORT),
    DEVICE(NATIVE_VECTOR_WIDTH_INT), DEVICE(NATIVE_VECTOR_WIDTH_LONG),
    DEVICE(NATIVE_VECTOR_WIDTH_FLOAT), DEVICE(NATIVE_VECTOR_WIDTH_DOUBLE),
    DEVICE(NATIVE_VECTOR_WIDTH_HALF), DEVICE(MAX_CLOCK_FREQUENCY), DEVICE(ADDRESS_BITS),
    DEVICE(MAX_READ_IMAGE_ARGS), DEVICE(MAX_WRITE_IMAGE_ARGS), DEVICE(MAX_READ_WRITE_IMAGE_ARGS),
    DEVICE(MAX_MEM_ALLOC_SIZE), DEVICE(IMAGE2D_MAX_WIDTH), DEVICE(IMAGE2D_MAX_HEIGHT),
    DEVICE(IMAGE3D_MAX_WIDTH), DEVICE(IMAGE3D_MAX_HEIGHT), DEVICE(IMAGE3D_MAX_DEPTH),
    DEVICE(IMAGE_SUPPORT), DEVICE(MAX_PARAMETER_SIZE), DEVICE(MAX_SAMPLERS),
    DEVICE(MEM_BASE_ADDR_ALIGN), DEVICE(MIN_DATA_TYPE_ALIGN_SIZE), DEVICE(SINGLE_FP_CONFIG),
    DEVICE(DOUBLE_FP_CONFIG), DEVICE(HALF_FP_CONFIG), DEVICE(GLOBAL_MEM_CACHE_TYPE),
    DEVICE(GLOBAL_MEM_CACHELINE_SIZE), DEVICE(GLOBAL_MEM_CACHE_SIZE), DEVICE(GLOBAL_MEM_SIZE),
    DEVICE(MAX_CONSTANT_BUFFER_SIZE), DEVICE(MAX_CONSTANT_ARGS), DEVICE(LOCAL_MEM_TYPE),
    DEVICE(LOCAL_MEM_SIZE), DEVICE(ERROR_CORRECTION_SUPPORT), DEVICE(PROFILING_TIMER_RESOLUTION),
    DEVICE(ENDIAN_LITTLE), DEVICE(AVAILABLE), DEVICE(COMPILER_AVAILABLE), DEVICE(LINKER_AVAILABLE),
    DEVICE(EXECUTION_CAPABILITIES), DEVICE(QUEUE_ON_HOST_PROPERTIES), DEVICE(HOST_UNIFIED_MEMORY),
    DEVICE(IMAGE_MAX_BUFFER_SIZE), DEVICE(IMAGE_MAX_ARRAY_SIZE), DEVICE(PARTITION_MAX_SUB_DEVICES),
    DEVICE(PARTITION_PROPERTIES), DEVICE(PARTITION_AFFINITY_DOMAIN), DEVICE(REFERENCE_COUNT),
    DEVICE(PREFERRED_INTEROP_USER_SYNC), DEVICE(PRINTF_BUFFER_SIZE), DEVICE(IMAGE_PITCH_ALIGNMENT),
    DEVICE(IMAGE_BASE_ADDRESS_ALIGNMENT), DEVICE(MAX_GLOBAL_VARIABLE_SIZE),
    DEVICE(QUEUE_ON_DEVICE_PROPERTIES), DEVICE(MAX_ON_DEVICE_QUEUES), DEVICE(SVM_CAPABILITIES),
    DEVICE(GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE), DEVICE(MAX_PIPE_ARGS),
    DEVICE(PREFERRED_PLATFORM_ATOMIC_ALIGNMENT), DEVICE(PREFERRED_GLOBAL_ATOMIC_ALIGNMENT),
    DEVICE(PREFERRED_LOCAL_ATOMIC_ALIGNMENT), DEVICE(MAX_NUM_SUB_GROUPS),
    DEVICE(SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS), DEVICE(NUMERIC_VERSION),
    DEVICE(ATOMIC_MEMORY_CAPABILITIES), DEVICE(ATOMIC_FENCE_CAPABILITIES),
    DEVICE(NON_UNIFORM_WORK_GROUP_SUPPORT), DEVICE(PREFERRED_WORK_GROUP_SIZE_MULTIPLE),
    DEVICE(WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT), DEVICE(GENERIC_ADDRESS_SPACE_SUPPORT),
    DEVICE(DEVICE_ENQUEUE_CAPABILITIES), DEVICE(PIPE_SUPPORT), DEVICE(IP_VERSION_INTEL),
    DEVICE(ID_INTEL), DEVICE(NUM_SLICES_INTEL), DEVICE(NUM_SUB_SLICES_PER_SLICE_INTEL),
    DEVICE(NUM_EUS_PER_SUB_SLICE_INTEL), DEVICE(NUM_THREADS_PER_EU_INTEL),
    DEVICE(FEATURE_CAPABILITIES_INTEL), DEVICE(SUB_GROUP_SIZES_INTEL),
    DEVICE(HOST_MEM_CAPABILITIES_INTEL), DEVICE(DEVICE_MEM_CAPABILITIES_INTEL),
    DEVICE(SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL),
    DEVICE(CROSS_DEVICE_SHARED_MEM_CAPABILITIES_INTEL),
    DEVICE(SHARED_SYSTEM_MEM_CAPABILITIES_INTEL),
};
constexpr std::array kTexts = {
    DEVICE(NAME), DEVICE(VENDOR), DEVICE(PROFILE), DEVICE(VERSION), DEVICE(OPENCL_C_VERSION),
    DEVICE(IL_VERSION), DEVICE(BUILT_IN_KERNELS),
};
// clang-format on

#undef DEVICE

Answer numbers_of(cl_device_info name) {
  std::array<std::uint64_t, 8> words{};
  std::size_t size = 0;
  const cl_int code = clGetDeviceInfo(cl::device(), name, sizeof words, words.data(), &size);
  if (code != CL_SUCCESS) return code;
  return fmt::format("{} in {} bytes",
                     fmt::join(words.begin(), words.begin() + (size + 7) / 8, " "), size);
}

std::string text_of(cl_device_info name) {
  std::array<char, 8192> text{};
  clGetDeviceInfo(cl::device(), name, text.size(), text.data(), nullptr);
  std::string whole = text.data();
  return whole.erase(whole.find_last_not_of(' ') + 1);
}

Answer language_features() {
  std::array<cl_name_version, 128> features{};
  clGetDeviceInfo(cl::device(), CL_DEVICE_OPENCL_C_FEATURES, sizeof features, features.data(),
                  nullptr);
  Answer answer;
  for (const cl_name_version& feature : features) {
    if (feature.version != 0) answer.add(std::string(feature.name));
  }
  return answer;
}

}  // namespace

void add_opencl_properties(Questions& questions) {
  for (const auto& [name, query] : kNumbers) {
    questions.legal(fmt::format("cl device {}", name),
                    [query = query] { return numbers_of(query); });
  }
  for (const auto& [name, query] : kTexts) {
    questions.legal(fmt::format("cl device {}", name), [query = query] { return text_of(query); });
  }
  questions.legal("cl driver version", [] { return text_of(CL_DRIVER_VERSION); });
  questions.legal("cl set of extensions", [] { return text_of(CL_DEVICE_EXTENSIONS); });
  questions.legal("cl set of language features", language_features);
  questions.legal("cl unknown query", [] { return numbers_of(0x7777); });
  for (const char* name :
       {"clNoSuchFunction", "clCreateCommandBufferKHR", "clHostMemAllocINTEL",
        "clCreateProgramWithILKHR", "clGetDeviceGlobalVariablePointerINTEL",
        "clEnqueueReadGlobalVariableINTEL", "clGetKernelSuggestedLocalWorkSizeKHR",
        "clCreateBufferWithPropertiesINTEL"}) {
    questions.legal(fmt::format("cl address of {}", name), [name] {
      return clGetExtensionFunctionAddressForPlatform(cl::platform(), name) != nullptr;
    });
  }
}

}  // namespace mockdriver::intel_test
