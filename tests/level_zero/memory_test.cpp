// Allocations, copies, fills, virtual memory and images.

#include <algorithm>
#include <array>
#include <numeric>

#include "tests/level_zero/session.h"

namespace mockdriver::level_zero_test {
namespace {

constexpr ze_device_mem_alloc_desc_t kOnDevice{ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
constexpr ze_host_mem_alloc_desc_t kOnHost{ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};

class Memory : public LevelZeroTest {
 protected:
  std::pair<ze_memory_type_t, ze_device_handle_t> place_of(const void* pointer) {
    ze_memory_allocation_properties_t properties{ZE_STRUCTURE_TYPE_MEMORY_ALLOCATION_PROPERTIES};
    ze_device_handle_t owner = nullptr;
    EXPECT_OK(zeMemGetAllocProperties(context, pointer, &properties, &owner));
    return {properties.type, owner};
  }

  ze_result_t free_with(ze_driver_memory_free_policy_ext_flags_t policy, void* pointer) {
    const ze_memory_free_ext_desc_t desc{ZE_STRUCTURE_TYPE_MEMORY_FREE_EXT_DESC, nullptr, policy};
    return zeMemFreeExt(context, &desc, give_up(pointer));
  }

  ze_command_list_handle_t blocking = make_immediate(0, ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS);
};

TEST_F(Memory, QueriesFindAnAllocationFromAnyOfItsBytes) {
  void *host = nullptr, *local = nullptr, *shared = nullptr;
  ASSERT_OK(zeMemAllocHost(context, &kOnHost, 100, 0, &host));
  ASSERT_OK(zeMemAllocDevice(context, &kOnDevice, 100, 1 << 20, devices[1], &local));
  ASSERT_OK(zeMemAllocShared(context, &kOnDevice, &kOnHost, 1, 0, nullptr, &shared));
  char* const bytes = static_cast<char*>(local);
  EXPECT_EQ(reinterpret_cast<std::uintptr_t>(local) % (1 << 20), 0U);
  EXPECT_THAT(place_of(host), ::testing::Pair(ZE_MEMORY_TYPE_HOST, nullptr));
  EXPECT_THAT(place_of(bytes + 99), ::testing::Pair(ZE_MEMORY_TYPE_DEVICE, devices[1]));
  EXPECT_THAT(place_of(shared), ::testing::Pair(ZE_MEMORY_TYPE_SHARED, nullptr));
  EXPECT_EQ(place_of(bytes + 100).first, ZE_MEMORY_TYPE_UNKNOWN);
  EXPECT_EQ(place_of(&host).first, ZE_MEMORY_TYPE_UNKNOWN);

  void* base = nullptr;
  std::size_t size = 0;
  EXPECT_OK(zeMemGetAddressRange(context, bytes + 50, &base, &size));
  EXPECT_EQ(base, local);
  EXPECT_EQ(size, 100U);
  EXPECT_OK(zeMemGetAddressRange(context, local, nullptr, nullptr));
  EXPECT_OK(zeContextMakeMemoryResident(context, device, local, 100));
  EXPECT_OK(zeContextEvictMemory(context, device, local, 100));

  ze_memory_allocation_properties_t properties{ZE_STRUCTURE_TYPE_MEMORY_ALLOCATION_PROPERTIES};
  EXPECT_OK(zeMemGetAllocProperties(make_context(), local, &properties, nullptr));
  EXPECT_EQ(properties.type, ZE_MEMORY_TYPE_DEVICE);
  for (void* pointer : {host, local, shared}) EXPECT_OK(zeMemFree(context, pointer));
  EXPECT_EQ(place_of(local).first, ZE_MEMORY_TYPE_UNKNOWN);
}

TEST_F(Memory, EachDeviceHasItsOwn) {
  constexpr std::size_t kPiece = std::size_t{1} << 30U;
  std::vector<void*> pieces;
  const auto take_all_of = [&](ze_device_handle_t one) {
    std::size_t count = 0;
    for (void* piece = nullptr;
         zeMemAllocDevice(context, &kOnDevice, kPiece, 0, one, &piece) == ZE_RESULT_SUCCESS;
         ++count) {
      pieces.push_back(piece);
    }
    return count;
  };
  EXPECT_EQ(take_all_of(devices[0]), 12U);
  EXPECT_EQ(take_all_of(devices[1]), 12U);
  for (void* piece : pieces) EXPECT_OK(zeMemFree(context, piece));
}

TEST_F(Memory, LimitsAreAnswersAndNotFindings) {
  constexpr std::size_t kLimit = std::size_t{1} << 30U;
  void* pointer = nullptr;
  EXPECT_EQ(zeMemAllocDevice(context, &kOnDevice, kLimit + 1, 0, device, &pointer),
            ZE_RESULT_ERROR_UNSUPPORTED_SIZE);
  const ze_relaxed_allocation_limits_exp_desc_t relaxed{
      ZE_STRUCTURE_TYPE_RELAXED_ALLOCATION_LIMITS_EXP_DESC, nullptr,
      ZE_RELAXED_ALLOCATION_LIMITS_EXP_FLAG_MAX_SIZE};
  const ze_device_mem_alloc_desc_t large{ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC, &relaxed};
  EXPECT_EQ(zeMemAllocDevice(context, &large, SIZE_MAX, 0, device, &pointer),
            ZE_RESULT_ERROR_UNSUPPORTED_SIZE);
  ASSERT_OK(zeMemAllocDevice(context, &large, kLimit + 1, 0, device, &pointer));
  EXPECT_OK(zeMemFree(context, pointer));

  driver.add_rules("[[rule]]\nmemory_budget = '1KiB'");
  EXPECT_EQ(zeMemAllocHost(context, &kOnHost, 2048, 0, &pointer),
            ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY);
}

TEST_F(Memory, ABlockingFreeWaitsAndADeferredOneDoesNot) {
  auto* list = make_in_order();
  const auto first = make_ints(), second = make_ints(), results = make_ints(8);
  fill(list, first, 1);
  copy(list, results.first(4), first);
  EXPECT_OK(free_with(ZE_DRIVER_MEMORY_FREE_POLICY_EXT_FLAG_BLOCKING_FREE, first.data()));
  EXPECT_THAT(results.first(4), Each(1));

  fill(list, second, 2);
  copy(list, results.last(4), second);
  EXPECT_OK(free_with(ZE_DRIVER_MEMORY_FREE_POLICY_EXT_FLAG_DEFER_FREE, second.data()));
  EXPECT_THAT(results.last(4), Each(0));
  finish(list);
  EXPECT_THAT(results.last(4), Each(2));
}

TEST_F(Memory, MemoryThatAKernelReachesIndirectlyNeedsAFreePolicyToo) {
  auto* list = make_in_order();
  for (const std::uint32_t policy : {0U, 1U, 2U}) {
    const auto target = make_ints(), holder = make_ints();
    *reinterpret_cast<int**>(holder.data()) = target.data();
    auto* kernel = make_kernel("store_through");
    const int* pointer = holder.data();
    EXPECT_OK(zeKernelSetArgumentValue(kernel, 0, sizeof(void*), &pointer));
    launch(list, kernel, 1);
    EXPECT_OK(free_with(policy, target.data()));
    finish(list);
    EXPECT_EQ(driver.take_findings().size(), policy == 0 ? 1U : 0U);
  }
}

TEST_F(Memory, AFillCopiesItsPatternWhenItIsAppended) {
  auto* list = make_list();
  const auto data = make_ints(5);
  std::array pattern{1, 2};
  EXPECT_OK(
      zeCommandListAppendMemoryFill(list, data.data(), pattern.data(), 8, 16, nullptr, 0, nullptr));
  EXPECT_OK(
      zeCommandListAppendMemoryFill(list, data.data(), pattern.data(), 8, 0, nullptr, 0, nullptr));
  EXPECT_OK(zeCommandListAppendMemoryPrefetch(list, data.data(), 16));
  EXPECT_OK(
      zeCommandListAppendMemAdvise(list, device, data.data(), 16, ZE_MEMORY_ADVICE_BIAS_CACHED));
  pattern = {};
  run(list);
  EXPECT_THAT(data, ElementsAre(1, 2, 1, 2, 0));
}

TEST_F(Memory, AComputeGroupFillsWithAPatternOfAnyLength) {
  std::vector<int> pattern(1 << 16);
  std::iota(pattern.begin(), pattern.end(), 0);
  const auto data = make_ints(2 * pattern.size());
  EXPECT_OK(zeCommandListAppendMemoryFill(blocking, data.data(), pattern.data(),
                                          data.size_bytes() / 2, data.size_bytes(), nullptr, 0,
                                          nullptr));
  EXPECT_TRUE(std::ranges::equal(data.last(pattern.size()), pattern));
}

TEST_F(Memory, RegionsCopyRowsAndSlices) {
  std::array<char, 27> cube{};
  std::iota(cube.begin(), cube.end(), 0);
  std::array<char, 8> out{};
  ze_copy_region_t from{1, 1, 1, 2, 2, 2}, to{0, 0, 0, 2, 2, 2};
  EXPECT_OK(zeCommandListAppendMemoryCopyRegion(blocking, out.data(), &to, 2, 4, cube.data(), &from,
                                                3, 9, nullptr, 0, nullptr));
  EXPECT_THAT(out, ElementsAre(13, 14, 16, 17, 22, 23, 25, 26));

  // With a depth of 0 the slice pitches are ignored.
  from = {0, 1, 0, 2, 2, 0};
  to = {0, 2, 0, 2, 2, 0};
  EXPECT_OK(zeCommandListAppendMemoryCopyRegion(blocking, out.data(), &to, 2, 999, cube.data(),
                                                &from, 3, 999, nullptr, 0, nullptr));
  EXPECT_THAT(out, ElementsAre(13, 14, 16, 17, 3, 4, 6, 7));
}

TEST_F(Memory, RegionsMayInterleaveButNotOverlap) {
  std::array<char, 8> grid{1, 2, 0, 0, 3, 4, 0, 0};
  const ze_copy_region_t left{0, 0, 0, 2, 2, 0}, middle{1, 0, 0, 2, 2, 0}, right{2, 0, 0, 2, 2, 0};
  const auto copy_to = [&](const ze_copy_region_t& region) {
    return zeCommandListAppendMemoryCopyRegion(blocking, grid.data(), &region, 4, 0, grid.data(),
                                               &left, 4, 0, nullptr, 0, nullptr);
  };
  EXPECT_OK(copy_to(right));
  EXPECT_THAT(grid, ElementsAre(1, 2, 1, 2, 3, 4, 3, 4));
  EXPECT_THAT(driver, HasNoFindings());
  EXPECT_TOLERATED(copy_to(middle), "overlap");
}

class VirtualMemory : public Memory {
 protected:
  VirtualMemory() {
    EXPECT_OK(zeVirtualMemQueryPageSize(context, device, 1, &page));
    EXPECT_OK(zeVirtualMemReserve(context, nullptr, 3 * page, &base));
    own(base, [this](void* pointer) { return zeVirtualMemFree(context, pointer, 3 * page); });
    ze_physical_mem_desc_t desc{ZE_STRUCTURE_TYPE_PHYSICAL_MEM_DESC, nullptr, 0, 2 * page};
    EXPECT_OK(zePhysicalMemCreate(context, device, &desc, &physical));
    own(physical, [this](auto* handle) { return zePhysicalMemDestroy(context, handle); });
  }

  std::span<int> ints_at(std::size_t index) {
    return {reinterpret_cast<int*>(static_cast<char*>(base) + index * page), 4};
  }
  ze_result_t map(std::size_t index, std::size_t physical_page) {
    return zeVirtualMemMap(context, ints_at(index).data(), page, physical, physical_page * page,
                           ZE_MEMORY_ACCESS_ATTRIBUTE_READWRITE);
  }

  std::size_t page = 0;
  void* base = nullptr;
  ze_physical_mem_handle_t physical = nullptr;
};

TEST_F(VirtualMemory, DataStaysWithThePhysicalMemory) {
  const auto seen = make_ints();
  EXPECT_EQ(place_of(base).first, ZE_MEMORY_TYPE_UNKNOWN);
  ASSERT_OK(map(0, 1));
  EXPECT_THAT(place_of(base), ::testing::Pair(ZE_MEMORY_TYPE_DEVICE, device));
  fill(blocking, ints_at(0), 5);
  ASSERT_OK(map(2, 1));
  launch(blocking, make_kernel("add", ints_at(2), 1), 4);
  EXPECT_OK(zeVirtualMemUnmap(context, ints_at(2).data(), page));
  copy(blocking, seen, ints_at(0));
  EXPECT_THAT(seen, Each(6));

  EXPECT_OK(zeVirtualMemUnmap(context, base, page));
  ASSERT_OK(map(0, 0));
  copy(blocking, seen, ints_at(0));
  EXPECT_THAT(seen, Each(0));
}

TEST_F(VirtualMemory, AccessIsKeptForEachPage) {
  ASSERT_OK(map(0, 0));
  ASSERT_OK(map(1, 1));
  ze_memory_access_attribute_t access{};
  std::size_t size = 0;
  EXPECT_OK(zeVirtualMemGetAccessAttribute(context, base, 3 * page, &access, &size));
  EXPECT_EQ(std::pair(access, size), std::pair(ZE_MEMORY_ACCESS_ATTRIBUTE_READWRITE, 2 * page));
  EXPECT_OK(
      zeVirtualMemSetAccessAttribute(context, base, page, ZE_MEMORY_ACCESS_ATTRIBUTE_READONLY));
  EXPECT_OK(zeVirtualMemGetAccessAttribute(context, base, 3 * page, &access, &size));
  EXPECT_EQ(std::pair(access, size), std::pair(ZE_MEMORY_ACCESS_ATTRIBUTE_READONLY, page));
}

TEST_F(VirtualMemory, MisuseIsRefused) {
  ASSERT_OK(map(0, 0));
  EXPECT_INVALID(map(0, 1), INVALID_ARGUMENT, "already mapped");
  EXPECT_INVALID(map(1, 2), INVALID_ARGUMENT, "leave physical_mem#1");
  EXPECT_FINDING(map(3, 0), INVALID_ARGUMENT, "out_of_bounds", "virtual_mem#1");
  EXPECT_INVALID(zeVirtualMemUnmap(context, base, page - 1), UNSUPPORTED_SIZE, "page size");
  EXPECT_INVALID(zeVirtualMemUnmap(context, ints_at(0).data() + 1, page), UNSUPPORTED_ALIGNMENT,
                 "ptr");
  EXPECT_TOLERATED(zeVirtualMemUnmap(context, ints_at(1).data(), page), "not mapped");
  EXPECT_INVALID(zeVirtualMemFree(context, base, page), INVALID_ARGUMENT, "only a part");
  EXPECT_INVALID(zeMemFree(context, base), INVALID_ARGUMENT, "zeVirtualMemFree");

  auto* list = make_immediate();
  fill(list, ints_at(0), 1);
  EXPECT_OK(zeVirtualMemUnmap(context, base, page));
  EXPECT_THAT(driver.take_findings(), ElementsAre(IsFinding("destroy_in_flight", "unmapped")));
  finish(list);
}

class Images : public Memory {
 protected:
  static ze_image_desc_t describe(ze_image_type_t type, std::uint64_t width, std::uint32_t height,
                                  std::uint32_t depth = 0, std::uint32_t layers = 0) {
    const ze_image_format_t format{ZE_IMAGE_FORMAT_LAYOUT_32, ZE_IMAGE_FORMAT_TYPE_UINT,
                                   ZE_IMAGE_FORMAT_SWIZZLE_R, ZE_IMAGE_FORMAT_SWIZZLE_0,
                                   ZE_IMAGE_FORMAT_SWIZZLE_0, ZE_IMAGE_FORMAT_SWIZZLE_1};
    return {ZE_STRUCTURE_TYPE_IMAGE_DESC,
            nullptr,
            ZE_IMAGE_FLAG_KERNEL_WRITE,
            type,
            format,
            width,
            height,
            depth,
            layers};
  }

  /// Its `pixels` pixels count from 1.
  ze_image_handle_t make_image(const ze_image_desc_t& desc, std::size_t pixels) {
    ze_image_handle_t image = nullptr;
    EXPECT_OK(zeImageCreate(context, device, &desc, &image));
    std::vector<int> values(pixels);
    std::iota(values.begin(), values.end(), 1);
    EXPECT_OK(zeCommandListAppendImageCopyFromMemory(blocking, image, values.data(), nullptr,
                                                     nullptr, 0, nullptr));
    return own(image, zeImageDestroy);
  }

  std::vector<int> read(ze_image_handle_t image, std::size_t pixels,
                        const ze_image_region_t* region = nullptr) {
    std::vector<int> values(pixels);
    EXPECT_OK(zeCommandListAppendImageCopyToMemory(blocking, values.data(), image, region, nullptr,
                                                   0, nullptr));
    return values;
  }
};

TEST_F(Images, AViewSharesThePixelsForAsLongAsItsImageLives) {
  const ze_image_desc_t desc = describe(ZE_IMAGE_TYPE_2D, 2, 2);
  ze_image_handle_t image = make_image(desc, 4);
  ze_image_handle_t view = nullptr;
  ASSERT_OK(NEWER(zeImageViewCreateExt)(context, device, &desc, image, &view));
  EXPECT_THAT(read(view, 4), ElementsAre(1, 2, 3, 4));
  EXPECT_OK(zeImageDestroy(give_up(image)));
  EXPECT_INVALID(zeCommandListAppendImageCopyToMemory(blocking, make_ints().data(), view, nullptr,
                                                      nullptr, 0, nullptr),
                 INVALID_ARGUMENT, "lay in image#1, which is gone");
  EXPECT_OK(zeImageDestroy(view));
}

TEST_F(Images, RegionsAddressPixelsSlicesAndLayers) {
  const ze_image_region_t corner{1, 1, 1, 1, 1, 1}, second_row{0, 1, 0, 2, 1, 1};
  EXPECT_THAT(read(make_image(describe(ZE_IMAGE_TYPE_3D, 2, 2, 2), 8), 1, &corner), ElementsAre(8));
  EXPECT_THAT(read(make_image(describe(ZE_IMAGE_TYPE_2DARRAY, 2, 2, 0, 2), 8), 1, &corner),
              ElementsAre(8));
  EXPECT_THAT(read(make_image(describe(ZE_IMAGE_TYPE_1DARRAY, 2, 0, 0, 3), 6), 2, &second_row),
              ElementsAre(3, 4));
}

TEST_F(Images, CopiesGoBetweenImagesAndToPitchedMemory) {
  auto* wide = make_image(describe(ZE_IMAGE_TYPE_2D, 3, 2), 6);
  auto* square = make_image(describe(ZE_IMAGE_TYPE_2D, 2, 2), 4);
  const ze_image_region_t right{1, 0, 0, 2, 2, 1};
  EXPECT_OK(zeCommandListAppendImageCopyRegion(blocking, square, wide, nullptr, &right, nullptr, 0,
                                               nullptr));
  std::array<int, 6> out{};
  EXPECT_OK(zeCommandListAppendImageCopyToMemoryExt(blocking, out.data(), square, nullptr, 12, 0,
                                                    nullptr, 0, nullptr));
  EXPECT_THAT(out, ElementsAre(2, 3, 0, 5, 6, 0));

  EXPECT_INVALID(zeCommandListAppendImageCopy(blocking, square, wide, nullptr, 0, nullptr),
                 INVALID_ARGUMENT, "differ in size");
  EXPECT_INVALID(zeCommandListAppendImageCopy(blocking, wide, wide, nullptr, 0, nullptr),
                 OVERLAPPING_REGIONS, "overlap");
  EXPECT_FINDING(zeCommandListAppendImageCopyToMemory(blocking, out.data(), square, &right, nullptr,
                                                      0, nullptr),
                 INVALID_ARGUMENT, "out_of_bounds", "x = 3");
}

TEST_F(Images, KernelsReadThroughSamplersAndWrite) {
  auto* from = make_image(describe(ZE_IMAGE_TYPE_2D, 3, 1), 3);
  auto* to = make_image(describe(ZE_IMAGE_TYPE_2D, 3, 1), 3);
  auto* kernel = make_kernel("shift");
  for (const auto& [mode, past_the_edge] :
       {std::pair(ZE_SAMPLER_ADDRESS_MODE_CLAMP, 3),
        std::pair(ZE_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER, 0)}) {
    const ze_sampler_desc_t desc{ZE_STRUCTURE_TYPE_SAMPLER_DESC, nullptr, mode};
    ze_sampler_handle_t sampler = nullptr;
    ASSERT_OK(zeSamplerCreate(context, device, &desc, &sampler));
    own(sampler, zeSamplerDestroy);
    EXPECT_OK(zeKernelSetArgumentValue(kernel, 0, sizeof(void*), &from));
    EXPECT_OK(zeKernelSetArgumentValue(kernel, 1, sizeof(void*), &sampler));
    EXPECT_OK(zeKernelSetArgumentValue(kernel, 2, sizeof(void*), &to));
    launch(blocking, kernel, 3);
    EXPECT_THAT(read(to, 3), ElementsAre(2, 3, past_the_edge));
  }
  EXPECT_INVALID(zeKernelSetArgumentValue(kernel, 1, sizeof(void*), &to), INVALID_NULL_HANDLE,
                 "ze_sampler");

  auto* list = make_immediate();
  launch(list, kernel, 3);
  EXPECT_OK(zeImageDestroy(give_up(from)));
  finish(list);
  EXPECT_THAT(driver.take_findings(), ElementsAre(IsFinding("destroy_in_flight", "image#1")));
}

TEST_F(Images, UnknownFormatsAreAnAnswerAndBadSizesAFinding) {
  ze_image_handle_t image = nullptr;
  ze_image_desc_t desc = describe(ZE_IMAGE_TYPE_2D, 4, 0);
  EXPECT_INVALID(zeImageCreate(context, device, &desc, &image), UNSUPPORTED_SIZE, "height is 0");
  desc = describe(ZE_IMAGE_TYPE_3D, UINT64_MAX, 1, 1);
  EXPECT_INVALID(zeImageCreate(context, device, &desc, &image), UNSUPPORTED_SIZE, "width");
  desc.format.layout = ZE_IMAGE_FORMAT_LAYOUT_NV12;
  EXPECT_EQ(zeImageCreate(context, device, &desc, &image),
            ZE_RESULT_ERROR_UNSUPPORTED_IMAGE_FORMAT);
  ze_image_properties_t properties{ZE_STRUCTURE_TYPE_IMAGE_PROPERTIES, nullptr, 3};
  EXPECT_OK(zeImageGetProperties(device, &desc, &properties));
  EXPECT_EQ(properties.samplerFilterFlags, 0U);
}

}  // namespace
}  // namespace mockdriver::level_zero_test
