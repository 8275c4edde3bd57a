#include "mockdriver/opencl/mem.h"

#include <fmt/core.h>

#include <bit>
#include <cstring>

#include "mockdriver/api/runtime.h"
#include "mockdriver/opencl/extension_types.h"
#include "mockdriver/opencl/handlers.h"
#include "mockdriver/opencl/image.h"

namespace mockdriver::opencl {
namespace {

bool at_most_one(cl_mem_flags flags) { return std::popcount(flags) <= 1; }

/// Whether a derived object's access, of one of the two groups, is no wider than its source's.
bool narrows(cl_mem_flags source, cl_mem_flags derived) {
  return derived == 0 || source == 0 || source == CL_MEM_READ_WRITE || derived == source ||
         derived == CL_MEM_HOST_NO_ACCESS;
}

}  // namespace

Mem::Mem(Call& call, Context& owner, cl_mem_flags given_flags, std::size_t bytes,
         void* host_pointer, std::size_t host_bytes)
    : Object(kKind, &owner), context(owner), flags(given_flags), size(bytes) {
  const bool uses_host = (flags & CL_MEM_USE_HOST_PTR) != 0;
  data_ = host_data_ = static_cast<std::byte*>(host_pointer);
  // A buffer over SVM must share its bytes.
  if (uses_host && (!call.runtime().scenario().checks.has(ledger::OptionalCheck::kHostAccess) ||
                    api::is_driver_memory(core::address_of(host_pointer)))) {
    return;
  }
  using Place = api::Storage::Place;
  data_ = storage_
              .emplace(call, *this, size, kBufferAlignment,
                       flags & CL_MEM_ALLOC_HOST_PTR ? Place::kHost : Place::kDevice,
                       context.homes(), CL_MEM_OBJECT_ALLOCATION_FAILURE)
              .data();
  if (host_pointer) storage_->mark_written();
  if (uses_host) {
    std::memcpy(data_, host_data_, host_bytes);
  } else {
    host_data_ = data_;
  }
}

Mem::Mem(Mem& source, cl_mem_flags given_flags, std::size_t origin, std::size_t bytes)
    : Object(kKind, &source),
      context(source.context),
      associated(&source),
      flags(given_flags),
      offset(origin),
      size(bytes),
      data_(source.data_ + origin),
      host_data_(source.host_data_ + origin) {}

Mem::~Mem() {
  if ((flags & CL_MEM_USE_HOST_PTR) && !associated)
    api::forget_accesses(core::Range::of(host_data_, size));
}

void Mem::check_range(std::size_t origin, std::size_t bytes) const {
  if (origin > size || bytes > size - origin) {
    out_of_bounds(*this, fmt::format("{} bytes at offset {} leave {}, which has {}", bytes, origin,
                                     name(), size));
  }
}

void Mem::check_host_reads() const {
  if (flags & (CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS)) {
    api::invalid(CL_INVALID_OPERATION, fmt::format("the host may not read {}", name()));
  }
}

void Mem::check_host_writes() const {
  if (flags & (CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS)) {
    api::invalid(CL_INVALID_OPERATION, fmt::format("the host may not write {}", name()));
  }
}

Mem& get_buffer(Call& call, const Context& context, cl_mem handle) {
  Mem& mem = context.member<Mem>(call, handle);
  if (mem.image) api::invalid(CL_INVALID_MEM_OBJECT, mem.name() + " is an image, not a buffer");
  return mem;
}

void check_mem_flags(cl_mem_flags flags) {
  require(only_bits(flags, kKernelAccessFlags | kHostAccessFlags | kHostPointerFlags),
          CL_INVALID_VALUE, "flags has unknown bits");
  require(at_most_one(flags & kKernelAccessFlags) && at_most_one(flags & kHostAccessFlags) &&
              (!(flags & CL_MEM_USE_HOST_PTR) || at_most_one(flags & kHostPointerFlags)),
          CL_INVALID_VALUE, "flags has bits that exclude each other");
}

void check_host_pointer(cl_mem_flags flags, const void* host_pointer) {
  const bool needed = (flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR)) != 0;
  require(needed == (host_pointer != nullptr), CL_INVALID_HOST_PTR,
          needed ? "host_ptr is null, but flags needs it"
                 : "host_ptr is given, but flags has no use for it");
}

cl_mem_flags derived_flags(const Mem& source, cl_mem_flags flags) {
  check_mem_flags(flags);
  require(!(flags & kHostPointerFlags), CL_INVALID_VALUE,
          "an object that is made from another cannot have a host pointer of its own");
  for (const cl_mem_flags group : {kKernelAccessFlags, kHostAccessFlags}) {
    if (!narrows(source.flags & group, flags & group)) {
      api::invalid(CL_INVALID_VALUE, "flags allows access that " + source.name() + " does not");
    }
    if (!(flags & group)) flags |= source.flags & group;
  }
  return flags | (source.flags & kHostPointerFlags);
}

