#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace mockdriver::scenario {

struct QueueGroup {
  bool compute = true;  ///< Every group can copy.
  std::uint32_t queues = 1;
  std::uint32_t max_fill_pattern = 4;  ///< In bytes, if it only copies.
};

/// How Level Zero shows the tiles of a card: as its sub-devices, as devices, or as devices that
/// know their card. ZE_FLAT_DEVICE_HIERARCHY has the same names.
enum class Hierarchy : std::uint8_t { kComposite, kFlat, kCombined };
inline constexpr std::array<std::string_view, 3> kHierarchyNames = {"composite", "flat",
                                                                    "combined"};

// What `beyond_real` can name, besides extensions.
inline constexpr std::string_view kFp64 = "fp64";
inline constexpr std::string_view kFineGrainSvm = "fine_grain_svm";

/// The machine that the driver impersonates: `devices` equal devices, seen through both APIs.
struct Profile {
  std::string name;
  std::string vendor;
  std::string type = "gpu";  ///< "gpu", "cpu" or "accelerator".
  std::uint32_t vendor_id = 0;
  std::uint32_t device_id = 0;
  std::uint32_t ip_version = 0;  ///< Written "12.55.8": major << 22 | minor << 14 | revision.
  std::uint32_t devices = 1;
  std::uint32_t sub_devices = 0;  ///< Of each device.
  Hierarchy hierarchy = Hierarchy::kComposite;
  bool integrated = false;
  bool on_demand_paging = false;

  std::uint32_t clock_mhz = 0;
  std::uint32_t slices = 1;
  std::uint32_t sub_slices_per_slice = 1;
  std::uint32_t units_per_sub_slice = 1;
  std::uint32_t threads_per_unit = 1;
  std::uint32_t simd_width = 8;
  std::uint32_t max_group_size = 1024;
  std::uint32_t threads_in_step = 1;  ///< How many hardware threads share their instructions.
  std::vector<std::uint32_t> sub_group_sizes;
  bool fp16 = true;
  bool fp64 = true;
  bool images = true;
  bool fine_grain_svm = true;
  bool host_atomics = true;  ///< Whether a kernel's atomics work in host allocations.

  /// What is offered although the real device lacks it.
  std::vector<std::string> beyond_real;
  /// Whether that, and all else that Intel's driver refuses, is refused here too.
  bool strict = false;

  std::uint64_t global_memory = 0;
  std::uint64_t max_allocation = 0;
  std::uint64_t local_memory = 0;
  std::uint64_t cache = 0;
  std::uint32_t cache_line = 64;

  std::uint32_t timer_resolution_ns = 1;
  std::uint64_t timer_hz = 0;  ///< If not 0, the resolution is only its period, rounded down.
  std::uint32_t timestamp_bits = 64;
  std::uint32_t kernel_timestamp_bits = 32;

  std::vector<QueueGroup> queue_groups;

  struct LevelZero {
    bool enabled = true;
    std::string driver_version;                     ///< Such as "1.15.39183+1".
    std::array<std::uint32_t, 3> driver_numbers{};  ///< Its major, minor and build numbers.
    std::vector<std::string> extensions;
    bool rounded_divide_sqrt = true;
    bool implicit_counters = false;  ///< See level_zero/implicit_counter.h.
  } level_zero;

  struct OpenCl {
    bool enabled = true;
    std::string platform_name;
    std::string driver_version;  ///< Such as "25.1.12345".
    std::vector<std::string> extensions;
    /// The revision of cl_khr_command_buffer, written "0.9.7", where `extensions` lists it.
    std::array<std::uint32_t, 3> command_buffer_revision{};
    bool rounded_divide_sqrt = true;
    std::uint32_t max_3d_image_side = 2048;   ///< Its width and height.
    std::uint32_t image_pitch_alignment = 4;  ///< In pixels.
  } opencl;

  [[nodiscard]] static std::uint32_t pci_bus(std::uint32_t device) { return 3 + device; }
  /// The same through both APIs. `part` is 0 for a root device, and counts its sub-devices from 1.
  [[nodiscard]] std::array<std::uint32_t, 4> uuid(std::uint32_t device, std::uint32_t part) const {
    return {vendor_id, device_id, pci_bus(device), part};
  }
  [[nodiscard]] std::uint32_t compute_units() const {
    return slices * sub_slices_per_slice * units_per_sub_slice;
  }
  [[nodiscard]] bool is_intel() const { return vendor_id == 0x8086; }
  /// Such as "12.55.8".
  [[nodiscard]] std::string ip_version_text() const;
  [[nodiscard]] bool real_device_lacks(std::string_view feature) const;

  [[nodiscard]] std::uint64_t ticks_per_second() const;
  [[nodiscard]] std::uint64_t ticks_in(std::uint64_t nanoseconds) const;
  [[nodiscard]] std::uint64_t nanoseconds_in(std::uint64_t ticks) const;
};

/// The profiles that are compiled into the program.
std::vector<std::string> builtin_profile_names();

/// The built-in profile's own spelling of `name_or_path`, or else the path of a file that exists,
/// taken from the folder of the file `origin`. Throws InputError.
std::string locate_profile(const std::string& name_or_path, const std::string& origin = "");

/// Throw InputError.
Profile parse_profile(std::string_view text, const std::string& origin);
Profile load_profile(const std::string& name_or_path);

std::string to_toml(const Profile& profile);

}  // namespace mockdriver::scenario
