#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "mockdriver/kernel/program.h"
#include "mockdriver/level_zero/context.h"

namespace mockdriver::level_zero {

class Module : public api::Object {
 public:
  static constexpr api::Kind kKind = handle_kind("ze_module", "module");

  Module(Context& owner, Device& target, kernel::Module own_code,
         std::shared_ptr<const kernel::Program> linked)
      : Object(kKind, &owner),
        context(owner),
        device(target),
        code(std::move(own_code)),
        kernel_names(code.kernel_names()),
        program(std::move(linked)) {}

  /// Its program, for a caller that hands out a part of it. Throws if it is not linked.
  const kernel::Program& use_program();

  Context& context;
  Device& device;
  const kernel::Module code;
  const std::vector<std::string> kernel_names;
  /// Null until its imports are resolved.
  std::shared_ptr<const kernel::Program> program;
  /// Whether a kernel or a variable of `program` has been handed out, so that it must stay.
  bool program_used = false;
  bool takes_addresses = false;  ///< It was built with -ze-take-global-address.
  std::size_t kernels = 0;       ///< That the program has not destroyed.
};

}  // namespace mockdriver::level_zero
