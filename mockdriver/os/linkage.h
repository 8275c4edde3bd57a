#pragma once

// Which shared libraries a program or library would get, if it were started now.

#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace mockdriver::os {

struct Linkage {
  /// By the name that is asked for. A path is empty if the library is not found.
  std::map<std::string, std::string> paths;

  /// That of the first whose name starts so; nothing if none is asked for.
  [[nodiscard]] std::optional<std::string> path_of(std::string_view prefix) const;
};

/// Empty for a script, and for a program that is linked statically.
Linkage linkage_of(const std::string& file);

}  // namespace mockdriver::os
