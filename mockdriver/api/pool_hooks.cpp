#include "mockdriver/api/pool_hooks.h"

#include "mockdriver/api/host_access/host_access.h"
#include "mockdriver/api/memory.h"
#include "mockdriver/api/piece.h"
#include "mockdriver/api/runtime_state.h"
#include "mockdriver/ledger/modules.h"
#include "mockdriver/os/import_hooks.h"
#include "mockdriver/scenario/real.h"

namespace mockdriver::api {
namespace {

/// Opaque, as in the framework's own header.
struct UmfPool;
enum class UmfResult : int { kSuccess = 0 };
/// The same, of Unified Runtime.
struct UrContext;
enum class UrResult : int { kSuccess = 0 };

void* (*next_pool_malloc)(UmfPool*, std::size_t, std::size_t) = nullptr;
UmfResult (*next_pool_free)(UmfPool*, void*) = nullptr;
UmfResult (*next_usable_size)(UmfPool*, const void*, std::size_t*) = nullptr;
UrResult (*next_usm_free)(UrContext*, void*) = nullptr;

/// The engine's lock, for a hook. It is no driver call: it costs no time, and no thread runs first.
class PoolEvent {
 public:
  explicit PoolEvent(const void* frame) : frame_(frame), lock_(state.engine) {
    if (lock_) state.follow_fork();
  }

  explicit operator bool() const { return static_cast<bool>(lock_); }
  [[nodiscard]] ledger::StackId stack() const { return state.journal.recorder().stack(frame_); }
  /// The piece, live or freed, that starts at `pointer`; or null.
  [[nodiscard]] const core::Memory::Block* piece_at(const void* pointer) const {
    const core::Memory::Block* const piece =
        lock_ ? memory.find_piece(core::address_of(pointer)) : nullptr;
    return piece && piece->range.begin == core::address_of(pointer) ? piece : nullptr;
  }

  /// Returns whether `piece`, which may be null, has been freed before.
  [[nodiscard]] bool report_second_free(const core::Memory::Block* piece) const {
    if (!piece || piece->owner) return false;
    state.journal.report(checks::ended_twice(epitaph_of(*piece), "freed", stack()));
    return true;
  }

  Runtime::State& state = Runtime::instance().state();
  core::Memory& memory = state.engine.memory();

 private:
  const void* frame_;
  core::Engine::Lock lock_;
};

void* on_pool_malloc(UmfPool* pool, std::size_t size, std::size_t alignment) {
  void* const pointer = next_pool_malloc(pool, size, alignment);
  const PoolEvent event(__builtin_dwarf_cfa());
  const core::Range range = core::Range::of(pointer, size);
  const core::Memory::Block* const slab = event ? event.memory.find(range.begin) : nullptr;
  if (!slab || !slab->owner || size == 0 || !slab->range.contains(range)) return pointer;
  Runtime::State& state = event.state;
  const Ref<Piece> piece = core::make<Piece>(static_cast<Object&>(*slab->owner), range);
  state.registry.adopt(*piece, event.stack());
  event.memory.cut_piece(range, *piece, piece->created_at());
  state.flags.forget(range);
  if (state.host_access) state.host_access->piece_cut(range);
  if (state.fresh) {
    if (state.host_access) state.host_access->lend_to_engine(range);
    state.fresh->bytes.renew(range);
    state.fresh->forget_origins(range);
  }
  return pointer;
}

/// False if it has been freed before.
bool free_piece(const void* pointer, const void* frame) {
  const PoolEvent event(frame);
  const core::Memory::Block* const block = event.piece_at(pointer);
  if (!block) return true;
  if (event.report_second_free(block)) return false;
  Runtime::State& state = event.state;
  const Ref<Piece> piece = static_cast<Piece*>(block->owner);
  core::History& history = state.engine.history();
  piece->last_command = history.last_command();
  state.registry.release(*piece, event.stack());
  event.memory.free_piece(block->range.begin, piece->name(), Piece::kKind.name, event.stack(),
                          history.last_command());
  checks::Epitaph epitaph = epitaph_of(*piece);
  epitaph.ended = "freed";
  for (const core::CommandRef& user : history.users_of(*piece, 1)) {
    state.journal.watch_for_wait(state.journal.report(checks::destroy_in_flight(epitaph, *user)),
                                 user);
  }
  if (state.fresh) state.fresh->bytes.define(block->range);
  if (state.host_access) state.host_access->piece_freed(block->range);
  return true;
}

UmfResult on_pool_free(UmfPool* pool, void* pointer) {
  // A second free could damage the pool.
  return free_piece(pointer, __builtin_dwarf_cfa()) ? next_pool_free(pool, pointer)
                                                    : UmfResult::kSuccess;
}

/// A large piece took its block with it, so the adapter finds no pool for a second free.
UrResult on_usm_free(UrContext* context, void* pointer) {
  if (const PoolEvent event(__builtin_dwarf_cfa());
      event.report_second_free(event.piece_at(pointer))) {
    return UrResult::kSuccess;
  }
  return next_usm_free(context, pointer);
}

/// An adapter asks this of a new piece for its statistics. It also asks as it keeps a piece that
/// the program has freed asynchronously, and may then hand out all the bytes.
UmfResult on_usable_size(UmfPool* pool, const void* pointer, std::size_t* size) {
  const UmfResult result = next_usable_size(pool, pointer, size);
  const PoolEvent event(__builtin_dwarf_cfa());
  const core::Memory::Block* const piece = event.piece_at(pointer);
  if (piece && piece->owner && result == UmfResult::kSuccess &&
      !std::exchange(static_cast<Piece*>(piece->owner)->is_new, false)) {
    event.memory.widen_piece(piece->range.begin, *size);
  }
  return result;
}

/// Other major versions have other signatures.
bool has_known_framework() {
  constexpr int kMajorShift = 16;
  const auto version = reinterpret_cast<int (*)()>(os::find_function("umfGetCurrentVersion"));
  return version && version() >> kMajorShift == 1;
}

}  // namespace

void watch_pools() {
  static auto* const hooks =
      new os::ImportHooks({{"umfPoolAlignedMalloc", on_pool_malloc, next_pool_malloc},
                           {"umfPoolFree", on_pool_free, next_pool_free},
                           {"umfPoolMallocUsableSize", on_usable_size, next_usable_size}},
                          [](std::string_view module) {
                            return ledger::is_one_of(module, {"libur_adapter_level_zero"});
                          });
  static auto* const runtime_hooks = new os::ImportHooks(
      {{"urUSMFree", on_usm_free, next_usm_free}},
      [](std::string_view module) { return ledger::is_one_of(module, {"libsycl."}); });
  if (scenario::real_device() || !has_known_framework()) return;
  hooks->install();
  runtime_hooks->install();
}

}  // namespace mockdriver::api
