#pragma once

#include <string>
#include <vector>

namespace mockdriver::probe {

/// Runs the probe that lies beside the driver `library`, and returns what it prints. Throws
/// std::runtime_error with the probe's own complaint, or with how a real driver ended it.
std::string ask_probe(const std::string& library, const std::vector<std::string>& arguments);

}  // namespace mockdriver::probe
