#pragma once

// The drawings of the HTML page, whose style sheet is html_style.css.

#include <set>
#include <string>

#include "mockdriver/report/timeline.h"

namespace mockdriver::report {

/// Such as "12.5 µs".
std::string time_text(std::uint64_t nanoseconds);

/// One row for each of `steps`, beside a bar for each command that is pending there. The parties
/// to `mark`, if there is one, stand out.
std::string sequence_figure(const Timeline& line, const Report& report,
                            const std::set<std::size_t>& steps, const Timeline::Mark* mark);

/// The live objects of one kind against the number of calls made.
std::string level_figure(const Timeline& line, const Report& report, const std::string& kind);

}  // namespace mockdriver::report
