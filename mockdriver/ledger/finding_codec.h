#pragma once

// A finding as the bytes of a ledger's record, less its rule, count and cause.

#include <optional>
#include <string>
#include <string_view>

#include "mockdriver/ledger/finding.h"

namespace mockdriver::ledger {

std::string encode(const Finding& finding);
/// Nothing if the bytes are damaged.
std::optional<Finding> decode(std::string_view bytes);

}  // namespace mockdriver::ledger
