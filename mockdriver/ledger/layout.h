#pragma once

// How records lie in a ledger: a Header, then a Prefix and its payload, again and again.

#include <array>
#include <cstdint>

#include "mockdriver/ledger/records.h"

namespace mockdriver::ledger::layout {

/// Its last character changes with the layout of any record.
inline constexpr std::array<char, 8> kMagic = {'m', 'o', 'c', 'k', 'l', 'd', 'g', '3'};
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
  kWaitGraph,  ///< Lines up to a null, then the rules that hold it up; rewritten in place.
  kFinding,    ///< A FindingHead, then what finding_codec.h writes.
  kCall,
  kKind,
  kRule,
  kBoundary,
  kSite,
  kObject,
  kTrace,
  kThread,
  kAncestor,    ///< Its arguments, each ended by a null.
  kRealDriver,  ///< The path of a library.
  kTaken,       ///< A count, then a finding's identity.
  kCensus,      ///< CensusEntries. The last such record counts.
};

struct Prefix {
  Type type = Type::kText;
  std::uint32_t size = 0;  ///< Of the payload, which is then padded to kAlignment.
};

/// What can change once a finding is written.
struct FindingHead {
  std::uint64_t count = 0;
  std::uint64_t rule = 0;
};

inline std::size_t padded(std::size_t size) { return (size + kAlignment - 1) & ~(kAlignment - 1); }

}  // namespace mockdriver::ledger::layout
