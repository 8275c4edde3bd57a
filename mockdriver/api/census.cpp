#include "mockdriver/api/census.h"

#include <algorithm>
#include <array>
#include <tuple>
#include <unordered_map>
#include <unordered_set>

#include "mockdriver/api/runtime_state.h"
#include "mockdriver/checks/ownership.h"
#include "mockdriver/ledger/modules.h"
#include "mockdriver/os/heap_map.h"
#include "mockdriver/os/threads.h"
#include "mockdriver/os/unwind.h"

namespace mockdriver::api {
namespace {

/// Of any one block. More is data, and would only take time.
constexpr std::size_t kMostBytesSearched = std::size_t{256} << 20U;

class OwnMemory final : public checks::HostMemory {
 public:
  explicit OwnMemory(const core::Memory& device) : device_(device) {}

  [[nodiscard]] std::span<const os::Span> heap_blocks() const override { return heap.blocks(); }
  [[nodiscard]] std::optional<os::Span> block_at(std::uintptr_t address) const override {
    return heap.block_at(address);
  }

  void for_each_word(os::Span span, const std::function<void(std::uintptr_t)>& visit) override {
    constexpr std::size_t kWord = sizeof(std::uintptr_t);
    constexpr std::uintptr_t kLowestAddress = 4096;
    const std::uintptr_t end = span.begin + std::min(span.size(), kMostBytesSearched);
    std::array<std::uintptr_t, 1024> room;
    for (std::uintptr_t at = (span.begin + kWord - 1) / kWord * kWord; at + kWord <= end;) {
      const auto words =
          os::read_words(at, std::span(room).first(std::min(room.size(), (end - at) / kWord)));
      // Such as the guard of a thread's stack, which need not be a mapping of its own.
      if (words.empty()) at = (at & page_mask_) + os::page_size();
      for (const std::uintptr_t word : words) {
        if (word >= kLowestAddress && !is_pools_note(at, word)) visit(word);
        at += kWord;
      }
    }
  }

  /// A pool notes where each of its blocks begins, which is also where the first piece does. Its
  /// records lie in anonymous pages of its own, which are all that its globals lead to there.
  void find_pool_pages(std::vector<os::Span> work) {
    std::unordered_set<std::uintptr_t> pages;
    const auto visit = [&](std::uintptr_t word) {
      const std::uintptr_t page = word & page_mask_;
      if (heap.block_at(word) && !os::span_at(heap.blocks(), word) && !device_.find(word) &&
          pages.insert(page).second) {
        work.push_back({page, page + os::page_size()});
      }
    };
    // NOLINTNEXTLINE(modernize-loop-convert): the list grows on the way.
    for (std::size_t next = 0; next < work.size(); ++next) for_each_word(work[next], visit);
    pool_pages_ = std::move(pages);
  }

  os::HeapMap heap;

 private:
  [[nodiscard]] bool is_pools_note(std::uintptr_t at, std::uintptr_t word) const {
    return !pool_pages_.empty() && pool_pages_.contains(at & page_mask_) &&
           device_.find_piece(word);
  }

