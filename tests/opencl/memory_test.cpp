// Buffers, SVM and USM.

#include <random>

#include "tests/opencl/support.h"

namespace mockdriver::opencl_test {
namespace {

using BufferTest = ClTest;

TEST_F(BufferTest, RefusesBadFlagsSizesAndPointers) {
  cl_int host = 0;
  EXPECT_NOT_MADE(clCreateBuffer(context, CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, 4, nullptr, &error),
                  CL_INVALID_VALUE);
  EXPECT_NOT_MADE(
      clCreateBuffer(context, CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR, 4, &host, &error),
      CL_INVALID_VALUE);
  EXPECT_NOT_MADE(clCreateBuffer(context, cl_mem_flags{1} << 40, 4, nullptr, &error),
                  CL_INVALID_VALUE);
  EXPECT_NOT_MADE(clCreateBuffer(context, 0, 0, nullptr, &error), CL_INVALID_BUFFER_SIZE);
  EXPECT_NOT_MADE(clCreateBuffer(context, 0, SIZE_MAX, nullptr, &error), CL_INVALID_BUFFER_SIZE);
  EXPECT_NOT_MADE(clCreateBuffer(context, CL_MEM_USE_HOST_PTR, 4, nullptr, &error),
                  CL_INVALID_HOST_PTR);
  EXPECT_NOT_MADE(clCreateBuffer(context, 0, 4, &host, &error), CL_INVALID_HOST_PTR);
}

TEST_F(BufferTest, WritesCopiesAndFillsAtOffsets) {
  cl_mem source = make_buffer(iota(4));
  cl_mem target = make_buffer(Ints(6));
  const cl_int nine = 9;
  ASSERT_CL(clEnqueueWriteBuffer(queue, source, CL_FALSE, 8, 4, &nine, 0, nullptr, nullptr));
  ASSERT_CL(clEnqueueCopyBuffer(queue, source, target, 4, 0, 12, 0, nullptr, nullptr));
  ASSERT_CL(clEnqueueFillBuffer(queue, target, &nine, 4, 16, 8, 0, nullptr, nullptr));
  ASSERT_CL(clEnqueueMigrateMemObjects(queue, 1, &target, CL_MIGRATE_MEM_OBJECT_HOST, 0, nullptr,
                                       nullptr));
  EXPECT_THAT(read(target), ElementsAre(1, 9, 3, 0, 9, 9));
}

TEST_F(BufferTest, RefusesBadRanges) {
  cl_mem buffer = make_buffer(iota(4));
  Ints host(8);
  EXPECT_REFUSED(
      clEnqueueReadBuffer(queue, buffer, CL_TRUE, 4, 16, host.data(), 0, nullptr, nullptr),
      CL_INVALID_VALUE);
  EXPECT_REFUSED(
      clEnqueueReadBuffer(queue, buffer, CL_TRUE, SIZE_MAX, 2, host.data(), 0, nullptr, nullptr),
      CL_INVALID_VALUE);
  EXPECT_REFUSED(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, 4, nullptr, 0, nullptr, nullptr),
                 CL_INVALID_VALUE);
  EXPECT_REFUSED(clEnqueueCopyBuffer(queue, buffer, buffer, 0, 4, 8, 0, nullptr, nullptr),
                 CL_MEM_COPY_OVERLAP);
  EXPECT_REFUSED(clEnqueueFillBuffer(queue, buffer, host.data(), 3, 0, 12, 0, nullptr, nullptr),
                 CL_INVALID_VALUE);
  EXPECT_REFUSED(clEnqueueFillBuffer(queue, buffer, host.data(), 4, 2, 4, 0, nullptr, nullptr),
                 CL_INVALID_VALUE);
}

TEST_F(BufferTest, KeepsTheHostOutWhereItsFlagsSay) {
  cl_int value = 0;
  EXPECT_REFUSED(clEnqueueReadBuffer(queue, make_buffer({1}, CL_MEM_HOST_WRITE_ONLY), CL_TRUE, 0, 4,
                                     &value, 0, nullptr, nullptr),
                 CL_INVALID_OPERATION);
  EXPECT_REFUSED(clEnqueueWriteBuffer(queue, make_buffer({1}, CL_MEM_HOST_READ_ONLY), CL_TRUE, 0, 4,
                                      &value, 0, nullptr, nullptr),
                 CL_INVALID_OPERATION);
  EXPECT_NOT_MADE(clEnqueueMapBuffer(queue, make_buffer({1}, CL_MEM_HOST_NO_ACCESS), CL_TRUE,
                                     CL_MAP_READ, 0, 4, 0, nullptr, nullptr, &error),
                  CL_INVALID_OPERATION);
}

TEST_F(BufferTest, ASubBufferIsAWindowOnItsParent) {
  const size_t first = alignment() / sizeof(cl_int);
  cl_mem parent = make_buffer(Ints(first + 3), CL_MEM_READ_WRITE | CL_MEM_HOST_READ_ONLY);
  cl_mem window = sub_buffer(parent, alignment(), 8);
  fill(queue, window, 5);
  const Ints all = read(parent);
  EXPECT_THAT(Ints(all.end() - 4, all.end()), ElementsAre(0, 5, 5, 0));
  EXPECT_EQ(info<cl_mem>(clGetMemObjectInfo, window, CL_MEM_ASSOCIATED_MEMOBJECT), parent);
  EXPECT_EQ(info<size_t>(clGetMemObjectInfo, window, CL_MEM_OFFSET), alignment());
  EXPECT_TRUE(info<cl_mem_flags>(clGetMemObjectInfo, window, CL_MEM_FLAGS) & CL_MEM_HOST_READ_ONLY);
}

TEST_F(BufferTest, RefusesBadSubBuffers) {
  cl_mem parent = make_buffer(Ints(alignment()), CL_MEM_READ_ONLY);
  const auto create = [&](cl_mem from, cl_mem_flags flags, cl_buffer_region region) {
    return clCreateSubBuffer(from, flags, CL_BUFFER_CREATE_TYPE_REGION, &region, &error);
  };
  EXPECT_NOT_MADE(create(parent, 0, {4, 4}), CL_MISALIGNED_SUB_BUFFER_OFFSET);
  EXPECT_NOT_MADE(create(parent, 0, {0, 0}), CL_INVALID_BUFFER_SIZE);
  EXPECT_NOT_MADE(create(parent, 0, {alignment(), 4 * alignment()}), CL_INVALID_VALUE);
  EXPECT_NOT_MADE(create(parent, CL_MEM_READ_WRITE, {0, 4}), CL_INVALID_VALUE);
  EXPECT_NOT_MADE(create(sub_buffer(parent, 0, 8), 0, {0, 4}), CL_INVALID_MEM_OBJECT);
}

TEST_F(BufferTest, RandomRectanglesLandWhereALoopPutsThem) {
  std::mt19937 random(7);  // NOLINT(bugprone-random-generator-seed)
  const auto below = [&](size_t limit) { return random() % limit; };
  constexpr size_t kSide = 8;
  constexpr size_t kRow = kSide * sizeof(cl_int);
  const Ints source = iota(kSide * kSide * kSide);
  cl_mem from = make_buffer(source);
  Ints expected(source.size());
  cl_mem to = make_buffer(expected);
  for (int round = 0; round < 30; ++round) {
    const Size3 size = {1 + below(4), 1 + below(4), 1 + below(4)};
    const Size3 a = {below(4), below(4), below(4)};
    const Size3 b = {below(4), below(4), below(4)};
    const auto bytes = [](Size3 items) {
      return Size3{items[0] * sizeof(cl_int), items[1], items[2]};
    };
    if (round % 2 == 0) {
      ASSERT_CL(clEnqueueCopyBufferRect(queue, from, to, bytes(a).data(), bytes(b).data(),
                                        bytes(size).data(), kRow, kRow * kSide, kRow, kRow * kSide,
                                        0, nullptr, nullptr));
    } else {
      ASSERT_CL(clEnqueueWriteBufferRect(queue, to, CL_FALSE, bytes(b).data(), bytes(a).data(),
                                         bytes(size).data(), kRow, kRow * kSide, kRow, kRow * kSide,
                                         source.data(), 0, nullptr, nullptr));
    }
    for (size_t i = 0; i < size[0] * size[1] * size[2]; ++i) {
      const auto at = [&](const Size3& corner) {
        return corner[0] + i % size[0] + kSide * (corner[1] + i / size[0] % size[1]) +
               kSide * kSide * (corner[2] + i / size[0] / size[1]);
      };
      expected[at(b)] = source[at(a)];
    }
  }
  Ints actual(expected.size());
  const Size3 whole = {kRow, kSide, kSide};
  ASSERT_CL(clEnqueueReadBufferRect(queue, to, CL_TRUE, kZero.data(), kZero.data(), whole.data(), 0,
                                    0, 0, 0, actual.data(), 0, nullptr, nullptr));
  EXPECT_EQ(actual, expected);
}

TEST_F(BufferTest, RectanglesOverlapOnlyIfTheyShareAByte) {
  cl_mem buffer = make_buffer(iota(8));
  const Size3 region = {8, 2, 1};
  const auto copy_to = [&](Size3 origin) {
    return clEnqueueCopyBufferRect(queue, buffer, buffer, kZero.data(), origin.data(),
                                   region.data(), 16, 0, 16, 0, 0, nullptr, nullptr);
  };
  EXPECT_REFUSED(copy_to({4, 0, 0}), CL_MEM_COPY_OVERLAP);
  EXPECT_REFUSED(copy_to({8, 1, 0}), CL_INVALID_VALUE);
  EXPECT_CL(copy_to({8, 0, 0}));
  EXPECT_THAT(read(buffer), ElementsAre(0, 1, 0, 1, 4, 5, 4, 5));
}

TEST_F(BufferTest, MapsIntoTheHostPointerThatItUses) {
  alignas(128) std::array<cl_int, 4> host = {1, 2, 3, 4};
  cl_mem buffer = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, sizeof host, host.data(), &error);
  ASSERT_CL(run(add_kernel(buffer, 10), 4));
  void* const mapped = clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 4, 8,
                                          0, nullptr, nullptr, &error);
  EXPECT_EQ(mapped, &host[1]);
  EXPECT_EQ(host[2], 13);
  EXPECT_EQ(info<cl_uint>(clGetMemObjectInfo, buffer, CL_MEM_MAP_COUNT), 1U);
  host[1] = 0;
  EXPECT_REFUSED(clEnqueueUnmapMemObject(queue, buffer, host.data(), 0, nullptr, nullptr),
                 CL_INVALID_VALUE);
  ASSERT_CL(clEnqueueUnmapMemObject(queue, buffer, mapped, 0, nullptr, nullptr));
  EXPECT_THAT(read(buffer), ElementsAre(11, 0, 13, 14));
  clReleaseMemObject(buffer);
}

