// Modules, kernels, launches and mutable command lists.

#include <array>
#include <numeric>

#include "tests/level_zero/session.h"

namespace mockdriver::level_zero_test {
namespace {

class Kernels : public LevelZeroTest {
 protected:
  /// Sets the first argument to `data`.
  ze_kernel_handle_t on_data(ze_kernel_handle_t kernel) {
    const int* pointer = data.data();
    EXPECT_OK(zeKernelSetArgumentValue(kernel, 0, sizeof(void*), &pointer));
    return kernel;
  }

  static std::string take_text(ze_module_build_log_handle_t log) {
    std::size_t size = 0;
    EXPECT_OK(zeModuleBuildLogGetString(log, &size, nullptr));
    std::string text(size, '?');
    EXPECT_OK(zeModuleBuildLogGetString(log, &size, text.data()));
    EXPECT_OK(zeModuleBuildLogDestroy(log));
    return text;
  }

  std::pair<ze_result_t, std::string> failed_build(ze_module_format_t format,
                                                   const std::vector<std::uint8_t>& code) {
    const ze_module_desc_t desc{ZE_STRUCTURE_TYPE_MODULE_DESC, nullptr, format, code.size(),
                                code.data()};
    ze_module_handle_t module = nullptr;
    ze_module_build_log_handle_t log = nullptr;
    const ze_result_t result = zeModuleCreate(context, device, &desc, &module, &log);
    EXPECT_EQ(module, nullptr);
    return {result, take_text(log)};
  }

