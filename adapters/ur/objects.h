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

ur_device_type_t type_of(const DeviceInfo& device);
QueueOptions options_of(ur_queue_flags_t flags);
ContextOptions options_from_environment();
ImageShape image_shape(const ur_image_format_t& format, const ur_image_desc_t& description);
// Every platform that urPlatformGet lists.
std::list<ur_platform_handle_t_>& platforms_of(ur_adapter_handle_t adapter);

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
  EventObject(ur_queue_handle_t owner, ur_command_t command);
  // Around an event of the caller's.
  EventObject(ur_context_handle_t owner, std::shared_ptr<Event> adopted)
      : context(owner), type(UR_COMMAND_EVENTS_WAIT), kept(std::move(adopted)) {}
  ~EventObject();

  // Null once the command is known to have succeeded.
  std::shared_ptr<Event> event() const;

  Ref<ur_context_handle_t_> context;
  std::optional<Ref<ur_queue_handle_t_>> queue;
  ur_command_t type;
  HeldEvents::Ticket ticket = 0;
  mutable std::mutex mutex;
  // An event that the queue must not take back: a timestamp, or one whose native handle is out.
  std::shared_ptr<Event> kept;
};

// A buffer or an image.
struct MemoryObject : Handle {
  // A map is a copy into the host's memory, and an unmap a copy back.
  struct Mapping {
    Location host;
    std::size_t offset;
    std::size_t size;
    bool written;
  };

  explicit MemoryObject(ur_context_handle_t owner) : context(owner) {}

  // Each refuses the other kind.
  const std::shared_ptr<Memory>& as_buffer() const {
    refuse_unless(memory != nullptr, UR_RESULT_ERROR_INVALID_MEM_OBJECT);
    return memory;
  }
  const std::shared_ptr<Image>& as_image() const {
    refuse_unless(image != nullptr, UR_RESULT_ERROR_INVALID_MEM_OBJECT);
    return image;
  }

  Ref<ur_context_handle_t_> context;
  std::shared_ptr<Memory> memory;
  std::shared_ptr<Image> image;
  ur_image_format_t image_format{};
  std::byte* host_pointer = nullptr;  // With UR_MEM_FLAG_USE_HOST_POINTER.
  std::mutex mutex;
  std::list<Mapping> mappings;
};

struct SamplerObject : Handle {
  explicit SamplerObject(ur_context_handle_t owner) : context(owner) {}

  Ref<ur_context_handle_t_> context;
  ur_sampler_desc_t description{};
  std::shared_ptr<Sampler> sampler;
};

struct ProgramObject : Handle {
  explicit ProgramObject(ur_context_handle_t owner) : context(owner) {}

  // Refuses a program that is not built.
  std::shared_ptr<Program> built();

  Ref<ur_context_handle_t_> context;
  std::mutex mutex;
  ProgramSource source;
  std::shared_ptr<Program> program;  // Null until it is built.
  bool is_compiled = false;
  std::string log;
};

struct KernelObject : Handle {
  KernelObject(ur_program_handle_t owner, std::shared_ptr<Kernel> made)
      : program(owner), kernel(std::move(made)), arguments(kernel->info().argument_count) {}

  // An argument stays set after a launch, but must not keep its memory alive.
  using Setting = std::variant<std::monostate, Bytes, LocalMemory, const void*,
                               std::weak_ptr<Memory>, std::weak_ptr<Image>, std::weak_ptr<Sampler>>;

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
struct ur_mem_handle_t_ : mockdriver::adapters::ur::MemoryObject {
  using MemoryObject::MemoryObject;
};
struct ur_sampler_handle_t_ : mockdriver::adapters::ur::SamplerObject {
  using SamplerObject::SamplerObject;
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
