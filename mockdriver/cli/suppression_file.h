#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "mockdriver/report/suppression.h"
#include "mockdriver/scenario/toml.h"

namespace mockdriver::cli {

/// `text` in its proper spelling. Both throw scenario::InputError if it can match no finding.
std::string rule_pattern(const std::string& text);
std::string kind_or_rules(const std::string& text);

/// One entry, in a table that may also have `keys`.
report::Suppression suppression_of(const scenario::Value& table,
                                   std::vector<std::string_view> keys = {});

/// Throw scenario::InputError.
std::vector<report::Suppression> parse_suppressions(std::string_view text,
                                                    const std::string& origin);
std::vector<report::Suppression> load_suppressions(const std::string& path);

/// A file that hides the report's findings about the program, and no others.
std::string suppression_file_for(const report::Report& report);

}  // namespace mockdriver::cli