TEST_F(BufferTest, RefusesToMapTheSameBytesTwiceForWriting) {
  Driver::require_mock("few drivers check this");
  cl_mem buffer = make_buffer(iota(4));
  const auto map = [&](size_t offset) {
    return clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_WRITE, offset, 8, 0, nullptr, nullptr,
                              &error);
  };
  EXPECT_NE(map(0), nullptr);
  EXPECT_NOT_MADE(map(4), CL_INVALID_OPERATION);
  EXPECT_NE(map(8), nullptr);
}

TEST_F(BufferTest, AReadThatIsNotWaitedForHasNotHappened) {
  driver.set_timing("lazy");
  cl_int value = 0;
  ASSERT_CL(
      clEnqueueReadBuffer(queue, make_buffer({5}), CL_FALSE, 0, 4, &value, 0, nullptr, nullptr));
  EXPECT_EQ(value, 0);
  ASSERT_CL(clFinish(queue));
  EXPECT_EQ(value, 5);
}

TEST_F(BufferTest, OutlivesItsLastReleaseWhileACommandUsesIt) {
  driver.set_timing("manual");
  bool deleted = false;
  cl_mem buffer = clCreateBuffer(context, 0, 4, nullptr, &error);
  ASSERT_CL(clSetMemObjectDestructorCallback(
      buffer, [](cl_mem, void* flag) { *static_cast<bool*>(flag) = true; }, &deleted));
  cl_event event = fill(queue, buffer, 1);
  clReleaseMemObject(buffer);
  EXPECT_FALSE(deleted);
  driver.complete(event);
  EXPECT_TRUE(deleted);
}

