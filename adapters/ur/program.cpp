// Programs.

#include <algorithm>

#include "adapters/ur/answer.h"
#include "adapters/ur/entry_points.h"
#include "adapters/ur/objects.h"

namespace mockdriver::adapters::ur {
namespace {

void create_program(ur_context_handle_t context, const void* spirv, std::size_t size,
                    const ur_program_properties_t*, ur_program_handle_t* out) {
  auto program = std::make_unique<ur_program_handle_t_>(context);
  program->source.code.assign(static_cast<const char*>(non_null(spirv)), size);
  hand_over(program, out);
}

void create_from_binary(ur_context_handle_t context, std::uint32_t count, ur_device_handle_t*,
                        std::size_t* sizes, const std::uint8_t** binaries,
                        const ur_program_properties_t* properties, ur_program_handle_t* out) {
  refuse_unless(count == 1, UR_RESULT_ERROR_INVALID_DEVICE);
  create_program(context, *non_null(binaries), *non_null(sizes), properties, out);
  (*out)->source.language = Language::kBinary;
}

void specialize(ur_program_handle_t program, std::uint32_t count,
                const ur_specialization_constant_info_t* constants) {
  const std::lock_guard lock{use(program).mutex};
  for (const auto& [id, size, value] : std::span{non_null(constants), count}) {
    program->source.specializations[id] = bytes_of(non_null(value), size);
  }
}

template <typename Make>
void make_with_log(ProgramObject& program, const Make& make) {
  try {
    program.program = make(*program.context->context);
    program.log.clear();
  } catch (const Error& error) {
    program.log = error.what();
    throw;
  }
}

void build_program(ur_context_handle_t, ur_program_handle_t program, const char* options) {
  const std::lock_guard lock{use(program).mutex};
  if (program->source.code.empty() && program->program) return;  // It was adopted, or linked.
  program->source.options = options ? options : "";
  make_with_log(*program, [&](Context& context) { return context.build_program(program->source); });
}

// Level Zero compiles only as it links, so a fault in the code shows then.
void compile_program(ur_context_handle_t, ur_program_handle_t program, const char* options) {
  const std::lock_guard lock{use(program).mutex};
  refuse_unless(!program->source.code.empty(), UR_RESULT_ERROR_INVALID_OPERATION);
  program->source.options = options ? options : "";
  program->is_compiled = true;
}

// A failed link gives a program too, which holds the log.
void link_programs(ur_context_handle_t context, std::uint32_t count,
                   const ur_program_handle_t* parts, const char* options,
                   ur_program_handle_t* out) {
  *non_null(out) = nullptr;
  std::vector<ProgramSource> sources;
  for (ur_program_handle_t part : std::span{non_null(parts), count}) {
    const std::lock_guard lock{use(part).mutex};
    refuse_unless(part->is_compiled, UR_RESULT_ERROR_INVALID_OPERATION);
    sources.push_back(part->source);
  }
  auto linked = std::make_unique<ur_program_handle_t_>(context);
  linked->source.options = options ? options : "";
  try {
    make_with_log(*linked, [&](Context& owner) {
      return owner.link_program(sources, linked->source.options);
    });
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kBuildFailed) throw;
    hand_over(linked, out);
    throw Refusal{UR_RESULT_ERROR_PROGRAM_LINK_FAILURE};
  }
  hand_over(linked, out);
}

std::string joined(const std::vector<std::string>& names) {
  std::string all;
  for (const std::string& name : names) all += (all.empty() ? "" : ";") + name;
  return all;
}

// The caller gives an array of pointers, one for each device, to storage of the right size.
void copy_binary(Program& program, std::size_t capacity, void* value, std::size_t* size) {
  if (size) *size = sizeof(char*);
  if (!value) return;
  refuse_unless(capacity >= sizeof(char*), UR_RESULT_ERROR_INVALID_SIZE);
  std::ranges::copy(program.binary(), non_null(*static_cast<char**>(value)));
}

void get_program_info(ur_program_handle_t program, ur_program_info_t name, std::size_t capacity,
                      void* value, std::size_t* size) {
  const Answer answer{capacity, value, size};
  switch (name) {
    case UR_PROGRAM_INFO_REFERENCE_COUNT:
      return answer.references(use(program));
    case UR_PROGRAM_INFO_CONTEXT:
      return answer.value<ur_context_handle_t>(use(program).context.get());
    case UR_PROGRAM_INFO_NUM_DEVICES:
      return answer.value<std::uint32_t>(1);
    case UR_PROGRAM_INFO_DEVICES:
      return answer.value<ur_device_handle_t>(use(program).context->device);
    case UR_PROGRAM_INFO_IL:
      return answer.array<char>(use(program).source.code);
    case UR_PROGRAM_INFO_NUM_KERNELS:
      return answer.value<std::size_t>(use(program).built()->kernel_names().size());
    case UR_PROGRAM_INFO_KERNEL_NAMES:
      return answer.text(joined(use(program).built()->kernel_names()));
    case UR_PROGRAM_INFO_BINARY_SIZES:
      return answer.value<std::size_t>(use(program).built()->binary().size());
    case UR_PROGRAM_INFO_BINARIES:
      return copy_binary(*use(program).built(), capacity, value, size);
    default:
      Answer::unknown();
  }
}

ur_program_build_status_t build_status_of(const ProgramObject& program) {
  if (!program.log.empty()) return UR_PROGRAM_BUILD_STATUS_ERROR;
  return program.program || program.is_compiled ? UR_PROGRAM_BUILD_STATUS_SUCCESS
                                                : UR_PROGRAM_BUILD_STATUS_NONE;
}

ur_program_binary_type_t binary_type_of(const ProgramObject& program) {
  if (program.program) return UR_PROGRAM_BINARY_TYPE_EXECUTABLE;
  return program.is_compiled ? UR_PROGRAM_BINARY_TYPE_COMPILED_OBJECT : UR_PROGRAM_BINARY_TYPE_NONE;
}

void get_build_info(ur_program_handle_t program, ur_device_handle_t, ur_program_build_info_t name,
                    std::size_t capacity, void* value, std::size_t* size) {
  const Answer answer{capacity, value, size};
  const std::lock_guard lock{use(program).mutex};
  switch (name) {
    case UR_PROGRAM_BUILD_INFO_STATUS:
      return answer.value<ur_program_build_status_t>(build_status_of(*program));
    case UR_PROGRAM_BUILD_INFO_OPTIONS:
      return answer.text(program->source.options);
    case UR_PROGRAM_BUILD_INFO_LOG:
      return answer.text(program->log);
    case UR_PROGRAM_BUILD_INFO_BINARY_TYPE:
      return answer.value<ur_program_binary_type_t>(binary_type_of(*program));
    default:
      Answer::unknown();
  }
}

void get_variable(ur_device_handle_t, ur_program_handle_t program, const char* name,
                  std::size_t* size, void** address) {
  const auto variable = use(program).built()->variable(non_null(name));
  if (size) *size = variable->size();
  *non_null(address) = variable->address();
}

}  // namespace

std::shared_ptr<Program> ProgramObject::built() {
  const std::lock_guard lock{mutex};
  refuse_unless(program != nullptr, UR_RESULT_ERROR_INVALID_PROGRAM_EXECUTABLE);
  return program;
}

void provide_program_entry_points() {
  PROVIDE(urProgramCreateWithIL, create_program);
  PROVIDE(urProgramCreateWithBinary, create_from_binary);
  PROVIDE(urProgramSetSpecializationConstants, specialize);
  PROVIDE(urProgramBuild, build_program);
  PROVIDE(urProgramCompile, compile_program);
  PROVIDE(urProgramLink, link_programs);
  PROVIDE(urProgramGetGlobalVariablePointer, get_variable);
  PROVIDE(urProgramRetain, retain<ur_program_handle_t_>);
  PROVIDE(urProgramRelease, release<ur_program_handle_t_>);
  PROVIDE(urProgramGetInfo, get_program_info);
  PROVIDE(urProgramGetBuildInfo, get_build_info);
}

}  // namespace mockdriver::adapters::ur
