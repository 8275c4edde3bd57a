#include "adapters/opencl/extensions.h"

namespace mockdriver::adapters::opencl {
namespace {

constexpr std::string_view kCommandBufferName = "cl_khr_command_buffer";

// Each of these is missing from the headers of some revision.
constexpr cl_device_info kSupportedQueueProperties = 0x129A;  // From 0.9.6.
constexpr cl_bitfield kCanUseSimultaneously = 1 << 2;         // Before 0.9.8.
constexpr cl_bitfield kCanRecordOutOfOrder = 1 << 3;          // Before 0.9.6.
constexpr cl_bitfield kSimultaneousUse = 1 << 0;              // Before 0.9.8.

constexpr cl_version provisional_revision(cl_version patch) { return (9U << 12) | patch; }

class FunctionLoader {
 public:
  explicit FunctionLoader(cl_platform_id platform) : platform_(platform) {}

  template <typename Function>
  void load(Function& function, const char* name) {
    function =
        reinterpret_cast<Function>(clGetExtensionFunctionAddressForPlatform(platform_, name));
    complete_ = complete_ && function != nullptr;
  }
  bool found_all() const { return complete_; }

 private:
  cl_platform_id platform_;
  bool complete_ = true;
};

#define LOAD(function) loader.load(extension.function, #function)

std::optional<UsmExtension> load_usm(cl_platform_id platform) {
  FunctionLoader loader{platform};
  UsmExtension extension{};
  LOAD(clHostMemAllocINTEL);
  LOAD(clDeviceMemAllocINTEL);
  LOAD(clSharedMemAllocINTEL);
  LOAD(clMemFreeINTEL);
  LOAD(clSetKernelArgMemPointerINTEL);
  LOAD(clEnqueueMemcpyINTEL);
  LOAD(clEnqueueMemFillINTEL);
  if (!loader.found_all()) return std::nullopt;
  return extension;
}

// 0 for a device older than OpenCL 3.0, which cannot tell.
cl_version command_buffer_revision(cl_device_id device) {
  if (CL_QUERY_TEXT(clGetDeviceInfo, device, CL_DEVICE_VERSION) < "OpenCL 3") return 0;
  for (const cl_name_version& extension : CL_QUERY_ARRAY(cl_name_version, clGetDeviceInfo, device,
                                                         CL_DEVICE_EXTENSIONS_WITH_VERSION)) {
    if (extension.name == kCommandBufferName) return extension.version;
  }
  return 0;
}

void choose_settings(cl_device_id device, cl_version revision, CommandBufferExtension& extension) {
  const auto bits = [&](cl_device_info name) {
    return CL_QUERY(cl_bitfield, clGetDeviceInfo, device, name);
  };
  const cl_bitfield capabilities = bits(CL_DEVICE_COMMAND_BUFFER_CAPABILITIES_KHR);
  const bool out_of_order =
      revision < provisional_revision(6)
          ? (capabilities & kCanRecordOutOfOrder) != 0
          : (bits(kSupportedQueueProperties) & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0;

  extension.all_take_properties = revision >= provisional_revision(5);
  extension.launches_need_own_kernels = revision == provisional_revision(0);
  extension.queue_properties = bits(CL_DEVICE_COMMAND_BUFFER_REQUIRED_QUEUE_PROPERTIES_KHR);
  if (out_of_order) extension.queue_properties |= CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
  // Runs never overlap, but a driver may leave the pending state a moment after a run's event.
  if (revision < provisional_revision(8) && (capabilities & kCanUseSimultaneously) != 0) {
    extension.buffer_flags = kSimultaneousUse;
  }
}

std::optional<CommandBufferExtension> load_command_buffers(cl_platform_id platform,
                                                           cl_device_id device) {
  const cl_version revision = command_buffer_revision(device);
  if (revision < provisional_revision(0) || revision > provisional_revision(8)) return std::nullopt;
  FunctionLoader loader{platform};
  CommandBufferExtension extension{};
  LOAD(clCreateCommandBufferKHR);
  LOAD(clFinalizeCommandBufferKHR);
  LOAD(clReleaseCommandBufferKHR);
  LOAD(clEnqueueCommandBufferKHR);
  LOAD(clCommandBarrierWithWaitListKHR);
  LOAD(clCommandCopyBufferKHR);
  LOAD(clCommandFillBufferKHR);
  LOAD(clCommandNDRangeKernelKHR);
  if (!loader.found_all()) return std::nullopt;
  choose_settings(device, revision, extension);
  return extension;
}

#undef LOAD

}  // namespace

bool has_extension(const std::string& extensions, std::string_view name) {
  std::string word{' '};
  word.append(name).push_back(' ');
  std::string padded{' '};
  padded.append(extensions).push_back(' ');
  return padded.find(word) != std::string::npos;
}

Extensions load_extensions(cl_platform_id platform, cl_device_id device, const std::string& names) {
  Extensions extensions;
  if (has_extension(names, "cl_intel_unified_shared_memory")) extensions.usm = load_usm(platform);
  if (extensions.usm) {  // Intel's driver has the function, and lists no extension for it.
    FunctionLoader{platform}.load(extensions.clGetDeviceGlobalVariablePointerINTEL,
                                  "clGetDeviceGlobalVariablePointerINTEL");
  }
  if (has_extension(names, kCommandBufferName)) {
    extensions.command_buffers = load_command_buffers(platform, device);
  }
  return extensions;
}

}  // namespace mockdriver::adapters::opencl
