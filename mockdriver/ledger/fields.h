#pragma once

// The typed facts of a finding or of one of its parties. Their names are public contract: the JSON
// report shows them, and docs/reference/reports.md lists them.

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

namespace mockdriver::ledger {

using Number = std::uint64_t;
using Text = std::string;
using Texts = std::vector<std::string>;

struct Entry {
  std::string name;
  bool identifies = false;
  std::variant<Number, Text, Texts> value;
};

template <typename T>
struct Field {
  std::string_view name;
  /// Two findings that differ in it are not the same finding.
  bool identifies = false;

  Entry operator()(T value) const { return {std::string(name), identifies, std::move(value)}; }
};

class Fields {
 public:
  Fields() = default;
  Fields(std::initializer_list<Entry> entries) : entries_(entries) {}

  void set(Entry entry) {
    std::erase_if(entries_, [&](const Entry& old) { return old.name == entry.name; });
    entries_.push_back(std::move(entry));
  }

  template <typename T>
  [[nodiscard]] bool has(Field<T> field) const {
    return find(field.name) != entries_.end();
  }

  /// Zero or empty if it is absent.
  template <typename T>
  [[nodiscard]] T operator[](Field<T> field) const {
    const auto found = find(field.name);
    const T* const value = found == entries_.end() ? nullptr : std::get_if<T>(&found->value);
    return value ? *value : T();
  }

  [[nodiscard]] const std::vector<Entry>& entries() const { return entries_; }

 private:
  [[nodiscard]] std::vector<Entry>::const_iterator find(std::string_view name) const {
    return std::ranges::find(entries_, name, &Entry::name);
  }

  std::vector<Entry> entries_;
};

namespace field {

// Objects, commands and threads.
inline constexpr Field<Text> kObject{"object"};    ///< "event#3"
inline constexpr Field<Text> kCommand{"command"};  ///< "copy#1"
inline constexpr Field<Text> kCommandKind{"command_kind", true};
inline constexpr Field<Text> kKernel{"kernel", true};  ///< As the module names it.
inline constexpr Field<Text> kQueue{"queue"};
inline constexpr Field<Number> kThread{"thread"};
inline constexpr Field<Text> kCall{"call"};
inline constexpr Field<Text> kEnded{"ended", true};  ///< "destroyed", "released", "freed", "reset"
inline constexpr Field<Text> kAccess{"access",
                                     true};  ///< "reads", "writes", "atomically reads", ...

// A range of memory.
inline constexpr Field<Number> kOffset{"offset"};
inline constexpr Field<Number> kBytes{"bytes"};
inline constexpr Field<Number> kBlocks{"blocks"};

// A refused call, or a fault in a kernel.
inline constexpr Field<Text> kError{"error", true};  ///< "CL_INVALID_VALUE"
inline constexpr Field<Text> kReason{"reason"};
inline constexpr Field<Text> kFeature{"feature", true};
inline constexpr Field<Text> kWorkItem{"work_item"};  ///< "997, 0, 0"
inline constexpr Field<Number> kArgument{"argument", true};

// Two work-items. A source is "file:line", or empty.
inline constexpr Field<Text> kSource{"source", true};
inline constexpr Field<Text> kMemory{"memory", true};  ///< "local variable 'tile'"
inline constexpr Field<Text> kOtherWorkItem{"other_work_item"};
inline constexpr Field<Text> kOtherAccess{"other_access", true};
inline constexpr Field<Text> kOtherSource{"other_source", true};

// Leaks.
inline constexpr Field<Texts> kObjects{"objects"};  ///< The first few.
inline constexpr Field<Number> kReachable{"reachable"};
inline constexpr Field<Number> kReferences{"references"};
inline constexpr Field<Number> kRetains{"retains"};
inline constexpr Field<Texts> kChildren{"children"};  ///< The first few.
inline constexpr Field<Number> kChildCount{"child_count"};

// Growth.
inline constexpr Field<Number> kRounds{"rounds"};
inline constexpr Field<Number> kRise{"rise"};
inline constexpr Field<Number> kSurplus{"surplus"};
inline constexpr Field<Texts> kDoubts{"doubts"};

// Waits and endings.
inline constexpr Field<Texts> kWaits{"waits"};
inline constexpr Field<Texts> kHeldBy{"held_by"};    ///< The scenario rules, as "file:line".
inline constexpr Field<Number> kFlushed{"flushed"};  ///< 1 if the driver then flushed, and went on.
inline constexpr Field<Text> kSignal{"signal", true};
inline constexpr Field<Texts> kLastCalls{"last_calls"};
inline constexpr Field<Number> kPending{"pending"};

inline constexpr Field<Text> kScenarioRule{"scenario_rule", true};
inline constexpr Field<Text> kLocation{"location", true};

}  // namespace field
}  // namespace mockdriver::ledger
