#include "mockdriver/kernel/compiler.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <sstream>

#include "mockdriver/kernel/source/build_options.h"
#include "mockdriver/kernel/source/compile_cache.h"
#include "mockdriver/kernel/source/intel_sub_groups.h"
#include "mockdriver/kernel/source/products.h"
#include "mockdriver/kernel/source/vector_hints.h"
#include "mockdriver/kernel/spirv/unit.h"
#include "mockdriver/os/tool.h"

namespace mockdriver::kernel {
namespace {

namespace fs = std::filesystem;
using Command = std::vector<std::string>;

constexpr int kOldestLlvm = 14;
constexpr int kNewestLlvm = 30;
constexpr std::string_view kSourceName = "program.cl";
/// Changes whenever this file does something else with the same tools, source and arguments.
constexpr const char* kCacheVersion = "4";
constexpr auto kAssumedByClang = std::to_array<std::string_view>(
    {"cl_ext_float_atomics", "cl_khr_extended_bit_ops", "cl_khr_integer_dot_product",
     "cl_khr_subgroup_ballot", "cl_khr_subgroup_clustered_reduce", "cl_khr_subgroup_extended_types",
     "cl_khr_subgroup_non_uniform_arithmetic", "cl_khr_subgroup_non_uniform_vote",
     "cl_khr_subgroup_rotate", "cl_khr_subgroup_shuffle", "cl_khr_subgroup_shuffle_relative",
     "__opencl_c_integer_dot_product_input_4x8bit",
     "__opencl_c_integer_dot_product_input_4x8bit_packed"});

struct Toolchain {
  fs::path clang;
  fs::path translator;
  int version = 0;  ///< 0 when the tools' names do not say.
};

/// The translator reads only the bitcode of its own version of LLVM, or an older one.
Toolchain find_toolchain() {
  const char* const clang = std::getenv("MOCKDRIVER_CLANG");
  const char* const translator = std::getenv("MOCKDRIVER_LLVM_SPIRV");
  for (int version = kNewestLlvm; version >= kOldestLlvm - 1; --version) {
    const bool is_named = version >= kOldestLlvm;
    const std::string suffix = is_named ? fmt::format("-{}", version) : "";
    const auto second = os::find_tool(translator != nullptr ? translator : "llvm-spirv" + suffix);
    if (!second) continue;
    if (const auto first = os::find_tool(clang != nullptr ? clang : "clang" + suffix)) {
      return {*first, *second, is_named && clang == nullptr ? version : 0};
    }
  }
  throw BuildError(BuildFailure::kMissingCompiler,
                   "error: building OpenCL C needs clang and llvm-spirv of the same version. On "
                   "Debian or Ubuntu install the packages clang-15 and llvm-spirv-15, or a newer "
                   "pair. MOCKDRIVER_CLANG and MOCKDRIVER_LLVM_SPIRV name other copies.");
}

std::string identity_of(const fs::path& tool) {
  std::error_code ignored;
  return fmt::format("{} {} {}", tool.string(), fs::file_size(tool, ignored),
                     fs::last_write_time(tool, ignored).time_since_epoch().count());
}

int version_of(const Toolchain& tools) {
  if (tools.version != 0) return tools.version;
  return static_cast<int>(
      std::strtol(os::run_tool(Command{tools.clang, "-dumpversion"}).output.c_str(), nullptr, 10));
}

/// Clang's header takes a SPIR target to have every feature; the device decides here instead.
std::string prelude_for(const Source& source) {
  std::string prelude;
  for (const std::string_view name : kAssumedByClang) {
    if (!source.extensions.empty()) prelude += fmt::format("#undef {}\n", name);
  }
  for (const std::string& name : source.extensions) {
    const std::string define = fmt::format("#ifndef {0}\n#define {0} 1\n#endif\n", name);
    prelude += name.starts_with("__opencl_c_")
                   ? "#if __OPENCL_C_VERSION__ >= 300\n" + define + "#endif\n"
                   : define;
  }
  const auto has = [&](const char* name) {
    return std::ranges::count(source.extensions, name) != 0;
  };
  if (has("cl_intel_subgroups")) prelude += intel_sub_group_declarations(has("__opencl_c_images"));
  if (has("cl_khr_integer_dot_product")) prelude += packed_dot_products();
  if (has("cl_intel_subgroups") && has("cl_intel_subgroup_matrix_multiply_accumulate"))
    prelude += matrix_products();
  return prelude;
}

Command clang_arguments(const Source& source, const BuildOptions& options) {
  Command command = {
      "-c", "-x", options.language.starts_with("CLC++") ? "clcpp" : "cl", "-target", "spir64",
      "-emit-llvm", "-cl-std=" + options.language, "-cl-kernel-arg-info",
      "-fno-discard-value-names", "-fno-color-diagnostics", "-fno-crash-diagnostics",
      // Lanes are the vectors here, and the translator lacks the vectorisers' intrinsics.
      "-fno-vectorize", "-fno-slp-vectorize", "-fno-builtin",
      // Unrolling pays here only where a short loop goes away, and the translator is slow on long
      // code.
      "-mllvm", "-pragma-unroll-threshold=2000", "-mllvm", "-unroll-max-count=1",
      "-Wno-pass-failed", fmt::format("-D__OPENCL_VERSION__={}", source.device_version)};
  if (!source.extensions.empty()) {
    std::string list = "-cl-ext=-all";
    for (const std::string& name : source.extensions) list += ",+" + name;
    command.insert(command.end(), {"-Xclang", list});
    if (std::ranges::count(source.extensions, "__opencl_c_images") > 0)
      command.emplace_back("-D__IMAGE_SUPPORT__=1");
  }
  if (source.with_lines) command.emplace_back("-gline-tables-only");
  command.insert(command.end(), options.clang_arguments.begin(), options.clang_arguments.end());
  return command;
}

/// The optimiser adds `freeze` where it divides or unswitches, and older translators lack it. All
/// it does is pin down a value that is undefined, so a choice between that value and itself will
/// do.
std::string without_freezes(const std::string& assembly) {
  constexpr std::string_view kFreeze = " = freeze ";
  std::string result;
  std::istringstream lines(assembly);
  for (std::string line; std::getline(lines, line); result += line + '\n') {
    const std::size_t at = line.find(kFreeze);
    if (!line.starts_with("  %") || at == std::string::npos) continue;
    const std::size_t begin = at + kFreeze.size();
    const std::string operand = line.substr(begin, line.find(", !", begin) - begin);
    line.replace(at, kFreeze.size(), fmt::format(" = select i1 true, {}, ", operand));
  }
  return result;
}

/// One run of the tools, in a folder of its own.
class Compilation {
 public:
  Compilation(const Toolchain& tools, const Source& source)
      : tools_(tools), version_(version_of(tools)) {
    write(file(kSourceName), source.text);
    write(file("device.h"), prelude_for(source));
    // Of two headers with one name, the first counts.
    for (auto header = source.headers.rbegin(); header != source.headers.rend(); ++header) {
      const fs::path name = fs::path(header->name).lexically_normal();
      if (name.empty() || name.is_absolute() || *name.begin() == "..") {
        throw BuildError(
            BuildFailure::kSource,
            fmt::format("error: the header name '{}' is not a relative path", header->name));
      }
      write(file("include") / name, header->text);
    }
  }

