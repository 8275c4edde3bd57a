#include "mockdriver/api/registry.h"

#include <fmt/core.h>

#include <algorithm>

#include "mockdriver/api/runtime.h"
#include "mockdriver/core/host/host.h"

namespace mockdriver::api {
namespace {

std::string name_of(const Kind& kind, std::uint64_t serial) {
  return fmt::format("{}#{}", kind.label, serial);
}

const char* ending_of(const Kind& kind) {
  return kind.reference_counted ? "released" : "destroyed";
}

}  // namespace

Object::Object(const Kind& kind, Object* parent) : kind_(kind), parent_(parent) {
  if (parent) ++parent->children_;
}

Object::~Object() {
  if (slot_) Runtime::instance().registry().forget(*this);
  if (parent_) --parent_->children_;
}

std::string Object::name() const { return name_of(kind_, slot().serial); }
void Object::mark_used() { Runtime::instance().registry().mark_used(*this); }
void Object::mark_polled() { Runtime::instance().registry().mark_polled(*this); }

checks::Epitaph epitaph_of(const Object& object) {
  return {object.name(), object.kind().name, ending_of(object.kind()), object.destroyed_at(),
          object.created_at()};
}

void Registry::open(ledger::Recorder& recorder, DebuggerStop& stop) {
  stop_ = &stop;
  ++generation_;
  recorder_ = &recorder;
  growth_.emplace(recorder);
  kinds_.clear();
}

Registry::KindState& Registry::state_of(const Kind& kind) {
  for (KindState& state : kinds_) {
    if (state.kind == &kind) return state;
  }
  auto& record = recorder_->add(ledger::KindRecord{.name = recorder_->intern(kind.name)});
  return kinds_.emplace_back(KindState{&kind, &record, {}});
}

void Registry::adopt(Object& object, ledger::StackId created_at, const void* dispatch) {
  const Kind& kind = object.kind_;
  Slot& slot = handles_.take();
  slot = {.dispatch = dispatch, .kind = &kind};
  if (object.permanent()) {
    slot.serial = ++permanent_counts_[&kind];
  } else {
    slot.created_at = created_at;
    record(object, slot);
  }
  slot.object = &object;
  object.slot_ = &slot;
  object.references_ = 1;
  object.add_ref();
}

void Registry::record(Object& object, Slot& slot) {
  const Kind& kind = object.kind_;
  KindState& state = state_of(kind);
  ledger::SiteRecord*& site = state.sites[slot.created_at];
  if (!site) {
    site = &recorder_->add(ledger::SiteRecord{.kind = state.record->name,
                                              .label = recorder_->intern(kind.label),
                                              .stack = slot.created_at,
                                              .reference_counted = kind.reference_counted});
  }
  const Object* parent = object.parent();
  const bool holds_parent = parent && parent->kind_.reference_counted && counts(*parent);
  ledger::KindRecord& totals = *state.record;
  object.record_ = &recorder_->add(ledger::ObjectRecord{
      .site = recorder_->id_of(site),
      .parent = holds_parent ? recorder_->id_of(parent->record_) : ledger::RecordId::kNone,
      .serial = totals.created + 1,
      .references = 1});
  object.generation_ = generation_;
  slot.serial = ++totals.created;
  totals.peak = std::max(totals.peak, totals.created - totals.destroyed);
  const Footprint footprint = object.footprint();
  growth_->created(*site, *object.record_,
                   {Runtime::instance().engine().host().current().number, footprint.bytes,
                    footprint.host_visible});
  trace_live(totals);
  if (stop_->is_set()) [[unlikely]] {
    stop_->reach(name_of(kind, slot.serial), *recorder_, slot.created_at);
    stop_->reach(kind.name, *recorder_, slot.created_at);
  }
}

void Registry::trace_live(const ledger::KindRecord& kind) {
  if (!recorder_->tracing()) return;
  recorder_->trace({.type = ledger::TraceRecord::Type::kLive,
                    .name = kind.name,
                    .time = Runtime::instance().engine().now(),
                    .value = static_cast<std::int64_t>(kind.created - kind.destroyed)});
}

Object& Registry::resolve(Call& call, const void* handle, const Kind& kind,
                          const std::optional<Code>& bad_error) {
  const Slot* slot = handles_.find(handle);
  Object* object = slot && slot->kind == &kind ? slot->object : nullptr;
  // A released object that only pending commands keep alive would be gone with other timing.
  if (!object || (object->references_ == 0 && object->children_ == 0 && !object->lent_)) {
    refuse(call, handle, kind, bad_error.value_or(handle ? kind.bad_error : kind.null_error));
  }
  if (!call.tears_down()) mark_used(*object);
  return *object;
}

void Registry::refuse(Call& call, const void* handle, const Kind& kind, Code error) const {
  const Slot* slot = handles_.find(handle);
  if (slot && slot->kind == &kind) {
    const checks::Epitaph epitaph{name_of(kind, slot->serial), kind.name, ending_of(kind),
                                  slot->destroyed_at, slot->created_at};
    throw Error(error, checks::used_in_call(epitaph, call.stack()));
  }
  std::string given = handle ? "a pointer that is no handle" : "a null handle";
  if (slot) given = fmt::format("{} ({})", name_of(*slot->kind, slot->serial), slot->kind->name);
  throw Error(error,
              misuse(handle ? ledger::Rule::kBadHandle : ledger::Rule::kNullHandle,
                     fmt::format("{} is given where a {} belongs", given, kind.name), kind.name));
}

bool Registry::is_handle(const void* handle, const Kind& kind) const {
  const Slot* slot = handles_.find(handle);
  return slot && slot->kind == &kind;
}

bool Registry::has_live_objects() const {
  return std::ranges::any_of(
      kinds_, [](const KindState& kind) { return kind.record->created != kind.record->destroyed; });
}

Object* Registry::peek(const void* handle) const {
  const Slot* slot = handles_.find(handle);
  return slot ? slot->object : nullptr;
}

void Registry::retain(Call& call, Object& object) {
  if (object.permanent()) return;
  if (object.references_++ == 0) object.add_ref();
  if (!counts(object)) return;
  ledger::ObjectRecord& record = *object.record_;
  record.references = object.references_;
  ++record.retains;
  auto& stacks = record.retained_at;
  const ledger::StackId stack = call.stack();
  auto* const replaced = std::find(stacks.begin(), stacks.end() - 1, stack);
  std::copy_backward(stacks.begin(), replaced, replaced + 1);
  stacks.front() = stack;
}

void Registry::release(Object& object, ledger::StackId stack) {
  --object.references_;
  if (counts(object)) object.record_->references = object.references_;
  if (object.references_ != 0) return;
  object.slot_->destroyed_at = stack;
  if (!object.kind_.reference_counted) retire(object);
  object.drop_ref();
}

void Registry::forget(Object& object) {
  retire(object);
  handles_.give_back(*object.slot_);
}

void Registry::retire(Object& object) {
  object.slot_->object = nullptr;
  if (!counts(object)) return;
  checks::GrowthTracker::destroyed(recorder_->site_of(*object.record_), *object.record_);
  recorder_->remove(*object.record_);
  object.generation_ = 0;
  ledger::KindRecord& totals = *state_of(object.kind_).record;
  ++totals.destroyed;
  trace_live(totals);
}

void Registry::mark_polled(Object& object) const {
  if (counts(object)) growth_->polled(*object.record_);
}

void Registry::mark_used(Object& object) const {
  for (Object* used = &object; used; used = used->parent()) {
    if (counts(*used))
      checks::GrowthTracker::used(recorder_->site_of(*used->record_), *used->record_);
  }
}

}  // namespace mockdriver::api
