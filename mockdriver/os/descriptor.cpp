#include "mockdriver/os/descriptor.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <utility>

namespace mockdriver::os {

Descriptor::~Descriptor() {
  if (number_ < 0) return;
  const int error = errno;
  close(number_);
  errno = error;
}

std::optional<std::string> Descriptor::read_all(std::size_t limit) const {
  if (number_ < 0) return std::nullopt;
  std::string bytes;
  if (struct stat status{}; fstat(number_, &status) == 0) {
    bytes.reserve(std::min(limit, static_cast<std::size_t>(status.st_size)));
  }
  std::array<char, 16384> chunk;
  for (;;) {
    const ssize_t count = read(number_, chunk.data(), std::min(chunk.size(), limit - bytes.size()));
    if (count == 0) return bytes;
    if (count > 0) {
      bytes.append(chunk.data(), static_cast<std::size_t>(count));
    } else if (errno != EINTR) {
      return std::nullopt;
    }
  }
}

std::optional<std::pair<std::uint64_t, std::uint64_t>> identity_of_file(int descriptor) {
  struct stat status{};
  if (fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  return std::pair(status.st_dev, status.st_ino);
}

bool Descriptor::write_all_and_close(std::string_view bytes) {
  if (number_ < 0) return false;
  while (!bytes.empty()) {
    const ssize_t count = write(number_, bytes.data(), bytes.size());
    if (count >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(count));
    } else if (errno != EINTR) {
      return false;
    }
  }
  return close(std::exchange(number_, -1)) == 0;
}

}  // namespace mockdriver::os
