#include "mockdriver/scenario/entry_table.h"

#include <algorithm>

namespace mockdriver::scenario {
namespace entry_rows {

using enum Action;
using enum EntryInfo::Trait;
using Command = core::CommandKind;

constexpr EntryInfo kRows[] = {
#include "mockdriver/scenario/entry_table.inc"
};
static_assert(std::ranges::is_sorted(kRows, {}, &EntryInfo::name));

/// For all of Sysman, which touches none of the objects that the checks follow.
constexpr EntryInfo kSysman{.action = kAsk, .failure = Failure::kHostMemory};
constexpr EntryInfo kNone;

}  // namespace entry_rows

std::span<const EntryInfo> entry_table() { return entry_rows::kRows; }

const EntryInfo& entry_info(std::string_view name) {
  const auto found = std::ranges::lower_bound(entry_table(), name, {}, &EntryInfo::name);
  if (found != entry_table().end() && found->name == name) return *found;
  return name.starts_with("zes") ? entry_rows::kSysman : entry_rows::kNone;
}

}  // namespace mockdriver::scenario
