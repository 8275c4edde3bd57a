#include "mockdriver/os/linkage.h"

#include <sstream>
#include <vector>

#include "mockdriver/os/tool.h"

namespace mockdriver::os {

std::optional<std::string> Linkage::path_of(std::string_view prefix) const {
  for (const auto& [name, path] : paths) {
    if (name.starts_with(prefix)) return path;
  }
  return std::nullopt;
}

Linkage linkage_of(const std::string& file) {
  constexpr std::string_view kArrow = " => ";
  Linkage linkage;
  std::istringstream lines(
      run_tool(std::vector<std::string>{"env", "LC_ALL=C", "ldd", "--", file}).output);
  // "\tNAME => PATH (ADDRESS)", or "\tNAME => not found".
  for (std::string line; std::getline(lines, line);) {
    const std::size_t arrow = line.find(kArrow);
    if (!line.starts_with('\t') || arrow == std::string::npos) continue;
    const std::string rest = line.substr(arrow + kArrow.size());
    linkage.paths[line.substr(1, arrow - 1)] =
        rest == "not found" ? "" : absolute_path(rest.substr(0, rest.rfind(" (")));
  }
  return linkage;
}

}  // namespace mockdriver::os
