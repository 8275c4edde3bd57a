#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <map>

#include "mockdriver/core/ref.h"

namespace mockdriver::core {

/// Why a command ended without doing its work.
struct Failure {
  enum class Cause : std::uint8_t {
    kNone,
    kCode,        ///< A rule or the host gave `code`.
    kDependency,  ///< One of its `inputs` failed.
    kDevice,      ///< The device was lost, or a deadlock was broken.
  };

  Cause cause = Cause::kNone;
  std::int32_t code = 0;

  explicit operator bool() const { return cause != Cause::kNone; }
};

/// The failures of some commands, kept until a wait that covers them asks.
class FailureLog : public Counted {
 public:
  void add(std::uint64_t command, Failure failure) {
    failures_.emplace(command, failure);
    if (failures_.size() > kMostKept) failures_.erase(std::prev(failures_.end()));
  }

  /// The first failure among the commands up to `last`. It forgets them all.
  Failure take(std::uint64_t last) {
    const auto end = failures_.upper_bound(last);
    const Failure first = end == failures_.begin() ? Failure() : failures_.begin()->second;
    failures_.erase(failures_.begin(), end);
    return first;
  }

 private:
  /// A program that never asks must not make it grow. The oldest stay.
  static constexpr std::size_t kMostKept = 1024;

  std::map<std::uint64_t, Failure> failures_;
};

}  // namespace mockdriver::core
