#include "mockdriver/os/encoding.h"

#include <iconv.h>

#include <cerrno>
#include <cstdint>

namespace mockdriver::os {

Converted convert_text(std::string_view bytes, const char* from, const char* to, std::size_t room) {
  std::string text(room, '\0');
  char* in = const_cast<char*>(bytes.data());
  char* out = text.data();
  std::size_t left = bytes.size();
  iconv_t converter = iconv_open(to, from);
  const bool failed =
      iconv(converter, &in, &left, &out, &room) == SIZE_MAX && errno != EINVAL && errno != E2BIG;
  iconv_close(converter);
  text.resize(text.size() - room);
  return {std::move(text), bytes.size() - left, failed};
}

}  // namespace mockdriver::os