cl_mem clCreateBufferWithProperties(Call& call, cl_context handle, const cl_mem_properties* list,
                                    cl_mem_flags flags, size_t size, void* host_pointer,
                                    cl_int* /*errcode_ret*/) {
  Context& context = call.get<Context>(handle);
  Properties properties(list, {}, CL_INVALID_PROPERTY);
  check_mem_flags(call.profile().is_intel() ? flags & ~(kForceHostMemory | kUnrestrictedSize)
                                            : flags);
  require(size != 0, CL_INVALID_BUFFER_SIZE, "size is 0");
  if (size > context.max_allocation(call.profile(), flags)) {
    api::decline(CL_INVALID_BUFFER_SIZE, "size is more than CL_DEVICE_MAX_MEM_ALLOC_SIZE");
  }
  check_host_pointer(flags, host_pointer);
  if (host_pointer) api::check_range(call, host_pointer, size, CL_INVALID_BUFFER_SIZE);
  Mem& buffer = call.create<Mem>(call, context, flags, size, host_pointer, size);
  buffer.properties = std::move(properties);
  if (flags & CL_MEM_COPY_HOST_PTR) std::memcpy(buffer.data(), host_pointer, size);
  return buffer.handle<cl_mem>();
}

cl_mem clCreateBuffer(Call& call, cl_context context, cl_mem_flags flags, size_t size,
                      void* host_pointer, cl_int* errcode_ret) {
  return clCreateBufferWithProperties(call, context, nullptr, flags, size, host_pointer,
                                      errcode_ret);
}

cl_mem clCreateSubBuffer(Call& call, cl_mem handle, cl_mem_flags flags, cl_buffer_create_type type,
                         const void* info, cl_int* /*errcode_ret*/) {
  Mem& buffer = call.get<Mem>(handle);
  if (buffer.image || buffer.associated) {
    api::invalid(CL_INVALID_MEM_OBJECT, buffer.name() + " is a sub-buffer or an image");
  }
  flags = derived_flags(buffer, flags);
  require(type == CL_BUFFER_CREATE_TYPE_REGION, CL_INVALID_VALUE, "buffer_create_type is unknown");
  require(info != nullptr, CL_INVALID_VALUE, "buffer_create_info is null");
  const auto [origin, size] = *static_cast<const cl_buffer_region*>(info);
  buffer.check_range(origin, size);
  require(size != 0, CL_INVALID_BUFFER_SIZE, "the region is empty");
  require(origin % kBufferAlignment == 0, CL_MISALIGNED_SUB_BUFFER_OFFSET,
          "the origin is not aligned to CL_DEVICE_MEM_BASE_ADDR_ALIGN");
  return call.create<Mem>(buffer, flags, origin, size).handle<cl_mem>();
}

cl_int clRetainMemObject(Call& call, cl_mem handle) { return retain<Mem>(call, handle); }

cl_int clReleaseMemObject(Call& call, cl_mem handle) { return release<Mem>(call, handle); }

cl_int clGetMemObjectInfo(Call& call, cl_mem handle, cl_mem_info name, size_t size, void* value,
                          size_t* size_ret) {
  const Mem& mem = call.get<Mem>(handle);
  const Reply reply(size, value, size_ret);
  void* const host_pointer = mem.flags & CL_MEM_USE_HOST_PTR ? mem.host_data() : nullptr;
  switch (name) {
    case CL_MEM_TYPE:
      return reply.as<cl_mem_object_type>(mem.image ? object_type(mem.image->type)
                                                    : CL_MEM_OBJECT_BUFFER);
    case CL_MEM_FLAGS:
      return reply.as<cl_mem_flags>(mem.flags);
    case CL_MEM_SIZE:
      return reply.as<size_t>(mem.size);
    case CL_MEM_HOST_PTR:
      return reply.as<void*>(host_pointer);
    case CL_MEM_MAP_COUNT:
      return reply.as<cl_uint>(mem.mappings.size());
    case CL_MEM_REFERENCE_COUNT:
      return reply.as<cl_uint>(mem.references());
    case CL_MEM_CONTEXT:
      return reply.handle(&mem.context);
    case CL_MEM_ASSOCIATED_MEMOBJECT:
      return reply.handle(mem.associated);
    case CL_MEM_OFFSET:
      return reply.as<size_t>(mem.offset);
    case CL_MEM_USES_SVM_POINTER:
      return reply.as<cl_bool>(host_pointer && api::find_allocation(call, host_pointer));
    case CL_MEM_PROPERTIES:
      return reply.array(mem.properties.words());
    default:
      return Reply::kUnknownQuery;
  }
}

cl_int clSetMemObjectDestructorCallback(Call& call, cl_mem handle, void (*notify)(cl_mem, void*),
                                        void* user_data) {
  call.get<Mem>(handle).destructor_callbacks.add(call, handle, notify, user_data);
  return CL_SUCCESS;
}

}  // namespace mockdriver::opencl
