#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "mockdriver/report/suppression.h"

namespace mockdriver::cli {

/// Throw scenario::InputError.
std::vector<report::Suppression> parse_suppressions(std::string_view text,
                                                    const std::string& origin);
std::vector<report::Suppression> load_suppressions(const std::string& path);

/// A file that hides the report's findings about the program, and no others.
std::string suppression_file_for(const report::Report& report);

}  // namespace mockdriver::cli