TEST_F(BufferTest, AMapRacesWithAWriteOnAnotherQueueUnlessItWaits) {
  driver.set_timing("instant");
  for (const cl_uint waits : {1U, 0U}) {
    cl_mem buffer = make_buffer({0});
    cl_event written = fill(make_queue(), buffer, 1);
    clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_READ, 0, 4, waits, waits ? &written : nullptr,
                       nullptr, &error);
    EXPECT_EQ(driver.findings().size(), 1 - waits);
  }
  EXPECT_THAT(driver.take_findings(), ElementsAre(IsFinding("race")));
}

using SvmTest = ClTest;

TEST_F(SvmTest, IsFilledComputedOnCopiedAndMapped) {
  auto* const data = static_cast<cl_int*>(clSVMAlloc(context, CL_MEM_READ_WRITE, 16, 0));
  ASSERT_NE(data, nullptr);
  const cl_int three = 3;
  cl_kernel kernel = make_kernel("add");
  ASSERT_CL(clSetKernelArgSVMPointer(kernel, 0, data + 1));
  ASSERT_CL(set_arg(kernel, 1, three));
  ASSERT_CL(clEnqueueSVMMemFill(queue, data, &three, 4, 16, 0, nullptr, nullptr));
  ASSERT_CL(run(kernel, 1));
  ASSERT_CL(clEnqueueSVMMemcpy(queue, CL_FALSE, data + 2, data, 8, 0, nullptr, nullptr));
  EXPECT_REFUSED(clEnqueueSVMMemcpy(queue, CL_FALSE, data + 1, data, 8, 0, nullptr, nullptr),
                 CL_MEM_COPY_OVERLAP);
  ASSERT_CL(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_READ, data, 16, 0, nullptr, nullptr));
  EXPECT_THAT(Ints(data, data + 4), ElementsAre(3, 6, 3, 6));
  ASSERT_CL(clEnqueueSVMUnmap(queue, data, 0, nullptr, nullptr));
  ASSERT_CL(clFinish(queue));
  clSVMFree(context, data);
}

