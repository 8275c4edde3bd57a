#include "mockdriver/checks/lifetime.h"

#include <utility>

namespace mockdriver::checks {
namespace {

ledger::Party end_of(const Epitaph& object) {
  return {ledger::Part::kEnded,
          object.ended_at,
          {ledger::field::kObject(object.name), ledger::field::kEnded(object.ended)}};
}

ledger::Finding about(const Epitaph& object, ledger::Rule rule,
                      std::vector<ledger::Party> parties) {
  if (object.created_at != ledger::StackId::kNone) {
    parties.push_back(
        {ledger::Part::kCreated, object.created_at, {ledger::field::kObject(object.name)}});
  }
  return {.rule = rule, .object = object.kind, .parties = std::move(parties)};
}

}  // namespace

ledger::Finding destroy_in_flight(const Epitaph& object, const core::Command& user) {
  return about(object, ledger::Rule::kEndedTooEarly, {end_of(object), user.party()});
}

ledger::Finding used_in_call(const Epitaph& object, ledger::StackId call) {
  return about(object, ledger::Rule::kUsedInCall, {{ledger::Part::kUsed, call}, end_of(object)});
}

ledger::Finding used_by_command(const Epitaph& object, ledger::Fields user,
                                ledger::StackId used_at) {
  return about(object, ledger::Rule::kUsedByCommand,
               {{ledger::Part::kUsed, used_at, std::move(user)}, end_of(object)});
}

ledger::Finding ended_twice(const Epitaph& object, const char* ended, ledger::StackId call) {
  ledger::Finding finding = used_in_call(object, call);
  finding.rule = ledger::Rule::kEndedTwice;
  finding.fields.set(ledger::field::kEnded(ended));
  return finding;
}

}  // namespace mockdriver::checks