  const core::Memory& device_;
  const std::uintptr_t page_mask_ = ~(os::page_size() - 1);
  std::unordered_set<std::uintptr_t> pool_pages_;
};

void add_module_roots(const Runtime::State& state, checks::Census& census) {
  for (const os::ModuleData& module : os::data_of_modules()) {
    const bool is_below_program =
        ledger::is_driver(module.path) || ledger::is_loader(module.path) ||
        ledger::is_language_runtime(module.path) ||
        std::ranges::any_of(module.spans, [&](os::Span data) {
          return state.journal.is_real_driver(os::locate_code(data.begin).module);
        });
    std::vector<os::Span>& roots = is_below_program ? census.driver_roots : census.program_roots;
    roots.insert(roots.end(), module.spans.begin(), module.spans.end());
  }
}

std::vector<os::Span> globals_of_pool() {
  for (os::ModuleData& module : os::data_of_modules()) {
    if (ledger::is_memory_pool(module.path)) return std::move(module.spans);
  }
  return {};
}

os::Span span_of(const std::vector<std::uintptr_t>& words) {
  return {core::address_of(words.data()), core::address_of(words.data() + words.size())};
}

void add_stacks(const Runtime::State& state, const os::HeapMap& heap, std::uintptr_t exit_frame,
                checks::Census& census) {
  os::Span own = os::stack_in(heap.mappings(), os::own_stack());
  if (own.contains(exit_frame)) census.program_roots.push_back({exit_frame, own.end});
  // The kernel's word alone will not do: it still lists a thread for a moment after its join.
  for (const Ref<core::HostThread>& thread : state.host.threads()) {
    const auto caller = state.journal.threads().find(thread->number);
    if (caller == state.journal.threads().end() || thread->runs_callbacks ||
        thread->state == core::HostThread::State::kEnded || thread->id == os::own_thread() ||
        !os::is_alive(thread->id)) {
      continue;
    }
    census.program_roots.push_back(os::stack_in(heap.mappings(), caller->second->stack));
  }
}

void add_driver_addresses(Runtime::State& state, checks::Census& census) {
  const auto add = [&](const void* pointer) {
    census.driver_addresses.push_back(core::address_of(pointer));
  };
  add(&state);
  add(&state.host);
  for (const Ref<core::HostThread>& thread : state.host.threads()) add(thread.get());
  state.registry.for_each_slot([&](const Slot& slot) {
    add(&slot);
    if (!slot.object) return;
    add(slot.object);
    const Footprint footprint = slot.object->footprint();
    if (footprint.bytes == 0) census.driver_addresses.push_back(footprint.addresses.begin);
    if (const auto* block = state.engine.memory().find(footprint.addresses.begin)) add(block);
    if (const auto* piece = state.engine.memory().find_piece(footprint.addresses.begin)) add(piece);
  });
}

/// In the order of their sites, and then of their age.
std::vector<const Object*> counted_objects(const Registry& registry) {
  std::vector<const Object*> objects;
  registry.for_each_slot([&](const Slot& slot) {
    if (slot.object && registry.counts(*slot.object)) objects.push_back(slot.object);
  });
  std::ranges::sort(objects, {}, [](const Object* object) {
    const ledger::ObjectRecord& record = Registry::record_of(*object);
    return std::tuple(record.site, record.serial);
  });
  return objects;
}

std::vector<checks::LiveObject> described(const std::vector<const Object*>& objects,
                                          const core::Memory& memory) {
  std::unordered_map<const Object*, std::size_t> indices;
  for (const Object* object : objects) indices.emplace(object, indices.size());
  std::vector<checks::LiveObject> result;
  for (const Object* object : objects) {
    const core::Range addresses = object->footprint().addresses;
    const auto parent = indices.find(object->parent());
    // The program has given up a handle to which it has no reference, whatever copies remain.
    // A pointer into a pool's block is one to a piece of it.
    const core::Memory::Block* const block = memory.find(addresses.begin);
    const bool is_cut_up = block && block->owner == object &&
                           std::ranges::any_of(memory.pieces_in(addresses), [](const auto& piece) {
                             return piece.second.owner != nullptr;
                           });
    const core::Address end =
        object->references() == 0 || is_cut_up ? addresses.begin : addresses.end;
    result.push_back({{addresses.begin, end},
                      addresses.size() > 1,
                      object->references(),
                      parent == indices.end() ? std::nullopt : std::optional(parent->second)});
  }
  return result;
}

void find_holders(Runtime::State& state, Ending ending) {
  OwnMemory memory(state.engine.memory());
  const std::vector<const Object*> objects = counted_objects(state.registry);
  checks::Census census{.objects = described(objects, state.engine.memory()),
                        .driver_holds_handles = state.journal.has_real_driver(),
                        .blocks_are_known = memory.heap.knows_allocator()};
  add_module_roots(state, census);
  memory.heap.leave_out(census.driver_roots);
  add_driver_addresses(state, census);
  // Where the heap's blocks cannot be listed, they cannot be told from such pages.
  if (state.engine.memory().has_pieces() && !memory.heap.blocks().empty()) {
    memory.find_pool_pages(globals_of_pool());
  }
  const std::vector<std::uintptr_t> specific = os::thread_specific_values();
  const os::ExitingFrames frames =
      ending == Ending::kProcess ? os::exiting_frames() : os::ExitingFrames();
  census.program_roots.insert(census.program_roots.end(),
                              {span_of(specific), span_of(frames.registers)});
  if (ending == Ending::kProcess) add_stacks(state, memory.heap, frames.stack_pointer, census);

  const std::vector<checks::Ownership> found = checks::ownership_of(census, memory);
  ledger::Recorder& recorder = state.journal.recorder();
  const auto id_of = [&](std::size_t i) {
    return recorder.id_of(&Registry::record_of(*objects[i]));
  };
  std::vector<ledger::CensusEntry> entries;
  for (std::size_t i = 0; i < objects.size(); ++i) {
    const std::optional<std::size_t> parent = census.objects[i].parent;
    ledger::CensusEntry entry{.object = id_of(i),
                              .reachable = found[i].reachable,
                              .unproven = found[i].unproven,
                              .in_cycle = found[i].in_cycle,
                              .accounted_for = found[i].accounted_for,
                              .parent_reachable = parent && found[*parent].reachable};
    if (found[i].owners.empty() && (entry.reachable || entry.parent_reachable)) {
      entries.push_back(entry);
    }
    for (const std::size_t owner : found[i].owners) {
      entry.owner = id_of(owner);
      entries.push_back(entry);
    }
  }
  recorder.set_census(entries);
}

}  // namespace

void take_census(Runtime::State& state, Ending ending) {
  state.journal.judge_unwaited_commands();
  if (state.registry.has_live_objects()) find_holders(state, ending);
}

}  // namespace mockdriver::api
