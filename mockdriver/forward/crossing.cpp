#include "mockdriver/forward/crossing.h"

#include <algorithm>

#include "mockdriver/api/runtime.h"
#include "mockdriver/forward/gates.h"
#include "mockdriver/scenario/catalog.h"

namespace mockdriver::forward {
namespace {

constexpr std::int32_t kClInvalidEventWaitList = -57;

}  // namespace

Handler handler_named(std::string_view name, std::initializer_list<NamedHandler> handlers) {
  const auto* const found = std::ranges::find(handlers, name, &NamedHandler::name);
  return found == handlers.end() ? nullptr : found->handler;
}

void cross(Route& route, const Signature& signature, const void* frame, void* const* arguments,
           void* result) noexcept {
  Call call(route.entry, frame);
  if (!route.info) route.info = &scenario::entry_info(route.entry.name);
  Crossing crossing(call, route, signature, arguments, result);
  try {
    if (!route.handler) {
      route.handler = route.choose(*route.info);
      call.runtime().note_real_driver(reinterpret_cast<const void*>(route.real));
    }
    const api::Code injected = call.begin();
    Gates::instance().update(call.engine());
    if (injected.is_error()) {
      crossing.answer(injected);
    } else {
      crossing.resolve_handles();
      route.handler(crossing);
    }
  } catch (...) {
    crossing.answer(call.fail());
  }
  call.set_result(crossing.code());
}

// Level Zero does not mark its arrays const: there a count before one tells that it is read.
bool Crossing::is_list(std::size_t index) const {
  if (index == 0 || roles[index - 1].shape != Role::kNumber) return false;
  return roles[index].shape == Role::kHandleList ||
         (roles[index].shape == Role::kHandlePlaces &&
          scenario::api_of(route.entry.name) == scenario::Api::kLevelZero);
}

void Crossing::resolve_handles() {
  Shadows& shadows = Shadows::instance();
  for (std::size_t index = 0; index < roles.size(); ++index) {
    const api::Kind* const kind = roles[index].kind;
    if (roles[index].shape == Role::kHandle) {
      shadows_.at(index) = shadows.resolve(call, argument<void*>(index), *kind);
    }
    if (!kind || !is_list(index) || !argument<void**>(index)) continue;
    // In OpenCL the place for a command's event follows its wait list.
    const bool is_wait_list = index + 1 < roles.size() && roles[index + 1].kind == kind;
    for (const void* real :
         std::span(argument<void**>(index), argument<std::uint32_t>(index - 1))) {
      const api::Code error = is_wait_list ? kClInvalidEventWaitList : kind->bad_error;
      Shadow* const found = shadows.resolve(call, real, *kind, error);
      if (found) listed.emplace_back(found);
      lists_unseen |= !found;
    }
  }
}

std::optional<std::size_t> Crossing::find(Role::Shape shape, const api::Kind* kind) const {
  for (std::size_t index = 0; index < roles.size(); ++index) {
    if (roles[index].shape == shape && (!kind || roles[index].kind == kind)) return index;
  }
  return std::nullopt;
}

Shadow* Crossing::shadow(const api::Kind& kind) const {
  const auto index = find(Role::kHandle, &kind);
  return index ? shadow(*index) : nullptr;
}

bool Crossing::reports_code_in_place() const {
  return signature_.result.shape != Role::kCode && !roles.empty() &&
         roles.back().shape == Role::kCodePlace;
}

void* Crossing::returned() const {
  void* pointer = nullptr;
  const Role::Shape shape = signature_.result.shape;
  if (shape == Role::kHandle || shape == Role::kAddress) {
    std::memcpy(static_cast<void*>(&pointer), result_, sizeof pointer);
  }
  return pointer;
}

bool Crossing::forward() {
  const std::size_t last = roles.size() - 1;
  const bool in_place = reports_code_in_place();
  if (in_place && !argument<std::int32_t*>(last)) replace(last, &code_);
  {
    const Outside outside(call.engine());
    signature_.invoke(route.real, arguments_, result_);
  }
  if (in_place) code_ = *argument<std::int32_t*>(last);
  if (signature_.result.shape == Role::kCode) std::memcpy(&code_, result_, sizeof code_);
  return succeeded_ = code_ == 0;
}

Shadow* Crossing::adopt(Shadow* parent) {
  Shadows& shadows = Shadows::instance();
  Shadow* first = nullptr;
  const bool creates = info.gives_objects() || info.adds_commands();
  const auto take = [&](const api::Kind& kind, void* real, bool made) {
    if (!real) return;
    if (!made) return shadows.mark_valid(real);
    Shadow& shadow = shadows.add(call, kind, parent, real);
    if (!first) first = &shadow;
  };
  // A link that fails still returns a program.
  if (signature_.result.kind) take(*signature_.result.kind, returned(), creates);
  for (std::size_t index = 0; index < roles.size(); ++index) {
    if (roles[index].shape != Role::kHandlePlaces || is_list(index)) continue;
    // After a failure the place may hold anything, a build log among it.
    if (void** place = argument<void**>(index)) {
      take(*roles[index].kind, *place, creates && succeeded_);
    }
  }
  return first;
}

void Crossing::answer(api::Code code, void* pointer) {
  code_ = code.value();
  const Role::Shape shape = signature_.result.shape;
  if (shape == Role::kCode) std::memcpy(result_, &code_, sizeof code_);
  if (shape == Role::kHandle || shape == Role::kAddress) {
    std::memcpy(result_, static_cast<const void*>(&pointer), sizeof pointer);
  }
  if (!reports_code_in_place()) return;
  if (auto* const place = argument<std::int32_t*>(roles.size() - 1)) *place = code_;
}

}  // namespace mockdriver::forward
