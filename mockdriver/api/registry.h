#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <unordered_map>
#include <vector>

#include "mockdriver/api/debugger_stop.h"
#include "mockdriver/api/handle_table.h"
#include "mockdriver/api/object.h"
#include "mockdriver/checks/growth.h"
#include "mockdriver/checks/lifetime.h"
#include "mockdriver/ledger/recorder.h"

namespace mockdriver::api {

class Call;

/// The program's objects: their handles, names and references, and their records in the ledger.
class Registry {
 public:
  /// Starts counting in a new ledger. Objects from before stay usable, and are not counted.
  void open(ledger::Recorder& recorder, DebuggerStop& stop);

  /// `dispatch` is the first word of its handle.
  void adopt(Object& object, ledger::StackId created_at, const void* dispatch = nullptr);
  Object& resolve(Call& call, const void* handle, const Kind& kind,
                  const std::optional<Code>& bad_error);
  [[nodiscard]] bool is_handle(const void* handle, const Kind& kind) const;
  /// The live object behind any handle, or null. It does not count as a use.
  [[nodiscard]] Object* peek(const void* handle) const;

  void retain(Call& call, Object& object);
  /// Drops one of the program's references. The object may be deleted.
  void release(Object& object, ledger::StackId stack);
  /// Call as the object is deleted.
  void forget(Object& object);
  void mark_used(Object& object) const;
  void mark_polled(Object& object) const;

  /// Visits those of dead objects too.
  template <typename Visit>
  void for_each_slot(const Visit& visit) const {
    handles_.for_each(visit);
  }
  /// Of an object that it counts.
  [[nodiscard]] static const ledger::ObjectRecord& record_of(const Object& object) {
    return *object.record_;
  }
  [[nodiscard]] bool has_live_objects() const;

  checks::GrowthTracker& growth() { return *growth_; }
  /// Whether it was made since the ledger was opened.
  [[nodiscard]] bool counts(const Object& object) const {
    return object.generation_ == generation_;
  }

 private:
  struct KindState {
    const Kind* kind;
    ledger::KindRecord* record;
    std::unordered_map<ledger::StackId, ledger::SiteRecord*> sites;
  };

  KindState& state_of(const Kind& kind);
  void record(Object& object, Slot& slot);
  /// The object's handle dies, and it leaves the ledger.
  void retire(Object& object);
  void trace_live(const ledger::KindRecord& kind);
  [[noreturn]] void refuse(Call& call, const void* handle, const Kind& kind, Code error) const;

  HandleTable handles_;
  std::map<const Kind*, std::uint64_t> permanent_counts_;
  std::uint32_t generation_ = 0;
  ledger::Recorder* recorder_ = nullptr;
  DebuggerStop* stop_ = nullptr;
  std::optional<checks::GrowthTracker> growth_;
  std::vector<KindState> kinds_;
};

checks::Epitaph epitaph_of(const Object& object);

}  // namespace mockdriver::api