  const std::span<int> data = make_ints();
  ze_command_list_handle_t blocking = make_immediate(0, ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS);
};

TEST_F(Kernels, AKernelOfAnotherContextIsReportedAndRuns) {
  auto* kernel = make_kernel("add", data, 3);
  launch(blocking, kernel, 4);
  EXPECT_THAT(driver.take_findings(), IsEmpty());
  context = make_context();
  launch(make_immediate(0, ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS), kernel, 4);
  EXPECT_THAT(
      driver.take_findings(),
      ElementsAre(IsFinding("invalid_usage", "kernel#1 belongs to context#1, not to context#2"),
                  IsFinding("invalid_usage", "memory#1 belongs to context#1, not to context#2")));
  EXPECT_THAT(data, Each(6));
}

TEST_F(Kernels, AValueThatIsTooLongIsReportedAndItsFirstBytesCount) {
  auto* kernel = make_kernel("add", data, 1);
  const std::array amounts{3, 100};
  EXPECT_TOLERATED(zeKernelSetArgumentValue(kernel, 1, sizeof amounts, amounts.data()),
                   "has 4 bytes, not 8");
  launch(blocking, kernel, 4);
  EXPECT_THAT(data, Each(3));
}

TEST_F(Kernels, ALaunchKeepsTheArgumentsThatItWasAppendedWith) {
  auto* list = make_list(ZE_COMMAND_LIST_FLAG_IN_ORDER);
  auto* kernel = make_kernel("add", data, 1);
  launch(list, kernel, 4);
  const int amount = 10;
  EXPECT_OK(zeKernelSetArgumentValue(kernel, 1, sizeof amount, &amount));
  EXPECT_OK(zeKernelSetGlobalOffsetExp(kernel, 2, 0, 0));
  EXPECT_OK(zeKernelSetGroupSize(kernel, 2, 1, 1));
  launch(list, kernel, 1);
  launch(list, kernel, 0);
  // A null value is zero.
  EXPECT_OK(zeKernelSetArgumentValue(kernel, 1, sizeof amount, nullptr));
  launch(list, kernel, 1);
  run(list);
  EXPECT_THAT(data, ElementsAre(1, 1, 11, 11));
}

TEST_F(Kernels, GroupsShareLocalMemory) {
  std::iota(data.begin(), data.end(), 1);
  auto* kernel = on_data(make_kernel("reverse"));
  EXPECT_OK(zeKernelSetArgumentValue(kernel, 1, 2 * sizeof(int), nullptr));
  EXPECT_OK(zeKernelSetGroupSize(kernel, 2, 1, 1));
  launch(blocking, kernel, 2);
  EXPECT_THAT(data, ElementsAre(2, 1, 4, 3));

  EXPECT_OK(zeKernelSetArgumentValue(kernel, 1, SIZE_MAX, nullptr));
  const ze_group_count_t one{1, 1, 1};
  EXPECT_EQ(zeCommandListAppendLaunchKernel(blocking, kernel, &one, nullptr, 0, nullptr),
            ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY);
}

TEST_F(Kernels, IndirectLaunchesReadTheirSizeAsTheyStart) {
  auto* list = make_list(ZE_COMMAND_LIST_FLAG_IN_ORDER);
  const auto sizes = make_ints(6), count = make_ints(1);
  const auto* groups = reinterpret_cast<const ze_group_count_t*>(sizes.data());
  std::array kernels{make_kernel("add", data, 1), make_kernel("add", data, 100)};
  fill(list, sizes, 1);
  fill(list, sizes.first(1), 3);
  fill(list, count, 1);
  EXPECT_OK(zeCommandListAppendLaunchKernelIndirect(list, kernels[0], groups, nullptr, 0, nullptr));
  EXPECT_OK(zeCommandListAppendLaunchMultipleKernelsIndirect(
      list, 2, kernels.data(), reinterpret_cast<const std::uint32_t*>(count.data()), groups,
      nullptr, 0, nullptr));
  run(list);
  EXPECT_THAT(data, ElementsAre(2, 2, 2, 0));
}

TEST_F(Kernels, PropertiesComeFromTheCode) {
  auto* kernel = make_kernel("fixed");
  ze_kernel_preferred_group_size_properties_t preferred{
      ZE_STRUCTURE_TYPE_KERNEL_PREFERRED_GROUP_SIZE_PROPERTIES};
  ze_kernel_properties_t properties{ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES, &preferred};
  EXPECT_OK(zeKernelGetProperties(kernel, &properties));
  EXPECT_EQ(properties.numKernelArgs, 1U);
  EXPECT_EQ(properties.requiredGroupSizeY, 2U);
  EXPECT_EQ(preferred.preferredMultiple, properties.maxSubgroupSize);

  std::array<char, 64> text{};
  std::size_t size = 0;
  EXPECT_OK(zeKernelGetName(kernel, &size, nullptr));
  EXPECT_EQ(size, sizeof "fixed");
  EXPECT_OK(zeKernelGetName(kernel, &(size = 4), text.data()));
  EXPECT_STREQ(text.data(), "fix");
  std::uint32_t length = text.size();
  char* start = text.data();
  EXPECT_OK(zeKernelGetSourceAttributes(kernel, &length, &start));
  EXPECT_THAT(start, HasSubstr("reqd_work_group_size"));

  std::uint32_t x = 0, y = 0, z = 0;
  EXPECT_OK(zeKernelSuggestGroupSize(make_kernel("add"), 1000, 30, 7, &x, &y, &z));
  EXPECT_EQ(1000 % x + 30 % y + 7 % z, 0U);
  EXPECT_GT(x * y * z, 1U);
  EXPECT_INVALID(zeKernelSetGroupSize(kernel, 8, 1, 1), INVALID_GROUP_SIZE_DIMENSION, "4 x 2 x 1");
  EXPECT_OK(zeKernelSetGroupSize(kernel, 4, 2, 1));
}

TEST_F(Kernels, TheLargestGroupThatTheDeviceReportsRuns) {
  ze_device_compute_properties_t compute{ZE_STRUCTURE_TYPE_DEVICE_COMPUTE_PROPERTIES};
  ASSERT_OK(zeDeviceGetComputeProperties(device, &compute));
  const auto wide = make_ints(compute.maxTotalGroupSize);
  auto* kernel = make_kernel("add", wide, 1);
  EXPECT_OK(zeKernelSetGroupSize(kernel, compute.maxTotalGroupSize, 1, 1));
  launch(blocking, kernel, 1);
  EXPECT_THAT(wide, Each(1));
}

TEST_F(Kernels, EachModuleHasItsOwnVariables) {
  auto *module = make_module(), *other = make_module();
  auto* kernel = make_kernel("add_to_total", module);
  const int amount = 2;
  EXPECT_OK(zeKernelSetArgumentValue(kernel, 0, sizeof amount, &amount));
  launch(blocking, kernel, 1);
  for (const auto& [owner, expected] : {std::pair(module, 42), std::pair(other, 40)}) {
    void* total = nullptr;
    std::size_t size = 0;
    ASSERT_OK(zeModuleGetGlobalPointer(owner, "total", &size, &total));
    copy(blocking, data, {static_cast<int*>(total), size / sizeof(int)});
    EXPECT_THAT(data, ElementsAre(expected, 0, 0, 0));
  }
  EXPECT_EQ(zeModuleGetGlobalPointer(module, "none", nullptr, nullptr),
            ZE_RESULT_ERROR_UNSUPPORTED_FEATURE);
}

TEST_F(Kernels, ANativeBinaryKeepsItsSpecialization) {
  const std::uint32_t id = 7;
  const int value = 99;
  const void* values = &value;
  const ze_module_constants_t constants{1, &id, &values};
  auto* module = make_module("kernels", &constants);
  std::size_t size = 0;
  EXPECT_OK(zeModuleGetNativeBinary(module, &size, nullptr));
  std::vector<std::uint8_t> binary(size);
  EXPECT_OK(zeModuleGetNativeBinary(module, &size, binary.data()));
  auto* loaded = make_module(
      {ZE_STRUCTURE_TYPE_MODULE_DESC, nullptr, ZE_MODULE_FORMAT_NATIVE, size, binary.data()});
  launch(blocking, on_data(make_kernel("constant_seven", loaded)), 1);
  EXPECT_EQ(data[0], 99);
  launch(blocking, on_data(make_kernel("constant_seven")), 1);
  EXPECT_EQ(data[0], 1);
}

TEST_F(Kernels, ImportsAreResolvedByADynamicLink) {
  std::array modules{make_module("importer"), make_module("exporter")};
  ze_module_properties_t properties{ZE_STRUCTURE_TYPE_MODULE_PROPERTIES};
  EXPECT_OK(zeModuleGetProperties(modules[0], &properties));
  EXPECT_EQ(properties.flags, ZE_MODULE_PROPERTY_FLAG_IMPORTS);
  std::uint32_t count = 1;
  const char* name = nullptr;
  EXPECT_OK(zeModuleGetKernelNames(modules[0], &count, &name));
  const ze_kernel_desc_t desc{ZE_STRUCTURE_TYPE_KERNEL_DESC, nullptr, 0, name};
  ze_kernel_handle_t kernel = nullptr;
  EXPECT_INVALID(zeKernelCreate(modules[0], &desc, &kernel), INVALID_MODULE_UNLINKED, "'triple'");

  ze_module_build_log_handle_t log = nullptr;
  EXPECT_EQ(zeModuleDynamicLink(1, modules.data(), &log), ZE_RESULT_ERROR_MODULE_LINK_FAILURE);
  EXPECT_THAT(take_text(log), HasSubstr("triple"));
  EXPECT_OK(zeModuleDynamicLink(2, modules.data(), nullptr));
  data[0] = 2;
  launch(blocking, on_data(make_kernel(name, modules[0])), 1);
  EXPECT_EQ(data[0], 6);
}

TEST_F(Kernels, AProgramLinksSeveralModulesAsItIsCreated) {
  const auto importer = spirv("importer"), exporter = spirv("exporter");
  const std::array sizes{importer.size(), exporter.size()};
  std::array inputs{importer.data(), exporter.data()};
  const ze_module_program_exp_desc_t parts{ZE_STRUCTURE_TYPE_MODULE_PROGRAM_EXP_DESC, nullptr, 2,
                                           sizes.data(), inputs.data()};
  data[0] = 2;
  auto* module = make_module({ZE_STRUCTURE_TYPE_MODULE_DESC, &parts});
  launch(blocking, on_data(make_kernel("use_triple", module)), 1);
  EXPECT_EQ(data[0], 6);
}

TEST_F(Kernels, TheGroupsOfACooperativeLaunchRunSideBySide) {
  auto* kernel = on_data(make_kernel("wait_for_last"));
  std::uint32_t most = 0;
  EXPECT_OK(zeKernelSuggestMaxCooperativeGroupCount(kernel, &most));
  EXPECT_EQ(most, 64U);
  const ze_group_count_t groups{3, 1, 1};
  EXPECT_OK(
      zeCommandListAppendLaunchCooperativeKernel(blocking, kernel, &groups, nullptr, 0, nullptr));
  EXPECT_THAT(data, ElementsAre(3, 3, 3, 3));
}

TEST_F(Kernels, AFailedBuildGivesALog) {
  using ::testing::Pair;
  using ::testing::SizeIs;
  auto code = spirv("kernels");
  EXPECT_THAT(failed_build(ZE_MODULE_FORMAT_NATIVE, code),
              Pair(ZE_RESULT_ERROR_MODULE_BUILD_FAILURE, SizeIs(::testing::Gt(1U))));
  driver.add_rules("[[rule]]\nfail_build = 'out of registers'\nnth = 1");
  EXPECT_THAT(failed_build(ZE_MODULE_FORMAT_IL_SPIRV, code),
              Pair(ZE_RESULT_ERROR_MODULE_BUILD_FAILURE, HasSubstr("out of registers")));
  code.resize(code.size() / 2 + 1);
  EXPECT_THAT(failed_build(ZE_MODULE_FORMAT_IL_SPIRV, code),
              Pair(ZE_RESULT_ERROR_MODULE_BUILD_FAILURE, SizeIs(::testing::Gt(1U))));
}

TEST_F(Kernels, BadArgumentsAndLaunchesAreRefused) {
  auto* kernel = on_data(make_kernel("add"));
  const ze_group_count_t one{1, 1, 1};
  const std::uint64_t wide = 0;
  EXPECT_INVALID(zeKernelSetArgumentValue(kernel, 2, 4, &wide), INVALID_ARGUMENT, "index 2");
  EXPECT_INVALID(zeKernelSetGroupSize(kernel, 0, 1, 1), INVALID_ARGUMENT, "1 to 1024");
  EXPECT_INVALID(zeKernelSetGroupSize(kernel, 1024, 2, 1), INVALID_GROUP_SIZE_DIMENSION,
                 "1 to 1024");
  EXPECT_TOLERATED(zeCommandListAppendLaunchKernel(blocking, kernel, &one, nullptr, 0, nullptr),
                   "argument 1 of 'add' has not been set");
  EXPECT_TOLERATED(zeKernelSetArgumentValue(kernel, 1, 2, &wide), "not 2");
  const std::array<int*, 2> twice{data.data()};
  EXPECT_TOLERATED(zeKernelSetArgumentValue(kernel, 0, 16, twice.data()), "not 16");
  EXPECT_INVALID(
      zeCommandListAppendLaunchKernel(make_list(0, kCopyGroup), kernel, &one, nullptr, 0, nullptr),
      INVALID_COMMAND_LIST_TYPE, "only copies");
  const ze_kernel_desc_t desc{ZE_STRUCTURE_TYPE_KERNEL_DESC, nullptr, 0, "none"};
  EXPECT_EQ(zeKernelCreate(make_module(), &desc, &kernel), ZE_RESULT_ERROR_INVALID_KERNEL_NAME);

  launch(blocking, make_kernel("add", data, 1), 5);
  EXPECT_THAT(driver.take_findings(), ElementsAre(IsFinding("out_of_bounds", "add")));
}

class MutableList : public Kernels {
 protected:
  std::uint64_t next_id(ze_mutable_command_exp_flags_t flags,
                        std::vector<ze_kernel_handle_t> kernels = {}) {
    const ze_mutable_command_id_exp_desc_t desc{ZE_STRUCTURE_TYPE_MUTABLE_COMMAND_ID_EXP_DESC,
                                                nullptr, flags};
    std::uint64_t id = 0;
    EXPECT_OK(NEWER(zeCommandListGetNextCommandIdWithKernelsExp)(
        list, &desc, static_cast<std::uint32_t>(kernels.size()), kernels.data(), &id));
    return id;
  }

