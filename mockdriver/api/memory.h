#pragma once

#include <cstddef>
#include <cstdint>

#include "mockdriver/api/call.h"
#include "mockdriver/core/access.h"
#include "mockdriver/os/shared_pages.h"
#include "mockdriver/scenario/topology.h"

namespace mockdriver::api {

/// Memory that kernels and copies can reach, counted against the scenario's budget.
class Storage {
 public:
  /// kReserved is only addresses, which count against no budget.
  enum class Place : std::uint8_t { kHost, kDevice, kShared, kReserved };

  /// Some storage only counts memory that lies elsewhere.
  enum class Use : std::uint8_t { kData, kBudget };

  /// Device memory is taken from the first of these that has room. With none it is another's.
  using Homes = std::span<const scenario::DevicePlace>;

  /// Answers `exhausted` when the budget, or the memory of the devices, would be exceeded.
  Storage(Call& call, Object& owner, std::size_t size, std::size_t alignment, Place place,
          Homes homes, Code exhausted, Use use = Use::kData);
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;
  ~Storage() { free(); }

  [[nodiscard]] core::Range range() const { return range_; }
  [[nodiscard]] std::byte* data() const { return reinterpret_cast<std::byte*>(range_.begin); }
  [[nodiscard]] Place place() const { return place_; }
  /// The driver has copied the program's data into all of it.
  void mark_written() const;
  /// Puts the start of `pages` in its place, for good. With `keep_data` they get its bytes first.
  void share(const os::SharedPages& pages, bool keep_data) const;
  struct PagePart {
    os::SharedPages::Name page;
    std::size_t offset = 0;
  };
  /// For one that has no pages of its own, in place of share(): shares the page that it lies in.
  [[nodiscard]] std::optional<PagePart> share_if_packed() const;
  /// For one that has just been made and given such a page.
  void move_into_page(std::size_t offset);
  /// Commands submitted before this still find their data.
  void free();

 private:
  Object& owner_;
  core::Range range_;
  Place place_;
  std::optional<scenario::DevicePlace> home_;
  std::size_t budgeted_;
  bool holds_data_;
  bool freed_ = false;
};

/// Memory that the program knows by its address: Level Zero's, and OpenCL's SVM and USM. Its kind
/// is not reference counted, because neither API keeps it alive for commands.
class Allocation : public Object {
 public:
  Allocation(Call& call, const Kind& kind, Object& context, Object* on_device, std::size_t size,
             std::size_t alignment, Storage::Place place, Storage::Homes homes, Code exhausted)
      : Object(kind, &context),
        device(on_device),
        storage(call, *this, size, alignment, place, homes, exhausted) {}

  [[nodiscard]] Footprint footprint() const override {
    return {storage.range(), storage.range().size(), storage.place() != Storage::Place::kDevice};
  }

  const Ref<Object> device;
  Storage storage;
};

/// The live allocation that holds `pointer`, or null. No finding.
Allocation* find_allocation(Call& call, const void* pointer);

/// The allocation that starts at `pointer`. Otherwise throws `error`, with `use_after_destroy` if
/// it was freed and `invalid_usage` if not.
Allocation& allocation_to_free(Call& call, const void* pointer, Code error);

/// Reports `destroy_in_flight` if unobserved work needs it.
void free_allocation(Call& call, Allocation& allocation);
/// Frees it as soon as all that has been submitted is done with it, which is no finding.
void free_allocation_when_idle(Call& call, Allocation& allocation);
/// Frees it from within a command, which reports a missing order as a race instead.
void free_allocation(core::Execution& execution, Allocation& allocation);

/// Whether `address` is in memory that the driver has handed out, and not in the program's own.
bool is_driver_memory(core::Address address);

/// Whether a device can write at `pointer` with no copy in between: it is the driver's, a
/// variable's, or imported.
bool is_in_devices_reach(Call& call, const void* pointer);

/// Tells the race check that the program has its own memory back, and may reuse the addresses.
void forget_accesses(core::Range range);

/// Checks bytes that a command will access. Throws `error`, with `out_of_bounds` if they leave the
/// allocation that they start in and `use_after_destroy` if it was freed. Returns the allocation;
/// null for other memory, such as the program's own or a buffer's.
Allocation* check_range(Call& call, const void* pointer, std::size_t size, Code error);
/// The same for a command that is being recorded, which gets the allocation among its needs.
/// Leaving a pool's piece is only reported, since the pool hides that on a GPU.
void need_bytes(Call& call, core::Work& work, const void* pointer, std::size_t size, Code error);

/// Reports the memory among `work`'s needs that a command of `context` may not use.
void check_context_of_memory(Call& call, const core::Work& work, const Object& context);

}  // namespace mockdriver::api
