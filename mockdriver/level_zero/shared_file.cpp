#include "mockdriver/level_zero/shared_file.h"

#include <cstring>
#include <optional>

#include "mockdriver/api/error.h"
#include "mockdriver/checks/lifetime.h"
#include "mockdriver/level_zero/device.h"
#include "mockdriver/os/pages.h"

namespace mockdriver::level_zero {
namespace {

constexpr std::uint64_t kSharedMagic = 0x3263'7069'6b63'6f6d;  // "mockipc2"

struct Trailer {
  std::uint64_t magic = kSharedMagic;
  SharedFile::Contents contents;
  std::uint64_t owner_is_done = 0;
};

struct HandleWords {
  std::int32_t descriptor = -1;
  std::int32_t high_half = 0;  ///< Some programs take the descriptor for 64 bits.
  std::uint64_t magic = 0;
  os::SharedPages::Name name;
};

std::optional<Trailer> trailer_of(const os::SharedPages* pages) {
  Trailer trailer;
  const bool is_ours =
      pages && pages->size() >= sizeof trailer &&
      pages->read(pages->size() - sizeof trailer, std::as_writable_bytes(std::span(&trailer, 1))) &&
      trailer.magic == kSharedMagic && trailer.contents.size < pages->size();
  return is_ours ? std::optional(trailer) : std::nullopt;
}

/// An importer may map whole pages of the device, and must not find the trailer in them.
std::size_t device_pages_of(std::size_t size) {
  return (size + kDevicePageSize - 1) / kDevicePageSize * kDevicePageSize;
}

void write_trailer(const os::SharedPages& pages, const Trailer& trailer) {
  pages.write(pages.size() - sizeof trailer, std::as_bytes(std::span(&trailer, 1)));
}

}  // namespace

SharedFile::SharedFile(const Contents& contents)
    : contents_(contents),
      pages_(std::make_unique<os::SharedPages>(device_pages_of(contents.size) + sizeof(Trailer))),
      owner_(pages_->name().process) {
  write_trailer(*pages_, {.contents = contents});
}

std::unique_ptr<SharedFile> SharedFile::open(api::Call& call, Handle handle, bool of_pool) {
  HandleWords words;
  std::memcpy(&words, handle.data(), sizeof words);
  const bool is_whole = words.magic == kSharedMagic;
  std::unique_ptr<os::SharedPages> pages = os::SharedPages::of_descriptor(words.descriptor);
  if (is_whole && (!pages || pages->name().inode != words.name.inode)) {
    pages = os::SharedPages::of_name(words.name);
  }
  const std::optional<Trailer> trailer = trailer_of(pages.get());
  if (trailer ? trailer->owner_is_done != 0 : is_whole) {
    const checks::Epitaph epitaph{
        of_pool ? "the event pool of this IPC handle" : "the memory of this IPC handle",
        of_pool ? "ze_event_pool" : "ze_memory",
        of_pool ? "destroyed by its owner" : "freed by its owner"};
    throw api::Error(ZE_RESULT_ERROR_INVALID_ARGUMENT, checks::used_in_call(epitaph, call.stack()));
  }
  api::require(
      trailer && (trailer->contents.kind == Kind::kEventPool) == of_pool,
      ZE_RESULT_ERROR_INVALID_ARGUMENT,
      of_pool ? "it is not the IPC handle of an event pool" : "it is not the IPC handle of memory");
  return std::unique_ptr<SharedFile>(new SharedFile(std::move(pages), trailer->contents));
}

SharedFile::~SharedFile() {
  if (handed_out_ >= 0) pages_->close_duplicate(handed_out_);
  // A forked child that frees its copy leaves the parent's alone.
  if (owner_ != pages_->name().process) return;
  try {
    write_trailer(*pages_, {.contents = contents_, .owner_is_done = 1});
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): only a finding is lost.
  }
}

std::size_t SharedFile::mapped_size() const {
  return (contents_.size + os::page_size() - 1) / os::page_size() * os::page_size();
}

bool SharedFile::owner_is_done() const {
  const std::optional<Trailer> trailer = trailer_of(pages_.get());
  return !trailer || trailer->owner_is_done != 0;
}

void SharedFile::write_handle(Handle handle) {
  // The program may have closed the last one.
  if (!pages_->is_duplicate(handed_out_)) handed_out_ = pages_->duplicate();
  const HandleWords words{handed_out_, 0, kSharedMagic, pages_->name()};
  std::ranges::fill(handle, 0);
  std::memcpy(handle.data(), &words, sizeof words);
}

}  // namespace mockdriver::level_zero
