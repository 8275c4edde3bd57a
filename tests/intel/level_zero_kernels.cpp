// Level Zero's modules, kernels and launches.

#include <algorithm>
#include <array>

#include "tests/intel/level_zero_rig.h"

namespace mockdriver::intel_test {
namespace {

constexpr ze_module_format_t kSpirv = ZE_MODULE_FORMAT_IL_SPIRV;
constexpr ze_module_format_t kNative = ZE_MODULE_FORMAT_NATIVE;

ze_result_t build_file(const char* file, ze_module_format_t format, const char* flags = "") {
  ze_module_handle_t module = nullptr;
  return ze::build(built_file(file), format, &module, flags);
}

std::vector<std::uint8_t> native_binary() {
  std::size_t size = 0;
  zeModuleGetNativeBinary(ze::module(), &size, nullptr);
  std::vector<std::uint8_t> binary(size);
  zeModuleGetNativeBinary(ze::module(), &size, binary.data());
  return binary;
}

void add_builds(Questions& questions) {
  for (const char* flags :
       {"", "-ze-opt-disable", "-ze-opt-level=1", "-g", "-ze-opt-large-register-file",
        "-igc_opts 'EnableOptReportLoadNarrowing=0'", "-no-such-flag"}) {
    questions.legal(fmt::format("ze build with \"{}\"", flags),
                    [=] { return build_file("kernels.spv", kSpirv, flags); });
  }
  questions.legal("ze build with double", [] { return build_file("doubles.spv", kSpirv); });
  questions.legal("ze build for sub-groups of 8", [] { return build_file("narrow.spv", kSpirv); });
  questions.mistake("ze build in format 9",
                    [] { return build_file("kernels.spv", static_cast<ze_module_format_t>(9)); });
  questions.legal("ze build SPIR-V as a binary", [] { return build_file("kernels.spv", kNative); });
  questions.legal("ze build a compiled binary",
                  [] { return build_file("one_device.bin", kNative); });
  questions.legal("ze build an archive of binaries",
                  [] { return build_file("archive.bin", kNative); });
  questions.legal("ze build a binary with no SPIR-V",
                  [] { return build_file("no_spirv.bin", kNative); });
  questions.legal("ze build a binary of noise", [] {
    ze_module_handle_t module = nullptr;
    return ze::build(std::vector<std::uint8_t>(64, 7), kNative, &module);
  });
  questions.legal("ze build with an unknown constant", [] {
    const std::uint32_t id = 77;
    const std::uint64_t value = 1;
    const void* values = &value;
    const ze_module_constants_t constants{1, &id, &values};
    ze_module_handle_t module = nullptr;
    return ze::build(built_file("kernels.spv"), kSpirv, &module, "", &constants);
  });
  questions.legal("ze native binary", [] {
    const std::vector<std::uint8_t> binary = native_binary();
    ze_module_handle_t module = nullptr;
    // The start of an ELF header, up to the type of file and the machine.
    return Answer{fmt::format("{:02x}", fmt::join(binary.begin(), binary.begin() + 20, "")),
                  ze::build(binary, kNative, &module)};
  });
}

void add_symbols(Questions& questions) {
  questions.legal("ze text of a name with too little room", [] {
    std::string name = "??";
    std::size_t size = name.size();
    return Answer{zeKernelGetName(ze::kernel(), &size, name.data()), name.substr(0, 1)};
  });
  questions.legal("ze text of attributes", [] {
    std::uint32_t size = 0;
    return Answer{zeKernelGetSourceAttributes(ze::kernel("fixed"), &size, nullptr), size};
  });
  questions.mistake("ze text of the last error", [] {
    const char* text = nullptr;
    return Answer{zeMemFree(ze::context(), nullptr) != ZE_RESULT_SUCCESS,
                  zeDriverGetLastErrorDescription(ze::driver(), &text), *text != 0};
  });
  questions.mistake("ze group for a range of 0", [] {
    std::array<std::uint32_t, 3> size{};
    return Answer{zeKernelSuggestGroupSize(ze::kernel(), 0, 1, 1, &size[0], &size[1], &size[2]),
                  size[0]};
  });
  questions.legal("ze address of a function that is not there", [] {
    void* address = nullptr;
    return zeModuleGetFunctionPointer(ze::module(), "none", &address);
  });
  questions.legal("ze kernel names", [] {
    std::array<const char*, 8> names{};
    std::uint32_t count = 8;
    zeModuleGetKernelNames(ze::module(), &count, names.data());
    std::vector<std::string> own(names.begin(), names.begin() + count);
    // Intel's compiler adds one that holds the table of symbols.
    std::erase_if(own, [](const std::string& name) { return name.starts_with("Intel_"); });
    return fmt::format("{}", fmt::join(own, " "));
  });
  for (const char* name : {"bias", "nothing", "scale"}) {
    questions.legal(fmt::format("ze variable {}", name), [=] {
      std::size_t size = 0;
      void* address = nullptr;
      return Answer{zeModuleGetGlobalPointer(ze::module(), name, &size, &address), size};
    });
  }
  questions.legal("ze kernel that is not there", [] {
    const ze_kernel_desc_t desc{ZE_STRUCTURE_TYPE_KERNEL_DESC, nullptr, 0, "nothing"};
    ze_kernel_handle_t kernel = nullptr;
    return zeKernelCreate(ze::module(), &desc, &kernel);
  });
}

void add_kernel_queries(Questions& questions) {
  for (const char* name : {"scale", "reverse", "in_eights", "in_sixteens"}) {
    const auto properties = [name](void* next = nullptr) {
      ze_kernel_properties_t found{ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES, next};
      zeKernelGetProperties(ze::kernel(name), &found);
      return found;
    };
    questions.legal(fmt::format("ze requirements of {}", name), [=] {
      const ze_kernel_properties_t found = properties();
      return Answer{found.numKernelArgs,      found.requiredGroupSizeX,   found.requiredGroupSizeY,
                    found.requiredGroupSizeZ, found.requiredSubgroupSize, found.localMemSize};
    });
    questions.legal(fmt::format("ze sub-groups of {}", name), [=] {
      ze_kernel_preferred_group_size_properties_t preferred{
          ZE_STRUCTURE_TYPE_KERNEL_PREFERRED_GROUP_SIZE_PROPERTIES};
      const ze_kernel_properties_t found = properties(&preferred);
      return Answer{found.maxSubgroupSize, found.maxNumSubgroups, preferred.preferredMultiple};
    });
    questions.legal(fmt::format("ze name of {}", name), [=] {
      std::array<char, 32> text{};
      std::size_t size = text.size();
      return Answer{zeKernelGetName(ze::kernel(name), &size, text.data()), size, text.data()};
    });
  }
  for (const char* name : {"scale", "reverse"}) {
    for (const auto& global : std::initializer_list<std::array<std::uint32_t, 3>>{{1, 1, 1},
                                                                                  {7, 1, 1},
                                                                                  {96, 1, 1},
                                                                                  {960, 1, 1},
                                                                                  {1000, 1, 1},
                                                                                  {1021, 1, 1},
                                                                                  {1031, 1, 1},
                                                                                  {3000, 1, 1},
                                                                                  {4096, 1, 1},
                                                                                  {100000, 1, 1},
                                                                                  {1 << 20, 1, 1},
                                                                                  {8, 8, 1},
                                                                                  {10, 10, 1},
                                                                                  {512, 512, 1},
                                                                                  {1920, 1080, 1},
                                                                                  {4, 4, 4},
                                                                                  {64, 64, 64}}) {
      questions.legal(fmt::format("ze group for {} over {}", name, fmt::join(global, "x")), [=] {
        std::array<std::uint32_t, 3> size{};
        return Answer{zeKernelSuggestGroupSize(ze::kernel(name), global[0], global[1], global[2],
                                               &size[0], &size[1], &size[2]),
                      size[0], size[1], size[2]};
      });
    }
  }
  questions.legal("ze group for in_eights", [] {
    std::array<std::uint32_t, 3> size{};
    zeKernelSuggestGroupSize(ze::kernel("in_eights"), 64, 2, 1, &size[0], &size[1], &size[2]);
    return Answer{size[0], size[1], size[2]};
  });
  questions.mistake("ze group over no work-items", [] {
    std::array<std::uint32_t, 3> size{};
    return zeKernelSuggestGroupSize(ze::kernel(), 0, 1, 1, &size[0], &size[1], &size[2]);
  });
  questions.legal("ze cooperative groups", [] {
    std::uint32_t count = 0;
    return Answer{zeKernelSuggestMaxCooperativeGroupCount(ze::ready_kernel(), &count), count > 1};
  });
}

void add_kernel_settings(Questions& questions) {
  const auto group = [](const char* name, std::uint32_t x, std::uint32_t y) {
    return [=] { return zeKernelSetGroupSize(ze::kernel(name), x, y, 1); };
  };
  questions.legal("ze group size 512", group("scale", 512, 1));
  questions.legal("ze group size as required", group("in_eights", 4, 2));
  questions.mistake("ze group size 0", group("scale", 0, 1));
  questions.mistake("ze group size 2048", group("scale", 2048, 1));
  questions.mistake("ze group size 64x64", group("scale", 64, 64));
  questions.mistake("ze group size other than required", group("in_eights", 8, 1));

  static constexpr std::uint64_t kZero = 0;
  const auto argument = [](const char* name, std::uint32_t index, std::size_t size,
                           const void* value) {
    return [=] { return zeKernelSetArgumentValue(ze::kernel(name), index, size, value); };
  };
  questions.mistake("ze argument past the last", argument("scale", 2, 4, &kZero));
  questions.mistake("ze argument too short", argument("scale", 1, 2, &kZero));
  questions.mistake("ze argument too long", argument("scale", 1, 8, &kZero));
  questions.mistake("ze pointer argument of 4 bytes", argument("scale", 0, 4, &kZero));
  questions.legal("ze null value for a number", argument("scale", 1, 4, nullptr));
  questions.legal("ze null value for a pointer", argument("scale", 0, 8, nullptr));
  questions.legal("ze local argument of 0 bytes", argument("reverse", 1, 0, nullptr));
  questions.legal("ze local argument with a value", argument("reverse", 1, 8, &kZero));
  questions.legal("ze argument in the program's memory", [] {
    const char* const own = ze::own_memory();
    return zeKernelSetArgumentValue(ze::kernel(), 0, sizeof own, &own);
  });
  questions.mistake("ze unknown indirect access",
                    [] { return zeKernelSetIndirectAccess(ze::kernel(), 0x80); });
  questions.legal("ze cache configuration", [] { return zeKernelSetCacheConfig(ze::kernel(), 1); });
}

void add_launches(Questions& questions) {
  questions.legal("ze launch", [] { return ze::launch(ze::list(), ze::ready_kernel()); });
  questions.legal("ze launch no groups",
                  [] { return ze::launch(ze::list(), ze::ready_kernel(), 0); });
  questions.mistake("ze launch with no arguments",
                    [] { return ze::launch(ze::list(), ze::kernel()); });
  questions.mistake("ze launch on a copy list",
                    [] { return ze::launch(ze::list(ze::kCopy), ze::ready_kernel()); });
  questions.legal("ze launch with too much local memory", [] {
    ze_kernel_handle_t kernel = ze::kernel("reverse");
    return Answer{zeKernelSetArgumentValue(kernel, 0, sizeof(void*), nullptr),
                  zeKernelSetArgumentValue(kernel, 1, 1 << 20, nullptr),
                  zeKernelSetGroupSize(kernel, 8, 1, 1), ze::launch(ze::list(), kernel)};
  });
  const auto cooperative = [](std::uint32_t groups) {
    const ze_group_count_t count{groups, 1, 1};
    return zeCommandListAppendLaunchCooperativeKernel(ze::list(), ze::ready_kernel(), &count,
                                                      nullptr, 0, nullptr);
  };
  questions.legal("ze cooperative launch of 2 groups", [=] { return cooperative(2); });
  questions.mistake("ze cooperative launch of a million groups",
                    [=] { return cooperative(1000000); });
}

}  // namespace

void add_level_zero_kernels(Questions& questions) {
  for (const auto add :
       {add_builds, add_symbols, add_kernel_queries, add_kernel_settings, add_launches}) {
    add(questions);
  }
}

}  // namespace mockdriver::intel_test
