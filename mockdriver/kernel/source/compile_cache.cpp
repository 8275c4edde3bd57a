#include "mockdriver/kernel/source/compile_cache.h"

#include <fmt/core.h>

#include <charconv>
#include <cstdlib>
#include <vector>

#include "mockdriver/os/tool.h"

namespace mockdriver::kernel {
namespace {

std::string hash_text(std::string_view text) {
  return fmt::format("{:016x}", std::hash<std::string_view>()(text));
}

/// Each field is its length, a colon and its bytes.
std::string join_fields(std::span<const std::string> fields) {
  std::string joined;
  for (const std::string& field : fields) joined += fmt::format("{}:{}", field.size(), field);
  return joined;
}

std::vector<std::string_view> split_fields(std::string_view text) {
  std::vector<std::string_view> fields;
  while (!text.empty()) {
    std::size_t size = 0;
    const char* const colon = std::from_chars(text.data(), text.data() + text.size(), size).ptr;
    text.remove_prefix(static_cast<std::size_t>(colon - text.data()));
    if (!text.starts_with(':') || size >= text.size()) return {};
    fields.push_back(text.substr(1, size));
    text.remove_prefix(size + 1);
  }
  return fields;
}

std::optional<std::filesystem::path> cache_folder() {
  if (const char* const chosen = std::getenv("MOCKDRIVER_CACHE_DIR")) {
    if (*chosen == '\0') return std::nullopt;
    return chosen;
  }
  const auto base = os::user_cache_folder();
  if (!base) return std::nullopt;
  return *base / "mockdriver" / "kernels";
}

}  // namespace

CacheEntry::CacheEntry(std::span<const std::string> key) : key_(join_fields(key)) {
  if (const auto folder = cache_folder()) path_ = *folder / hash_text(key_);
}

// The fields are the key, the module, its hash, the log, and each included file's name and hash.
std::optional<CacheEntry::Contents> CacheEntry::load() const {
  const auto text = path_ ? os::try_read_file(*path_) : std::nullopt;
  if (!text) return std::nullopt;
  const std::vector<std::string_view> fields = split_fields(*text);
  if (fields.size() < 4 || fields.size() % 2 != 0 || fields[0] != key_ ||
      fields[2] != hash_text(fields[1])) {
    return std::nullopt;
  }
  for (std::size_t i = 4; i < fields.size(); i += 2) {
    const auto included = os::try_read_file(std::string(fields[i]));
    if (!included || hash_text(*included) != fields[i + 1]) return std::nullopt;
  }
  return Contents{std::string(fields[1]), std::string(fields[3])};
}

void CacheEntry::store(const Contents& contents,
                       std::span<const std::string> included_files) const {
  if (!path_) return;
  std::vector<std::string> fields = {key_, contents.spirv, hash_text(contents.spirv), contents.log};
  for (const std::string& name : included_files) {
    const auto included = os::try_read_file(name);
    if (!included) return;
    fields.push_back(name);
    fields.push_back(hash_text(*included));
  }
  std::error_code ignored;
  std::filesystem::create_directories(path_->parent_path(), ignored);
  os::replace_file(*path_, join_fields(fields));
}

}  // namespace mockdriver::kernel
