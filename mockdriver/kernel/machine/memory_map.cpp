#include "mockdriver/kernel/machine/memory_map.h"

#include <fmt/core.h>

#include <cstring>
#include <utility>

namespace mockdriver::kernel {
namespace {

// Memory that a kernel has not written holds this, so that relying on it fails every time.
constexpr int kPoison = 0xa5;
constexpr std::uint64_t kNearby = 4096;
constexpr std::uint64_t kCacheLine = 64;

std::string_view noun_of(core::AccessMode mode) {
  if (mode == core::AccessMode::kRead) return "read";
  return mode == core::AccessMode::kWrite ? "write" : "atomic access";
}

std::string count_of_bytes(std::uint64_t count) {
  return fmt::format("{} byte{}", count, count == 1 ? "" : "s");
}

std::string name_of(const Region& region) {
  if (region.space == Space::kGlobal && region.name.empty()) return "an allocation";
  const std::string_view space = region.space == Space::kPrivate    ? "private"
                                 : region.space == Space::kLocal    ? "local"
                                 : region.space == Space::kConstant ? "constant"
                                                                    : "global";
  if (region.name.empty()) return fmt::format("a block of {} memory", space);
  // LLVM marks what it has inlined, as in "sums.i.i7".
  return fmt::format("{} variable '{}'", space,
                     region.space == Space::kPrivate ? region.name.substr(0, region.name.find(".i"))
                                                     : region.name);
}

}  // namespace

void MemoryMap::begin(const Kernel& kernel, const Launch& launch, const core::AddressSpace& memory,
                      std::uint32_t lanes) {
  kernel_ = &kernel;
  launch_ = &launch;
  memory_ = &memory;
  snapshot_ = nullptr;
  is_irrevocable_ = false;
  fixed_regions_ = 0;
  const Needs& needs = kernel.code->needs();
  const std::uint64_t own_bytes = round_up(needs.private_bytes, needs.private_alignment);
  // The same variable of all work-items should not fall on the same few cache sets.
  const bool pads =
      own_bytes % (2 * kCacheLine) == 0 && own_bytes != 0 && needs.private_alignment <= kCacheLine;
  private_stride_ = static_cast<std::uint32_t>(own_bytes + (pads ? kCacheLine : 0));
  private_bytes_ = std::uint64_t{private_stride_} * lanes;
  private_.reserve(private_bytes_);
  lay_out();

  regions_.clear();
  found_by_end_.clear();
  bindless_regions_.clear();
  last_found_ = kUnknownRegion;
  for (const Storage& storage : kernel.code->executable().regions) {
    Region region{
        .space = storage.space, .begin = storage.start, .size = storage.size, .name = storage.name};
    if (storage.space == Space::kLocal) region.begin += local_base();
    if (storage.space == Space::kPrivate) {
      region.begin += private_base();
      region.lane_stride = private_stride_;
    }
    add(region);
  }
  all_private_ = add({Space::kPrivate, false, private_base(), own_bytes, private_stride_});
  others_private_ = kUnknownRegion;
  all_local_ = add({Space::kLocal, false, local_base(), local_bytes_});
}

/// Places the local arguments, and the copies of the structs that are passed by value.
void MemoryMap::lay_out() {
  local_bytes_ = kernel_->info.local_memory_size;
  value_bytes_ = 0;
  argument_offsets_.clear();
  for (std::size_t i = 0; i < kernel_->info.arguments.size(); ++i) {
    const ArgumentInfo& info = kernel_->info.arguments[i];
    const auto* local = std::get_if<LocalSize>(&launch_->arguments[i]);
    std::uint64_t& end = local != nullptr ? local_bytes_ : value_bytes_;
    argument_offsets_.push_back(round_up(end, kMaxAlignment));
    if (local != nullptr) end = argument_offsets_.back() + local->bytes;
    if (info.kind == ArgumentKind::kValue) end = argument_offsets_.back() + info.size + 1;
  }
  local_.reserve(local_bytes_);
  values_.reserve(value_bytes_);
}

std::uint32_t MemoryMap::add(const Region& region) {
  regions_.push_back(region);
  return static_cast<std::uint32_t>(regions_.size() - 1);
}

std::pair<core::Address, std::uint32_t> MemoryMap::bind(std::uint32_t index) {
  const Argument& argument = launch_->arguments[index];
  Region region{.argument = index};
  if (const auto* local = std::get_if<LocalSize>(&argument)) {
    region = {Space::kLocal, false, local_base() + argument_offsets_[index],
              local->bytes,  0,     index};
    return {region.begin, add(region)};
  }
  if (kernel_->info.arguments[index].kind == ArgumentKind::kValue &&
      std::holds_alternative<Bytes>(argument)) {
    const std::size_t size = kernel_->info.arguments[index].size;
    std::byte* const copy = values_.data() + argument_offsets_[index];
    std::ranges::copy_n(std::get<Bytes>(argument).begin(), static_cast<std::ptrdiff_t>(size), copy);
    region = {Space::kPrivate, false, core::address_of(copy), size, 0, index};
    return {region.begin, add(region)};
  }
  if (const auto* image = std::get_if<Image>(&argument)) {
    region = {Space::kGlobal, false, core::address_of(image->base), 0, 0, index};
    return {region.begin, add(region)};
  }
  const core::Address address = address_in(argument).value_or(0);
  const auto* pointer = std::get_if<Pointer>(&argument);
  const bool is_given = pointer != nullptr && pointer->bound;
  if (address != 0) {
    if (const auto bound = is_given ? pointer->bound : memory_->allocation_at(address)) {
      region = {Space::kGlobal, !is_given, bound->begin, bound->size(), 0, index};
    }
  }
  return {address, add(region)};
}

std::uint32_t MemoryMap::bind_image(std::uint64_t handle, const Image& image) {
  const auto [found, is_new] = bindless_regions_.try_emplace(handle);
  if (is_new) found->second = add({Space::kGlobal, false, core::address_of(image.base)});
  return found->second;
}

std::vector<std::uint64_t> MemoryMap::image_handles() const {
  std::vector<std::uint64_t> handles;
  handles.reserve(bindless_regions_.size());
  for (const auto& [handle, region] : bindless_regions_) handles.push_back(handle);
  return handles;
}

void MemoryMap::begin_batch() {
  if (fixed_regions_ == 0) fixed_regions_ = regions_.size();
  if (++batches_ == 0) remembered_.clear();
  if (private_bytes_ > 0) std::memset(private_.data(), kPoison, private_bytes_);
  if (local_bytes_ > 0) std::memset(local_.data(), kPoison, local_bytes_);
}

std::uint32_t MemoryMap::find(core::Address address) {
  if (address - private_base() < private_bytes_) return all_private_;
  if (address - local_base() < local_bytes_) return all_local_;
  if (address == 0) return kUnknownRegion;
  if (!regions_[last_found_].holds(address, 1, 0)) last_found_ = find_elsewhere(address);
  return last_found_;
}

std::uint32_t MemoryMap::find_elsewhere(core::Address address) {
  if (address - values_.address() < value_bytes_) return find_argument(address);
  const auto known = found_by_end_.upper_bound(address);
  if (known != found_by_end_.end() && regions_[known->second].holds(address, 1, 0))
    return known->second;

  std::optional<Region> region = find_variable(address);
  if (!region) {
    const auto allocation = memory_->allocation_at(address);
    if (!allocation) return find_argument(address);
    region = {Space::kGlobal, true, allocation->begin, allocation->size()};
  }
  return found_by_end_[region->begin + region->size] = add(*region);
}

std::optional<Region> MemoryMap::find_variable(core::Address address) const {
  const Library& library = *kernel_->code->library;
  const auto after =
      std::ranges::upper_bound(library.variables, address, {},
                               [&](std::uint32_t index) { return library.storage[index].start; });
  if (after == library.variables.begin()) return std::nullopt;
  const Storage& variable = library.storage[*(after - 1)];
  if (address - variable.start >= variable.size) return std::nullopt;
  return Region{.space = variable.space,
                .begin = variable.start,
                .size = variable.size,
                .name = variable.name};
}

/// The largest, since a buffer and its sub-buffer may both be arguments.
std::uint32_t MemoryMap::find_argument(core::Address address) const {
  std::uint32_t best = kUnknownRegion;
  for (std::uint32_t i = all_local_ + 1; i < regions_.size(); ++i) {
    if (regions_[i].holds(address, 1, 0) && regions_[i].size > regions_[best].size) best = i;
  }
  return best;
}

std::uint32_t MemoryMap::admit(core::Address address, std::uint32_t number, std::uint64_t size,
                               std::size_t lane) {
  const Region region = (*this)[number];
  if (region.holds(address, size, lane)) return number;
  if (region.space != Space::kNowhere && !region.is_inferred) return kUnknownRegion;
  const std::uint32_t found = find(address);
  const Region& other = regions_[found];
  // A pointer to the start of an allocation may have been meant as the end of the one before it.
  const bool may_reach =
      region.space == Space::kNowhere || other.begin + other.size == region.begin;
  return may_reach && other.holds(address, size, lane) ? found : kUnknownRegion;
}

void MemoryMap::note_irrevocable() {
  is_irrevocable_ = true;
  if (snapshot_) throw SpeculationFailed();
}

Footprint* MemoryMap::touched(Region& region, core::AccessMode mode) {
  if (region.space != Space::kGlobal) {
    const bool outlives_batch =
        region.space == Space::kConstant ||
        (region.space == Space::kPrivate && region.argument != Region::kNone);
    if (outlives_batch && core::is_write(mode)) note_irrevocable();
    return nullptr;
  }
  if (mode >= core::AccessMode::kAtomic) note_irrevocable();
  if (region.touched == Region::kNone) {
    if (touched_count_ == touched_.size()) touched_.push_back(std::make_unique<Touched>());
    region.touched = touched_count_++;
    Touched& modes = *touched_[region.touched];
    for (std::size_t each = 0; each < modes.size(); ++each) {
      modes[each].begin({region.begin, region.begin + region.size},
                        core::is_write(static_cast<core::AccessMode>(each)) ? snapshot_ : nullptr);
    }
  }
  return &(*touched_[region.touched])[static_cast<std::size_t>(mode)];
}

void MemoryMap::drain(Region& region, std::vector<core::Access>& accesses) {
  if (region.touched == Region::kNone) return;
  Touched& modes = *touched_[std::exchange(region.touched, Region::kNone)];
  for (std::size_t mode = 0; mode < modes.size(); ++mode) {
    modes[mode].bytes().drain(static_cast<core::AccessMode>(mode), accesses);
  }
}

std::vector<core::Access> MemoryMap::take_accesses() {
  std::vector<core::Access> accesses;
  if (std::exchange(touched_count_, 0) == 0) return accesses;
  for (Region& region : regions_) drain(region, accesses);
  core::coalesce(accesses);
  return accesses;
}

void MemoryMap::take_shares(std::vector<Share>& shares, std::vector<core::Access>& accesses) {
  for (std::uint32_t number = 1; number < regions_.size(); ++number) {
    Region& region = regions_[number];
    drain(region, accesses);
    if (region.space != Space::kGlobal) continue;
    shares.push_back(
        {number < fixed_regions_ ? number : kUnknownRegion, region.begin, accesses.size()});
  }
  touched_count_ = 0;
}

void MemoryMap::add_shares(std::span<const Share> shares, std::span<const core::Access> accesses) {
  std::size_t next = 0;
  for (const Share& share : shares) {
    const std::uint32_t number =
        share.region != kUnknownRegion ? share.region : find_elsewhere(share.begin);
    for (; next < share.end; ++next)
      touched(regions_[number], accesses[next].mode)->bytes().add_all(accesses[next]);
  }
}

/// The first argument that is, or holds, a pointer into the region.
std::optional<std::size_t> MemoryMap::argument_into(const Region& region) const {
  if (region.argument != Region::kNone) return region.argument;
  if (region.space != Space::kGlobal) return std::nullopt;
  for (std::size_t i = 0; i < kernel_->info.arguments.size(); ++i) {
    const Argument& argument = launch_->arguments[i];
    if (region.holds(address_in(argument).value_or(0), 1, 0)) return i;
    const auto* bytes = std::get_if<Bytes>(&argument);
    core::Address word = 0;
    for (std::size_t at = 0; bytes != nullptr && at + sizeof word <= bytes->size();
         at += sizeof word) {
      std::memcpy(&word, &(*bytes)[at], sizeof word);
      if (region.holds(word, 1, 0)) return i;
    }
  }
  return std::nullopt;
}

std::string MemoryMap::title_of(const Region& region) const {
  const std::optional<std::size_t> argument = argument_into(region);
  if (!argument) return name_of(region);
  const std::string& name = kernel_->info.arguments[*argument].name;
  return fmt::format("argument {}{}", *argument, name.empty() ? "" : " ('" + name + "')");
}

MemoryPlace MemoryMap::place_of(core::Address address, std::uint32_t number) {
  if (address - private_base() < private_bytes_) {
    const std::size_t lane = (address - private_base()) / private_stride_;
    const Region& variable =
        (*this)[(*this)[number].holds(address, 1, lane) ? number : all_private_];
    return {name_of(variable), std::nullopt, variable.offset_of(address, lane)};
  }
  const Region* best = &regions_[find(address)];
  for (const Region& region : regions_) {
    const bool has_name = region.argument != Region::kNone || !region.name.empty();
    // An image's region has no size.
    const bool is_image = region.argument != Region::kNone &&
                          std::holds_alternative<Image>(launch_->arguments[region.argument]);
    if (has_name && region.holds(address, 1, 0))
      return {title_of(region), argument_into(region), address - region.begin};
    if (is_image && best->holds(region.begin, 1, 0) && region.begin <= address) {
      return {title_of(region), region.argument, address - region.begin};
    }
  }
  if (best->space == Space::kNowhere) return {"an image"};
  return {title_of(*best), argument_into(*best), address - best->begin};
}

Fault MemoryMap::describe(core::Address address, std::uint32_t number, std::uint64_t size,
                          std::size_t lane, core::AccessMode mode) {
  Region region = (*this)[number];
  if (region.space == Space::kNowhere && region.argument == Region::kNone) {
    const std::uint32_t found = find(address);
    region = regions_[found];
    // With no origin to go by, blame the buffer that ends closest before the access.
    std::uint64_t gap = found == kUnknownRegion ? kNearby : 0;
    for (const Region& other : regions_) {
      const std::uint64_t past = address - other.begin - other.size;
      if (other.space != Space::kGlobal || past >= gap) continue;
      gap = past;
      region = other;
    }
  }
  Fault fault{.kind = FaultKind::kOutOfBounds, .argument = argument_into(region)};
  const std::string target = title_of(region);
  fault.message = fmt::format("{} of {} ", noun_of(mode), count_of_bytes(size));
  if (region.space != Space::kNowhere) {
    fault.offset = static_cast<std::int64_t>(region.offset_of(address, lane));
    fault.message += fmt::format("at offset {} of {}, which has {}", fault.offset, target,
                                 count_of_bytes(region.size));
  } else if (fault.argument) {
    const core::Address given = address_in(launch_->arguments[*fault.argument]).value_or(0);
    fault.offset = static_cast<std::int64_t>(address - given);
    fault.message += fmt::format("at offset {} of {}, which {}", fault.offset, target,
                                 given == 0 ? "is null" : "is in no allocation of the device");
  } else {
    fault.message +=
        address < kNearby ? "through a null pointer" : "in no allocation of the device";
  }
  return fault;
}

MemoryMap::Remembered* MemoryMap::remembered_at(core::Address place) {
  const std::uint64_t index = (place - private_base()) / sizeof place;
  return index < remembered_.size() ? &remembered_[index] : nullptr;
}

void MemoryMap::remember(core::Address place, core::Address pointer, std::uint32_t region) {
  if (place - private_base() >= private_bytes_) return;
  if (remembered_at(place) == nullptr) remembered_.resize(private_bytes_ / sizeof place);
  // Functions take turns in the same private bytes, so an old entry for one could mislead.
  if ((*this)[region].space == Space::kPrivate) region = kUnknownRegion;
  *remembered_at(place) = {pointer, region, batches_};
}

std::uint32_t MemoryMap::recall(core::Address place, core::Address pointer, std::size_t lane) {
  const Remembered* const entry = remembered_at(place);
  const bool is_known = entry != nullptr && entry->batch == batches_ && entry->pointer == pointer &&
                        entry->region != kUnknownRegion;
  if (is_known) return entry->region;
  // DPC++'s hierarchical kernels hand the first work-item's pointers to the others.
  const std::uint64_t offset = pointer - private_base();
  if (offset >= private_bytes_ || offset / private_stride_ == lane) return find(pointer);
  if (others_private_ == kUnknownRegion)
    others_private_ = add({Space::kPrivate, false, private_base(), private_bytes_});
  return others_private_;
}

void MemoryMap::copy_remembered(core::Address to, core::Address from, std::uint64_t size) {
  for (std::uint64_t at = 0; at + sizeof to <= size; at += sizeof to) {
    Remembered* const target = remembered_at(to + at);
    if (target == nullptr) return;
    const Remembered* const source = remembered_at(from + at);
    *target = source != nullptr ? *source : Remembered{};
  }
}

}  // namespace mockdriver::kernel