TEST_F(SvmTest, AnEnqueuedFreeWaitsItsTurnButAPlainOneDoesNot) {
  driver.set_timing("lazy");
  const cl_int one = 1;
  void* data = clSVMAlloc(context, 0, 4, 0);
  ASSERT_CL(clEnqueueSVMMemFill(queue, data, &one, 4, 4, 0, nullptr, nullptr));
  ASSERT_CL(clEnqueueSVMFree(queue, 1, &data, nullptr, nullptr, 0, nullptr, nullptr));
  EXPECT_THAT(driver, HasLiveObjects("cl_svm", 1U));
  ASSERT_CL(clFinish(queue));
  EXPECT_THAT(driver, HasNoLiveObjects("cl_svm"));
  EXPECT_THAT(driver.findings(), IsEmpty());

  data = clSVMAlloc(context, 0, 4, 0);
  ASSERT_CL(clEnqueueSVMMemFill(queue, data, &one, 4, 4, 0, nullptr, nullptr));
  clSVMFree(context, data);
  EXPECT_THAT(driver.take_findings(), ElementsAre(IsFinding("destroy_in_flight")));
}

#define USM(name) extension<name##_fn>(#name)

class UsmTest : public ClTest {
 protected:
  UsmTest() { Driver::require_mock("PoCL has no USM"); }

