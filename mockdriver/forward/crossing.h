#pragma once

#include <array>
#include <cstring>
#include <initializer_list>
#include <optional>
#include <span>
#include <vector>

#include "mockdriver/forward/route.h"
#include "mockdriver/forward/shadow.h"

namespace mockdriver::forward {

/// Gives up the engine's lock for a scope. The real driver blocks and calls back, so it is only
/// ever called within one. Touch no Ref meanwhile.
using Outside = core::Engine::Unlock;

/// One call on its way to the real driver, as its handler sees it.
class Crossing {
 public:
  Crossing(Call& in, Route& by, const Signature& type, void* const* arguments, void* result)
      : call(in),
        route(by),
        info(*by.info),
        roles(type.parameters),
        signature_(type),
        arguments_(arguments),
        result_(result) {}

  /// Finds the shadows of all handles among the arguments. Throws for a dead one.
  void resolve_handles();

  template <typename T>
  [[nodiscard]] T argument(std::size_t index) const {
    T value;
    // NOLINTNEXTLINE(bugprone-sizeof-expression): pointers of any type are read as T.
    std::memcpy(static_cast<void*>(&value), arguments_[index], sizeof(T));
    return value;
  }
  template <typename T>
  void replace(std::size_t index, T value) {
    // NOLINTNEXTLINE(bugprone-sizeof-expression)
    std::memcpy(arguments_[index], static_cast<const void*>(&value), sizeof(T));
  }
  /// The position of the first parameter of this shape, and of this kind if one is given.
  [[nodiscard]] std::optional<std::size_t> find(Role::Shape shape,
                                                const api::Kind* kind = nullptr) const;
  /// The shadow of a handle among the arguments; null if it has none.
  [[nodiscard]] Shadow* shadow(std::size_t index) const { return shadows_.at(index).get(); }
  /// Of the first single handle of this kind.
  [[nodiscard]] Shadow* shadow(const api::Kind& kind) const;

  /// Calls the real driver with no lock held, and returns whether it succeeded.
  bool forward();
  /// Makes shadows for the handles that came back, and returns the first.
  Shadow* adopt(Shadow* parent);
  /// Answers in place of the real driver.
  void answer(api::Code code, void* pointer = nullptr);
  [[nodiscard]] std::int32_t code() const { return code_; }
  /// Of a function that returns a handle or an address.
  [[nodiscard]] void* returned() const;

  Call& call;
  Route& route;
  const scenario::EntryInfo& info;
  const std::span<const Role> roles;
  /// The shadows of the handles in all arrays.
  std::vector<Ref<Shadow>> listed;
  /// Whether an array holds a handle that has none.
  bool lists_unseen = false;

 private:
  static constexpr std::size_t kMostParameters = 18;

  [[nodiscard]] bool is_list(std::size_t index) const;
  [[nodiscard]] bool reports_code_in_place() const;

  const Signature& signature_;
  void* const* arguments_;
  void* result_;
  std::array<Ref<Shadow>, kMostParameters> shadows_;
  std::int32_t code_ = 0;
  bool succeeded_ = false;
};

struct NamedHandler {
  std::string_view name;
  Handler handler;
};

/// For the entry points whose arguments need more reading than the table describes. Null for
/// others.
Handler handler_named(std::string_view name, std::initializer_list<NamedHandler> handlers);

}  // namespace mockdriver::forward
