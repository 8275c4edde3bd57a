#include "tests/kernel/fuzz_module.h"

namespace mockdriver::kernel {
namespace {

class OneBuffer : public core::AddressSpace {
 public:
  [[nodiscard]] std::optional<core::Range> allocation_at(core::Address address) const override {
    const auto range = core::Range::of(bytes_.data(), bytes_.size());
    return range.contains(address) ? std::optional(range) : std::nullopt;
  }

  Argument argument_for(const ArgumentInfo& info) {
    switch (info.kind) {
      case ArgumentKind::kValue:
        return Bytes(info.size);
      case ArgumentKind::kLocalPointer:
        return LocalSize{256};
      case ArgumentKind::kImage:
        return Image{.base = bytes_.data(), .width = 8, .height = 8, .row_pitch = 32};
      case ArgumentKind::kSampler:
        return Sampler{};
      default:
        return Pointer{core::address_of(bytes_.data())};
    }
  }

 private:
  Bytes bytes_ = Bytes(4096, std::byte{3});
};

}  // namespace

bool load_and_run(std::span<const std::byte> bytes) {
  try {
    const Module module =
        Module::is_native(bytes) ? Module::from_native(bytes) : Module::from_spirv(bytes);
    const auto program = Program::link(module);
    for (const Kernel& kernel : program->kernels()) {
      OneBuffer memory;
      Launch launch{.global_size = {40, 1, 1}, .local_size = {36, 1, 1}, .work_limit = 20'000};
      for (const ArgumentInfo& info : kernel.info.arguments)
        launch.arguments.push_back(memory.argument_for(info));
      run(kernel, launch, memory);
    }
    return true;
  } catch (const BuildError&) {
    return false;
  }
}

}  // namespace mockdriver::kernel

// libFuzzer's entry point.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  mockdriver::kernel::load_and_run(std::as_bytes(std::span(data, size)));
  return 0;
}
