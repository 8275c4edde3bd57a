#include "mockdriver/ledger/recorder.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstring>
#include <system_error>

#include "mockdriver/ledger/finding_codec.h"
#include "mockdriver/os/self.h"

namespace mockdriver::ledger {
namespace {

constexpr std::size_t kFirstSize = std::size_t{64} << 10;
constexpr std::size_t kLargestStep = std::size_t{16} << 20;
constexpr std::size_t kWaitGraphSize = std::size_t{8} << 10;

std::string ended_with(const std::vector<std::string>& pieces, char end) {
  std::string text;
  for (const std::string& piece : pieces) text += piece + end;
  return text;
}

template <typename Head>
std::string behind(const Head& head, std::string_view rest) {
  return std::string(reinterpret_cast<const char*>(&head), sizeof head).append(rest);
}

}  // namespace

Recorder::Recorder(const std::string& directory, std::uint32_t first_stack)
    : file_(directory.empty() ? "" : fmt::format("{}/{}-", directory, os::own_pid()),
            kFileExtension),
      next_stack_(first_stack) {
  file_.grow_to(kFirstSize);
  if (file_.error() != 0) {
    throw std::system_error(file_.error(), std::generic_category(),
                            "cannot write a ledger in " + directory);
  }
  const auto started = std::chrono::steady_clock::now().time_since_epoch().count();
  new (file_.data()) layout::Header{.used = used_,
                                    .summary = {.pid = os::own_pid(),
                                                .parent_pid = os::parent_pid(),
                                                .started = static_cast<std::uint64_t>(started),
                                                .first_stack = first_stack}};
  for (const std::string& argument : os::own_arguments()) {
    append_text(layout::Type::kArgument, argument);
  }
}

void Recorder::reserve(std::size_t size) {
  try {
    while (file_.size() < size) file_.grow_to(file_.size() + std::min(file_.size(), kLargestStep));
  } catch (const std::bad_alloc&) {
    summary().incomplete = static_cast<std::uint32_t>(file_.error());
    throw;
  }
  summary().incomplete = static_cast<std::uint32_t>(file_.error());
}

void* Recorder::append(layout::Type type, std::span<const std::byte> payload) {
  const std::size_t end = used_ + sizeof(layout::Prefix) + layout::padded(payload.size());
  if (end > file_.size()) reserve(end);
  auto* prefix =
      new (file_.data() + used_) layout::Prefix{type, static_cast<std::uint32_t>(payload.size())};
  auto* body = reinterpret_cast<std::byte*>(prefix + 1);
  std::copy(payload.begin(), payload.end(), body);
  used_ = end;
  // A kill can come between any two instructions; the record must be whole before it counts.
  std::atomic_signal_fence(std::memory_order_release);
  if (file_.error() == 0) header().used = used_;
  return body;
}

void* Recorder::append_text(layout::Type type, std::string_view text) {
  return append(type, std::as_bytes(std::span(text)));
}

TextId Recorder::intern(std::string_view text) {
  if (text.empty()) return TextId::kNone;
  if (const auto found = texts_.find(text); found != texts_.end()) return found->second;
  append_text(layout::Type::kText, text);
  const auto id = static_cast<TextId>(texts_.size() + 1);
  texts_.emplace(text, id);
  return id;
}

StackId Recorder::unwind(const void* frame) {
  const std::vector<os::ReturnAddress> addresses = os::unwind_from(frame, kMaxFrames);
  const StackId id = intern_stack(addresses);
  stack_cache_.add(frame, addresses, id);
  return id;
}

StackId Recorder::intern_stack(std::span<const os::ReturnAddress> addresses) {
  std::vector<std::uint64_t> key;
  key.reserve(addresses.size());
  for (const os::ReturnAddress& address : addresses) key.push_back(address.value);
  if (const auto found = stacks_.find(key); found != stacks_.end()) return found->second;

  std::vector<Frame> frames;
  frames.reserve(addresses.size());
  bool in_linker = false;
  for (const os::ReturnAddress& address : addresses) {
    const auto [known, is_new] = frames_.try_emplace(address.value);
    if (is_new) {
      const os::CodeLocation location = os::locate_code(address.value);
      known->second = {{intern(location.module), location.offset}, location.in_dynamic_linker};
    }
    frames.push_back(known->second.frame);
    in_linker = in_linker || known->second.in_dynamic_linker;
  }
  append(layout::Type::kStack, std::as_bytes(std::span(frames)));
  const auto id = static_cast<StackId>(next_stack_++);
  stacks_.emplace(std::move(key), id);
  if (in_linker) linker_stacks_.insert(id);
  return id;
}

std::vector<os::CodeLocation> Recorder::locations_of(StackId stack) const {
  std::vector<os::CodeLocation> locations;
  for (const auto& [addresses, id] : stacks_) {
    if (id == stack)
      std::ranges::transform(addresses, std::back_inserter(locations), os::locate_code);
  }
  return locations;
}

std::size_t Recorder::report(const Finding& finding) {
  std::string identity = identity_of(finding);
  if (const auto found = findings_.find(identity); found != findings_.end()) {
    heads_[found->second]->count += finding.count;
    return found->second;
  }
  const layout::FindingHead head{finding.count, static_cast<std::uint64_t>(finding.rule)};
  heads_.push_back(static_cast<layout::FindingHead*>(
      append_text(layout::Type::kFinding, behind(head, encode(finding)))));
  return findings_[std::move(identity)] = heads_.size() - 1;
}

void Recorder::take(const Finding& finding) {
  append_text(layout::Type::kTaken, behind(finding.count, identity_of(finding)));
}

void Recorder::set_stall(const Stall& stall) {
  if (!wait_graph_) {
    if (stall.waits.empty()) return;
    wait_graph_ = static_cast<char*>(
        append_text(layout::Type::kWaitGraph, std::string(kWaitGraphSize, '\0')));
  }
  std::string text = ended_with(stall.waits, '\n').substr(0, kWaitGraphSize * 3 / 4);
  text += '\0' + ended_with(stall.held_by, '\n');
  wait_graph_[text.copy(wait_graph_, kWaitGraphSize - 1)] = '\0';
}

void Recorder::add_ancestor(const std::vector<std::string>& arguments) {
  append_text(layout::Type::kAncestor, ended_with(arguments, '\0'));
}

void Recorder::set_fatal_error(std::string_view text) {
  append_text(layout::Type::kFatalError, text);
}

ObjectRecord& Recorder::add(const ObjectRecord& record) {
  if (free_objects_.empty()) return store(layout::Type::kObject, record);
  ObjectRecord& reused = *free_objects_.back();
  free_objects_.pop_back();
  return reused = record;
}

void Recorder::remove(ObjectRecord& record) {
  record.site = RecordId::kNone;
  free_objects_.push_back(&record);
}

}  // namespace mockdriver::ledger
