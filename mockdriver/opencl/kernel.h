#pragma once

#include <memory>
#include <vector>

#include "mockdriver/kernel/launch.h"
#include "mockdriver/opencl/enqueue.h"
#include "mockdriver/opencl/mem.h"
#include "mockdriver/opencl/program.h"

namespace mockdriver::opencl {

/// The arguments and execution info of a kernel object, or of a recorded launch of it.
class Bindings {
 public:
  Bindings(Context& context, const kernel::KernelInfo& info)
      : context_(&context), info_(&info), slots_(info.arguments.size()) {}

  void set(Call& call, cl_uint index, size_t size, const void* value);
  void set_pointer(cl_uint index, const void* pointer);
  void set_exec_info(cl_uint name, size_t size, const void* value);

  /// From now on keeps its memory objects alive, as a command buffer does and a kernel does not.
  void hold_memory(Call& call);

  [[nodiscard]] bool complete() const;
  /// Throws CL_INVALID_KERNEL_ARGS unless complete.
  void check_complete() const;
  /// The kernel's own and that of its arguments.
  [[nodiscard]] size_t local_memory() const;

  /// The values for one launch. Adds the memory objects to `keeps`.
  std::vector<kernel::Argument> values(Call& call, core::Objects& keeps) const;
  /// The allocations that the program said the kernel reaches through other pointers.
  void add_indirect_needs(Call& call, core::Work& work) const;

 private:
  struct Slot {
    kernel::Argument value;
    cl_mem mem = nullptr;  ///< Looked up again at each launch, since the program may release it.
    Ref<Mem> held;
  };

  [[nodiscard]] const kernel::ArgumentInfo& parameter(cl_uint index) const;
  Slot memory_slot(Call& call, const kernel::ArgumentInfo& parameter, const void* value) const;

  Context* context_;
  const kernel::KernelInfo* info_;
  std::vector<Slot> slots_;
  std::vector<const void*> svm_pointers_;
  std::vector<const void*> usm_pointers_;
};

class Kernel : public api::Object {
 public:
  static constexpr api::Kind kKind{.name = "cl_kernel",
                                   .label = "kernel",
                                   .null_error = CL_INVALID_KERNEL,
                                   .bad_error = CL_INVALID_KERNEL,
                                   .reference_counted = true};

  Kernel(Program& owner, std::shared_ptr<const kernel::Program> linked, const kernel::Kernel& found)
      : Object(kKind, &owner),
        program(owner),
        context(owner.context),
        executable(std::move(linked)),
        entry(found),
        bindings(context, found.info) {}

  [[nodiscard]] const kernel::KernelInfo& info() const { return entry.info; }

  Program& program;
  Context& context;
  const std::shared_ptr<const kernel::Program> executable;
  const kernel::Kernel& entry;
  Bindings bindings;
};

/// The index space of a launch.
struct NdRange {
  /// Throws CL_INVALID_WORK_DIMENSION.
  NdRange(cl_uint work_dim, const size_t* offsets, const size_t* global_sizes,
          const size_t* local_sizes);

  /// Replaces those that are not null.
  void update(const size_t* offsets, const size_t* global_sizes, const size_t* local_sizes);

  /// The group size, given or chosen. Throws unless `info`'s kernel can run over this range.
  [[nodiscard]] kernel::Size3 group_size(const scenario::Profile& profile,
                                         const kernel::KernelInfo& info) const;

  cl_uint dimensions;
  kernel::Size3 offset = {0, 0, 0};
  kernel::Size3 global = {1, 1, 1};
  std::optional<kernel::Size3> local;
};

Operation launch(Call& call, const Device& device, Kernel& kernel, const Bindings& bindings,
                 const NdRange& range);

}  // namespace mockdriver::opencl
