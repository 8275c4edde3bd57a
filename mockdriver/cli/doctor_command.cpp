// Each part is tried, in a run like any other, and not inferred from files and versions.

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "mockdriver/cli/build_info.h"
#include "mockdriver/cli/commands.h"
#include "mockdriver/cli/environment.h"
#include "mockdriver/cli/job.h"
#include "mockdriver/cli/real_devices.h"
#include "mockdriver/cli/sycl_adapters.h"
#include "mockdriver/os/linkage.h"
#include "mockdriver/os/tool.h"
#include "mockdriver/report/words.h"

namespace mockdriver::cli {
namespace {

namespace fs = std::filesystem;

constexpr double kTrialSeconds = 60;
constexpr std::array<std::string_view, 3> kAdapterLibraries = {"libur_adapter_level_zero.so.0",
                                                               "libur_adapter_level_zero_v2.so.0",
                                                               "libur_adapter_opencl.so.0"};

struct Diagnosis {
  bool works = false;
  std::string text;
};

bool show(std::string_view part, const Diagnosis& diagnosis) {
  std::string head = fmt::format("{:8}{:16}", diagnosis.works ? "ok" : "missing", part);
  const std::string text = report::printable(diagnosis.text);
  for (const std::string_view line : report::lines_of(text)) {
    print(fmt::format("{}{}\n", std::exchange(head, std::string(head.size(), ' ')), line));
  }
  return diagnosis.works;
}

Diagnosis run_trial(Job job) {
  job.capture = true;
  job.timeout_seconds = kTrialSeconds;
  const report::Outcome outcome = run_job(job);
  if (!outcome.errors.empty()) return {false, outcome.errors.front()};
  if (outcome.status != 0 && outcome.standard_output.empty()) {
    return {false, fmt::format("{} {}\n{}", job.argv.front(), outcome.ending_text,
                               outcome.standard_error)};
  }
  return {outcome.status == 0, outcome.standard_output};
}

/// With `loader`, through that copy in place of the one that the system finds.
Job probe_job(const char* part, const std::optional<std::string>& loader = std::nullopt) {
  Job job{.argv = {library_path("mockdriver-probe"), "try", part}};
  if (loader && !loader->empty()) {
    const char* const others = std::getenv("LD_LIBRARY_PATH");
    job.environment["LD_LIBRARY_PATH"] = fs::path(*loader).parent_path().string() +
                                         (others && *others ? std::string(":") + others : "");
  }
  return job;
}

void show_options(const char* working_api) {
  const auto try_option = [&](std::string_view option, const Job& job, std::string_view use,
                              std::string_view remedy) {
    Diagnosis diagnosis;
    try {
      diagnosis = run_trial(job);
    } catch (const std::runtime_error& error) {
      diagnosis.text = error.what();
    }
    show(option, {diagnosis.works,
                  diagnosis.works ? std::string(use) : diagnosis.text + std::string(remedy)});
  };
  Job job = probe_job(working_api);
  job.heap_leaks = true;
  try_option("--heap-leaks", job, "LeakSanitizer runs",
             "\nInstall Debian's liblsan0 or conda-forge's libsanitizer.");
  job.heap_leaks = false;
  job.scenario.schedule.threads = core::ThreadMode::kTurns;
  try_option("--threads turns", job, "threads take turns", "");
  const auto gdb = os::find_tool("gdb");
  show("--gdb", {gdb.has_value(), gdb ? gdb->string() : "Install gdb."});
}

fs::path sycl_ls_of(const fs::path& folder) { return folder / "../bin/sycl-ls"; }

/// Asks the runtime in `folder` for its devices. No adapter leaves the choice to the environment.
Diagnosis ask_sycl(const fs::path& folder, std::optional<scenario::Adapter> adapter) {
  Job job{.argv = {sycl_ls_of(folder), "--verbose"}};
  if (adapter) use_adapter(job, *adapter);
  job.environment["LD_LIBRARY_PATH"] = extended("LD_LIBRARY_PATH", folder);
  const Diagnosis diagnosis = run_trial(job);
  // "default_selector()      : gpu, level_zero, ...", or "... : No device of requested type".
  for (const std::string_view line : report::lines_of(diagnosis.text)) {
    if (!line.starts_with("default_selector()") || line.find(": No ") != std::string_view::npos)
      continue;
    return {true, std::string(line.substr(line.find(": ") + 2))};
  }
  return {false, "SYCL finds no device."};
}

Diagnosis try_adapter(const fs::path& folder, scenario::Adapter adapter) {
  const fs::path library = folder / kAdapterLibraries.at(static_cast<std::size_t>(adapter));
  if (!os::is_file(library)) return {false, library.string() + " does not exist."};
  for (const auto& [name, path] : os::linkage_of(library).paths) {
    if (path.empty())
      return {false, fmt::format("{} needs {}. Add its folder to LD_LIBRARY_PATH.",
                                 library.string(), name)};
  }
  if (!os::is_file(sycl_ls_of(folder)))
    return {true, library.string() + " (not tried: there is no sycl-ls)"};
  Diagnosis diagnosis = ask_sycl(folder, adapter);
  if (!diagnosis.works && adapter != scenario::Adapter::kOpenCl) {
    diagnosis.text +=
        " Intel's Level Zero adapters need a recent loader: install conda-forge's level-zero "
        "beside them.";
  }
  return diagnosis;
}

/// Whether a program on the runtime in `folder` would get a device.
bool show_sycl(const fs::path& folder, std::optional<scenario::Adapter> chosen) {
  show("SYCL", {true, folder.string()});
  bool works = true;
  for (const scenario::Adapter adapter : scenario::kAdapters) {
    const bool found =
        show(fmt::format("adapter {}", name_of(adapter)), try_adapter(folder, adapter));
    if (adapter == chosen) works = found;
  }
  if (chosen || !os::is_file(sycl_ls_of(folder))) return works;
  Diagnosis diagnosis = ask_sycl(folder, std::nullopt);
  for (const char* name :
       {"ONEAPI_DEVICE_SELECTOR", "SYCL_UR_USE_LEVEL_ZERO_V2", "UR_ADAPTERS_FORCE_LOAD"}) {
    if (const char* const value = std::getenv(name))
      diagnosis.text += fmt::format("\nwith {}={}", name, value);
  }
  return show("no --adapter", diagnosis);
}

Diagnosis try_program(const fs::path& file, const os::Linkage& linkage, bool sycl_is_added) {
  if ((fs::status(file).permissions() & (fs::perms::set_uid | fs::perms::set_gid)) !=
      fs::perms::none) {
    return {false, file.string() +
                       " is set-user-ID or set-group-ID, so loaders may ignore our variables."};
  }
  std::string text;
  bool works = true;
  for (const auto& [name, path] : linkage.paths) {
    if (!path.empty() || (sycl_is_added && name.starts_with("libsycl"))) continue;
    works = false;
    text += fmt::format("\n{} is not found. Add its folder to LD_LIBRARY_PATH{}.", name,
                        name.starts_with("libsycl") ? ", or use --adapter with icpx in PATH" : "");
  }
  if (!linkage.path_of("libsycl") && !linkage.path_of("libze_loader") &&
      !linkage.path_of("libOpenCL")) {
    text +=
        "\nIt links no loader, so it can only load one later or start a program that does."
        "\nA test runner must pass on the variables that 'mockdriver env' prints.";
  }
  return {works, file.string() + text};
}

/// SYCL's adapters take a loader that lies beside them.
std::optional<std::string> loader_of(const os::Linkage& linkage, const char* name) {
  if (auto linked = linkage.path_of(name)) return linked;
  const fs::path sycl = linkage.path_of("libsycl").value_or("");
  const std::string beside = sycl.parent_path() / name;
  return !sycl.empty() && os::is_file(beside) ? std::optional(beside) : std::nullopt;
}

int examine_machine(const Arguments& arguments) {
  const std::optional<scenario::Adapter> adapter = adapter_from(arguments);
  const std::optional<fs::path> root = sycl_root();
  show("mockdriver", {true, fmt::format("{}, {}", kVersion, driver_path())});

  bool healthy = true;
  os::Linkage linkage;
  if (!arguments.operands().empty()) {
    const std::string& name = arguments.operands().front();
    const auto file = os::find_tool(name);
    if (!file)
      throw UsageError(fmt::format("{} is not found, or cannot be run", report::shell_word(name)));
    linkage = os::linkage_of(*file);
    healthy = show("program", try_program(*file, linkage, adapter && root));
  }

  const auto level_zero_loader = loader_of(linkage, "libze_loader.so.1");
  const auto opencl_loader = loader_of(linkage, "libOpenCL.so.1");
  const bool level_zero = show("Level Zero", run_trial(probe_job("level-zero", level_zero_loader)));
  const bool opencl = show("OpenCL", run_trial(probe_job("opencl", opencl_loader)));
  if (opencl) show("OpenCL C", run_trial(probe_job("opencl-c", opencl_loader)));
  if (level_zero || opencl) show_options(level_zero ? "level-zero" : "opencl");
  healthy = healthy && (level_zero || !level_zero_loader) && (opencl || !opencl_loader);

  const std::optional<std::string> sycl = linkage.path_of("libsycl");
  bool sycl_works = false;
  if (sycl && !sycl->empty()) {
    sycl_works = show_sycl(fs::path(*sycl).parent_path(), adapter);
  } else if (root) {
    sycl_works = show_sycl(*root / "lib", adapter);
  } else {
    show("SYCL",
         {false,
          "Put icpx in PATH, or set MOCKDRIVER_SYCL_ROOT. conda-forge has it as dpcpp_linux-64,\n"
          "and a loader for it as level-zero."});
  }
  print("\nReal devices, for --real:\n" + real_device_table());
  return healthy && (sycl || adapter ? sycl_works : level_zero || opencl) ? 0 : 1;
}

}  // namespace

Command doctor_command() {
  return {
      .name = "doctor",
      .synopsis = "[OPTIONS] [PROGRAM]",
      .summary = "Try the loaders, adapters and tools, and say how to get what is missing",
      .description =
          "Given a program, it tries those that the program would get, and does not run it. The "
          "status is 1 if the program, or with none any program, could not reach the driver.",
      .options = adapter_options(),
      .most_operands = 1,
      .run = examine_machine};
}

}  // namespace mockdriver::cli
