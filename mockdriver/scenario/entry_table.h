#pragma once

// One description of both APIs' entry points. The mock's wrapper, --real, the searches, the kit and
// the coverage pages read it, and none guesses from a name.

#include <cstdint>
#include <span>
#include <string_view>

#include "mockdriver/core/vocabulary.h"

namespace mockdriver::scenario {

enum class Action : std::uint8_t {
  kUnknown,  ///< It is not in the table.
  kAsk,
  kSet,  ///< Any change that none of the others names.
  kSetArgument,
  kCreate,
  kBuild,
  kAllocate,
  kRetain,
  kDestroy,  ///< Or releases.
  kFree,
  kReset,
  kSubmit,   ///< One command, to a queue or a list.
  kRecord,   ///< One command, into a command buffer.
  kExecute,  ///< Recorded commands.
  kUpdate,   ///< Recorded commands.
  kBeginCapture,
  kEndCapture,
  kWait,
  kPoll,
};

/// The likeliest way in which a correct call fails.
enum class Failure : std::uint8_t {
  kDeviceMemory,
  kHostMemory,
  kStorage,  ///< That of a memory object.
  kMap,
  kBuild,
  kCompile,
  kLink,
  kPartition,
  kNoDevice,
  kDeviceLost,
  kNever,
};

/// The positions of the parameters of a copy or fill of one run of bytes; 0 for one that it lacks.
struct Transfer {
  struct Side {
    std::uint8_t memory = 0;  ///< An address, or a buffer.
    std::uint8_t offset = 0;
  };
  Side target;
  Side source;
  std::uint8_t size = 0;
};

struct EntryInfo {
  enum Trait : std::uint8_t {
    kMayBlock = 1,  ///< Its first cl_bool says whether it waits for its command.
    kReadsTimer = 2,
    kCallsBack = 4,
    kFoundByName = 8,  ///< Intel's zeDriverGetExtensionFunctionAddress knows it.
  };

  [[nodiscard]] bool has(Trait trait) const { return (traits & trait) != 0; }
  [[nodiscard]] bool ends_object() const {
    return action == Action::kDestroy || action == Action::kFree;
  }
  /// That is no use of the object.
  [[nodiscard]] bool tears_down() const {
    return ends_object() || action == Action::kReset || command == core::CommandKind::kReset;
  }
  [[nodiscard]] bool adds_commands() const {
    return action == Action::kSubmit || action == Action::kRecord || action == Action::kExecute;
  }
  /// Whether the handles that it gives out are new, and the program's to destroy.
  [[nodiscard]] bool gives_objects() const {
    return action == Action::kCreate || action == Action::kBuild;
  }
  /// Whether later calls depend on what it makes, builds or sets.
  [[nodiscard]] bool provides() const {
    return adds_commands() || gives_objects() || action == Action::kAllocate ||
           action == Action::kSetArgument;
  }
  /// Whether it fails once the device is lost.
  [[nodiscard]] bool needs_device() const {
    return !ends_object() && action != Action::kAsk && action != Action::kRetain;
  }

  std::string_view name;
  Action action = Action::kUnknown;
  core::CommandKind command = core::CommandKind::kMarker;
  std::uint8_t traits = 0;
  Failure failure = Failure::kDeviceMemory;
  Transfer transfer;
  std::string_view extension;  ///< The Level Zero extension that it belongs to.
};

std::span<const EntryInfo> entry_table();

/// Its action is kUnknown if the table lacks it.
const EntryInfo& entry_info(std::string_view name);

}  // namespace mockdriver::scenario
