// The executor against PoCL, with and without optimisation.

#include <CL/cl.h>

#include <bit>
#include <cmath>
#include <cstdlib>
#include <random>

#include "mockdriver/os/files.h"
#include "tests/kernel/random_program.h"
#include "tests/kernel/support.h"
#include "tests/paths.h"

namespace mockdriver::kernel {
namespace {

using Buffer = std::vector<std::uint32_t>;

constexpr std::size_t kItems = 256;
constexpr std::size_t kGroup = 64;
constexpr std::size_t kBufferWords = 4 * kItems;

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, cl_int (*)(Handle)>;

cl_device_id find_pocl() {
  std::array<cl_platform_id, 16> platforms = {};
  cl_uint count = 0;
  clGetPlatformIDs(platforms.size(), platforms.data(), &count);
  for (std::size_t i = 0; i < std::min<std::size_t>(count, platforms.size()); ++i) {
    std::array<char, 256> name = {};
    clGetPlatformInfo(platforms[i], CL_PLATFORM_NAME, name.size(), name.data(), nullptr);
    cl_device_id device = nullptr;
    clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_CPU, 1, &device, nullptr);
    if (std::string_view(name.data()) == "Portable Computing Language") return device;
  }
  return nullptr;
}

class ReferenceTest : public KernelTest {
 protected:
  void SetUp() override {
    device_ = find_pocl();
    if (device_ == nullptr) {
      ASSERT_EQ(std::getenv("CI"), nullptr) << "install pocl-opencl-icd";
      GTEST_SKIP() << "PoCL is not installed";
    }
    context_.reset(clCreateContext(nullptr, 1, &device_, nullptr, nullptr, nullptr));
    queue_.reset(clCreateCommandQueueWithProperties(context_.get(), device_, nullptr, nullptr));
    std::mt19937 random(1);
    for (std::uint32_t& word : in_) word = static_cast<std::uint32_t>(random());
  }

  /// Returns how many kernels there were.
  std::size_t compare(const std::string& source, bool exactly) {
    const std::string options = "-w";
    const char* text = source.c_str();
    const Owned<cl_program> theirs(
        clCreateProgramWithSource(context_.get(), 1, &text, nullptr, nullptr), clReleaseProgram);
    if (clBuildProgram(theirs.get(), 1, &device_, options.c_str(), nullptr, nullptr) !=
        CL_SUCCESS) {
      std::string log(1 << 16, '\0');
      clGetProgramBuildInfo(theirs.get(), device_, CL_PROGRAM_BUILD_LOG, log.size(), log.data(),
                            nullptr);
      throw std::runtime_error("PoCL: " + log);
    }
    const std::array ours = {build(source, options), build(source, options + " -cl-opt-disable")};
    for (const Kernel& kernel : ours[0]->kernels()) {
      const Buffer expected = run_on_pocl(theirs.get(), kernel.info.name);
      EXPECT_NE(expected, Buffer(kBufferWords)) << kernel.info.name;
      for (const auto& program : ours) {
        SCOPED_TRACE(kernel.info.name + (program == ours[0] ? "" : ", unoptimised"));
        expect_same(run_here(*program->find_kernel(kernel.info.name)), expected, exactly);
      }
    }
    return ours[0]->kernels().size();
  }

  static std::string fixture(const std::string& name) {
    const std::string folder = MOCKDRIVER_SOURCE_DIR "/fixtures/kernels/";
    return os::read_file(folder + "common.cl") + os::read_file(folder + name);
  }

 private:
  static void expect_same(const Buffer& got, const Buffer& expected, bool exactly) {
    for (std::size_t i = 0; i < kBufferWords; ++i) {
      if (exactly) {
        ASSERT_EQ(got[i], expected[i]) << "word " << i;
      } else {
        const auto want = std::bit_cast<float>(expected[i]);
        ASSERT_NEAR(std::bit_cast<float>(got[i]), want, 4e-6 * (1 + std::fabs(want)))
            << "word " << i;
      }
    }
  }

  Buffer run_here(const Kernel& kernel) {
    Buffer out(kBufferWords);
    allocations_.clear();
    const Launch one{.global_size = {kItems, 1, 1},
                     .local_size = {kGroup, 1, 1},
                     .arguments = {share(out), share(in_)}};
    const Outcome outcome = run(kernel, one, *this);
    EXPECT_FALSE(outcome.fault) << outcome.fault->message;
    return out;
  }

  Buffer run_on_pocl(cl_program program, const std::string& name) {
    Buffer out(kBufferWords);
    const Owned<cl_kernel> kernel(clCreateKernel(program, name.c_str(), nullptr), clReleaseKernel);
    const auto argument = [&](cl_uint index, Buffer& data) {
      cl_mem memory = clCreateBuffer(context_.get(), CL_MEM_COPY_HOST_PTR, 4 * kBufferWords,
                                     data.data(), nullptr);
      clSetKernelArg(kernel.get(), index, sizeof(cl_mem), &memory);
      return Owned<cl_mem>(memory, clReleaseMemObject);
    };
    const std::array buffers = {argument(0, out), argument(1, in_)};
    EXPECT_EQ(clEnqueueNDRangeKernel(queue_.get(), kernel.get(), 1, nullptr, &kItems, &kGroup, 0,
                                     nullptr, nullptr),
              CL_SUCCESS);
    clEnqueueReadBuffer(queue_.get(), buffers[0].get(), CL_TRUE, 0, 4 * kBufferWords, out.data(), 0,
                        nullptr, nullptr);
    return out;
  }

  cl_device_id device_ = nullptr;
  Owned<cl_context> context_{nullptr, clReleaseContext};
  Owned<cl_command_queue> queue_{nullptr, clReleaseCommandQueue};
  Buffer in_ = Buffer(kBufferWords);
};

TEST_F(ReferenceTest, ExactKernelsGiveTheSameBits) {
  EXPECT_GE(compare(fixture("exact.cl"), true), 40);
}

TEST_F(ReferenceTest, MathKernelsGiveCloseResults) {
  EXPECT_GE(compare(fixture("approximate.cl"), false), 10);
}

// --gtest_random_seed=N with --gtest_shuffle tries other programs.
TEST_F(ReferenceTest, RandomIntegerProgramsGiveTheSameBits) {
  constexpr std::uint32_t kPrograms = 16;
  const bool shuffled = GTEST_FLAG_GET(shuffle);
  const auto round =
      static_cast<std::uint32_t>(shuffled ? testing::UnitTest::GetInstance()->random_seed() : 0);
  std::string source;
  for (std::uint32_t i = 0; i < kPrograms; ++i) source += random_kernel(round * kPrograms + i);
  EXPECT_EQ(compare(source, true), kPrograms);
}

}  // namespace
}  // namespace mockdriver::kernel
