#include "mockdriver/kernel/program.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <set>

#include "mockdriver/kernel/lanes/float_environment.h"
#include "mockdriver/kernel/lowering/linker.h"
#include "mockdriver/kernel/sizes.h"
#include "mockdriver/kernel/source/vector_hints.h"

namespace mockdriver::kernel {
namespace {

constexpr std::uint32_t kMaxSubGroupSize = 64;

/// Translators wrap each kernel in an entry point that only passes its arguments on.
Id unwrap(const Unit& unit, Id entry) {
  const std::vector<Words> parameters = parameters_of(unit.definition(entry));
  Words words = parameters.empty() ? unit.definition(entry) : parameters.back();
  words = words.next();
  if (words.op() != Op::OpLabel) return entry;
  const Words call = words.next();
  if (call.op() != Op::OpFunctionCall || call.next().op() != Op::OpReturn) return entry;
  const auto id_of = [](Words parameter) { return parameter[2]; };
  const Words callee = unit.definition(call[3]);
  const bool forwards = std::ranges::equal(call.from(4), parameters, {}, {}, id_of) &&
                        callee.op() == Op::OpFunction && !unit.is_import(call[3]) &&
                        callee[4] == unit.definition(entry)[4] &&
                        parameters_of(callee).size() == parameters.size();
  if (!forwards) return entry;
  // A struct that the entry point owns must not reach a callee that would write to it in place.
  const std::vector<Words> theirs = parameters_of(callee);
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    if (unit.decorations(parameters[i][2]).by_value && !unit.decorations(theirs[i][2]).by_value) {
      return entry;
    }
  }
  return call[3];
}

/// Takes the next item of a list in which each item ends in a comma.
std::string_view next_item(std::string_view& list) {
  const std::string_view item = list.substr(0, list.find(','));
  list.remove_prefix(std::min(list.size(), item.size() + 1));
  return item;
}

void read_execution_modes(Scope& scope, Id entry, KernelInfo& info) {
  const auto add = [&](const std::string& attribute) {
    info.attributes += (info.attributes.empty() ? "" : " ") + attribute;
  };
  for (const Words words : scope.unit().execution_modes(entry)) {
    scope.linker().spend(1);
    const auto sizes = [&](std::string_view attribute) {
      Size3 size;
      for (std::uint32_t i = 0; i < 3; ++i) {
        size[i] = words.op() == Op::OpExecutionModeId ? scope.number(words[3 + i]) : words[3 + i];
      }
      add(fmt::format("{}({},{},{})", attribute, size[0], size[1], size[2]));
      return size;
    };
    switch (words.as<spv::ExecutionMode>(2)) {
      case spv::ExecutionMode::LocalSize:
      case spv::ExecutionMode::LocalSizeId:
        info.required_group_size = sizes("reqd_work_group_size");
        if (std::ranges::count(*info.required_group_size, 0) > 0)
          words.reject("has a size of zero");
        break;
      case spv::ExecutionMode::LocalSizeHint:
      case spv::ExecutionMode::LocalSizeHintId:
        sizes("work_group_size_hint");
        break;
      case spv::ExecutionMode::VecTypeHint:
        add(hint_attribute(scope.unit(), info.name, words[3]));
        break;
      case spv::ExecutionMode::SubgroupSize:
        if (!std::has_single_bit(words[3]) || words[3] > kMaxSubGroupSize) {
          unsupported(fmt::format("sub-groups of {} work-items", words[3]));
        }
        info.sub_group_size = info.required_sub_group_size = words[3];
        add(fmt::format("intel_reqd_sub_group_size({})", words[3]));
        break;
      default:
        break;
    }
  }
}

ArgumentInfo describe_argument(Scope& scope, const Type& type) {
  ArgumentInfo argument{.size = type.size};
  if (type.kind == TypeKind::kSampler) argument.kind = ArgumentKind::kSampler;
  if (type.kind == TypeKind::kImage) {
    constexpr std::array kAccess = {AccessQualifier::kReadOnly, AccessQualifier::kWriteOnly,
                                    AccessQualifier::kReadWrite};
    const Words image = scope.unit().definition(type.id);
    argument.kind = ArgumentKind::kImage;
    argument.access = kAccess[image.size() > 9 ? std::min(image[9], 2U) : 0];
  }
  if (type.kind != TypeKind::kPointer) return argument;
  switch (type.storage) {
    case spv::StorageClass::Function:
      argument.size = scope.pointee(type).size;
      break;
    case spv::StorageClass::Workgroup:
      argument.kind = ArgumentKind::kLocalPointer;
      break;
    case spv::StorageClass::UniformConstant:
      argument.kind = ArgumentKind::kConstantPointer;
      break;
    default:
      argument.kind = ArgumentKind::kGlobalPointer;
  }
  return argument;
}

void read_arguments(Scope& scope, const EntryPoint& entry, Id body, KernelInfo& info, Code& code) {
  const Unit& unit = scope.unit();
  const std::vector<Words> outer = parameters_of(unit.definition(entry.function));
  const std::vector<Words> inner = parameters_of(unit.definition(body));
  std::string_view types = unit.string_after(fmt::format("kernel_arg_type.{}.", entry.name));
  std::string_view qualifiers =
      unit.string_after(fmt::format("kernel_arg_type_qual.{}.", entry.name));
  for (std::uint32_t i = 0; i < inner.size(); ++i) {
    const Type& type = scope.type(inner[i][1]);
    scope.linker().spend(type.scalars + 1);
    ArgumentInfo& argument = info.arguments.emplace_back(describe_argument(scope, type));
    if (argument.size > kMaxPrivateBytes) past_limit("the size of an argument", kMaxPrivateBytes);
    argument.name =
        unit.name(outer[i][2]).empty() ? unit.name(inner[i][2]) : unit.name(outer[i][2]);
    argument.type_name = next_item(types);
    const std::string_view own = next_item(qualifiers);
    const auto has = [&](std::string_view word) {
      return own.find(word) != std::string_view::npos;
    };
    argument.is_const = has("const");
    argument.is_restrict = has("restrict");
    argument.is_volatile = has("volatile");

    if (argument.kind != ArgumentKind::kValue || type.kind == TypeKind::kPointer) {
      code.sources.push_back({.argument = i});
      continue;
    }
    for (const Leaf& leaf : scope.leaves(type)) {
      using Kind = ParameterSource::Kind;
      code.sources.push_back({leaf.is_pointer ? Kind::kPointer : Kind::kBits, i,
                              static_cast<std::uint32_t>(leaf.offset), leaf.bits});
    }
  }
}

Kernel link_kernel(Scope& scope, const EntryPoint& entry,
                   const std::shared_ptr<const Library>& library) {
  // Private globals and named barriers are set up as the entry point itself begins.
  const bool has_set_up =
      !scope.private_globals.empty() ||
      scope.unit().mode_value(entry.function, spv::ExecutionMode::NamedBarrierCountINTEL) != 0;
  const Id body = has_set_up ? entry.function : unwrap(scope.unit(), entry.function);
  auto code = std::make_shared<Code>();
  code->library = library;
  code->function = scope.linker().function({&scope, body});

  KernelInfo info{.name = std::string(entry.name),
                  .local_memory_size = lay_out_locals(*library, code->needs()).back(),
                  .private_memory_size = code->needs().private_bytes,
                  .needs_uniform_groups = scope.part().needs_uniform_groups};
  if (info.local_memory_size > kMaxLocalBytes)
    past_limit("the size of local memory", kMaxLocalBytes);
  info.is_esimd = scope.unit().is_esimd();
  read_execution_modes(scope, entry.function, info);
  read_arguments(scope, entry, body, info, *code);
  info.uses_group =
      code->needs().work_group || info.local_memory_size > 0 ||
      std::ranges::count(info.arguments, ArgumentKind::kLocalPointer, &ArgumentInfo::kind) > 0;
  return {std::move(info), std::move(code)};
}

/// A library that owns what it points into, so that a copy of a Kernel stays usable.
struct OwningLibrary : Library {
  explicit OwningLibrary(Module source) : module(std::move(source)) {}

