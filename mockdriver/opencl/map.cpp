// Mapping. The program gets a pointer into the object's own memory, so nothing is copied; the
// commands note the accesses that a copy would make, for the race check. Only an object that keeps
// its own copy of the program's memory does copy.

#include "mockdriver/opencl/map.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "mockdriver/api/features.h"
#include "mockdriver/opencl/enqueue.h"
#include "mockdriver/opencl/handlers.h"
#include "mockdriver/opencl/image.h"

namespace mockdriver::opencl {
namespace {

void* pointer_to(const Box& box) { return reinterpret_cast<void*>(box.row(0).begin); }

void copy_rows(const Box& to, const Box& from) {
  for (size_t row = 0; row < to.rows(); ++row) {
    std::memcpy(reinterpret_cast<void*>(to.row(row).begin),
                reinterpret_cast<const void*>(from.row(row).begin), to.extent[0]);
  }
}

Ref<core::Work> access_work(Call& call, core::CommandKind kind, const Mapping& mapping) {
  const Box& box = mapping.box;
  const bool copies = pointer_to(box) != pointer_to(mapping.in_host);
  core::Forecast forecast;
  if (mapping.region && !copies) {
    forecast.accesses = {{box.span(), core::AccessMode::kWrite}};
  }
  return api::custom_work(
      call, kind,
      [kind, mapping, copies](core::Execution& execution) {
        if (copies && api::may_touch_program_memory()) {
          if (kind == core::CommandKind::kMap) {
            copy_rows(mapping.in_host, mapping.box);
            api::note_box(execution.accesses, mapping.in_host, core::AccessMode::kWrite);
          } else if (mapping.writes) {
            copy_rows(mapping.box, mapping.in_host);
          }
        }
        if (mapping.region && kind == core::CommandKind::kMap) mapping.region->open();
        if (mapping.region && kind == core::CommandKind::kUnmap) mapping.region->close();
        if (mapping.writes || kind == core::CommandKind::kMap) {
          api::note_box(execution.accesses, mapping.box,
                        mapping.writes ? core::AccessMode::kWrite : core::AccessMode::kRead);
        }
      },
      std::move(forecast));
}

void check_other_mappings(Call& call, const Mem& mem, const Box& box, cl_command_type type) {
  const core::Range ours = box.span();
  bool meets_another = false;
  mem.mappings.for_each_overlapping({ours.begin, ours.end + 1}, [&](const Mapping& other) {
    meets_another = true;
    if (!other.writes || !other.box.overlaps(box)) return;
    api::invalid(
        CL_INVALID_OPERATION,
        fmt::format("part of this region of {} is already mapped for writing", mem.name()));
  });
  if (meets_another && type == CL_COMMAND_MAP_BUFFER) {
    api::go_beyond_intel(call, "a map for writing that overlaps another, or ends where that begins",
                         CL_INVALID_OPERATION);
  }
}

void* map_object(Call& call, Enqueue& enqueue, cl_command_type type, Mem& object, const Box& box,
                 cl_map_flags flags, cl_bool blocking) {
  const Ref<Mem> mem = &object;
  if (mem->flags & (CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR)) call.rule_out(CL_MAP_FAILURE);
  Mapping mapping = mapping_of(box, flags);
  mapping.region = std::make_shared<api::MappedRegion>(call, *mem, box, mapping.writes);
  mapping.in_host.region.base =
      mem->host_data() + (static_cast<const std::byte*>(box.region.base) - mem->data());
  if (flags & CL_MAP_READ) mem->check_host_reads();
  if (mapping.writes) mem->check_host_writes();
  if (mapping.writes) check_other_mappings(call, *mem, box, type);
  enqueue.submit({type, map_work(call, mapping), {mem}}, blocking);
  mem->mappings.add(mapping);
  return pointer_to(mapping.in_host);
}

}  // namespace

Mapping mapping_of(const Box& box, cl_map_flags flags) {
  require(only_bits(flags, CL_MAP_READ | CL_MAP_WRITE) || flags == CL_MAP_WRITE_INVALIDATE_REGION,
          CL_INVALID_VALUE, "map_flags has unknown bits, or bits that exclude each other");
  return {box, (flags & (CL_MAP_WRITE | CL_MAP_WRITE_INVALIDATE_REGION)) != 0};
}

Ref<core::Work> map_work(Call& call, const Mapping& mapping) {
  return access_work(call, core::CommandKind::kMap, mapping);
}

Ref<core::Work> unmap_work(Call& call, Mappings& mappings, const void* pointer) {
  const std::optional<Mapping> mapping = mappings.take(pointer);
  require(mapping.has_value(), CL_INVALID_VALUE, "the pointer is not that of a mapped region");
  return access_work(call, core::CommandKind::kUnmap, *mapping);
}

void* clEnqueueMapBuffer(Call& call, cl_command_queue queue, cl_mem handle, cl_bool blocking,
                         cl_map_flags flags, size_t offset, size_t size, cl_uint wait_count,
                         const cl_event* wait_list, cl_event* event, cl_int* /*errcode_ret*/) {
  Enqueue enqueue(call, queue, wait_count, wait_list, event);
  Mem& buffer = get_buffer(call, enqueue.context, handle);
  buffer.check_range(offset, size);
  require(size != 0, CL_INVALID_VALUE, "size is 0");
  return map_object(call, enqueue, CL_COMMAND_MAP_BUFFER, buffer,
                    Box::of(buffer.data(), offset, size), flags, blocking);
}

void* clEnqueueMapImage(Call& call, cl_command_queue queue, cl_mem handle, cl_bool blocking,
                        cl_map_flags flags, const size_t* origin, const size_t* region,
                        size_t* row_pitch, size_t* slice_pitch, cl_uint wait_count,
                        const cl_event* wait_list, cl_event* event, cl_int* /*errcode_ret*/) {
  Enqueue enqueue(call, queue, wait_count, wait_list, event);
  Mem& mem = get_image(call, enqueue.context, handle);
  const kernel::Image image = *mem.image;
  const Box box = box_in(mem, origin, region);
  require(row_pitch != nullptr, CL_INVALID_VALUE, "image_row_pitch is null");
  require(slice_pitch || !has_slices(image.type), CL_INVALID_VALUE, "image_slice_pitch is null");
  void* const pointer = map_object(call, enqueue, CL_COMMAND_MAP_IMAGE, mem, box, flags, blocking);
  *row_pitch = image.row_pitch;
  if (slice_pitch) *slice_pitch = has_slices(image.type) ? image.slice_pitch : 0;
  return pointer;
}

cl_int clEnqueueUnmapMemObject(Call& call, cl_command_queue queue, cl_mem handle, void* pointer,
                               cl_uint wait_count, const cl_event* wait_list, cl_event* event) {
  Enqueue enqueue(call, queue, wait_count, wait_list, event);
  Mem& mem = enqueue.context.member<Mem>(call, handle);
  return enqueue.submit(
      {CL_COMMAND_UNMAP_MEM_OBJECT, unmap_work(call, mem.mappings, pointer), {&mem}});
}

}  // namespace mockdriver::opencl