  CacheEntry::Contents run(const Command& arguments, bool optimise) {
    std::string log = to_bitcode(arguments, optimise);
    os::ToolResult translated = translate();
    if (!translated.succeeded && translated.output.find(" = freeze ") != std::string::npos) {
      write(file("thawed.ll"), without_freezes(disassemble()));
      convert("-c", file("thawed.ll"), file("program.bc"));
      translated = translate();
    }
    auto spirv = translated.succeeded ? os::try_read_file(file("program.spv")) : std::nullopt;
    if (spirv) return {restore_hint_signs(std::move(*spirv)), std::move(log)};
    // The optimiser can produce what the translator does not know.
    if (optimise) return run(arguments, false);
    throw BuildError(BuildFailure::kSource,
                     log + "error: llvm-spirv failed: " + tidy(translated.output));
  }

  /// The files outside the folder that the source included.
  [[nodiscard]] std::vector<std::string> included_files() const {
    std::vector<std::string> names;
    std::istringstream lines(os::try_read_file(file("included")).value_or(""));
    for (std::string line; std::getline(lines, line);) {
      if (!line.starts_with(folder_.path().string())) names.push_back(line);
    }
    return names;
  }

 private:
  [[nodiscard]] fs::path file(std::string_view name) const { return folder_.path() / name; }

  static void write(const fs::path& path, std::string_view text) {
    fs::create_directories(path.parent_path());
    if (!os::replace_file(path, text))
      throw std::system_error(errno, std::generic_category(), path);
  }

  /// Takes the folder's name, which differs each time, out of a tool's output.
  [[nodiscard]] std::string tidy(std::string text) const {
    for (const std::string& prefix : {file("include/").string(), file("").string()}) {
      for (std::size_t at = 0; (at = text.find(prefix, at)) != std::string::npos;)
        text.erase(at, prefix.size());
    }
    return text;
  }

