// Level Zero's allocations, reserved addresses, images and samplers.

#include "tests/intel/level_zero_rig.h"

namespace mockdriver::intel_test {
namespace {

constexpr std::size_t kPage = std::size_t{1} << 21U;

ze_result_t allocate(std::size_t size, std::size_t alignment = 0, const void* next = nullptr,
                     ze_device_mem_alloc_flags_t flags = 0) {
  const ze_device_mem_alloc_desc_t desc{ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC, next, flags};
  void* pointer = nullptr;
  const ze_result_t result =
      zeMemAllocDevice(ze::context(), &desc, size, alignment, ze::device(), &pointer);
  if (result == ZE_RESULT_SUCCESS) zeMemFree(ze::context(), pointer);
  return result;
}

ze_result_t allocate_on_host(std::size_t size, const void* next = nullptr) {
  const ze_host_mem_alloc_desc_t desc{ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC, next};
  void* pointer = nullptr;
  return zeMemAllocHost(ze::context(), &desc, size, 0, &pointer);
}

ze_result_t allocate_relaxed(std::size_t size, ze_relaxed_allocation_limits_exp_flags_t flags) {
  const ze_relaxed_allocation_limits_exp_desc_t relaxed{
      ZE_STRUCTURE_TYPE_RELAXED_ALLOCATION_LIMITS_EXP_DESC, nullptr, flags};
  return allocate(size, 0, &relaxed);
}

std::uint64_t largest_allocation() {
  ze_device_properties_t properties{ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES};
  zeDeviceGetProperties(ze::device(), &properties);
  return properties.maxMemAllocSize;
}

void add_allocations(Questions& questions) {
  for (const std::size_t alignment : {0UL, 1UL, 64UL, 1UL << 16U, 1UL << 21U}) {
    questions.legal(fmt::format("ze allocate aligned to {}", alignment),
                    [=] { return allocate(100, alignment); });
  }
  questions.mistake("ze allocate aligned to 3", [] { return allocate(100, 3); });
  questions.mistake("ze allocate 0 bytes", [] { return allocate(0); });
  questions.mistake("ze allocate 0 bytes on the host", [] { return allocate_on_host(0); });
  questions.mistake("ze allocate with unknown flags",
                    [] { return allocate(64, 0, nullptr, 0x80); });
  questions.mistake("ze allocate with an unknown structure",
                    [] { return allocate(64, 0, &ze::kUnknownStructure); });
  questions.mistake("ze allocate on the host with an unknown structure",
                    [] { return allocate_on_host(64, &ze::kUnknownStructure); });
  questions.legal("ze allocate past the limit", [] { return allocate(largest_allocation() + 1); });
  questions.legal("ze allocate past the limit on the host",
                  [] { return allocate_on_host(largest_allocation() + 1); });
  questions.legal("ze allocate a little, relaxed", [] { return allocate_relaxed(64, 1); });
  questions.legal("ze allocate 1 TiB, relaxed", [] { return allocate_relaxed(1UL << 40U, 1); });
  questions.mistake("ze allocate relaxed with no flag", [] { return allocate_relaxed(64, 0); });
  questions.legal("ze allocate with a hint of compression", [] {
    const ze_memory_compression_hints_ext_desc_t hint{
        ZE_STRUCTURE_TYPE_MEMORY_COMPRESSION_HINTS_EXT_DESC, nullptr,
        ZE_MEMORY_COMPRESSION_HINTS_EXT_FLAG_UNCOMPRESSED};
    return allocate(64, 0, &hint);
  });
  for (const ze_external_memory_type_flags_t type :
       {ZE_EXTERNAL_MEMORY_TYPE_FLAG_DMA_BUF, ZE_EXTERNAL_MEMORY_TYPE_FLAG_OPAQUE_FD}) {
    questions.legal(fmt::format("ze allocate for export as {}", type), [=] {
      const ze_external_memory_export_desc_t desc{ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_EXPORT_DESC,
                                                  nullptr, type};
      return allocate(64, 0, &desc);
    });
  }
  questions.mistake("ze allocate with no place for the pointer", [] {
    const ze_host_mem_alloc_desc_t desc{ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};
    return zeMemAllocHost(ze::context(), &desc, 64, 0, nullptr);
  });
}

Answer properties_of(const void* pointer) {
  ze_memory_allocation_properties_t properties{ZE_STRUCTURE_TYPE_MEMORY_ALLOCATION_PROPERTIES};
  ze_device_handle_t device = nullptr;
  return {zeMemGetAllocProperties(ze::context(), pointer, &properties, &device),
          properties.type + 0U, device != nullptr};
}

Answer range_of(char* base, std::size_t offset) {
  void* found = nullptr;
  std::size_t size = 0;
  return {zeMemGetAddressRange(ze::context(), base + offset, &found, &size), found == base, size};
}

void add_pointer_queries(Questions& questions) {
  const std::pair<const char*, char* (*)()> places[] = {
      {"device", [] { return ze::device_memory(100); }},
      {"host", [] { return ze::host_memory(100); }},
      {"shared", [] { return ze::shared_memory(100); }},
      {"another context's", [] { return ze::device_memory(100, ze::other_context()); }},
      {"the program's", ze::own_memory}};
  for (const auto& [place, make] : places) {
    questions.legal(fmt::format("ze properties of {} memory", place),
                    [make = make] { return properties_of(make()); });
    questions.legal(fmt::format("ze properties inside {} memory", place),
                    [make = make] { return properties_of(make() + 99); });
    questions.legal(fmt::format("ze range of {} memory", place),
                    [make = make] { return range_of(make(), 50); });
    questions.legal(fmt::format("ze page size of {} memory", place), [make = make] {
      ze_memory_allocation_properties_t properties{ZE_STRUCTURE_TYPE_MEMORY_ALLOCATION_PROPERTIES};
      zeMemGetAllocProperties(ze::context(), make(), &properties, nullptr);
      return properties.pageSize;
    });
  }
  questions.mistake("ze properties of a null pointer", [] { return properties_of(nullptr); });
  questions.legal("ze properties past the end",
                  [] { return properties_of(ze::shared_memory(100) + 100); });
  questions.legal("ze properties of a module's variable", [] {
    void* variable = nullptr;
    zeModuleGetGlobalPointer(ze::module(), "bias", nullptr, &variable);
    return properties_of(variable);
  });
  questions.legal("ze resident device memory", [] {
    return zeContextMakeMemoryResident(ze::context(), ze::device(), ze::device_memory(), 64);
  });
  questions.legal("ze make the program's memory resident", [] {
    return zeContextMakeMemoryResident(ze::context(), ze::device(), ze::own_memory(), 64);
  });
  questions.legal("ze system barrier",
                  [] { return zeContextSystemBarrier(ze::context(), ze::device()); });
}

void add_frees(Questions& questions) {
  const auto free = [](void* pointer) { return zeMemFree(ze::context(), pointer); };
  questions.mistake("ze free null", [=] { return free(nullptr); });
  questions.mistake("ze free the program's memory", [=] { return free(ze::own_memory()); });
  questions.mistake("ze free from inside", [=] {
    char* const memory = ze::shared_memory();
    return Answer{free(memory + 64), properties_of(memory)};
  });
  questions.mistake("ze free twice", [=] {
    char* const memory = ze::shared_memory();
    return Answer{free(memory), free(memory)};
  });
  questions.mistake("ze free in another context",
                    [=] { return free(ze::device_memory(64, ze::other_context())); });
  for (const ze_driver_memory_free_policy_ext_flags_t policy : {0U, 1U, 2U}) {
    questions.legal(fmt::format("ze free with policy {}", policy), [=] {
      const ze_memory_free_ext_desc_t desc{ZE_STRUCTURE_TYPE_MEMORY_FREE_EXT_DESC, nullptr, policy};
      return zeMemFreeExt(ze::context(), &desc, ze::device_memory());
    });
  }
}

void add_imported_pointers(Questions& questions) {
  const auto import = [](void* pointer, std::size_t size) {
    return ze::extension<ze_result_t(ze_driver_handle_t, void*, std::size_t)>(
        "zexDriverImportExternalPointer")(ze::driver(), pointer, size);
  };
  const auto release = [](void* pointer) {
    return ze::extension<ze_result_t(ze_driver_handle_t, void*)>("zexDriverReleaseImportedPointer")(
        ze::driver(), pointer);
  };
  const auto base_of = [](void* pointer) {
    void* base = nullptr;
    return Answer{ze::extension<ze_result_t(ze_driver_handle_t, void*, void**)>(
                      "zexDriverGetHostPointerBaseAddress")(ze::driver(), pointer, &base),
                  base == ze::own_memory()};
  };
  char* const own = ze::own_memory();
  questions.legal("ze import a pointer", [=] {
    return Answer{import(own, 256), base_of(own + 9), properties_of(own), release(own),
                  base_of(own)};
  });
  questions.legal("ze import a pointer and fill it", [=] {
    return Answer{import(own, 256),
                  zeCommandListAppendMemoryFill(ze::list(), own, "a", 1, 256, nullptr, 0, nullptr),
                  release(own)};
  });
  questions.legal("ze import a part again",
                  [=] { return Answer{import(own, 256), import(own + 8, 8), release(own)}; });
  questions.mistake("ze import more of the same",
                    [=] { return Answer{import(own, 256), import(own, 512), release(own)}; });
  questions.mistake("ze import across the start", [=] {
    return Answer{import(own + 64, 64), import(own, 96), release(own + 64)};
  });
  questions.mistake("ze import null", [=] { return import(nullptr, 8); });
  questions.mistake("ze release what was not imported", [=] { return release(own); });
}

ze_result_t create_physical(std::size_t size, ze_physical_mem_handle_t* handle) {
  ze_physical_mem_desc_t desc{ZE_STRUCTURE_TYPE_PHYSICAL_MEM_DESC, nullptr, 0, size};
  return zePhysicalMemCreate(ze::context(), ze::device(), &desc, handle);
}

void add_reservations(Questions& questions) {
  for (const std::size_t size : {std::size_t{1}, kPage}) {
    questions.legal(fmt::format("ze page size for {} bytes", size), [=] {
      std::size_t page = 0;
      return Answer{zeVirtualMemQueryPageSize(ze::context(), ze::device(), size, &page), page};
    });
  }
  const auto reserve = [](std::size_t size) {
    void* start = nullptr;
    return zeVirtualMemReserve(ze::context(), nullptr, size, &start);
  };
  questions.legal("ze reserve a page", [=] { return reserve(kPage); });
  questions.mistake("ze reserve 1000 bytes", [=] { return reserve(1000); });
  questions.mistake("ze reserve 0 bytes", [=] { return reserve(0); });
  questions.mistake("ze physical memory of 1000 bytes", [] {
    ze_physical_mem_handle_t physical = nullptr;
    return create_physical(1000, &physical);
  });
  const auto map = [](std::size_t size, int times) {
    void* start = nullptr;
    ze_physical_mem_handle_t physical = nullptr;
    Answer answer{zeVirtualMemReserve(ze::context(), nullptr, kPage, &start),
                  create_physical(kPage, &physical)};
    for (int i = 0; i < times; ++i) {
      answer.add(zeVirtualMemMap(ze::context(), start, size, physical, 0,
                                 ZE_MEMORY_ACCESS_ATTRIBUTE_READWRITE));
    }
    return Answer{answer, properties_of(start)};
  };
  questions.legal("ze map a page", [=] { return map(kPage, 1); });
  questions.mistake("ze map a page twice", [=] { return map(kPage, 2); });
  questions.mistake("ze map more than is reserved", [=] { return map(2 * kPage, 1); });
}

ze_result_t create_image(ze_image_format_layout_t layout, ze_image_format_type_t type,
                         std::uint64_t width = 16, ze_image_flags_t flags = 0) {
  const ze_image_desc_t desc{
      .stype = ZE_STRUCTURE_TYPE_IMAGE_DESC,
      .flags = flags,
      .type = ZE_IMAGE_TYPE_2D,
      .format = {layout, type, ZE_IMAGE_FORMAT_SWIZZLE_R, ZE_IMAGE_FORMAT_SWIZZLE_G,
                 ZE_IMAGE_FORMAT_SWIZZLE_B, ZE_IMAGE_FORMAT_SWIZZLE_A},
      .width = width,
      .height = 16,
      .depth = 1};
  ze_image_handle_t image = nullptr;
  return zeImageCreate(ze::context(), ze::device(), &desc, &image);
}

void add_images(Questions& questions) {
  const std::pair<const char*, ze_image_format_layout_t> layouts[] = {
      {"8", ZE_IMAGE_FORMAT_LAYOUT_8},
      {"32", ZE_IMAGE_FORMAT_LAYOUT_32},
      {"16-16", ZE_IMAGE_FORMAT_LAYOUT_16_16},
      {"8-8-8-8", ZE_IMAGE_FORMAT_LAYOUT_8_8_8_8},
      {"32-32-32-32", ZE_IMAGE_FORMAT_LAYOUT_32_32_32_32},
      {"10-10-10-2", ZE_IMAGE_FORMAT_LAYOUT_10_10_10_2}};
  const std::pair<const char*, ze_image_format_type_t> types[] = {
      {"uint", ZE_IMAGE_FORMAT_TYPE_UINT},
      {"sint", ZE_IMAGE_FORMAT_TYPE_SINT},
      {"unorm", ZE_IMAGE_FORMAT_TYPE_UNORM},
      {"float", ZE_IMAGE_FORMAT_TYPE_FLOAT}};
  for (const auto& layout : layouts) {
    for (const auto& type : types) {
      questions.legal(fmt::format("ze image of {} {}", layout.first, type.first),
                      [=] { return create_image(layout.second, type.second); });
    }
  }
  questions.mistake("ze image with unknown flags", [] {
    return create_image(ZE_IMAGE_FORMAT_LAYOUT_8, ZE_IMAGE_FORMAT_TYPE_UINT, 16, 0x40);
  });
  const auto sampler_of = [](int addressing, int filter) {
    return [=] {
      const ze_sampler_desc_t desc{ZE_STRUCTURE_TYPE_SAMPLER_DESC, nullptr,
                                   static_cast<ze_sampler_address_mode_t>(addressing),
                                   static_cast<ze_sampler_filter_mode_t>(filter)};
      ze_sampler_handle_t sampler = nullptr;
      return zeSamplerCreate(ze::context(), ze::device(), &desc, &sampler);
    };
  };
  questions.legal("ze sampler", sampler_of(0, 0));
  questions.mistake("ze sampler with unknown addressing", sampler_of(9, 0));
  questions.mistake("ze sampler with an unknown filter", sampler_of(0, 9));
}

}  // namespace

void add_level_zero_memory(Questions& questions) {
  for (const auto add : {add_allocations, add_pointer_queries, add_frees, add_imported_pointers,
                         add_reservations, add_images}) {
    add(questions);
  }
}

}  // namespace mockdriver::intel_test
