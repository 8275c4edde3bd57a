#include "mockdriver/forward/unknown.h"

#include <algorithm>
#include <array>
#include <mutex>
#include <set>
#include <utility>

#include "mockdriver/api/runtime.h"
#include "mockdriver/forward/commands.h"
#include "mockdriver/forward/untraced.h"
#include "mockdriver/ledger/recorder.h"

namespace mockdriver::forward {
namespace {

void note_unknown_call(const std::string& name, ledger::StackId stack) {
  static auto* const named = new std::set<std::string>;
  Shadows::instance().expect_unseen_objects();
  UntracedWaits::instance().lose_track();
  if (!named->insert(name).second) return;
  api::report({.rule = ledger::Rule::kNotFollowed,
               .fields = {ledger::field::kFeature(name)},
               .parties = {{ledger::Part::kCalled, stack}}});
}

struct Unknown {
  const std::string* name = nullptr;
  AnyFunction real = nullptr;
};

constexpr std::size_t kMostUnknowns = 256;
constinit std::array<Unknown, kMostUnknowns> unknowns;
constinit std::mutex unknowns_mutex;

template <typename T, std::size_t>
using Repeated = T;

/// On x86-64 and AArch64 a function with more parameters than another can pass that one's arguments
/// on: they lie in the same registers and places on the stack, and the rest is never read.
template <typename Words, typename Reals>
struct AnyCall;

template <std::size_t... kWord, std::size_t... kReal>
struct AnyCall<std::index_sequence<kWord...>, std::index_sequence<kReal...>> {
  using Word = std::uintptr_t;

  [[gnu::noinline]] static void before(const Unknown& unknown, const void* frame) noexcept {
    const api::Control control;
    note_unknown_call(*unknown.name, control.runtime.recorder().stack(frame));
  }
  [[gnu::noinline]] static void after() noexcept {
    const api::Control control;
    observe_everything(control.runtime.engine());
  }

  template <std::size_t kIndex>
  static Word call(Repeated<Word, kWord>... words, Repeated<double, kReal>... reals) {
    before(unknowns[kIndex], __builtin_dwarf_cfa());
    const Word result =
        reinterpret_cast<decltype(&call<0>)>(unknowns[kIndex].real)(words..., reals...);
    after();
    return result;
  }

  template <std::size_t... kIndex>
  static AnyFunction stand_in(std::size_t index, std::index_sequence<kIndex...> /*all*/) {
    static constexpr std::array kCalls = {&call<kIndex>...};
    return reinterpret_cast<AnyFunction>(kCalls.at(index));
  }
};

}  // namespace

AnyFunction stand_in_for(std::string name, AnyFunction real) {
  std::unique_lock lock(unknowns_mutex);
  auto* const place = std::ranges::find_if(
      unknowns, [&](const Unknown& each) { return !each.real || each.real == real; });
  if (place == unknowns.end()) {
    lock.unlock();
    const api::Control control;
    note_unknown_call(name, ledger::StackId::kNone);
    return real;
  }
  if (!place->real) *place = {new std::string(std::move(name)), real};
  return AnyCall<std::make_index_sequence<20>, std::make_index_sequence<8>>::stand_in(
      static_cast<std::size_t>(place - unknowns.begin()),
      std::make_index_sequence<kMostUnknowns>());
}

void pass_unknown(Crossing& crossing) {
  note_unknown_call(crossing.call.name(), crossing.call.stack());
  crossing.forward();
  observe_everything(crossing.call.engine());
}

}  // namespace mockdriver::forward