  cl_int* shared_ints(size_t count) {
    return static_cast<cl_int*>(
        USM(clSharedMemAllocINTEL)(context, device, nullptr, count * sizeof(cl_int), 0, &error));
  }
  cl_int set_bytes(void* target, cl_int value, size_t size) {
    return USM(clEnqueueMemsetINTEL)(queue, target, value, size, 0, nullptr, nullptr);
  }
};

TEST_F(UsmTest, DescribesAnyPointer) {
  auto* const data =
      static_cast<char*>(USM(clDeviceMemAllocINTEL)(context, device, nullptr, 100, 4096, &error));
  const auto query = USM(clGetMemAllocInfoINTEL);
  EXPECT_EQ(reinterpret_cast<std::uintptr_t>(data) % 4096, 0U);
  EXPECT_EQ(info<cl_uint>(query, context, data + 99, CL_MEM_ALLOC_TYPE_INTEL),
            cl_uint{CL_MEM_TYPE_DEVICE_INTEL});
  EXPECT_EQ(info<void*>(query, context, data + 99, CL_MEM_ALLOC_BASE_PTR_INTEL), data);
  EXPECT_EQ(info<size_t>(query, context, data, CL_MEM_ALLOC_SIZE_INTEL), 100U);
  EXPECT_EQ(info<cl_device_id>(query, context, data, CL_MEM_ALLOC_DEVICE_INTEL), device);
  EXPECT_EQ(info<cl_uint>(query, context, data + 100, CL_MEM_ALLOC_TYPE_INTEL),
            cl_uint{CL_MEM_TYPE_UNKNOWN_INTEL});
  EXPECT_EQ(info<cl_uint>(query, other_context(), data, CL_MEM_ALLOC_TYPE_INTEL),
            cl_uint{CL_MEM_TYPE_UNKNOWN_INTEL});
  EXPECT_CL(USM(clMemFreeINTEL)(context, data));
}

TEST_F(UsmTest, ABlockingFreeFlushesAndWaits) {
  cl_int* const data = shared_ints(1);
  cl_int result = 0;
  marker(queue);
  ASSERT_CL(set_bytes(data, 1, 4));
  ASSERT_CL(USM(clEnqueueMemcpyINTEL)(queue, CL_FALSE, &result, data, 4, 0, nullptr, nullptr));
  ASSERT_CL(USM(clMemBlockingFreeINTEL)(context, data));
  EXPECT_EQ(result, 0x01010101);
}

TEST_F(UsmTest, ReportsEachMisuseAsItsOwnKind) {
  cl_int* const data = shared_ints(2);
  EXPECT_EQ(set_bytes(data, 0, 12), CL_INVALID_VALUE);
  EXPECT_EQ(USM(clMemFreeINTEL)(context, data + 1), CL_INVALID_VALUE);
  EXPECT_CL(set_bytes(data, 0, 8));
  EXPECT_CL(USM(clMemFreeINTEL)(context, data));
  EXPECT_EQ(USM(clMemFreeINTEL)(context, data), CL_INVALID_VALUE);
  EXPECT_THAT(driver.take_findings(),
              ElementsAre(IsFinding("out_of_bounds"), IsFinding("invalid_usage"),
                          IsFinding("destroy_in_flight"), IsFinding("use_after_destroy")));
}

TEST_F(UsmTest, RefusesBadAllocations) {
  const cl_mem_properties_intel placed[] = {CL_MEM_ALLOC_FLAGS_INTEL,
                                            CL_MEM_ALLOC_INITIAL_PLACEMENT_HOST_INTEL, 0};
  EXPECT_NOT_MADE(USM(clHostMemAllocINTEL)(context, nullptr, 0, 0, &error), CL_INVALID_BUFFER_SIZE);
  EXPECT_NOT_MADE(USM(clHostMemAllocINTEL)(context, nullptr, 4, 3, &error), CL_INVALID_VALUE);
  EXPECT_NOT_MADE(USM(clHostMemAllocINTEL)(context, placed, 4, 0, &error), CL_INVALID_PROPERTY);
}

}  // namespace
}  // namespace mockdriver::opencl_test
