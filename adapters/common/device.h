#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "adapters/common/object.h"

namespace mockdriver::adapters {

class Device;

enum class Backend { kLevelZero, kOpenCl };

struct PlatformInfo {
  Backend backend = Backend::kLevelZero;
  std::string name;
  std::string vendor;
  std::string version;
};

// One driver. level_zero::platforms() and opencl::platforms() list them.
class Platform : public Object, public std::enable_shared_from_this<Platform> {
 public:
  const PlatformInfo& info() const { return info_; }
  virtual std::vector<std::shared_ptr<Device>> devices() = 0;
  virtual NativeHandle native_handle() const = 0;

 protected:
  explicit Platform(PlatformInfo info) : info_(std::move(info)) {}

 private:
  PlatformInfo info_;
};

enum class DeviceType { kGpu, kCpu, kOther };

struct ImageLimits {
  std::size_t extent_2d = 0;  // 0 when the device has no images.
  std::size_t extent_3d = 0;
  std::uint32_t read_arguments = 0;
  std::uint32_t write_arguments = 0;
  std::uint32_t samplers = 0;
};

struct DeviceInfo {
  std::string name;
  std::string driver_version;
  DeviceType type = DeviceType::kOther;
  std::uint32_t vendor_id = 0;
  std::uint32_t device_id = 0;  // 0 when the driver does not tell.
  std::uint32_t compute_units = 0;
  std::uint32_t clock_mhz = 0;
  std::uint64_t memory_bytes = 0;
  std::uint64_t max_allocation_bytes = 0;
  std::uint64_t local_memory_bytes = 0;
  std::size_t max_group_size = 0;
  std::array<std::size_t, 3> max_group_extent{};
  std::vector<std::uint32_t> sub_group_sizes;
  // Longer patterns, and lengths that are no power of two, are filled by a copy.
  std::size_t max_native_pattern = 0;
  bool takes_spirv = false;
  bool takes_opencl_c = false;
  bool has_host_memory = false;
  bool has_device_memory = false;
  bool has_shared_memory = false;
  bool has_fp16 = false;
  bool has_fp64 = false;
  bool has_int64_atomics = false;
  bool has_ordered_atomics = false;  // Up to sequential consistency.
  bool has_system_atomics = false;
  bool has_cooperative_launches = false;
  bool has_variable_access = false;  // See Program::variable().
  std::uint32_t ip_version = 0;      // The generation of an Intel GPU, else 0.
  std::size_t sub_buffer_alignment = 1;
  std::size_t max_argument_bytes = 0;
  std::size_t printf_bytes = 0;
  std::uint64_t cache_bytes = 0;
  std::size_t timer_resolution_ns = 0;
  ImageLimits images;

  bool is_intel_gpu() const { return vendor_id == 0x8086 && type == DeviceType::kGpu; }
};

// Each back end reads the options that concern it.
struct ContextOptions {
  // Level Zero: append to immediate lists, or batch commands in regular ones.
  bool immediate_lists = true;
  // Level Zero: the most idle events kept of each kind, with timestamps and without. 0 keeps none.
  std::size_t event_cache_limit = 4096;
  // OpenCL: use cl_khr_command_buffer where the device has it, or always replay.
  bool native_command_buffers = true;
};

// A moment on the device's clock, and the same moment on the host's.
struct ClockReading {
  std::uint64_t device_ns = 0;
  std::uint64_t host_ns = 0;
};

class Device : public Object, public std::enable_shared_from_this<Device> {
 public:
  const std::shared_ptr<Platform>& platform() const { return platform_; }
  const DeviceInfo& info() const { return info_; }

  std::shared_ptr<Context> create_context(const ContextOptions& options = {}) {
    return make_context(options, std::nullopt);
  }
  // Whether a native context holds this device. Level Zero cannot tell, and refuses.
  virtual bool is_in(const Foreign& context) const = 0;
  // The native context must hold this device.
  std::shared_ptr<Context> adopt_context(const Foreign& context,
                                         const ContextOptions& options = {}) {
    return make_context(options, context);
  }
  virtual NativeHandle native_handle() const = 0;
  virtual ClockReading read_clock() const = 0;

 protected:
  Device(std::shared_ptr<Platform> platform, DeviceInfo info)
      : platform_(std::move(platform)), info_(std::move(info)) {}

 private:
  virtual std::shared_ptr<Context> make_context(const ContextOptions& options,
                                                const std::optional<Foreign>& foreign) = 0;

  std::shared_ptr<Platform> platform_;
  DeviceInfo info_;
};

}  // namespace mockdriver::adapters
