#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "mockdriver/kernel/program.h"
#include "mockdriver/opencl/context.h"

namespace mockdriver::opencl {

class Program : public api::Object {
 public:
  static constexpr api::Kind kKind{.name = "cl_program",
                                   .label = "program",
                                   .null_error = CL_INVALID_PROGRAM,
                                   .bad_error = CL_INVALID_PROGRAM,
                                   .reference_counted = true};

  enum class Origin : std::uint8_t { kSource, kIl, kBinary, kLink };

  /// What the program is for one of its devices.
  struct Build {
    [[nodiscard]] bool has_option(std::string_view wanted) const;

    cl_build_status status = CL_BUILD_NONE;
    std::string options;
    std::string log;
    std::optional<kernel::Module> binary;
    std::shared_ptr<const kernel::Program> executable;
  };

  Program(Context& owner, Origin made_from, std::vector<Ref<Device>> targets)
      : Object(kKind, &owner),
        context(owner),
        origin(made_from),
        from_source(made_from == Origin::kSource),
        devices(std::move(targets)),
        builds(devices.size()) {}

  /// That of `device` or of the device that it is part of; null if the program has neither.
  Build* build_for(const Device& device);
  /// Throws CL_INVALID_DEVICE.
  Build& build_for(Call& call, cl_device_id device);

  /// These throw CL_INVALID_PROGRAM_EXECUTABLE. The first takes any device's.
  [[nodiscard]] const std::shared_ptr<const kernel::Program>& executable() const;
  const std::shared_ptr<const kernel::Program>& executable(const Device& device);

  /// Source that was built without -cl-kernel-arg-info has none on many drivers, so not here
  /// either.
  [[nodiscard]] bool withholds_argument_info() const;

  Context& context;
  const Origin origin;
  bool from_source;  ///< Directly, or as one of the programs that it was linked from.
  const std::vector<Ref<Device>> devices;
  std::vector<Build> builds;  ///< One for each of `devices`.

  std::string source;
  std::vector<std::byte> il;
  kernel::Specialization specialization;
  /// The kernel objects that the host still holds. They forbid another build.
  std::size_t attached_kernels = 0;
};

}  // namespace mockdriver::opencl
