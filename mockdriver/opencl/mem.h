#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "mockdriver/api/box.h"
#include "mockdriver/api/mapped_region.h"
#include "mockdriver/api/memory.h"
#include "mockdriver/kernel/image.h"
#include "mockdriver/opencl/context.h"
#include "mockdriver/opencl/mappings.h"

namespace mockdriver::opencl {

inline constexpr cl_mem_flags kKernelAccessFlags =
    CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;
inline constexpr cl_mem_flags kHostAccessFlags =
    CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
inline constexpr cl_mem_flags kHostPointerFlags =
    CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;

using api::Box;

/// A buffer, a sub-buffer or an image.
class Mem : public api::Object {
 public:
  static constexpr api::Kind kKind{.name = "cl_mem",
                                   .label = "mem",
                                   .null_error = CL_INVALID_MEM_OBJECT,
                                   .bad_error = CL_INVALID_MEM_OBJECT,
                                   .reference_counted = true};

  /// Works in new storage, or under CL_MEM_USE_HOST_PTR in the program's own memory. The
  /// `host_access` check has it keep a copy of that, as a discrete GPU does. `host_bytes` of it
  /// exist.
  Mem(Call& call, Context& owner, cl_mem_flags given_flags, std::size_t bytes, void* host_pointer,
      std::size_t host_bytes);
  /// Works in part of `source`.
  Mem(Mem& source, cl_mem_flags given_flags, std::size_t origin, std::size_t bytes);
  ~Mem() override;

  [[nodiscard]] std::byte* data() const { return data_; }
  /// Where a map puts the bytes.
  [[nodiscard]] std::byte* host_data() const { return host_data_; }
  [[nodiscard]] core::Range range() const { return core::Range::of(data_, size); }

  [[nodiscard]] api::Footprint footprint() const override {
    return {Object::footprint().addresses, associated ? 0 : size};
  }

  /// These throw the specification's error for a command that may not do so.
  void check_range(std::size_t origin, std::size_t bytes) const;
  void check_host_reads() const;
  void check_host_writes() const;

  Context& context;
  Mem* const associated = nullptr;
  const cl_mem_flags flags;
  const std::size_t offset = 0;
  const std::size_t size;
  Properties properties;
  std::optional<kernel::Image> image;
  Mappings mappings;
  DestructorCallbacks<cl_mem> destructor_callbacks;

 private:
  std::optional<api::Storage> storage_;
  std::byte* data_ = nullptr;
  std::byte* host_data_ = nullptr;
};

Mem& get_buffer(Call& call, const Context& context, cl_mem handle);

void check_mem_flags(cl_mem_flags flags);
void check_host_pointer(cl_mem_flags flags, const void* host_pointer);
/// The flags of an object that is made from `source`: `flags`, and what it inherits.
cl_mem_flags derived_flags(const Mem& source, cl_mem_flags flags);

}  // namespace mockdriver::opencl
