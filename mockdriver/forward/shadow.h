#pragma once

// The program keeps the real driver's own handles and pointers. Beside each stands a shadow, which
// is what the registry counts and the checks look at. All of this needs the engine's lock.

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include <string>
#include "mockdriver/api/call.h"

namespace mockdriver::forward {

using api::Call;
using core::Ref;

class Shadow;

/// A command, as it is recorded or submitted.
struct Step {
  Ref<core::Work> work;
  core::Order order;
  std::vector<Ref<Shadow>> waits;
  Ref<Shadow> signal;
  Ref<Shadow> reset;
  std::vector<Ref<Shadow>> needs;
  bool waits_unseen = false;  ///< It may also wait for something that is not in `waits`.
};

/// A command's wait that the mirror has no edge for; see untraced.h.
struct UntracedWait {
  core::CommandRef waiter;
  std::string event;  ///< Its name; empty if that is not known either.
  core::CommandRef signaller;
  bool host_signalled = false;
};

/// The commands of a queue, a command list or a command buffer.
struct Stream {
  std::optional<core::Queue> queue;  ///< Unless it only records.
  std::vector<Step> recorded;
  bool in_order = true;
  bool synchronous = false;
  std::shared_ptr<bool> capture;  ///< While that holds, its commands go into a graph.
  void* context = nullptr;        ///< This and the rest are what a Level Zero gate needs.
  void* device = nullptr;
  std::uint32_t ordinal = 0;
};

class Shadow final : public api::Object {
 public:
  Shadow(const api::Kind& kind, Shadow* parent, void* handle, bool seen_by_host)
      : Object(kind, parent), real(handle), host_visible(seen_by_host) {}

  Shadow(const Shadow&) = delete;
  Shadow& operator=(const Shadow&) = delete;
  ~Shadow() override;

  /// What the race check takes for its bytes. A buffer has no address, and a driver reuses others.
  core::Range bytes();
  [[nodiscard]] Shadow* owner() const { return static_cast<Shadow*>(parent()); }
  [[nodiscard]] api::Footprint footprint() const override {
    // A buffer is reached through its handle alone.
    const std::size_t spanned = kind().reference_counted ? 0 : size;
    return {core::Range::of(real, std::max<std::size_t>(spanned, 1)), spanned, host_visible};
  }

  void* const real;
  std::unique_ptr<Stream> stream;

  // Of an event or a fence.
  core::CommandRef signaller;
  bool host_signalled = false;
  std::vector<std::shared_ptr<UntracedWait>> early_waits;  ///< Submitted before any signaller.
  std::shared_ptr<bool> capture;                           ///< That of the graph which signals it.

  /// Of a Level Zero event, or of all that a pool makes.
  struct EventTraits {
    bool counter_based = false;
    bool outside_counter = false;  ///< Memory of the program's decides whether it is signalled.
    bool follows_work = false;     ///< Intel's driver signals it only after the work before it.
  } traits;

  // Of a kernel.
  std::string_view function;
  std::map<std::uint32_t, const void*> pointer_arguments;
  std::optional<std::vector<std::uint32_t>> pointer_sized;  ///< Those of its arguments, once asked.

  // Of an allocation or a buffer.
  std::size_t size = 0;
  std::optional<std::size_t> origin;  ///< Of a sub-buffer, in its owner.
  const bool host_visible;            ///< The host uses it unseen.
  bool freed_in_order = false;        ///< A command frees it, so no work can still need it then.

 private:
  core::Range stand_in_;
};

/// Finds shadows by their real handles and addresses.
class Shadows {
 public:
  static Shadows& instance();

  Shadow& add(Call& call, const api::Kind& kind, Shadow* parent, void* real,
              bool host_visible = false);
  /// Null for a handle that we did not see made. Throws, with a finding, for a dead one or one of
  /// another kind.
  Shadow* resolve(Call& call, const void* real, const api::Kind& kind,
                  std::optional<api::Code> error = std::nullopt);
  /// The live object, or null. No finding, and no use.
  [[nodiscard]] Shadow* peek(const void* real) const;
  /// The real driver has given out `real`, so it is valid whatever the program has released.
  void mark_valid(const void* real);
  /// From now on a dead handle's address may belong to an object that was made behind our back.
  void expect_unseen_objects() { unseen_objects_ = true; }

  void add_allocation(Call& call, const api::Kind& kind, Shadow* context, void* address,
                      std::size_t size, bool host_visible);
  void remove_allocation(const Shadow& allocation);
  /// The live allocation that holds `address`, or null.
  [[nodiscard]] Shadow* allocation_at(const void* address) const;

 private:
  /// A slot outlives its object, until the registry reuses it.
  struct Place {
    const api::Slot* slot;
    const api::Kind* kind;
    std::uint64_t serial;

    [[nodiscard]] bool is_current() const;
  };

  std::unordered_map<const void*, Place> places_;
  std::size_t prune_at_ = 0;
  std::map<std::uintptr_t, Ref<Shadow>> allocations_;
  bool unseen_objects_ = false;
};

}  // namespace mockdriver::forward
