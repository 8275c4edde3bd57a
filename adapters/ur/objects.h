#pragma once

#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "adapters/common/context.h"
#include "adapters/ur/handle.h"
#include "adapters/ur/held_events.h"

// What Unified Runtime's handles point to: an adapter object, and what queries ask about it.
namespace mockdriver::adapters::ur {

// Each library defines these two for its own back end.
Backend backend();
std::vector<std::shared_ptr<Platform>> find_platforms();

struct DeviceObject : Handle {
  ur_platform_handle_t platform = nullptr;
  std::shared_ptr<Device> device;
};

struct ContextObject : Handle {
  // Finds the allocation that holds a pointer, so that a command can keep it alive.
  Location locate(const void* pointer);

  ur_device_handle_t device = nullptr;
  std::shared_ptr<Context> context;
  std::mutex mutex;
  std::map<const void*, std::shared_ptr<Memory>> allocations;
};

struct QueueObject : Handle {
  explicit QueueObject(ur_context_handle_t owner) : context(owner) {}

  void finish() { events.finish(*queue); }

  Ref<ur_context_handle_t_> context;
  std::shared_ptr<Queue> queue;
  ur_queue_flags_t flags = 0;
  HeldEvents events;
};

struct EventObject : Handle {
  EventObject(ur_queue_handle_t owner, ur_command_t command) : queue(owner), type(command) {}
  ~EventObject();

  // Null once the command is known to have succeeded.
  std::shared_ptr<Event> event() const;

  Ref<ur_queue_handle_t_> queue;
  ur_command_t type;
  HeldEvents::Ticket ticket = 0;
};

struct BufferObject : Handle {
  // A map is a copy into the host's memory, and an unmap a copy back.
  struct Mapping {
    Location host;
    std::size_t offset;
    std::size_t size;
    bool written;
  };

  explicit BufferObject(ur_context_handle_t owner) : context(owner) {}

  Ref<ur_context_handle_t_> context;
  std::shared_ptr<Memory> memory;
  std::byte* host_pointer = nullptr;  // With UR_MEM_FLAG_USE_HOST_POINTER.
  std::mutex mutex;
  std::list<Mapping> mappings;
};

struct ProgramObject : Handle {
  explicit ProgramObject(ur_context_handle_t owner) : context(owner) {}

  Ref<ur_context_handle_t_> context;
  std::mutex mutex;
  ProgramSource source;
  std::shared_ptr<Program> program;  // Null until it is built.
  std::string log;
};

struct KernelObject : Handle {
  explicit KernelObject(ur_program_handle_t owner) : program(owner) {}

  // An argument stays set after a launch, but must not keep its memory alive.
  struct WeakBuffer {
    std::weak_ptr<Memory> memory;
  };
  using Setting = std::variant<std::monostate, Bytes, LocalMemory, const void*, WeakBuffer>;

  Launch launch(std::uint32_t dimensions, const std::size_t* offset, const std::size_t* global,
                const std::size_t* group);

  Ref<ur_program_handle_t_> program;
  std::shared_ptr<Kernel> kernel;
  std::mutex mutex;
  std::vector<Setting> arguments;
};

struct CommandBufferObject : Handle {
  explicit CommandBufferObject(ur_context_handle_t owner) : context(owner) {}

  Ref<ur_context_handle_t_> context;
  ur_exp_command_buffer_desc_t description{};
  std::shared_ptr<CommandBuffer> buffer;
};

}  // namespace mockdriver::adapters::ur

struct ur_device_handle_t_ : mockdriver::adapters::ur::DeviceObject {};

// A context has one device, and SYCL's default context spans a platform: so a platform has one too.
struct ur_platform_handle_t_ : mockdriver::adapters::ur::Handle {
  ur_device_handle_t_ device;
};

struct ur_context_handle_t_ : mockdriver::adapters::ur::ContextObject {};
struct ur_queue_handle_t_ : mockdriver::adapters::ur::QueueObject {
  using QueueObject::QueueObject;
};
struct ur_event_handle_t_ : mockdriver::adapters::ur::EventObject {
  using EventObject::EventObject;
};
struct ur_mem_handle_t_ : mockdriver::adapters::ur::BufferObject {
  using BufferObject::BufferObject;
};
struct ur_program_handle_t_ : mockdriver::adapters::ur::ProgramObject {
  using ProgramObject::ProgramObject;
};
struct ur_kernel_handle_t_ : mockdriver::adapters::ur::KernelObject {
  using KernelObject::KernelObject;
};
struct ur_exp_command_buffer_handle_t_ : mockdriver::adapters::ur::CommandBufferObject {
  using CommandBufferObject::CommandBufferObject;
};
