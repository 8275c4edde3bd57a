#include "mockdriver/api/error.h"

namespace mockdriver::api {

void answer(Code code) { throw Error(code); }

void invalid(Code code, std::string reason) {
  throw Error(code, ledger::Finding{.kind = ledger::FindingKind::kInvalidUsage,
                                    .message = std::move(reason)});
}

void unsupported(Code code, std::string what) {
  throw Error(code,
              ledger::Finding{.kind = ledger::FindingKind::kUnsupported,
                              .severity = ledger::Severity::kWarning,
                              .message = what.empty() ? "not implemented"
                                                      : std::move(what) + " is not implemented"});
}

}  // namespace mockdriver::api
