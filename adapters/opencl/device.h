#pragma once

#include <memory>

#include "adapters/common/device.h"
#include "adapters/opencl/extensions.h"

namespace mockdriver::adapters::opencl {

class Platform final : public adapters::Platform {
 public:
  explicit Platform(cl_platform_id platform);

  std::vector<std::shared_ptr<adapters::Device>> devices() override;
  NativeHandle native_handle() const override { return native_handle_of(platform_); }

 private:
  cl_platform_id platform_;
};

// Always a root device, whose native handle has no reference count.
class Device final : public adapters::Device {
 public:
  Device(std::shared_ptr<adapters::Platform> platform, cl_device_id device, DeviceInfo info,
         const Extensions& extensions);

  cl_device_id native() const { return device_; }
  const Extensions& extensions() const { return extensions_; }
  bool has_out_of_order_queues() const { return has_out_of_order_queues_; }
  ClockReading read_clock() const override;
  bool is_in(const Foreign& context) const override;
  NativeHandle native_handle() const override { return native_handle_of(device_); }

 private:
  std::shared_ptr<adapters::Context> make_context(const ContextOptions& options,
                                                  const std::optional<Foreign>& foreign) override;

  cl_device_id device_;
  Extensions extensions_;
  bool has_out_of_order_queues_;
};

}  // namespace mockdriver::adapters::opencl
