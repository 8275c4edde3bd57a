#pragma once

#include <memory>
#include <utility>

#include "adapters/common/handle.h"

namespace mockdriver::adapters {

class Context;

// Adapter objects have an identity, and are shared through std::shared_ptr.
class Object {
 public:
  Object() = default;
  Object(const Object&) = delete;
  Object& operator=(const Object&) = delete;
  virtual ~Object() = default;
};

// An object that keeps its context alive. A context holds none of its children, so they may be
// released in any order. Once the interface has checked that an argument belongs to the same
// context, a back end may cast it to its own type.
class ContextChild : public Object {
 public:
  const std::shared_ptr<Context>& context() const { return context_; }

 protected:
  explicit ContextChild(std::shared_ptr<Context> context) : context_(std::move(context)) {}

 private:
  std::shared_ptr<Context> context_;
};

}  // namespace mockdriver::adapters
