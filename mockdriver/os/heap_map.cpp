#include "mockdriver/os/heap_map.h"

#include <dlfcn.h>
#include <link.h>
#include <malloc.h>
#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>
#include <string_view>

#include "mockdriver/os/heap_log.h"

// Present only in programs that run with these sanitizers.
// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" [[gnu::weak, gnu::visibility("default")]] const char* __asan_locate_address(
    void* address, char* name, std::size_t name_size, void** begin, std::size_t* size);
extern "C" [[gnu::weak, gnu::visibility("default")]] int __asan_address_is_poisoned(
    const volatile void* address);
extern "C" [[gnu::weak, gnu::visibility("default")]] const char* __tsan_locate_address(
    void* address, char* name, std::size_t name_size, void** begin, std::size_t* size);
extern "C" [[gnu::weak, gnu::visibility("default")]] int __tsan_get_alloc_stack(
    void* address, void** frames, std::size_t most_frames, int* thread, std::uint64_t* thread_id);
// NOLINTEND(bugprone-reserved-identifier)

namespace mockdriver::os {
namespace {

constexpr std::size_t kWord = sizeof(std::uintptr_t);
constexpr std::size_t kMostBlocks = std::size_t{1} << 24U;

// A chunk starts with two words: the end of the block before it, and its own size and flags.
constexpr std::size_t kChunkHeader = 2 * kWord;
constexpr std::uintptr_t kPreviousInUse = 1;
constexpr std::uintptr_t kOwnMapping = 2;
constexpr std::uintptr_t kChunkFlags = 7;
/// The heaps of threads start at multiples of this. Their third word is their size.
constexpr std::size_t kThreadHeapAlignment = std::size_t{64} << 20U;
/// Anonymous memory is searched for chunks only this far past the last one.
constexpr std::size_t kLongestStretch = std::size_t{256} << 20U;
constexpr std::size_t kLargestGuard = std::size_t{64} << 10U;

using Block = std::unique_ptr<void, void (*)(void*)>;

std::uintptr_t address_of(const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }

/// A freed block in a thread's cache looks in use, but for this value in its second word.
std::uintptr_t mark_of_cached_blocks() {
  constexpr std::size_t kRareSize = 1000;
  void* volatile block = std::malloc(kRareSize);
  const std::uintptr_t address = address_of(block);
  std::free(block);
  std::array<std::uintptr_t, 2> words{};
  read_words(address, words);
  return words[1];
}

/// A live block may bear the mark too: the C library leaves it on when it empties the cache of a
/// thread that ends. But a cached block's first word also links to the next one, or to none.
bool links_to_cached_block(std::uintptr_t block, std::uintptr_t first_word, std::uintptr_t mark) {
  constexpr unsigned kScrambleShift = 12;
  const std::uintptr_t next = first_word ^ (block >> kScrambleShift);
  std::array<std::uintptr_t, 2> words{};
  return next == 0 || (!read_words(next, words).empty() && words[1] == mark);
}

/// It may have grown since the mappings were read.
bool is_size_of_thread_heap(std::size_t size) {
  return size != 0 && size % page_size() == 0 && size <= kThreadHeapAlignment;
}

std::size_t default_stack_size() {
  pthread_attr_t attributes;
  std::size_t size = 0;
  pthread_attr_init(&attributes);
  pthread_attr_getstacksize(&attributes, &size);
  pthread_attr_destroy(&attributes);
  return size;
}

bool can_ask_sanitizer() { return __asan_locate_address || __tsan_locate_address; }

bool may_be_in_sanitizers_heap(std::uintptr_t address) {
  auto* const pointer = reinterpret_cast<void*>(address);
  if (__asan_locate_address) {
    constexpr Span kItsHeap{std::uintptr_t{0x50} << 40U, std::uintptr_t{0x80} << 40U};
    return kItsHeap.contains(address) && __asan_address_is_poisoned(pointer) == 0;
  }
  void* frame = nullptr;
  int thread = 0;
  std::uint64_t thread_id = 0;
  return __tsan_get_alloc_stack(pointer, &frame, 1, &thread, &thread_id) != 0;
}

std::optional<Span> sanitizer_block_at(std::uintptr_t address, std::span<const Mapping> mappings) {
  const auto mapping = std::ranges::upper_bound(mappings, address, {},
                                                [](const Mapping& each) { return each.span.end; });
  // Asking about any address outside its heap is slow: it then goes through all the globals.
  if (mapping == mappings.end() || !mapping->span.contains(address) ||
      mapping->type != Mapping::Type::kAnonymous || !may_be_in_sanitizers_heap(address)) {
    return std::nullopt;
  }
  const auto locate = __asan_locate_address ? __asan_locate_address : __tsan_locate_address;
  void* begin = nullptr;
  std::size_t size = 0;
  std::array<char, 1> name{};
  const std::string_view kind =
      locate(reinterpret_cast<void*>(address), name.data(), name.size(), &begin, &size);
  if (kind != "heap") return std::nullopt;
  return Span{address_of(begin), address_of(begin) + size};
}

}  // namespace

/// Reads a window at a time. What cannot be read is zero.
class HeapMap::Reader {
 public:
  std::uintptr_t word_at(std::uintptr_t address) {
    if (address - start_ >= window_.size_bytes()) {
      start_ = address;
      window_ = read_words(address, room_);
    }
    return window_.empty() ? 0 : window_[(address - start_) / kWord];
  }

