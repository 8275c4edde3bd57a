#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "adapters/common/device.h"
#include "adapters/level_zero/native.h"

namespace mockdriver::adapters::level_zero {

class Platform final : public adapters::Platform {
 public:
  explicit Platform(ze_driver_handle_t driver);

  ze_driver_handle_t native() const { return driver_; }
  bool has_global_offset() const { return has_global_offset_; }
  std::vector<std::shared_ptr<adapters::Device>> devices() override;
  NativeHandle native_handle() const override { return native_handle_of(driver_); }

 private:
  ze_driver_handle_t driver_;
  bool has_global_offset_;
};

// The ordinals of the queue groups that the adapter uses.
struct Engines {
  std::uint32_t compute = 0;
  std::optional<std::uint32_t> copy;
};

struct Clock {
  std::uint64_t ticks_per_second = 1;
  // The bits that both the device's clock and its events' timestamps have.
  std::uint64_t shared_bits = 0;

  std::uint64_t nanoseconds(std::uint64_t ticks) const;
  // Right even when the counter wrapped in between.
  std::uint64_t ticks_between(std::uint64_t from, std::uint64_t to) const {
    return (to - from) & shared_bits;
  }
};

class Device final : public adapters::Device {
 public:
  Device(std::shared_ptr<adapters::Platform> platform, ze_device_handle_t device, DeviceInfo info,
         Engines engines, Clock clock);

  ze_device_handle_t native() const { return device_; }
  const Platform& driver() const { return static_cast<const Platform&>(*platform()); }
  const Engines& engines() const { return engines_; }
  const Clock& clock() const { return clock_; }
  std::uint64_t read_ticks() const;
  ClockReading read_clock() const override;
  bool is_in(const Foreign& context) const override;
  NativeHandle native_handle() const override { return native_handle_of(device_); }

 private:
  std::shared_ptr<adapters::Context> make_context(const ContextOptions& options,
                                                  const std::optional<Foreign>& foreign) override;

  ze_device_handle_t device_;
  Engines engines_;
  Clock clock_;
};

}  // namespace mockdriver::adapters::level_zero
