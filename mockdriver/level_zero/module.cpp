#include "mockdriver/level_zero/module.h"

#include <fmt/core.h>

#include <cstring>
#include "mockdriver/api/features.h"
#include "mockdriver/api/foreign_memory.h"
#include "mockdriver/api/runtime.h"
#include "mockdriver/kernel/device_binary.h"

namespace mockdriver::level_zero {
namespace {

class BuildLog : public api::Object {
 public:
  static constexpr api::Kind kKind = handle_kind("ze_module_build_log", "module_build_log");

  explicit BuildLog(std::string log) : Object(kKind), text(std::move(log)) {}

  const std::string text;
};

/// A program that asks for the log gets one whether or not the build succeeds.
void return_log(Call& call, std::string text, ze_module_build_log_handle_t* handle) {
  if (handle)
    *handle = call.create<BuildLog>(std::move(text)).handle<ze_module_build_log_handle_t>();
}

[[noreturn]] void fail_build(Call& call, const kernel::BuildError& error, ze_result_t result,
                             ze_module_build_log_handle_t* log) {
  return_log(call, error.what(), log);
  if (error.failure() != kernel::BuildFailure::kUnsupported) api::answer(result);
  throw api::Error(result, api::limitation(error.what()));
}

kernel::Module specialized(const kernel::Module& code, const ze_module_constants_t* constants) {
  if (!constants || constants->numConstants == 0) return code;
  require_pointer(constants->pConstantIds, "pConstantIds");
  require_pointer(constants->pConstantValues, "pConstantValues");
  const std::vector<kernel::SpecConstant> declared = code.spec_constants();
  kernel::Specialization values;
  for (std::uint32_t i = 0; i < constants->numConstants; ++i) {
    const auto found =
        std::ranges::find(declared, constants->pConstantIds[i], &kernel::SpecConstant::id);
    if (found == declared.end()) {
      throw kernel::BuildError(kernel::BuildFailure::kSource,
                               fmt::format("error: the module has no specialization constant {}",
                                           constants->pConstantIds[i]));
    }
    require_pointer(constants->pConstantValues[i], "a specialization constant's value");
    std::uint64_t value = 0;
    std::memcpy(&value, constants->pConstantValues[i], std::min(found->size, sizeof value));
    values[found->id] = value;
  }
  return code.specialized(values);
}

kernel::Module load_code(const Device& device, ze_module_format_t format, const std::uint8_t* input,
                         std::size_t size, const ze_module_constants_t* constants) {
  require_pointer(input, "pInputModule");
  api::require(size > 0, ZE_RESULT_ERROR_INVALID_SIZE, "inputSize is 0");
  const auto bytes = std::as_bytes(std::span(input, size));
  if (format == ZE_MODULE_FORMAT_NATIVE) {
    return kernel::from_device_binary(bytes, device.profile.ip_version_text());
  }
  return specialized(kernel::Module::from_spirv(bytes), constants);
}

kernel::Module load_code(const Device& device, const ze_module_desc_t& desc) {
  const auto* parts = find_in_chain<const ze_module_program_exp_desc_t>(
      desc.pNext, ZE_STRUCTURE_TYPE_MODULE_PROGRAM_EXP_DESC);
  if (!parts)
    return load_code(device, desc.format, desc.pInputModule, desc.inputSize, desc.pConstants);
  require_pointer(parts->inputSizes, "inputSizes");
  require_pointer(parts->pInputModules, "pInputModules");
  api::require(parts->count > 0, ZE_RESULT_ERROR_INVALID_SIZE, "the program has no modules");
  std::vector<kernel::Module> modules;
  modules.reserve(parts->count);
  for (std::uint32_t i = 0; i < parts->count; ++i) {
    modules.push_back(load_code(device, desc.format, parts->pInputModules[i], parts->inputSizes[i],
                                parts->pConstants ? parts->pConstants[i] : nullptr));
  }
  return kernel::Module::combine(modules, kernel::BinaryKind::kLibrary);
}

ze_result_t zeModuleCreate(Call& call, ze_context_handle_t context_handle,
                           ze_device_handle_t device_handle, const ze_module_desc_t* desc,
                           ze_module_handle_t* handle, ze_module_build_log_handle_t* log) {
  Context& context = call.get<Context>(context_handle);
  Device& device = context.device(call, device_handle);
  require_pointer(desc, "desc");
  require_pointer(handle, "phModule");
  require_at_most(desc->format, ZE_MODULE_FORMAT_NATIVE, "desc->format");
  try {
    kernel::Module code = load_code(device, *desc);
    if (const auto injected = call.injected_build_failure()) {
      throw kernel::BuildError(kernel::BuildFailure::kSource, *injected);
    }
    auto program = code.has_unresolved_imports() ? nullptr : kernel::Program::link(code);
    if (program) api::check_runs_on_device(call, *program);
    auto& module = call.create<Module>(context, device, std::move(code), std::move(program));
    module.takes_addresses =
        desc->pBuildFlags && std::strstr(desc->pBuildFlags, "-ze-take-global-address");
    *handle = module.handle<ze_module_handle_t>();
  } catch (const kernel::BuildError& error) {
    fail_build(call, error, ZE_RESULT_ERROR_MODULE_BUILD_FAILURE, log);
  }
  return_log(call, {}, log);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeModuleDestroy(Call& call, ze_module_handle_t handle) {
  auto& module = call.get<Module>(handle);
  check_childless(call, module, module.kernels, "kernels");
  call.release(module);
  return ZE_RESULT_SUCCESS;
}

/// The modules that have imports, and those that they import from.
std::vector<Module*> modules_to_link(const std::vector<Module*>& offered) {
  std::vector<Module*> chosen;
  const auto choose = [&](Module* module) {
    if (std::ranges::find(chosen, module) == chosen.end()) chosen.push_back(module);
  };
  for (Module* module : offered) {
    if (!module->program) choose(module);
  }
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    const std::vector<std::string> imports = chosen[i]->code.imports();
    for (Module* module : offered) {
      const std::vector<std::string> exports = module->code.exports();
      if (std::ranges::find_first_of(imports, exports) != imports.end()) choose(module);
    }
  }
  return chosen;
}

ze_result_t zeModuleDynamicLink(Call& call, std::uint32_t count, ze_module_handle_t* handles,
                                ze_module_build_log_handle_t* log) {
  require_pointer(handles, "phModules");
  std::vector<Module*> offered;
  for (ze_module_handle_t handle : std::span(handles, count)) {
    offered.push_back(&call.get<Module>(handle));
  }
  const std::vector<Module*> modules = modules_to_link(offered);
  std::vector<kernel::Module> code;
  code.reserve(modules.size());
  for (const Module* module : modules) code.push_back(module->code);
  try {
    if (const auto injected = call.injected_failure_of_this_build()) {
      throw kernel::BuildError(kernel::BuildFailure::kSource, *injected);
    }
    const auto program = code.empty() ? nullptr : kernel::Program::link(code);
    if (program) api::check_runs_on_device(call, *program);
    for (Module* module : modules) {
      if (!module->program_used) module->program = program;
    }
  } catch (const kernel::BuildError& error) {
    fail_build(call, error, ZE_RESULT_ERROR_MODULE_LINK_FAILURE, log);
  }
  return_log(call, {}, log);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeModuleGetNativeBinary(Call& call, ze_module_handle_t module, std::size_t* size,
                                    std::uint8_t* binary) {
  return_bytes(kernel::to_device_binary(call.get<Module>(module).code, call.profile().ip_version),
               size, binary);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeModuleGetGlobalPointer(Call& call, ze_module_handle_t handle, const char* name,
                                     std::size_t* size, void** pointer) {
  auto& module = call.get<Module>(handle);
  require_pointer(name, "pGlobalName");
  const kernel::Variable* variable = module.use_program().find_variable(name);
  // Runtimes search their modules for a name in this way.
  if (!variable) {
    api::answer(module.takes_addresses ? ZE_RESULT_ERROR_INVALID_ARGUMENT
                                       : ZE_RESULT_ERROR_UNSUPPORTED_FEATURE);
  }
  call.runtime().foreign_memory().add_variable(*variable, module.program, module.device);
  if (size) *size = variable->size;
  if (pointer) *pointer = variable->address;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeModuleGetKernelNames(Call& call, ze_module_handle_t module, std::uint32_t* count,
                                   const char** names) {
  const std::vector<std::string>& all = call.get<Module>(module).kernel_names;
  auto next = all.begin();
  for (const char*& name : items_to_fill(count, names, all.size())) name = (next++)->c_str();
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeModuleGetProperties(Call& call, ze_module_handle_t handle,
                                  ze_module_properties_t* properties) {
  const auto& module = call.get<Module>(handle);
  cleared(required(properties, "pModuleProperties"));
  if (module.code.has_unresolved_imports()) properties->flags = ZE_MODULE_PROPERTY_FLAG_IMPORTS;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeModuleBuildLogDestroy(Call& call, ze_module_build_log_handle_t log) {
  call.release(call.get<BuildLog>(log));
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeModuleBuildLogGetString(Call& call, ze_module_build_log_handle_t log,
                                      std::size_t* size, char* text) {
  return_text(call.get<BuildLog>(log).text, size, text);
  return ZE_RESULT_SUCCESS;
}

}  // namespace

const kernel::Program& Module::use_program() {
  if (!program) {
    api::invalid(
        ZE_RESULT_ERROR_INVALID_MODULE_UNLINKED,
        fmt::format("{} has not been linked, and imports '{}'", name(), code.imports().front()));
  }
  program_used = true;
  return *program;
}

void bind_module(Bindings& bindings) {
  bindings.add({
      MOCKDRIVER_ZE_ENTRY(zeModuleCreate),
      MOCKDRIVER_ZE_ENTRY(zeModuleDestroy),
      MOCKDRIVER_ZE_ENTRY(zeModuleDynamicLink),
      MOCKDRIVER_ZE_ENTRY(zeModuleGetNativeBinary),
      MOCKDRIVER_ZE_ENTRY(zeModuleGetGlobalPointer),
      MOCKDRIVER_ZE_ENTRY(zeModuleGetKernelNames),
      MOCKDRIVER_ZE_ENTRY(zeModuleGetProperties),
      MOCKDRIVER_ZE_ENTRY(zeModuleBuildLogDestroy),
      MOCKDRIVER_ZE_ENTRY(zeModuleBuildLogGetString),
  });
}

}  // namespace mockdriver::level_zero
