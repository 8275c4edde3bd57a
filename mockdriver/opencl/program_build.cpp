// Building, compiling and linking. Each ends before its call returns.

#include <algorithm>
#include <functional>

#include "mockdriver/api/features.h"
#include "mockdriver/api/memory.h"
#include "mockdriver/api/runtime.h"
#include "mockdriver/kernel/compiler.h"
#include "mockdriver/opencl/extensions.h"
#include "mockdriver/opencl/handlers.h"
#include "mockdriver/opencl/program.h"

namespace mockdriver::opencl {
namespace {

using Build = Program::Build;
using BuildNotify = void (*)(cl_program, void*);

/// The errors of one of the three calls.
struct Stage {
  cl_int bad_options;
  cl_int failed;
};
constexpr Stage kBuilding{CL_INVALID_BUILD_OPTIONS, CL_BUILD_PROGRAM_FAILURE};
constexpr Stage kCompiling{CL_INVALID_COMPILER_OPTIONS, CL_COMPILE_PROGRAM_FAILURE};
constexpr Stage kLinking{CL_INVALID_LINKER_OPTIONS, CL_LINK_PROGRAM_FAILURE};

std::string text_of(const char* options) { return options ? options : ""; }

void check_build_callback(BuildNotify notify, const void* user_data) {
  require(notify || !user_data, CL_INVALID_VALUE, "user_data is given without pfn_notify");
}

void post_build_callback(Call& call, Program& program, BuildNotify notify, void* user_data) {
  if (!notify) return;
  call.engine().post([held = Ref<Program>(&program), handle = program.lend<cl_program>(), notify,
                      user_data] { notify(handle, user_data); });
}

/// The builds that a device list names: all of them if it is empty.
std::vector<Build*> chosen_builds(Call& call, Program& program, const cl_device_id* devices,
                                  cl_uint count) {
  std::vector<Build*> chosen;
  for (cl_device_id device : optional_list(devices, count, CL_INVALID_VALUE, "device_list")) {
    chosen.push_back(&program.build_for(call, device));
  }
  if (count == 0) {
    for (Build& build : program.builds) chosen.push_back(&build);
  }
  if (program.attached_kernels != 0) {
    api::invalid(CL_INVALID_OPERATION, program.name() + " still has kernel objects");
  }
  return chosen;
}

/// Compiles the program's source or loads its SPIR-V, into `build`. Throws BuildError.
void compile_into(Build& build, api::Call& call, const Program& program,
                  std::vector<kernel::Header> headers) {
  if (program.origin == Program::Origin::kIl) {
    kernel::check_options(build.options);
    build.binary = kernel::Module::from_spirv(program.il).specialized(program.specialization);
    return;
  }
  kernel::Source source{program.source, build.options, std::move(headers)};
  source.with_lines = call.runtime().scenario().checks != ledger::Checks::by_default();
  const scenario::Profile& profile = call.profile();
  for (const auto& names : {extensions(profile), language_features(profile)}) {
    for (const cl_name_version& item : names) source.extensions.emplace_back(item.name);
  }
  kernel::Compiled compiled = kernel::compile(source);
  build.binary = std::move(compiled.module);
  build.log = std::move(compiled.log);
}

bool may_mean_double(const Program* program) {
  return program->origin != Program::Origin::kSource ||
         program->source.find("double") != std::string::npos;
}

void link_into(Build& build, Call& call, std::span<const kernel::Module> modules,
               bool meant_double) {
  std::shared_ptr<const kernel::Program> executable = kernel::Program::link(modules);
  api::check_runs_on_device(call, *executable, meant_double);
  build.executable = std::move(executable);
  build.binary = build.executable->module();
  // The heap may have lent these bytes before, to a program whose commands nobody waited for.
  for (const kernel::Variable& variable : build.executable->variables()) {
    api::forget_accesses(core::Range::of(variable.address, variable.size));
  }
}

/// Runs `step` on `build`, unless the scenario fails it, and returns the call's result.
cl_int attempt(Call& call, const Stage& stage, Build& build, const std::function<void()>& step) {
  build.status = CL_BUILD_ERROR;
  if (std::optional<std::string> log = call.injected_build_failure()) {
    build.log = std::move(*log);
    return stage.failed;
  }
  try {
    step();
    build.status = CL_BUILD_SUCCESS;
    return CL_SUCCESS;
  } catch (const kernel::BuildError& error) {
    build.binary.reset();
    build.log += error.what();
    const std::string headline = build.log.substr(0, build.log.find('\n'));
    if (error.failure() == kernel::BuildFailure::kOptions) {
      // Each vendor has options of its own, so programs try them and fall back.
      call.report(api::misuse(ledger::Rule::kQuestion, headline));
      return stage.bad_options;
    }
    // Other failures are the program's to handle; these two are limits of the driver.
    if (error.failure() == kernel::BuildFailure::kUnsupported ||
        error.failure() == kernel::BuildFailure::kMissingCompiler) {
      call.report(api::limitation(headline));
    }
    return stage.failed;
  }
}

/// Gives the outcome of one build to all the chosen devices, which are alike.
void publish(const Program& program, const std::vector<Build*>& chosen, const Build& outcome) {
  for (Build* const build : chosen) {
    std::optional<kernel::Module> loaded = std::move(build->binary);
    *build = outcome;
    if (program.origin == Program::Origin::kBinary && !build->binary)
      build->binary = std::move(loaded);
  }
}

std::vector<kernel::Header> embedded_headers(Call& call, cl_uint count, const cl_program* programs,
                                             const char** names) {
  optional_list(programs, count, CL_INVALID_VALUE, "input_headers");
  std::vector<kernel::Header> headers;
  for (const char* name : optional_list(names, count, CL_INVALID_VALUE, "header_include_names")) {
    require(name != nullptr, CL_INVALID_VALUE, "the name of a header is null");
    const Program& header = call.get<Program>(*programs++);
    // Of headers with the same name, the first is used.
    const auto same = [name](const kernel::Header& other) { return other.name == name; };
    if (std::none_of(headers.begin(), headers.end(), same))
      headers.push_back({name, header.source});
  }
  return headers;
}

/// What `inputs` have for `device`: an object or library each, or nothing at all.
std::vector<kernel::Module> link_inputs(const std::vector<Program*>& inputs, const Device& device) {
  std::vector<kernel::Module> modules;
  for (Program* const input : inputs) {
    const Build* const build = input->build_for(device);
    if (build && build->binary && build->binary->kind() != kernel::BinaryKind::kExecutable) {
      modules.push_back(*build->binary);
    }
  }
  require(modules.empty() || modules.size() == inputs.size(), CL_INVALID_OPERATION,
          "only some of the programs have a compiled object or library for a device");
  return modules;
}

}  // namespace

cl_int clBuildProgram(Call& call, cl_program handle, cl_uint count, const cl_device_id* devices,
                      const char* options, BuildNotify notify, void* user_data) {
  Program& program = call.get<Program>(handle);
  check_build_callback(notify, user_data);
  const std::vector<Build*> chosen = chosen_builds(call, program, devices, count);
  require(program.origin != Program::Origin::kLink, CL_INVALID_OPERATION,
          "a program that clLinkProgram made cannot be built");
  Build outcome{.options = text_of(options)};
  const cl_int result = attempt(call, kBuilding, outcome, [&] {
    if (program.origin == Program::Origin::kBinary) {
      kernel::check_options(outcome.options);
      outcome.binary = chosen.front()->binary;
    } else {
      compile_into(outcome, call, program, {});
    }
    link_into(outcome, call, {&*outcome.binary, 1}, may_mean_double(&program));
  });
  publish(program, chosen, outcome);
  post_build_callback(call, program, notify, user_data);
  return result;
}

cl_int clCompileProgram(Call& call, cl_program handle, cl_uint count, const cl_device_id* devices,
                        const char* options, cl_uint header_count,
                        const cl_program* header_programs, const char** header_names,
                        BuildNotify notify, void* user_data) {
  Program& program = call.get<Program>(handle);
  check_build_callback(notify, user_data);
  std::vector<kernel::Header> headers =
      embedded_headers(call, header_count, header_programs, header_names);
  const std::vector<Build*> chosen = chosen_builds(call, program, devices, count);
  require(program.origin == Program::Origin::kSource || program.origin == Program::Origin::kIl,
          CL_INVALID_OPERATION, "the program has no source or SPIR-V to compile");
  Build outcome{.options = text_of(options)};
  const cl_int result = attempt(call, kCompiling, outcome,
                                [&] { compile_into(outcome, call, program, std::move(headers)); });
  publish(program, chosen, outcome);
  post_build_callback(call, program, notify, user_data);
  return result;
}

cl_program clLinkProgram(Call& call, cl_context handle, cl_uint device_count,
                         const cl_device_id* device_list, const char* options, cl_uint input_count,
                         const cl_program* input_list, BuildNotify notify, void* user_data,
                         cl_int* errcode_ret) {
  Context& context = call.get<Context>(handle);
  check_build_callback(notify, user_data);
  std::vector<Ref<Device>> devices;
  for (cl_device_id device :
       optional_list(device_list, device_count, CL_INVALID_VALUE, "device_list")) {
    devices.emplace_back(&context.device(call, device));
  }
  if (devices.empty()) devices = context.devices;
  std::vector<Program*> inputs;
  for (cl_program input : required_list(input_list, input_count, "input_programs")) {
    inputs.push_back(&context.member<Program>(call, input));
  }
  std::vector<kernel::Module> modules;
  std::vector<bool> linked;
  for (const Ref<Device>& device : devices) {
    std::vector<kernel::Module> found = link_inputs(inputs, *device);
    linked.push_back(!found.empty());
    if (modules.empty()) modules = std::move(found);
  }
  require(!modules.empty(), CL_INVALID_OPERATION,
          "the programs have no compiled object or library");

  Build outcome{.options = text_of(options)};
  const cl_int result = attempt(call, kLinking, outcome, [&] {
    kernel::check_options(outcome.options);
    if (outcome.has_option("-create-library")) {
      outcome.binary = kernel::Module::combine(modules, kernel::BinaryKind::kLibrary);
    } else {
      link_into(outcome, call, modules, std::ranges::any_of(inputs, may_mean_double));
    }
  });
  if (result == kLinking.bad_options) api::answer(result);

  // A link that began and failed still gives a program, which holds the log.
  Program& program = call.create<Program>(context, Program::Origin::kLink, std::move(devices));
  program.from_source = std::ranges::any_of(inputs, &Program::from_source);
  for (size_t i = 0; i < linked.size(); ++i) {
    if (linked[i]) program.builds[i] = outcome;
  }
  post_build_callback(call, program, notify, user_data);
  call.set_result(result);
  if (errcode_ret) *errcode_ret = result;
  return program.handle<cl_program>();
}

}  // namespace mockdriver::opencl
