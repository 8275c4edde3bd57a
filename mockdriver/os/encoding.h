#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace mockdriver::os {

struct Converted {
  std::string text;
  std::size_t bytes_read = 0;
  bool met_invalid = false;  ///< A character that is merely cut short by the end is not.
};

/// By iconv(3), as far as `bytes` are valid and the result fits in `room`.
Converted convert_text(std::string_view bytes, const char* from, const char* to, std::size_t room);

}  // namespace mockdriver::os
