#pragma once

#include <cstddef>
#include <memory>
#include <utility>

#include "adapters/common/object.h"

namespace mockdriver::adapters {

// Every device has buffers. The other three are unified shared memory (USM).
enum class MemoryKind { kBuffer, kHost, kDevice, kShared };

// An allocation. It is freed when its last owner, pending commands included, lets go.
class Memory : public ContextChild {
 public:
  MemoryKind kind() const { return kind_; }
  std::size_t size() const { return size_; }
  // Null for an OpenCL buffer. The host may dereference host and shared memory only.
  virtual void* address() const = 0;
  virtual NativeHandle native_handle() const { return native_handle_of(address()); }

 protected:
  Memory(std::shared_ptr<Context> context, MemoryKind kind, std::size_t size)
      : ContextChild(std::move(context)), kind_(kind), size_(size) {}

 private:
  MemoryKind kind_;
  std::size_t size_;
};

// Device memory that belongs to something else, which it keeps alive: part of a buffer on Level
// Zero, or a program's variable.
class MemoryView final : public Memory {
 public:
  MemoryView(std::shared_ptr<const ContextChild> owner, MemoryKind kind, void* address,
             std::size_t size)
      : Memory(owner->context(), kind, size), owner_(std::move(owner)), address_(address) {}

  void* address() const override { return address_; }

 private:
  std::shared_ptr<const ContextChild> owner_;
  void* address_;
};

// Where a command reads or writes: inside an allocation, or in the caller's own memory.
class Location {
 public:
  Location(std::shared_ptr<Memory> memory, std::size_t offset = 0)
      : memory_(std::move(memory)), offset_(offset) {}
  // The bytes must outlive the command, which `owner` can see to.
  Location(const void* pointer, std::shared_ptr<const void> owner = nullptr)
      : pointer_(const_cast<void*>(pointer)), owner_(std::move(owner)) {}

  // Null for the caller's own memory.
  const std::shared_ptr<Memory>& memory() const { return memory_; }
  std::size_t offset() const { return offset_; }
  bool is_buffer() const { return memory_ && memory_->kind() == MemoryKind::kBuffer; }
  bool is_on_host() const { return !memory_ || memory_->kind() == MemoryKind::kHost; }
  // Must not be called for an OpenCL buffer, which has no address.
  void* address() const {
    return memory_ ? static_cast<std::byte*>(memory_->address()) + offset_ : pointer_;
  }

 private:
  std::shared_ptr<Memory> memory_;
  std::size_t offset_ = 0;
  void* pointer_ = nullptr;
  std::shared_ptr<const void> owner_;
};

}  // namespace mockdriver::adapters
