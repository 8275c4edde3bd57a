#include "mockdriver/cli/sycl_adapters.h"

#include <fmt/core.h>

#include <cstdlib>
#include <tuple>

#include "mockdriver/cli/environment.h"
#include "mockdriver/os/linkage.h"
#include "mockdriver/os/tool.h"
#include "mockdriver/scenario/spelling.h"

namespace mockdriver::cli {
namespace {

constexpr auto kAdapterWords =
    std::apply([](auto... names) { return std::array{names..., std::string_view("all")}; },
               scenario::kAdapterNames);

std::optional<std::size_t> adapter_word(const Arguments& arguments) {
  const std::optional<std::string> word = arguments.value("adapter");
  if (!word) return std::nullopt;
  return arguments.blaming("adapter",
                           [&] { return scenario::choose("adapter", *word, kAdapterWords); });
}

std::optional<std::filesystem::path> named_sycl_root() {
  const char* const root = std::getenv("MOCKDRIVER_SYCL_ROOT");
  if (!root || *root == '\0') return std::nullopt;
  if (!std::filesystem::is_directory(std::filesystem::path(root) / "lib")) {
    throw UsageError(
        fmt::format("MOCKDRIVER_SYCL_ROOT: {} has no folder lib", scenario::cite(root)));
  }
  return os::absolute_path(root);
}

bool misses_sycl(const std::string& program) {
  const auto file = os::find_tool(program);
  return file && os::linkage_of(*file).path_of("libsycl") == "";
}

}  // namespace

Options adapter_options() {
  return {{"adapter",
           "v1|v2|opencl|all",
           "Set the variables that make Intel's SYCL runtime use this adapter; all runs each",
           Option::Form::kSingle,
           {kAdapterWords.begin(), kAdapterWords.end()}}};
}

bool wants_every_adapter(const Arguments& arguments) {
  return adapter_word(arguments) == scenario::kAdapters.size();
}

std::optional<scenario::Adapter> adapter_from(const Arguments& arguments) {
  if (wants_every_adapter(arguments)) arguments.refuse("adapter", "this command takes only one");
  const std::optional<std::size_t> word = adapter_word(arguments);
  return word ? std::optional(scenario::kAdapters.at(*word)) : std::nullopt;
}

std::optional<std::filesystem::path> sycl_root() {
  if (auto root = named_sycl_root()) return root;
  const auto compiler = os::find_tool("icpx");
  if (!compiler) return std::nullopt;
  return std::filesystem::canonical(*compiler).parent_path().parent_path();
}

os::Environment adapter_environment(scenario::Adapter adapter, const std::string& program) {
  const char* const second = adapter == scenario::Adapter::kV2 ? "1" : "0";
  os::Environment environment = {
      {"ONEAPI_DEVICE_SELECTOR",
       adapter == scenario::Adapter::kOpenCl ? "opencl:*" : "level_zero:*"},
      {"SYCL_UR_USE_LEVEL_ZERO_V2", second},
      {"UR_LOADER_USE_LEVEL_ZERO_V2", second}};
  if (const auto root = sycl_root(); root && (named_sycl_root() || misses_sycl(program))) {
    environment["LD_LIBRARY_PATH"] = extended("LD_LIBRARY_PATH", *root / "lib");
  }
  return environment;
}

}  // namespace mockdriver::cli
