#pragma once

#include <memory>

#include "mockdriver/api/memory.h"
#include "mockdriver/level_zero/context.h"
#include "mockdriver/level_zero/shared_file.h"

namespace mockdriver::level_zero {

/// An allocation, or another process's that this one has opened.
class Memory : public api::Allocation {
 public:
  static constexpr api::Kind kKind = handle_kind("ze_memory", "memory");
  using Place = api::Storage::Place;

  /// Only `own` memory counts against its device's.
  Memory(Call& call, Context& context, Device* on_device, std::size_t size, std::size_t alignment,
         Place place, bool own);

  /// Makes it one that others can open, the first time.
  SharedFile& shared_file();
  /// It shows the bytes of `file`, which an IPC handle has led to.
  /// `page` is the one that its contents name, if they are packed.
  void open(std::unique_ptr<SharedFile> file, const os::SharedPages* page);
  /// It shows those of any file, which need have no owner.
  void import(const os::SharedPages& pages);
  [[nodiscard]] bool is_opened() const { return file_ && !file_->is_owner(); }
  [[nodiscard]] bool owner_has_freed() const { return is_opened() && file_->owner_is_done(); }
  /// As the program frees or closes it.
  void stop_sharing();

  static bool any_opened() { return opened_ != 0; }

 private:
  static inline std::size_t opened_ = 0;
  std::unique_ptr<SharedFile> file_;
  bool is_imported_ = false;
};

/// The allocation that holds `pointer`, which the program is about to free or close. Throws.
Memory& memory_to_free(Call& call, const Context& context, const void* pointer);

/// Reports the opened memory among `work`'s needs that its owner has freed.
void check_owners_of_memory(Call& call, const core::Work& work);

/// The file behind a descriptor of external memory. Throws if it has fewer bytes.
std::unique_ptr<os::SharedPages> file_to_import(int descriptor, std::size_t size);

}  // namespace mockdriver::level_zero
