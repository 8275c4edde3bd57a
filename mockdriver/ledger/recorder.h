#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <new>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "mockdriver/ledger/layout.h"
#include "mockdriver/ledger/snapshot.h"
#include "mockdriver/ledger/stack_cache.h"
#include "mockdriver/os/growing_file.h"

namespace mockdriver::ledger {

/// Writes one process's ledger. Records stay where they are, so their owners update them in place.
/// Not thread-safe.
class Recorder {
 public:
  static constexpr std::size_t kMaxFrames = 48;

  /// With an empty `directory` the ledger is only in memory.
  explicit Recorder(const std::string& directory, std::uint32_t first_stack = 1);

  Summary& summary() { return header().summary; }
  [[nodiscard]] std::span<const std::byte> bytes() const { return {file_.data(), used_}; }
  /// For a copy of this process, which must find them as they are now.
  std::span<std::byte> bytes_to_restore() { return {file_.data(), used_}; }
  [[nodiscard]] const std::string& path() const { return file_.path(); }
  /// Where the next recorder of this process starts counting stacks.
  [[nodiscard]] std::uint32_t next_stack() const { return next_stack_; }

  TextId intern(std::string_view text);
  /// The callers of the function whose canonical frame address is `frame`.
  StackId stack(const void* frame) {
    const StackId known = stack_cache_.find(frame);
    return known != StackId::kNone ? known : unwind(frame);
  }
  StackId intern_stack(std::span<const os::ReturnAddress> addresses);
  /// Slow.
  [[nodiscard]] std::vector<os::CodeLocation> locations_of(StackId stack) const;
  [[nodiscard]] bool in_dynamic_linker(StackId stack) const {
    return linker_stacks_.contains(stack);
  }

  /// A finding that is the same as an earlier one raises that one's count. Returns its index.
  std::size_t report(const Finding& finding);
  void set_rule(std::size_t finding, Rule rule) {
    heads_.at(finding)->rule = static_cast<std::uint64_t>(rule);
  }
  /// A test has seen `finding`, and expects it.
  void take(const Finding& finding);
  void set_census(std::span<const CensusEntry> entries) {
    append(layout::Type::kCensus, std::as_bytes(entries));
  }
  void set_stall(const Stall& stall);
  void add_ancestor(const std::vector<std::string>& arguments);
  void add_real_driver(std::string_view path) { append_text(layout::Type::kRealDriver, path); }
  void set_fatal_error(std::string_view text);

  CallRecord& add(const CallRecord& record) { return store(layout::Type::kCall, record); }
  ThreadRecord& add(const ThreadRecord& record) { return store(layout::Type::kThread, record); }
  KindRecord& add(const KindRecord& record) { return store(layout::Type::kKind, record); }
  RuleRecord& add(const RuleRecord& record) { return store(layout::Type::kRule, record); }
  SiteRecord& add(const SiteRecord& record) { return store(layout::Type::kSite, record); }
  BoundaryRecord& add(const BoundaryRecord& record) {
    return store(layout::Type::kBoundary, record);
  }
  ObjectRecord& add(const ObjectRecord& record);
  void remove(ObjectRecord& record);

  void start_trace() { tracing_ = true; }
  void stop_trace() { tracing_ = false; }
  [[nodiscard]] bool tracing() const { return tracing_; }
  void trace(const TraceRecord& record) {
    if (!tracing_) return;
    store(layout::Type::kTrace, record);
    tracing_ = ++traced_ < kLongestTrace;
  }

  [[nodiscard]] RecordId id_of(const void* record) const {
    const auto offset = static_cast<const std::byte*>(record) - file_.data();
    return static_cast<RecordId>(static_cast<std::size_t>(offset) / layout::kAlignment);
  }
  [[nodiscard]] SiteRecord& site_of(const ObjectRecord& object) const {
    const std::size_t offset = static_cast<std::size_t>(object.site) * layout::kAlignment;
    return *std::launder(reinterpret_cast<SiteRecord*>(file_.data() + offset));
  }

 private:
  struct Located {
    Frame frame;
    bool in_dynamic_linker = false;
  };

  layout::Header& header() {
    return *std::launder(reinterpret_cast<layout::Header*>(file_.data()));
  }
  void* append(layout::Type type, std::span<const std::byte> payload);
  void* append_text(layout::Type type, std::string_view text);
  void reserve(std::size_t size);
  StackId unwind(const void* frame);

  template <typename Record>
  Record& store(layout::Type type, const Record& record) {
    return *static_cast<Record*>(append(type, std::as_bytes(std::span(&record, 1))));
  }

  os::GrowingFile file_;
  std::size_t used_ = sizeof(layout::Header);
  bool tracing_ = false;
  std::uint64_t traced_ = 0;
  std::map<std::string, TextId, std::less<>> texts_;
  StackCache stack_cache_;
  std::map<std::vector<std::uint64_t>, StackId> stacks_;
  std::unordered_map<std::uintptr_t, Located> frames_;  ///< By return address.
  std::unordered_set<StackId> linker_stacks_;
  std::uint32_t next_stack_;
  std::unordered_map<std::string, std::size_t> findings_;
  std::vector<layout::FindingHead*> heads_;
  std::vector<ObjectRecord*> free_objects_;
  char* wait_graph_ = nullptr;
};

}  // namespace mockdriver::ledger
