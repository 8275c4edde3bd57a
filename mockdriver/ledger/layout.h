#pragma once

// How records lie in a ledger: a Header, then a Prefix and its payload, again and again.

#include <array>
#include <cstdint>

#include "mockdriver/ledger/records.h"

namespace mockdriver::ledger::layout {

inline constexpr std::array<char, 8> kMagic = {'m', 'o', 'c', 'k', 'l', 'd', 'g', '1'};
inline constexpr std::size_t kAlignment = 8;

struct Header {
  std::array<char, 8> magic = kMagic;
  std::uint64_t used = 0;  ///< Moves only past whole records.
  Summary summary;
};

enum class Type : std::uint32_t {
  kText,   ///< Characters; the nth has TextId n.
  kStack,  ///< Frames.
  kArgument,
  kFatalError,
  kWaitGraph,  ///< Characters up to a null; rewritten in place.
  kFinding,    ///< A FindingHead, then StoredParty.
  kCall,
  kKind,
  kRule,
  kBoundary,
  kSite,
  kObject,
  kTrace,
};

struct Prefix {
  Type type = Type::kText;
  std::uint32_t size = 0;  ///< Of the payload, which is then padded to kAlignment.
};

struct FindingHead {
  std::uint64_t count = 0;
  TextId object = TextId::kNone;
  TextId message = TextId::kNone;
  TextId call = TextId::kNone;
  std::uint16_t kind = 0;
  std::uint16_t severity = 0;
};

struct StoredParty {
  TextId role = TextId::kNone;
  StackId stack = StackId::kNone;
};

inline std::size_t padded(std::size_t size) { return (size + kAlignment - 1) & ~(kAlignment - 1); }

}  // namespace mockdriver::ledger::layout