 private:
  std::array<std::uintptr_t, 512> room_{};
  std::span<const std::uintptr_t> window_;
  std::uintptr_t start_ = 0;
};

HeapMap::HeapMap()
    : pages_(kMostBlocks * sizeof(Span)),
      room_(reinterpret_cast<Span*>(pages_.data()), kMostBlocks) {
  list_preloaded_blocks();
  if (count_ == 0 && !can_ask_sanitizer()) {
    walk_c_library();
  } else {
    mappings_ = own_mappings();
  }
  std::ranges::sort(room_.first(count_), {}, &Span::begin);
  for (const link_map* module = _r_debug.r_map; module; module = module->l_next) {
    link_maps_.push_back(address_of(module));
  }
  std::ranges::sort(link_maps_);
}

void HeapMap::add(Span block) {
  if (count_ < room_.size()) room_[count_++] = block;
}

void HeapMap::list_preloaded_blocks() {
  const auto list =
      reinterpret_cast<heap_log::ListBlocks>(dlsym(RTLD_DEFAULT, heap_log::kListBlocksSymbol));
  if (!list) return;
  list(this, [](void* map, std::uintptr_t begin, std::size_t size) {
    static_cast<HeapMap*>(map)->add({begin, begin + size});
  });
}

void HeapMap::walk_c_library() {
  const Block probe(std::calloc(2, kWord), &std::free);  // With no stale mark.
  const std::size_t stack_size = default_stack_size();
  cached_mark_ = mark_of_cached_blocks();
  mappings_ = own_mappings();
  // They would pass for lost blocks of the program's, with its stale pointers in their spare bytes.
  for (Mapping& mapping : mappings_) std::string().swap(mapping.path);
  stretches_.reserve(8 * mappings_.size());
  // Small freed blocks look in use until this joins them.
  malloc_trim(SIZE_MAX / 2);

  Reader reader;
  for (std::size_t i = 0; i < mappings_.size(); ++i) {
    Span span = mappings_[i].span;
    if (mappings_[i].type == Mapping::Type::kMainHeap) {
      walk_heap(reader, {span.begin, address_of(sbrk(0))});
    }
    if (mappings_[i].type != Mapping::Type::kAnonymous || Pages::lie_around(span.begin)) continue;
    // Where the break cannot move, as under qemu-user, the main heap is a mapping like any other.
    if (span.contains(address_of(probe.get())) && span.begin % kThreadHeapAlignment != 0 &&
        walk_heap(reader, span))
      continue;
    // What follows a small guard is a thread's stack, full of stale pointers once the thread is
    // gone.
    const Mapping before = i > 0 ? mappings_[i - 1] : Mapping();
    if (before.type == Mapping::Type::kGuard && before.span.end == span.begin &&
        before.span.size() <= kLargestGuard) {
      span.begin = std::min(span.end, span.begin + stack_size);
    }
    walk_anonymous(reader, span, stack_size);
  }

  const auto holds = [](const void* pointer) {
    return [pointer](const Span& block) { return block.contains(address_of(pointer)); };
  };
  if (std::ranges::none_of(blocks(), holds(probe.get()))) {
    count_ = 0;
    stretches_.clear();
  }
  for (const void* own :
       {static_cast<const void*>(probe.get()), static_cast<const void*>(mappings_.data()),
        static_cast<const void*>(stretches_.data())}) {
    count_ -= std::ranges::remove_if(room_.first(count_), holds(own)).size();
  }
}

/// The size of what precedes the first chunk differs between versions. It is where a walk starts
/// that ends exactly at the heap's end. The map of bins in that header can pass for a chunk, but it
/// follows a pointer, where the first chunk follows padding or a size in pages.
bool HeapMap::walk_heap(Reader& reader, Span heap) {
  const std::size_t before = count_;
  for (std::size_t offset = 0; offset < page_size() && offset < heap.size(); offset += 2 * kWord) {
    const std::uintptr_t first = heap.begin + offset;
    if (offset != 0 && reader.word_at(first - kWord) % page_size() != 0) continue;
    if (walk_chunks(reader, {first, heap.end})) return true;
    count_ = before;
  }
  return false;
}

bool HeapMap::walk_chunks(Reader& reader, Span chunks) {
  Span last;
  for (std::uintptr_t chunk = chunks.begin; chunk != chunks.end;) {
    const std::uintptr_t header = reader.word_at(chunk + kWord);
    const std::size_t size = header & ~kChunkFlags;
    if (last.begin != 0 && (header & kPreviousInUse) != 0) add(last);
    // A heap that is full ends with a header of no size.
    if (size == 0) return chunk != chunks.begin && chunks.end - chunk == kChunkHeader;
    if (size % kChunkHeader != 0 || size > chunks.end - chunk) return false;
    const std::uintptr_t block = chunk + kChunkHeader;
    const std::uintptr_t first_word = reader.word_at(block);
    const bool cached = cached_mark_ != 0 && reader.word_at(block + kWord) == cached_mark_ &&
                        links_to_cached_block(block, first_word, cached_mark_);
    last = cached ? Span() : Span{block, chunk + size + kWord};
    chunk += size;
  }
  return true;
}

void HeapMap::walk_anonymous(Reader& reader, Span memory, std::size_t stack_size) {
  std::uintptr_t stretch = memory.begin;
  const auto end_stretch = [&](std::uintptr_t end) {
    if (end > stretch && stretches_.size() < stretches_.capacity()) {
      stretches_.push_back({stretch, end});
    }
  };
  for (std::uintptr_t page = memory.begin; page < memory.end && page - stretch < kLongestStretch;) {
    std::array<std::uintptr_t, 3> words{};
    const bool is_guard = read_words(page, words).empty();
    const auto fits = [&](std::size_t bytes) {
      return bytes != 0 && bytes % page_size() == 0 && bytes <= memory.end - page;
    };
    std::size_t taken = 0;
    // From glibc 2.43 on, the size of a chunk with its own mapping leaves out a header.
    const std::size_t size = words[1] ^ kOwnMapping;
    if (is_guard) {
      // From glibc 2.42 on, the guard of a stack lies within its mapping.
      taken = std::min(page_size() + stack_size, memory.end - page);
    } else if (words[0] == 0 && (fits(size) || fits(size + kChunkHeader))) {
      taken = fits(size) ? size : size + kChunkHeader;
      add({page + kChunkHeader, page + taken});
    } else if (page % kThreadHeapAlignment == 0 && is_size_of_thread_heap(words[2]) &&
               walk_heap(reader, {page, page + words[2]})) {
      // The rest is what the heap has given back.
      taken = std::min(kThreadHeapAlignment, memory.end - page);
    }
    if (taken != 0) {
      end_stretch(page);
      stretch = page + taken;
    }
    page += std::max(taken, page_size());
  }
  end_stretch(memory.end);
}

void HeapMap::leave_out(std::span<const Span> spans) {
  for (const Span& span : spans) {
    for (Span& stretch : stretches_) {
      if (span.end <= stretch.begin || span.begin >= stretch.end) continue;
      stretch.begin = std::min(span.end, stretch.end);
    }
  }
}

bool HeapMap::knows_allocator() const { return count_ != 0 || can_ask_sanitizer(); }

std::optional<Span> HeapMap::block_at(std::uintptr_t address) const {
  if (count_ == 0 && can_ask_sanitizer()) return sanitizer_block_at(address, mappings_);
  if (std::ranges::binary_search(link_maps_, address)) return std::nullopt;
  const Span* found = span_at(blocks(), address);
  // The next chunk starts at a block's last word, and the allocator leaves pointers to it around.
  if (found && cached_mark_ != 0 && address == found->end - kWord) return std::nullopt;
  if (!found) found = span_at(stretches_, address);
  return found ? std::optional(*found) : std::nullopt;
}

}  // namespace mockdriver::os
