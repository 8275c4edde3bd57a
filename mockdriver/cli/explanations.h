#pragma once

#include <string>

namespace mockdriver::cli {

/// What the manual says of a rule, a kind of finding or a known bug. Throws for anything else.
std::string explanation_of(const std::string& topic);
/// The rules and the known bugs.
std::string explanation_index();

}  // namespace mockdriver::cli