  ze_result_t update(const void* changes) {
    const ze_mutable_commands_exp_desc_t desc{ZE_STRUCTURE_TYPE_MUTABLE_COMMANDS_EXP_DESC, changes};
    return NEWER(zeCommandListUpdateMutableCommandsExp)(list, &desc);
  }

  template <typename T>
  static ze_mutable_kernel_argument_exp_desc_t argument(std::uint64_t id, std::uint32_t index,
                                                        const T& value,
                                                        const void* next = nullptr) {
    return {ZE_STRUCTURE_TYPE_MUTABLE_KERNEL_ARGUMENT_EXP_DESC,
            next,
            id,
            index,
            sizeof(std::array<T, 1>),
            &value};
  }

  const ze_mutable_command_list_exp_desc_t is_mutable{
      ZE_STRUCTURE_TYPE_MUTABLE_COMMAND_LIST_EXP_DESC};
  ze_command_list_handle_t list = make_list(0, 0, &is_mutable);
};

TEST_F(MutableList, ArgumentsAndSizesChange) {
  const auto first = make_ints();
  const std::uint64_t id = next_id(0);
  launch(list, make_kernel("add", first, 1), 4);
  run(list);
  EXPECT_THAT(first, Each(1));
  EXPECT_OK(zeMemFree(context, give_up(first.data())));

  const ze_group_count_t one{1, 1, 1};
  const ze_mutable_group_count_exp_desc_t count{ZE_STRUCTURE_TYPE_MUTABLE_GROUP_COUNT_EXP_DESC,
                                                nullptr, id, &one};
  const ze_mutable_group_size_exp_desc_t size{
      ZE_STRUCTURE_TYPE_MUTABLE_GROUP_SIZE_EXP_DESC, &count, id, 2, 1, 1};
  const ze_mutable_global_offset_exp_desc_t offset{ZE_STRUCTURE_TYPE_MUTABLE_GLOBAL_OFFSET_EXP_DESC,
                                                   &size, id, 1};
  const int* pointer = data.data();
  const auto target = argument(id, 0, pointer);
  EXPECT_OK(update(&offset));
  EXPECT_OK(update(&target));
  EXPECT_INVALID(zeCommandQueueExecuteCommandLists(make_queue(), 1, &list, nullptr),
                 INVALID_ARGUMENT, "since it was updated");
  run(list);
  EXPECT_THAT(data, ElementsAre(0, 1, 1, 0));
}

TEST_F(MutableList, AFailedUpdateChangesNothing) {
  const std::uint64_t id = next_id(ZE_MUTABLE_COMMAND_EXP_FLAG_KERNEL_ARGUMENTS);
  launch(list, make_kernel("add", data, 1), 4);
  const int amount = 9;
  const ze_mutable_global_offset_exp_desc_t offset{ZE_STRUCTURE_TYPE_MUTABLE_GLOBAL_OFFSET_EXP_DESC,
                                                   nullptr, id};
  const auto then_forbidden = argument(id, 1, amount, &offset),
             unknown = argument(id + 1, 1, amount);
  EXPECT_INVALID(update(&then_forbidden), INVALID_ARGUMENT, "which lack 0x8");
  EXPECT_INVALID(update(&unknown), INVALID_ARGUMENT, "has the id 2");
  run(list);
  EXPECT_THAT(data, Each(1));
}

TEST_F(MutableList, TheKernelChangesToOneThatWasListed) {
  auto *add = make_kernel("add", data, 2), *multiply = make_kernel("multiply"),
       *other = make_kernel("add");
  std::uint64_t id = next_id(0x4f, {add, multiply});
  launch(list, add, 4);
  run(list);
  const auto change_to = NEWER(zeCommandListUpdateMutableCommandKernelsExp);
  EXPECT_INVALID(change_to(list, 1, &id, &other), INVALID_KERNEL_HANDLE, "not listed");
  EXPECT_OK(change_to(list, 1, &id, &multiply));
  EXPECT_TOLERATED(zeCommandListClose(list), "has not been set");
  const int factor = 7;
  const int* pointer = data.data();
  const auto second = argument(id, 1, factor), both = argument(id, 0, pointer, &second);
  EXPECT_OK(update(&both));
  run(list);
  EXPECT_THAT(data, Each(14));
}

TEST_F(MutableList, EventsChangeButNotWhileItRuns) {
  auto *old_gate = make_event(), *gate = make_event(), *old_done = make_event(),
       *done = make_event();
  const std::uint64_t id = next_id(0);
  launch(list, make_kernel("add", data, 1), 4, old_done, {old_gate});
  const auto change_waits = NEWER(zeCommandListUpdateMutableCommandWaitEventsExp);
  const auto change_signal = NEWER(zeCommandListUpdateMutableCommandSignalEventExp);
  EXPECT_INVALID(change_waits(list, id, 0, nullptr), INVALID_SIZE, "1 wait events");
  EXPECT_OK(change_waits(list, id, 1, &gate));
  EXPECT_OK(change_signal(list, id, done));
  execute(make_queue(), list);
  EXPECT_EQ(zeEventHostSynchronize(done, 1'000'000), ZE_RESULT_NOT_READY);
  EXPECT_OK(change_signal(list, id, old_done));
  EXPECT_THAT(driver.take_findings(), ElementsAre(IsFinding("destroy_in_flight", "updated")));
  EXPECT_OK(zeEventHostSignal(gate));
  EXPECT_OK(zeEventHostSynchronize(done, kForever));
  EXPECT_EQ(zeEventQueryStatus(old_done), ZE_RESULT_NOT_READY);
}

}  // namespace
}  // namespace mockdriver::level_zero_test
