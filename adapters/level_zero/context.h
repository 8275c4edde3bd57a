#pragma once

#include <memory>

#include "adapters/common/context.h"
#include "adapters/level_zero/device.h"
#include "adapters/level_zero/event_cache.h"

namespace mockdriver::adapters::level_zero {

class Context final : public adapters::Context {
 public:
  Context(std::shared_ptr<adapters::Device> device, const ContextOptions& options,
          const std::optional<Foreign>& foreign);

  static Context& of(const ContextChild& child) { return static_cast<Context&>(*child.context()); }

  ze_context_handle_t native() const { return handle_.get(); }
  const Device& ze_device() const { return static_cast<const Device&>(*device()); }
  ListHandle create_list(std::uint32_t ordinal) const;

  NativeHandle native_handle() const override { return native_handle_of(native()); }
  std::shared_ptr<adapters::Queue> adopt_queue(const Foreign& queue, bool is_immediate_list,
                                               const QueueOptions& options) override;
  std::shared_ptr<adapters::Event> adopt_event(const Foreign& event) override;
  std::shared_ptr<Memory> adopt_buffer(const Foreign& buffer) override;
  std::shared_ptr<adapters::Image> adopt_image(const Foreign& image,
                                               const ImageShape& shape) override;
  std::shared_ptr<adapters::Program> adopt_program(const Foreign& program) override;
  std::shared_ptr<adapters::Kernel> adopt_kernel(
      const Foreign& kernel, std::shared_ptr<adapters::Program> program) override;

 private:
  friend class EventLease;

  std::shared_ptr<adapters::Queue> make_queue(const QueueOptions& options) override;
  std::shared_ptr<Memory> make_memory(MemoryKind kind, std::size_t size,
                                      std::size_t alignment) override;
  std::shared_ptr<Memory> make_sub_buffer(const Location& start, std::size_t size) override;
  std::shared_ptr<adapters::Image> make_image(const ImageShape& shape) override;
  std::shared_ptr<adapters::Sampler> make_sampler(const SamplerOptions& options) override;
  std::shared_ptr<adapters::Program> make_program(const ProgramSource& source) override;
  std::shared_ptr<adapters::Program> make_linked_program(std::span<const ProgramSource> sources,
                                                         const std::string& options) override;
  std::shared_ptr<adapters::Executable> make_executable(
      std::shared_ptr<const Graph> graph) override;

  ContextHandle handle_;
  EventPools plain_pools_;
  EventPools timestamp_pools_;
  EventCache cache_;
};

// An unsignalled native event, on loan from a context that must outlive the loan.
class EventLease {
 public:
  EventLease(Context& context, EventUse use);
  EventLease(EventLease&&) noexcept = default;
  EventLease& operator=(EventLease&&) = delete;
  ~EventLease();

  ze_event_handle_t native() const { return event_->native(); }
  void reset() const { ZE_CALL(zeEventHostReset, native()); }

 private:
  Context& context_;
  EventUse use_;
  std::unique_ptr<PooledEvent> event_;
};

}  // namespace mockdriver::adapters::level_zero
