#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "mockdriver/api/error.h"
#include "mockdriver/core/object.h"
#include "mockdriver/core/queue.h"
#include "mockdriver/ledger/records.h"

namespace mockdriver::api {

using core::Ref;

class Call;
class Object;

/// Describes one type of object. Each class has one, as `static constexpr api::Kind kKind`; a
/// subclass shares its base's.
struct Kind {
  const char* name;   ///< In reports: "ze_event".
  const char* label;  ///< In objects' names: "event".
  Code null_error;    ///< For a null handle.
  Code bad_error;     ///< For a dead handle, one of another kind, or no handle at all.
  /// OpenCL's rule: it lives on after its last release while commands and children need it.
  bool reference_counted = false;
  /// Platforms and root devices: never counted, never leaked, and they outlive a reset.
  bool permanent = false;
};

/// What a handle points to. It outlives its object, to tell what a stale handle was.
struct Slot {
  const void* dispatch;  ///< First, because the OpenCL loader reads it.
  Object* object;        ///< Null once dead.
  const Kind* kind;
  std::uint64_t serial;
  ledger::StackId created_at;
  ledger::StackId destroyed_at;
};

/// How far an event or fence has come, for a test that looks without observing.
struct Progress {
  static Progress of(const core::Signal& signal) {
    return {signal.is_set(),
            signal.has_pending_setter() ? signal.pending_setters().back() : signal.setter()};
  }

  bool complete = false;
  core::CommandRef command;  ///< The latest that signals it, if any does.
};

/// How an object shows in the program's memory.
struct Footprint {
  core::Range addresses;      ///< What a pointer to it holds: its handle, or any of its bytes.
  std::uint64_t bytes = 0;    ///< Of its data, if it is memory.
  bool host_visible = false;  ///< The host can use it with no call.
};

/// Base of every object that the program has a handle or pointer to. Make one with Call::create.
class Object : public core::Object {
 public:
  ~Object() override;

  [[nodiscard]] std::string name() const override;
  [[nodiscard]] const char* kind_name() const override { return kind_.name; }
  [[nodiscard]] core::QueueName queue_name() const { return {kind_.label, slot().serial}; }
  [[nodiscard]] const Kind& kind() const { return kind_; }
  [[nodiscard]] ledger::StackId created_at() const { return slot().created_at; }
  [[nodiscard]] ledger::Party creation() const {
    return {ledger::Part::kCreated, created_at(), {ledger::field::kObject(name())}};
  }
  [[nodiscard]] ledger::StackId destroyed_at() const { return slot().destroyed_at; }
  /// The references that the program holds: 0 once it is destroyed or fully released.
  [[nodiscard]] std::uint32_t references() const { return references_; }
  [[nodiscard]] Object* parent() const { return parent_.get(); }

  /// Its handle, as the API's type.
  template <typename Handle>
  [[nodiscard]] Handle handle() const {
    return reinterpret_cast<Handle>(slot_);
  }
  /// Its handle, for a query's answer or a callback: usable while the object lives, even though the
  /// program may hold no reference.
  template <typename Handle>
  Handle lend() {
    lent_ = true;
    return handle<Handle>();
  }

  void mark_used() override;
  /// A query has found this event complete, and its runtime may not ask again.
  void mark_polled();
  [[nodiscard]] virtual Footprint footprint() const { return {core::Range::of(slot_, 1)}; }
  [[nodiscard]] virtual bool permanent() const { return kind_.permanent; }

  /// Only events and fences have one.
  [[nodiscard]] virtual std::optional<Progress> progress() const { return std::nullopt; }

 protected:
  /// Keeps `parent` alive. Using an object counts as using its parent.
  explicit Object(const Kind& kind, Object* parent = nullptr);

 private:
  friend class Registry;

  /// All zero until it is adopted.
  [[nodiscard]] const Slot& slot() const {
    static constexpr Slot kNone{};
    return slot_ ? *slot_ : kNone;
  }

  const Kind& kind_;
  Ref<Object> parent_;
  Slot* slot_ = nullptr;
  ledger::ObjectRecord* record_ = nullptr;
  std::uint32_t references_ = 0;
  std::uint32_t children_ = 0;
  std::uint32_t generation_ = 0;
  bool lent_ = false;
};

}  // namespace mockdriver::api
