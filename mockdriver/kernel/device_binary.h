#pragma once

// Program binaries as Intel's tools write them: an ELF file for one device, or an `ar` archive of
// several. Their machine code is of no use here, but they keep the SPIR-V that it was made from.

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "mockdriver/kernel/module.h"

namespace mockdriver::kernel {

/// Takes one of those, what to_device_binary() wrote, or Module::to_native()'s bare format. Of an
/// archive it prefers the member for `ip_version`, such as "12.55.8". Throws BuildError.
Module from_device_binary(std::span<const std::byte> bytes, std::string_view ip_version);

/// An ELF file whose notes name the GPU of `ip_version`, as libraries such as oneDNN expect.
std::vector<std::byte> to_device_binary(const Module& module, std::uint32_t ip_version);

}  // namespace mockdriver::kernel
