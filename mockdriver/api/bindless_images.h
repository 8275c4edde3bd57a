#pragma once

#include <cstdint>
#include <map>

#include "mockdriver/api/object.h"
#include "mockdriver/kernel/image.h"

namespace mockdriver::api {

/// The images that kernels reach by a number, with no argument.
class BindlessImages final : public kernel::ImageTable {
 public:
  struct Entry {
    kernel::BindlessImage view;
    Object* image = nullptr;
    Object* pixels = nullptr;  ///< Who holds them: `image`, or what that keeps alive.
  };

  /// No number is given out twice, so a stale one names nothing.
  std::uint64_t add(const Entry& entry) {
    constexpr std::uint64_t kStep = 64;
    entries_.emplace(last_ += kStep, entry);
    return last_;
  }
  void remove(std::uint64_t handle) { entries_.erase(handle); }

  [[nodiscard]] const Entry* entry(std::uint64_t handle) const {
    const auto found = entries_.find(handle);
    return found == entries_.end() || found->second.pixels->references() == 0 ? nullptr
                                                                              : &found->second;
  }
  [[nodiscard]] const kernel::BindlessImage* find(std::uint64_t handle) const override {
    const Entry* const found = entry(handle);
    return found ? &found->view : nullptr;
  }

 private:
  std::map<std::uint64_t, Entry> entries_;
  std::uint64_t last_ = 1 << 20;  // Far from the small numbers that a mistake gives.
};

}  // namespace mockdriver::api