  std::string to_bitcode(const Command& arguments, bool optimise) {
    Command command = {tools_.clang, "-I" + file("include").string(), optimise ? "-O2" : "-O0"};
    command.insert(command.end(), arguments.begin(), arguments.end());
    keep_pointer_types(command);
    command.insert(command.end(),
                   {"-I.", "-include", file("device.h"), "-Xclang", "-header-include-file",
                    "-Xclang", file("included"), "-ffile-prefix-map=" + file("").string() + "=",
                    "-fdebug-compilation-dir=.", file(kSourceName), "-o", file("program.bc")});
    const os::ToolResult result = os::run_tool(command);
    if (!result.succeeded) throw BuildError(BuildFailure::kSource, tidy(result.output));
    return tidy(result.output);
  }

  [[nodiscard]] os::ToolResult translate() const {
    const char* const extensions =
        "--spirv-ext=+SPV_INTEL_arbitrary_precision_integers,+SPV_INTEL_subgroups,"
        "+SPV_EXT_shader_atomic_float_add,+SPV_EXT_shader_atomic_float_min_max,"
        "+SPV_KHR_integer_dot_product,+SPV_KHR_linkonce_odr";
    return os::run_tool(Command{tools_.translator,
                                "--preserve-ocl-kernel-arg-type-metadata-through-string",
                                extensions, file("program.bc"), "-o", file("program.spv")});
  }

  /// Between bitcode and text, with no passes. Returns what clang prints.
  std::string convert(const char* form, const fs::path& from, const fs::path& to) const {
    Command command = {tools_.clang,           form, "-emit-llvm", "-target", "spir64", "-Xclang",
                       "-disable-llvm-passes", from, "-o",         to};
    keep_pointer_types(command);
    return os::run_tool(command).output;
  }
  [[nodiscard]] std::string disassemble() const { return convert("-S", file("program.bc"), "-"); }

  void keep_pointer_types(Command& command) const {
    if (version_ == 15 || version_ == 16)
      command.insert(command.end(), {"-Xclang", "-no-opaque-pointers"});
  }

  /// It takes another run of clang, which few programs need.
  [[nodiscard]] std::string restore_hint_signs(std::string spirv) const {
    const Unit unit(std::as_bytes(std::span(spirv)));
    if (!has_integer_hint(unit)) return spirv;
    return with_hint_signs(unit, disassemble());
  }

  const Toolchain& tools_;
  int version_;
  os::TemporaryFolder folder_;
};

Module load(const CacheEntry::Contents& contents) {
  return Module::from_spirv(std::as_bytes(std::span(contents.spirv)));
}

CacheEntry::Contents compile_or_recall(const Source& source, const BuildOptions& options) {
  const Toolchain tools = find_toolchain();
  const Command arguments = clang_arguments(source, options);
  Command key = {kCacheVersion,
                 identity_of(tools.clang),
                 identity_of(tools.translator),
                 options.optimise ? "O2" : "O0",
                 std::to_string(source.headers.size()),
                 source.text};
  for (const Header& header : source.headers) key.insert(key.end(), {header.name, header.text});
  key.insert(key.end(), arguments.begin(), arguments.end());
  const CacheEntry entry(key);
  if (auto contents = entry.load()) return std::move(*contents);

  try {
    Compilation compilation(tools, source);
    CacheEntry::Contents contents = compilation.run(arguments, options.optimise);
    // In C99 an `inline` function has no body to call where it is not inlined, yet OpenCL programs
    // count on one. GNU C89 gives it one, which would clash if every object of a program did so.
    if (load(contents).has_unresolved_imports() && !options.language.starts_with("CLC++")) {
      Command gnu = arguments;
      gnu.emplace_back("-fgnu89-inline");
      CacheEntry::Contents other = compilation.run(gnu, options.optimise);
      if (load(other).imports().size() < load(contents).imports().size())
        contents = std::move(other);
    }
    entry.store(contents, compilation.included_files());
    return contents;
  } catch (const std::system_error& error) {
    throw BuildError(BuildFailure::kSource,
                     fmt::format("error: cannot write the compiler's input: {}", error.what()));
  }
}

}  // namespace

Compiled compile(const Source& source) {
  const BuildOptions options(source.options);
  CacheEntry::Contents contents = compile_or_recall(source, options);
  Module::Contents module = load(contents).contents();
  module.parts[0].needs_uniform_groups |= options.uniform_groups;
  return {Module(std::move(module)), std::move(contents.log)};
}

}  // namespace mockdriver::kernel
