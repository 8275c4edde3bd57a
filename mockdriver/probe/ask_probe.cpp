#include "mockdriver/probe/ask_probe.h"

#include <fmt/core.h>

#include <cstring>
#include <stdexcept>

#include "mockdriver/os/child.h"
#include "mockdriver/os/files.h"
#include "mockdriver/scenario/loaders.h"
#include "mockdriver/scenario/real.h"

namespace mockdriver::probe {

std::string ask_probe(const std::string& library, const std::vector<std::string>& arguments) {
  constexpr double kPatienceSeconds = 120;
  constexpr int kRefusedStatus = 125;
  const std::string probe = library.substr(0, library.rfind('/') + 1) + "mockdriver-probe";
  const os::TemporaryFolder folder;
  os::ChildRequest request{.argv = {probe},
                           .environment = scenario::loader_environment(library, ""),
                           .stdout_path = folder / "stdout",
                           .stderr_path = folder / "stderr",
                           .timeout_seconds = kPatienceSeconds,
                           .scratch_folder = folder.path().string()};
  request.argv.insert(request.argv.end(), arguments.begin(), arguments.end());
  // With these, our layer would hide all drivers but one.
  request.environment[scenario::kRealVariable] = request.environment["OPENCL_LAYERS"] =
      std::nullopt;

  using Ending = os::ChildResult::Ending;
  const os::ChildResult child = os::run_child(request);
  if (child.ending == Ending::kNotStarted) {
    throw std::runtime_error(fmt::format("cannot run {}: {}", probe, std::strerror(child.code)));
  }
  std::string text = os::try_read_file(request.stdout_path).value_or("");
  if (child.ending == Ending::kExited && child.code == 0) return text;
  if (child.ending == Ending::kExited && child.code == kRefusedStatus) {
    throw std::runtime_error(text);
  }
  std::string ending = child.ending == Ending::kExited ? fmt::format("status {}", child.code)
                                                       : os::signal_name(child.code);
  if (child.ending == Ending::kTimedOut) ending = "a timeout";
  throw std::runtime_error(
      fmt::format("asking the real drivers for their devices ended with {}\n{}", ending,
                  os::try_read_file(request.stderr_path).value_or("")));
}

}  // namespace mockdriver::probe
