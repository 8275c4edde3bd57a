#include "mockdriver/ledger/stop_point.h"

#include <fmt/core.h>

#include <algorithm>

namespace mockdriver::ledger {

std::string stop_place(std::string_view what, std::vector<std::uint64_t> offsets) {
  // A report repeats an address for each call that was inlined there.
  offsets.erase(std::ranges::unique(offsets).begin(), offsets.end());
  std::string place = fmt::format("{} ", what);
  for (const std::uint64_t offset : offsets) place += fmt::format("{:x} ", offset);
  return place;
}

std::string start_place(const std::vector<std::string>& arguments, bool waits) {
  std::string place = waits ? "start" : "running";
  for (const std::string& argument : arguments) place += ' ' + argument;
  return place;
}

}  // namespace mockdriver::ledger