  Module module;
  std::shared_ptr<void> memory;
};

}  // namespace

Program::Program(Module executable) : module_(std::move(executable)) {
  const FloatEnvironment environment;
  const auto library = std::make_shared<OwningLibrary>(module_);
  storage_ = library;
  Linker linker(module_.contents(), *library);
  library->memory = linker.create_variables(variables_);
  std::set<std::string_view> names;
  for (Scope& scope : linker.scopes()) {
    for (const EntryPoint& entry : scope.unit().entry_points()) {
      // An inline kernel may be in several objects.
      if (names.insert(entry.name).second) kernels_.push_back(link_kernel(scope, entry, library));
    }
  }
}

std::shared_ptr<const Program> Program::link(std::span<const Module> modules,
                                             const Specialization& values) {
  return std::make_shared<const Program>(
      Module::combine(modules, BinaryKind::kExecutable).specialized(values));
}

const Kernel* Program::find_kernel(std::string_view name) const {
  const auto found = std::ranges::find_if(
      kernels_, [&](const Kernel& kernel) { return kernel.info.name == name; });
  return found == kernels_.end() ? nullptr : &*found;
}

const Variable* Program::find_variable(std::string_view name) const {
  if (name.empty()) return nullptr;
  const auto found = std::ranges::find_if(variables_, [&](const Variable& variable) {
    return variable.name == name || variable.host_name == name;
  });
  return found == variables_.end() ? nullptr : &*found;
}

}  // namespace mockdriver::kernel
