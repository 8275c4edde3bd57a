#pragma once

#include <map>

#include "mockdriver/kernel/launch.h"
#include "mockdriver/kernel/lowering/code.h"
#include "mockdriver/kernel/machine/footprint.h"
#include "mockdriver/kernel/machine/scratch.h"

namespace mockdriver::kernel {

/// What a pointer may reach: a variable, an argument's buffer or an allocation.
struct Region {
  static constexpr std::uint32_t kNone = UINT32_MAX;

  Space space = Space::kNowhere;
  /// Its bounds come from the allocation that a pointer lay in, which nobody has vouched for.
  bool is_inferred = false;
  core::Address begin = 0;
  std::uint64_t size = 0;
  std::uint64_t lane_stride = 0;  ///< Each work-item has its own copy of a private variable.
  std::uint32_t argument = kNone;
  std::uint32_t touched = kNone;
  std::string_view name;

  [[nodiscard]] std::uint64_t offset_of(core::Address address, std::size_t lane) const {
    return address - begin - lane * lane_stride;
  }
  [[nodiscard]] bool holds(core::Address address, std::uint64_t bytes, std::size_t lane) const {
    return bytes <= size && offset_of(address, lane) <= size - bytes;
  }
};

/// The memory of one launch: its regions by number, and what it has touched.
class MemoryMap {
 public:
  void begin(const Kernel& kernel, const Launch& launch, const core::AddressSpace& memory,
             std::uint32_t lanes);
  /// The address and region that stand for an argument that is a pointer or is passed by one.
  std::pair<core::Address, std::uint32_t> bind(std::uint32_t argument);
  /// The region of a bindless image.
  std::uint32_t bind_image(std::uint64_t handle, const Image& image);
  [[nodiscard]] std::vector<std::uint64_t> image_handles() const;
  /// Forgets what the last batch left in local and private memory.
  void begin_batch();
  std::vector<core::Access> take_accesses();

  /// From now on global memory is saved there before it is written. What cannot be undone so throws
  /// SpeculationFailed.
  void speculate(Snapshot& snapshot) { snapshot_ = &snapshot; }
  /// Whether it has done nothing of that kind.
  [[nodiscard]] bool could_speculate() const {
    return !is_irrevocable_ && bindless_regions_.empty();
  }
  /// The accesses of one region, for the map of the same launch on another thread.
  struct Share {
    std::uint32_t region = kUnknownRegion;  ///< Unless it was looked up by its address.
    core::Address begin = 0;
    std::size_t end = 0;  ///< In the list of accesses.
  };
  void take_shares(std::vector<Share>& shares, std::vector<core::Access>& accesses);
  void add_shares(std::span<const Share> shares, std::span<const core::Access> accesses);

  [[nodiscard]] core::Address local_base() const { return local_.address(); }
  [[nodiscard]] core::Address private_base() const { return private_.address(); }
  [[nodiscard]] std::uint64_t local_bytes() const { return local_bytes_; }
  [[nodiscard]] std::uint64_t private_bytes() const { return private_bytes_; }
  [[nodiscard]] std::uint32_t private_stride() const { return private_stride_; }
  [[nodiscard]] std::size_t capacity() const { return private_.capacity() + local_.capacity(); }

  /// Any number is safe. The reference lasts until a region is next looked up by address.
  Region& operator[](std::uint32_t number) {
    return regions_[number < regions_.size() ? number : kUnknownRegion];
  }
  /// The region that holds an address, or kUnknownRegion.
  std::uint32_t find(core::Address address);
  /// The region in which an access is in bounds, or kUnknownRegion if it may not be made.
  std::uint32_t admit(core::Address address, std::uint32_t region, std::uint64_t size,
                      std::size_t lane);
  /// Null where accesses are not reported.
  Footprint* touched(Region& region, core::AccessMode mode);
  /// Says why `admit` refused. The message lacks the kernel and the work-item.
  Fault describe(core::Address address, std::uint32_t region, std::uint64_t size, std::size_t lane,
                 core::AccessMode mode);

  /// Of an address that `admit` has let through. Constant memory counts as global.
  [[nodiscard]] Space space_at(core::Address address) const {
    if (address - local_base() < local_bytes_) return Space::kLocal;
    const bool is_private =
        address - private_base() < private_bytes_ || address - values_.address() < value_bytes_;
    return is_private ? Space::kPrivate : Space::kGlobal;
  }
  /// Only a private variable needs `number`, its region: functions take turns in the same bytes.
  MemoryPlace place_of(core::Address address, std::uint32_t number = kUnknownRegion);

  // Unoptimised code keeps every pointer in private memory, where its region has to survive.
  void remember(core::Address place, core::Address pointer, std::uint32_t region);
  std::uint32_t recall(core::Address place, core::Address pointer, std::size_t lane);
  void copy_remembered(core::Address to, core::Address from, std::uint64_t size);

 private:
  struct Remembered {
    core::Address pointer = 0;
    std::uint32_t region = kUnknownRegion;
    std::uint32_t batch = 0;
  };
  using Touched = std::array<Footprint, 4>;

  std::uint32_t add(const Region& region);
  void lay_out();
  void note_irrevocable();
  void drain(Region& region, std::vector<core::Access>& accesses);
  std::uint32_t find_elsewhere(core::Address address);
  std::optional<Region> find_variable(core::Address address) const;
  std::uint32_t find_argument(core::Address address) const;
  Remembered* remembered_at(core::Address place);
  [[nodiscard]] std::optional<std::size_t> argument_into(const Region& region) const;
  [[nodiscard]] std::string title_of(const Region& region) const;

  const Kernel* kernel_ = nullptr;
  const Launch* launch_ = nullptr;
  const core::AddressSpace* memory_ = nullptr;
  std::uint32_t batches_ = 0;
  Snapshot* snapshot_ = nullptr;
  bool is_irrevocable_ = false;

  Scratch private_;
  Scratch local_;
  Scratch values_;
  std::uint32_t private_stride_ = 0;
  std::uint64_t private_bytes_ = 0;
  std::uint64_t local_bytes_ = 0;
  std::uint64_t value_bytes_ = 0;
  std::vector<std::uint64_t> argument_offsets_;

  std::vector<Region> regions_;
  std::size_t fixed_regions_ = 0;  ///< Those that the launch has from its start.
  std::uint32_t all_private_ = 0;
  std::uint32_t others_private_ = 0;
  std::uint32_t all_local_ = 0;
  std::uint32_t last_found_ = 0;
  std::map<core::Address, std::uint32_t> found_by_end_;
  std::map<std::uint64_t, std::uint32_t> bindless_regions_;
  std::vector<std::unique_ptr<Touched>> touched_;
  std::uint32_t touched_count_ = 0;
  std::vector<Remembered> remembered_;
};

}  // namespace mockdriver::kernel
