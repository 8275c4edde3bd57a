// IPC handles, external memory and imported pointers, within one process.

#include <sys/mman.h>
#include <unistd.h>

#include <array>

#include "tests/level_zero/session.h"

namespace mockdriver::level_zero_test {
namespace {

class Sharing : public LevelZeroTest {
 protected:
  ze_result_t allocate(const void* next, std::size_t size, void** memory) {
    const ze_device_mem_alloc_desc_t desc{ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC, next};
    return zeMemAllocDevice(context, &desc, size, 0, device, memory);
  }
  ze_result_t import(int descriptor, std::size_t size, void** memory) {
    const ze_external_memory_import_fd_t from{ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMPORT_FD, nullptr,
                                              ZE_EXTERNAL_MEMORY_TYPE_FLAG_DMA_BUF, descriptor};
    return allocate(&from, size, memory);
  }
  static std::span<int> ints_at(void* memory) { return {static_cast<int*>(memory), 4}; }

  ze_command_list_handle_t blocking = make_immediate(0, ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS);
  const std::span<int> seen = make_ints();
};

TEST_F(Sharing, AHandleKeepsWhatWasWrittenAndWorksAsADescriptor) {
  void *owned = nullptr, *opened = nullptr;
  ASSERT_OK(allocate(nullptr, 16, &owned));
  fill(blocking, ints_at(owned), 5);
  ze_ipc_mem_handle_t handle{};
  ASSERT_OK(zeMemGetIpcHandle(context, owned, &handle));
  // As MPI does, which sends only the descriptor.
  const int received = dup(*reinterpret_cast<int*>(handle.data));
  *reinterpret_cast<int*>((handle = {}).data) = received;
  ASSERT_OK(zeMemOpenIpcHandle(context, device, handle, 0, &opened));
  close(received);
  EXPECT_NE(opened, owned);
  copy(blocking, seen, ints_at(opened));
  EXPECT_THAT(seen, Each(5));
  EXPECT_OK(zeMemCloseIpcHandle(context, opened));
  EXPECT_OK(zeMemFree(context, owned));
}

TEST_F(Sharing, ABinarySemaphorePairsItsSignalsAndWaitsInOrder) {
  const auto import_semaphore = NEWER(zeDeviceImportExternalSemaphoreExt);
  ASSERT_NE(import_semaphore, nullptr);
  const int file = memfd_create("semaphore", 0);
  ze_external_semaphore_fd_ext_desc_t by_file{ZE_STRUCTURE_TYPE_EXTERNAL_SEMAPHORE_FD_EXT_DESC,
                                              nullptr, file};
  const ze_external_semaphore_ext_desc_t desc{ZE_STRUCTURE_TYPE_EXTERNAL_SEMAPHORE_EXT_DESC,
                                              &by_file, ZE_EXTERNAL_SEMAPHORE_EXT_FLAG_OPAQUE_FD};
  std::array<ze_external_semaphore_ext_handle_t, 2> ends{};
  for (auto& end : ends) ASSERT_OK(import_semaphore(device, &desc, &end));
  close(file);

  ze_command_list_handle_t producer = make_in_order();
  ze_command_list_handle_t consumer = make_in_order();
  ze_external_semaphore_signal_params_ext_t signal{
      ZE_STRUCTURE_TYPE_EXTERNAL_SEMAPHORE_SIGNAL_PARAMS_EXT};
  ze_external_semaphore_wait_params_ext_t wait{
      ZE_STRUCTURE_TYPE_EXTERNAL_SEMAPHORE_WAIT_PARAMS_EXT};
  const std::span<int> data = make_ints();
  for (const int round : {1, 2}) {
    EXPECT_OK(NEWER(zeCommandListAppendWaitExternalSemaphoreExt)(consumer, 1, &ends[0], &wait,
                                                                 nullptr, 0, nullptr));
    copy(consumer, seen, data);
    EXPECT_EQ(NEWER(zeCommandListHostSynchronize)(consumer, 1'000'000), ZE_RESULT_NOT_READY);
    fill(producer, data, round);
    EXPECT_OK(NEWER(zeCommandListAppendSignalExternalSemaphoreExt)(producer, 1, &ends[1], &signal,
                                                                   nullptr, 0, nullptr));
    finish(consumer);
    EXPECT_THAT(seen, Each(round));
  }
  for (auto* end : ends) EXPECT_OK(NEWER(zeDeviceReleaseExternalSemaphoreExt)(end));
}

TEST_F(Sharing, HandlesThatAreNoneOrOfTheOtherKindAreRefused) {
  void* opened = nullptr;
  ze_ipc_mem_handle_t handle{};
  ze_ipc_event_pool_handle_t of_pool{};
  EXPECT_INVALID(zeMemOpenIpcHandle(context, device, handle, 0, &opened), INVALID_ARGUMENT,
                 "not the IPC handle of memory");
  EXPECT_INVALID(zeEventPoolGetIpcHandle(make_pool(), &of_pool), UNSUPPORTED_FEATURE, "FLAG_IPC");
  ASSERT_OK(zeEventPoolGetIpcHandle(make_pool(ZE_EVENT_POOL_FLAG_IPC), &of_pool));
  std::ranges::copy(of_pool.data, handle.data);
  EXPECT_INVALID(zeMemOpenIpcHandle(context, device, handle, 0, &opened), INVALID_ARGUMENT,
                 "not the IPC handle of memory");
}

TEST_F(Sharing, ExportedMemoryCanBeImportedAndMapped) {
  const ze_external_memory_export_desc_t to_export{ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_EXPORT_DESC,
                                                   nullptr, ZE_EXTERNAL_MEMORY_TYPE_FLAG_DMA_BUF};
  void *exported = nullptr, *imported = nullptr;
  ASSERT_OK(allocate(&to_export, 16, &exported));
  ze_external_memory_export_fd_t file{ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_EXPORT_FD, nullptr,
                                      ZE_EXTERNAL_MEMORY_TYPE_FLAG_DMA_BUF, -1};
  ze_memory_allocation_properties_t properties{ZE_STRUCTURE_TYPE_MEMORY_ALLOCATION_PROPERTIES,
                                               &file};
  ASSERT_OK(zeMemGetAllocProperties(context, exported, &properties, nullptr));
  EXPECT_INVALID(import(file.fd, 1 << 20, &imported), INVALID_ARGUMENT, "is not open on");
  EXPECT_INVALID(import(-1, 16, &imported), INVALID_ARGUMENT, "is not open on");
  ASSERT_OK(import(file.fd, 16, &imported));
  fill(blocking, ints_at(imported), 9);
  copy(blocking, seen, ints_at(exported));
  EXPECT_THAT(seen, Each(9));
  void* const mapped = mmap(nullptr, 16, PROT_READ, MAP_SHARED, file.fd, 0);
  EXPECT_THAT(ints_at(mapped), Each(9));
  munmap(mapped, 16);
  for (void* memory : {imported, exported}) EXPECT_OK(zeMemFree(context, memory));
}

TEST_F(Sharing, PhysicalMemoryCanBeExportedAndImported) {
  constexpr std::size_t kPage = 1 << 16;
  ze_physical_mem_desc_t desc{.size = kPage};
  std::array<ze_physical_mem_handle_t, 2> physical{};
  ASSERT_OK(zePhysicalMemCreate(context, device, &desc, physical.data()));
  ze_external_memory_export_fd_t file{ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_EXPORT_FD, nullptr,
                                      ZE_EXTERNAL_MEMORY_TYPE_FLAG_DMA_BUF, -1};
  ze_physical_mem_properties_t properties{.pNext = &file};
  ASSERT_OK(NEWER(zePhysicalMemGetProperties)(context, physical[0], &properties));
  const int nine = 9;
  ASSERT_EQ(pwrite(file.fd, &nine, sizeof nine, 0), 4);
  const ze_external_memory_import_fd_t from{ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMPORT_FD, nullptr,
                                            ZE_EXTERNAL_MEMORY_TYPE_FLAG_DMA_BUF, file.fd};
  desc.pNext = &from;
  ASSERT_OK(zePhysicalMemCreate(context, device, &desc, &physical[1]));
  close(file.fd);
  void* start = nullptr;
  ASSERT_OK(zeVirtualMemReserve(context, nullptr, kPage, &start));
  ASSERT_OK(
      zeVirtualMemMap(context, start, kPage, physical[1], 0, ZE_MEMORY_ACCESS_ATTRIBUTE_READWRITE));
  copy(blocking, seen, ints_at(start));
  EXPECT_THAT(seen, ElementsAre(9, 0, 0, 0));
  EXPECT_OK(zeVirtualMemUnmap(context, start, kPage));
  EXPECT_OK(zeVirtualMemFree(context, start, kPage));
  for (auto* each : physical) EXPECT_OK(zePhysicalMemDestroy(context, each));
}

TEST_F(Sharing, TheProgramsOwnMemoryCanBeFilledOnlyWhileItIsImported) {
  const auto import_pointer = reinterpret_cast<ze_result_t (*)(void*, void*, std::size_t)>(
      function("zexDriverImportExternalPointer"));
  const auto release =
      reinterpret_cast<ze_result_t (*)(void*, void*)>(function("zexDriverReleaseImportedPointer"));
  std::array<int, 4> own_ints{};
  ASSERT_OK(import_pointer(ze_driver, own_ints.data(), sizeof own_ints));
  fill(blocking, own_ints, 3);
  EXPECT_THAT(own_ints, Each(3));
  EXPECT_OK(release(ze_driver, own_ints.data()));
  EXPECT_INVALID(
      zeCommandListAppendMemoryFill(blocking, own_ints.data(), "x", 1, 4, nullptr, 0, nullptr),
      INVALID_ARGUMENT, "allocation");
}

}  // namespace
}  // namespace mockdriver::level_zero_test
