#include "mockdriver/checks/lifetime.h"

#include <fmt/core.h>

namespace mockdriver::checks {
namespace {

void add_creation(ledger::Finding& finding, const Epitaph& object) {
  if (object.created_at != ledger::StackId::kNone) {
    finding.parties.push_back({object.name + " was created", object.created_at});
  }
}

}  // namespace

ledger::Finding destroy_in_flight(const Epitaph& object, const core::Command& user) {
  const std::string command = user.describe();
  ledger::Finding finding{
      .kind = ledger::FindingKind::kDestroyInFlight,
      .object = object.kind,
      .message = fmt::format("{} is {} while {} needs it, and the host has not seen that complete",
                             object.name, object.ended, command),
      .parties = {{fmt::format("{} was {}", object.name, object.ended), object.ended_at},
                  {command + " was submitted", user.stack()}}};
  add_creation(finding, object);
  return finding;
}

ledger::Finding use_after_destroy(const Epitaph& object, const std::string& use,
                                  ledger::StackId used_at) {
  ledger::Finding finding{
      .kind = ledger::FindingKind::kUseAfterDestroy,
      .object = object.kind,
      .message = fmt::format("{} {} after it was {}", object.name, use, object.ended),
      .parties = {{"used", used_at},
                  {fmt::format("{} was {}", object.name, object.ended), object.ended_at}}};
  add_creation(finding, object);
  return finding;
}

}  // namespace mockdriver::checks
