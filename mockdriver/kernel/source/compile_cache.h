#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>

namespace mockdriver::kernel {

/// One entry of the on-disk cache of compiled source. An entry holds its whole key, and a hash of
/// each file that the source included, so it is never wrong; a cache that fails only costs time.
class CacheEntry {
 public:
  struct Contents {
    std::string spirv;
    std::string log;
  };

  explicit CacheEntry(std::span<const std::string> key);

  [[nodiscard]] std::optional<Contents> load() const;
  void store(const Contents& contents, std::span<const std::string> included_files) const;

 private:
  std::string key_;
  std::optional<std::filesystem::path> path_;
};

}  // namespace mockdriver::kernel
