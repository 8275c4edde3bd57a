// The dispatch table as a whole: its slots, its page in the manual, and bad input to all of it.

#include <cstring>
#include <fstream>
#include <map>
#include <random>
#include <set>
#include <sstream>
#include <tuple>

#include "mockdriver/opencl/entry_points.h"
#include "mockdriver/opencl/extension_types.h"
#include "mockdriver/scenario/entry_table.h"
#include "tests/opencl/support.h"
#include "tests/paths.h"

namespace mockdriver::opencl_test {
namespace {

using namespace opencl;  // For the types that the lists name.

/// Calls the table directly, since the loaders catch some bad handles themselves.
class DispatchTest : public ClTest {
 protected:
  DispatchTest() { Driver::require_mock("it reads the mock's table"); }

  [[nodiscard]] const cl_icd_dispatch& table() const {
    return **reinterpret_cast<const cl_icd_dispatch* const*>(platform);
  }
};

TEST_F(DispatchTest, HasNoNullSlot) {
  std::array<void*, sizeof(cl_icd_dispatch) / sizeof(void*)> slots{};
  std::memcpy(static_cast<void*>(slots.data()), &table(), sizeof slots);
  EXPECT_THAT(slots, Each(::testing::NotNull()));
}

TEST_F(DispatchTest, FindsEveryExtensionFunctionAndNoOther) {
#define EXPECT_FOUND(name, ...) EXPECT_NE(extension<void*>(#name), nullptr) << #name;
  MOCKDRIVER_CL_EXTENSION_FUNCTIONS(EXPECT_FOUND)
  MOCKDRIVER_CL_REVISED_FUNCTIONS(EXPECT_FOUND)
  EXPECT_EQ(extension<void*>("clEnqueueReadHostPipeINTEL"), nullptr);
  EXPECT_THAT(driver.findings(), IsEmpty());
}

TEST_F(DispatchTest, NamesWhatIsNotImplemented) {
  EXPECT_EQ(clCreatePipe(context, 0, 4, 4, nullptr, &error), nullptr);
  EXPECT_EQ(error, CL_INVALID_OPERATION);
  EXPECT_THAT(driver.take_findings(), ElementsAre(IsFinding("unsupported", "clCreatePipe")));
}

TEST(OpenClEntryPoints, AreAllInTheEntryTable) {
#define EXPECT_LISTED(name, ...) \
  EXPECT_NE(scenario::entry_info(#name).action, scenario::Action::kUnknown) << #name;
  MOCKDRIVER_CL_IMPLEMENTED(EXPECT_LISTED)
  MOCKDRIVER_CL_EXTENSION_FUNCTIONS(EXPECT_LISTED)
  MOCKDRIVER_CL_REVISED_FUNCTIONS(EXPECT_LISTED)
}

std::string coverage_table() {
  std::set<std::string> unsupported;
  std::set<std::string> extensions;
#define ADD_UNSUPPORTED(name, ...) unsupported.insert(#name);
#define ADD_EXTENSION(name, type, extension) extensions.insert(extension);
#define ADD_REVISED(name, type, early_type, extension) ADD_EXTENSION(name, type, extension)
  MOCKDRIVER_CL_UNSUPPORTED(ADD_UNSUPPORTED)
  MOCKDRIVER_CL_WINDOWS_ONLY(ADD_UNSUPPORTED)
  MOCKDRIVER_CL_EXTENSION_FUNCTIONS(ADD_EXTENSION)
  MOCKDRIVER_CL_REVISED_FUNCTIONS(ADD_REVISED)
  std::string text = "Not implemented:";
  for (const std::string& name : unsupported) text += " `" + name + "`";
  text += "\n\nExtensions with functions of their own:";
  for (const std::string& name : extensions) text += " `" + name + "`";
  return text + "\n";
}

TEST(OpenClManual, HasTheCurrentCoverageTable) {
  std::ostringstream page;
  page << std::ifstream(MOCKDRIVER_SOURCE_DIR "/docs/reference/opencl.md").rdbuf();
  EXPECT_NE(page.str().find(coverage_table()), std::string::npos)
      << "docs/reference/opencl.md should hold:\n"
      << coverage_table();
}

template <typename T>
constexpr bool kIsHandle =
    std::is_same_v<T, cl_platform_id> || std::is_same_v<T, cl_device_id> ||
    std::is_same_v<T, cl_context> || std::is_same_v<T, cl_command_queue> ||
    std::is_same_v<T, cl_mem> || std::is_same_v<T, cl_program> || std::is_same_v<T, cl_kernel> ||
    std::is_same_v<T, cl_event> || std::is_same_v<T, cl_sampler> ||
    std::is_same_v<T, cl_command_buffer_khr>;

/// Makes up arguments for any entry point from their types.
class BadInputTest : public DispatchTest {
 protected:
  BadInputTest() {
    const cl_image_format format{CL_RGBA, CL_UNORM_INT8};
    image_ =
        own(clCreateImage2D(context, 0, &format, 8, 8, 0, nullptr, &error), clReleaseMemObject);
    cl_mem buffer = make_buffer(iota(64));
    cl_kernel kernel = add_kernel(buffer, 1);
    good_ = {platform,
             device,
             context,
             queue,
             buffer,
             sample_program(),
             kernel,
             marker(queue),
             own(clCreateSampler(context, CL_TRUE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST, &error),
                 clReleaseSampler),
             own(extension<clCreateCommandBufferKHR_fn>("clCreateCommandBufferKHR")(
                     1, &queue, nullptr, &error),
                 extension<clReleaseCommandBufferKHR_fn>("clReleaseCommandBufferKHR"))};
    cl_event event = clCreateUserEvent(context, &error);
    clReleaseEvent(event);
    stale_ = event;
  }

  /// A null, stale, wrong-kind or made-up handle as the first argument gets an error and a finding.
  template <typename R, typename First, typename... Rest>
  void refuse_handles(const char* name, R (*function)(First, Rest...)) {
    // A null platform means the default one.
    if constexpr (kIsHandle<First> && !std::is_same_v<First, cl_platform_id>) {
      for (void* const bad : {static_cast<void*>(nullptr), stale_, static_cast<void*>(platform),
                              static_cast<void*>(scratch_.data())}) {
        if constexpr (std::is_void_v<R>) {
          function(static_cast<First>(bad), Rest{}...);
        } else if constexpr (std::is_pointer_v<R>) {
          EXPECT_EQ(function(static_cast<First>(bad), Rest{}...), nullptr) << name;
        } else {
          EXPECT_LT(function(static_cast<First>(bad), Rest{}...), 0) << name;
        }
      }
      expected_findings[name] = 4;
    }
  }
  void refuse_handles(const char* /*name*/, cl_int (* /*function*/)()) {}

  template <typename R, typename... Args>
  void call_at_random(std::string_view name, R (*function)(Args...)) {
    // These would change the life of the good handles.
    if (name.starts_with("clRelease") || name.starts_with("clRetain")) return;
    for (int round = 0; round < 100; ++round) {
      std::fill(scratch_.begin(), scratch_.end(), 0);
      std::apply(function, std::tuple<Args...>{any<Args>()...});
      ASSERT_CL(clFinish(queue)) << name;
    }
  }

  std::map<std::string, std::uint64_t> expected_findings;

 private:
  template <typename T>
  T any() {
    const auto pick = random_() % 8;
    if constexpr (kIsHandle<T>) {
      if (std::is_same_v<T, cl_mem> && pick >= 5) return reinterpret_cast<T>(image_);
      return pick == 0 ? nullptr : pick == 1 ? static_cast<T>(stale_) : std::get<T>(good_);
    } else if constexpr (std::is_integral_v<T>) {
      // A count of 32 bits must not promise more items than the scratch memory has.
      return static_cast<T>(
          std::array<size_t, 8>{0, 0, 0, 1, 1, 4, 64, sizeof(T) == 8 ? SIZE_MAX : 0}[pick]);
    } else if constexpr (std::is_function_v<std::remove_pointer_t<T>>) {
      return nullptr;
    } else if constexpr (std::is_same_v<T, const size_t*>) {
      static constexpr std::array<std::array<size_t, 64>, 4> kSizes = {
          {{0, 0, 0}, {1, 1, 1}, {4, 2, 1}, {SIZE_MAX, SIZE_MAX, 1}}};
      return pick == 0 ? nullptr : kSizes[pick % 4].data();
    } else {
      return pick < 4 ? nullptr : reinterpret_cast<T>(scratch_.data());
    }
  }

  std::mt19937 random_{1};  // NOLINT(bugprone-random-generator-seed)
  std::tuple<cl_platform_id, cl_device_id, cl_context, cl_command_queue, cl_mem, cl_program,
             cl_kernel, cl_event, cl_sampler, cl_command_buffer_khr>
      good_;
  cl_mem image_ = nullptr;
  void* stale_ = nullptr;
  std::vector<std::uint64_t> scratch_ = std::vector<std::uint64_t>(4096);
};

TEST_F(BadInputTest, EveryEntryPointRefusesABadHandle) {
#define REFUSE_IN_SLOT(name) refuse_handles(#name, table().name);
#define REFUSE_IN_FUNCTION(name, type, ...) refuse_handles(#name, extension<type>(#name));
  MOCKDRIVER_CL_IMPLEMENTED(REFUSE_IN_SLOT)
  MOCKDRIVER_CL_EXTENSION_FUNCTIONS(REFUSE_IN_FUNCTION)
  MOCKDRIVER_CL_REVISED_FUNCTIONS(REFUSE_IN_FUNCTION)
  std::map<std::string, std::uint64_t> found;
  for (const testing::Finding& finding : driver.take_findings())
    found[finding.call] += finding.count;
  EXPECT_THAT(found, ::testing::ContainerEq(expected_findings));
}

TEST_F(BadInputTest, TheQueueStillWorksAfterRandomCalls) {
  for (const char* kind :
       {"invalid_usage", "use_after_destroy", "out_of_bounds", "leak", "growth"}) {
    driver.allow_finding(kind);
  }
#define CALL_SLOT(name) call_at_random(#name, table().name);
#define CALL_FUNCTION(name, type, ...) call_at_random(#name, extension<type>(#name));
  MOCKDRIVER_CL_IMPLEMENTED(CALL_SLOT)
  MOCKDRIVER_CL_EXTENSION_FUNCTIONS(CALL_FUNCTION)
  MOCKDRIVER_CL_REVISED_FUNCTIONS(CALL_FUNCTION)
  cl_mem buffer = make_buffer({1, 2});
  ASSERT_CL(run(add_kernel(buffer, 5), 2));
  EXPECT_THAT(read(buffer), ElementsAre(6, 7));
}

}  // namespace
}  // namespace mockdriver::opencl_test
