#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "mockdriver/report/raw_finding.h"

namespace mockdriver::report {

/// Globs, all of which must match. An empty one matches anything.
struct Suppression {
  std::string kind;
  std::string rule;
  std::string object;
  std::string call;
  std::string frame;   ///< Any frame of any of the finding's stacks.
  std::string module;  ///< The file name or path of any frame's module.
  std::string origin;  ///< The same, of the innermost frame outside the C and C++ libraries.
  std::string caller;  ///< The function of the user's own frame.
  std::string process;
  std::string reason;
  std::string location;  ///< "file:line"; empty for a built-in one.
};

struct SuppressionKey {
  std::string_view name;
  std::string Suppression::* member;
};
inline constexpr std::array<SuppressionKey, 10> kSuppressionKeys = {{
    {"kind", &Suppression::kind},
    {"rule", &Suppression::rule},
    {"object", &Suppression::object},
    {"call", &Suppression::call},
    {"frame", &Suppression::frame},
    {"module", &Suppression::module},
    {"origin", &Suppression::origin},
    {"caller", &Suppression::caller},
    {"process", &Suppression::process},
    {"reason", &Suppression::reason},
}};

/// Host memory that the loaders allocate once and never free.
std::vector<Suppression> default_suppressions();

bool matches(const Suppression& entry, const RawFinding& raw, const std::vector<std::string>& argv);

/// Narrow entries that hide `finding` and survive a rebuild. An indirect heap leak needs several.
std::vector<Suppression> suppressions_for(const Finding& finding);

/// Its globs on one line.
std::string describe(const Suppression& entry);

}  // namespace mockdriver::report
