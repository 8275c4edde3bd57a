// ESIMD's gathers, scatters, atomics and barriers. Each element is an ordinary checked access, made
// only where its predicate holds. Addresses are integers: the host's, or offsets in local memory.

#include <fmt/core.h>

#include <bit>

#include "mockdriver/kernel/lowering/lowering.h"
#include "mockdriver/kernel/sizes.h"

namespace mockdriver::kernel {
namespace {

using enum LaneOp;

/// The surface that stands for local memory. The others belong to accessors in "stateful" code.
constexpr std::uint64_t kLocalSurface = 254;

struct EsimdAtomic {
  std::string_view name;
  std::uint64_t code;  ///< In the newer, "lsc" form.
  AtomicOp op;
  bool negates = false;
};
constexpr EsimdAtomic kEsimdAtomics[] = {{"inc", 0x08, AtomicOp::kAdd},
                                         {"dec", 0x09, AtomicOp::kSub},
                                         {"load", 0x0a, AtomicOp::kLoad},
                                         {"xchg", 0x0b, AtomicOp::kExchange},
                                         {"add", 0x0c, AtomicOp::kAdd},
                                         {"sub", 0x0d, AtomicOp::kSub},
                                         {"imin", 0x0e, AtomicOp::kSMin},
                                         {"imax", 0x0f, AtomicOp::kSMax},
                                         {"min", 0x10, AtomicOp::kUMin},
                                         {"max", 0x11, AtomicOp::kUMax},
                                         {"cmpxchg", 0x12, AtomicOp::kCompareExchange},
                                         {"fadd", 0x13, AtomicOp::kFAdd},
                                         {"fsub", 0x14, AtomicOp::kFAdd, true},
                                         {"fcmpwr", 0x17, AtomicOp::kCompareExchange},
                                         {"fmin", 0x15, AtomicOp::kFMin},
                                         {"fmax", 0x16, AtomicOp::kFMax},
                                         {"and", 0x18, AtomicOp::kAnd},
                                         {"or", 0x19, AtomicOp::kOr},
                                         {"xor", 0x1a, AtomicOp::kXor}};

template <typename Key>
const EsimdAtomic& atomic_with(Key EsimdAtomic::* member, Key key) {
  const auto* const found = std::ranges::find(kEsimdAtomics, key, member);
  if (found == std::end(kEsimdAtomics))
    unsupported(fmt::format("the ESIMD atomic operation '{}'", key));
  return *found;
}

bool takes_no_value(const EsimdAtomic& atomic) { return atomic.code <= 0x0a; }

}  // namespace

/// An offset counts from the memory that slm_init() asks for. One that a local accessor gave is the
/// low half of an address.
Operand Lowering::local_address(Operand offset) {
  const std::uint32_t storage = scope_.esimd_local_memory();
  const Operand base = linker_.constant(Constant::Kind::kLocalAddress, storage, true);
  offset = out_.resize(offset, false);
  const Operand past_base = out_.apply(kSub, offset, out_.resize(base, false));
  const Operand is_address =
      out_.apply(kAnd, out_.with(kULess, past_base, kMaxLocalBytes),
                 out_.apply(kULessEqual,
                            out_.literal(linker_.library().storage[storage].size, false), offset));
  return out_.apply(kAdd, base, out_.resize(out_.select(is_address, past_base, offset), true));
}

Lowering::Scattered Lowering::scattered(Words words, std::uint32_t predicate,
                                        std::uint32_t addresses, bool is_local, Operand offset,
                                        std::uint64_t bytes) {
  if (bytes == 0 || bytes > 8) words.reject("has elements of an invalid size");
  Scattered result{.predicates = operand(words, predicate, TypeKind::kBool),
                   .bytes = static_cast<std::uint32_t>(bytes)};
  for (const Operand given : operand(words, addresses, TypeKind::kInt).scalars) {
    const Operand sum = out_.apply(kAdd, out_.resize(given, true), offset);
    result.addresses.push_back(
        {is_local ? local_address(sum) : sum, out_.literal(kUnknownRegion, false)});
  }
  return result;
}

// `old` has what stays where a predicate is false.
void Lowering::gather(Words words, const Scattered& from, Scalars old) {
  const std::uint32_t bits = result_type(words).bits;
  const std::size_t count = from.addresses.size();
  if (bits < 8 * from.bytes || old.size() < count * from.row)
    words.reject("has a result of the wrong type");
  const std::size_t step = old.size() / count / from.row;
  std::vector<Operand> result(old.begin(), old.end());
  for (std::size_t i = 0; i < count; ++i) {
    std::vector<Operand> row(from.row);
    for (std::size_t k = 0; k < row.size(); ++k) row[k] = old[(k * count + i) * step];
    row = where(component(from.predicates, i), row, [&] {
      const Scalars loaded = load(from.addresses[i], row_of(from.row, 8 * from.bytes));
      std::vector<Operand> widened(loaded.begin(), loaded.end());
      for (Operand& x : widened) x = out_.resize(x, bits > 32);
      return widened;
    });
    for (std::size_t k = 0; k < row.size(); ++k) result[(k * count + i) * step] = row[k];
  }
  define(words, result);
}

void Lowering::scatter(Words words, const Scattered& to, Scalars data) {
  const std::size_t count = to.addresses.size();
  if (data.size() < count * to.row) words.reject("has too few elements");
  const std::size_t step = data.size() / count / to.row;
  for (std::size_t i = 0; i < count; ++i) {
    std::vector<Operand> row(to.row);
    for (std::size_t k = 0; k < row.size(); ++k)
      row[k] = out_.resize(data[(k * count + i) * step], to.bytes > 4);
    where(component(to.predicates, i),
          [&] { store(to.addresses[i], row_of(to.row, 8 * to.bytes), row); });
  }
}

// With no `given` operand, the value is 1.
void Lowering::update_each(Words words, const Scattered& at, AtomicOp op, bool negates,
                           std::optional<std::uint32_t> given, std::uint32_t comparator) {
  if (at.bytes < 2) unsupported("ESIMD atomics of single bytes");
  if (result_type(words).bits < 8 * at.bytes || result_type(words).wide() != (at.bytes > 4) ||
      result_type(words).scalars != at.addresses.size())
    words.reject("has a result of the wrong type");
  const bool wide = at.bytes > 4;
  define_each(words, [&](std::size_t i) {
    const auto element = [&](std::uint32_t index) {
      return out_.resize(component(numbers(words, index), i), wide);
    };
    Operand value = given ? element(*given) : out_.literal(1, wide);
    if (negates) value = out_.with(kXor, value, std::uint64_t{1} << (8 * at.bytes - 1));
    const std::array zero = {out_.literal(0, wide)};
    return where(component(at.predicates, i), zero, [&] {
      return std::vector{atomic(at.addresses[i], at.bytes, op, value,
                                op == AtomicOp::kCompareExchange ? element(comparator) : Operand(),
                                out_.literal(static_cast<std::uint64_t>(spv::Scope::Device), false),
                                out_.literal(0, false))};
    })[0];
  });
}

// The operands of all: predicate, operation, two cache hints, scale, offset, size of an element,
// how many lie at each address, order, channels, addresses. Values follow.
void Lowering::lower_lsc(Words words, std::string_view name) {
  constexpr std::array<std::uint64_t, 7> kBytes = {0, 1, 2, 4, 8, 1, 2};
  constexpr std::array<std::uint32_t, 9> kRows = {0, 1, 2, 3, 4, 8, 16, 32, 64};
  const std::uint64_t size = scope_.number(words[10]);
  const std::uint64_t row = scope_.number(words[11]);
  if (size >= kBytes.size() || row == 0 || row >= kRows.size() || scope_.number(words[8]) != 1) {
    unsupported(fmt::format("this form of the ESIMD operation '{}'", name));
  }
  const Operand offset = out_.convert_int(word_operand(words, 9), 32, 64, true);
  Scattered places = scattered(words, 4, 14, name.ends_with(".slm"), offset, kBytes.at(size));
  places.row = kRows.at(row);
  if (name.starts_with("lsc.store")) return scatter(words, places, numbers(words, 15).scalars);
  if (name.starts_with("lsc.load")) {
    return gather(
        words, places,
        (name.starts_with("lsc.load.merge") ? numbers(words, 16) : scope_.zero(result_type(words)))
            .scalars);
  }
  const EsimdAtomic& which = atomic_with(&EsimdAtomic::code, scope_.number(words[5]));
  const std::uint32_t given = which.op == AtomicOp::kCompareExchange ? 16 : 15;
  update_each(words, places, which.op, which.negates,
              takes_no_value(which) ? std::nullopt : std::optional(given), 15);
}

/// The places of the chosen 32-bit channels of each pixel, channel after channel.
Lowering::Scattered Lowering::channels(Words words, std::uint32_t mask, const Scattered& pixels) {
  const std::uint64_t chosen = scope_.number(words[mask]) % 16;
  if (chosen == 0) words.reject("has no channel");
  const std::size_t count = pixels.addresses.size();
  const std::span<Operand> predicates =
      linker_.allocate(count * static_cast<std::size_t>(std::popcount(chosen)));
  Scattered result{.predicates = {pixels.predicates.type, predicates}, .bytes = 4};
  for (std::uint64_t channel = 0; channel < 4; ++channel) {
    for (std::size_t i = 0; (chosen >> channel & 1) != 0 && i < count; ++i) {
      predicates[result.addresses.size()] = component(pixels.predicates, i);
      result.addresses.push_back(
          {out_.with(kAdd, pixels.addresses[i].address, 4 * channel), pixels.addresses[i].region});
    }
  }
  return result;
}

bool Lowering::lower_esimd_memory(Words words, std::string_view name) {
  const Operand no_offset = out_.literal(0, true);
  const auto on_surface = [&](std::uint32_t predicate, std::uint32_t surface, std::uint32_t offsets,
                              Operand offset, std::uint64_t bytes) {
    if (linker_.literal_value(word_operand(words, surface)) != kLocalSurface) {
      unsupported("ESIMD's surfaces; build with -fsycl-esimd-force-stateless-mem");
    }
    return scattered(words, predicate, offsets, true, offset, bytes);
  };
  const auto bytes_of = [&](std::uint32_t logarithm) {
    return std::uint64_t{1} << (scope_.number(words[logarithm]) % 8);
  };
  const std::uint64_t result_bytes = result_type(words).component().size;

  if (name == "svm.gather") {
    gather(words, scattered(words, 4, 6, false, no_offset, result_bytes),
           numbers(words, 7).scalars);
  } else if (name == "svm.scatter") {
    const Value data = numbers(words, 7);
    scatter(words, scattered(words, 4, 6, false, no_offset, data.type->component().size),
            data.scalars);
  } else if (name == "svm.gather4.scaled") {
    gather(words, channels(words, 5, scattered(words, 4, 8, false, size_operand(words, 7), 4)),
           scope_.zero(result_type(words)).scalars);
  } else if (name == "svm.scatter4.scaled") {
    scatter(words, channels(words, 5, scattered(words, 4, 8, false, size_operand(words, 7), 4)),
            numbers(words, 9).scalars);
  } else if (name == "gather4.masked.scaled2") {
    gather(words, channels(words, 4, on_surface(9, 6, 8, size_operand(words, 7), 4)),
           scope_.zero(result_type(words)).scalars);
  } else if (name == "scatter4.scaled") {
    scatter(words, channels(words, 5, on_surface(4, 7, 9, size_operand(words, 8), 4)),
            numbers(words, 10).scalars);
  } else if (name == "lsc.load2d.stateless" || name == "lsc.store2d.stateless") {
    lower_block_2d(words, name == "lsc.store2d.stateless");
  } else if (name.starts_with("lsc.load.2d.ugm.desc") || name == "lsc.store.2d.ugm.desc") {
    lower_described_block_2d(words, name);
  } else if (name == "vload") {
    define(words, load(pointer(words, 4), scope_.leaves(result_type(words))));
  } else if (name == "vstore") {
    const Value data = numbers(words, 4);
    store(pointer(words, 5), scope_.leaves(*data.type), data.scalars);
  } else if (name == "gather.masked.scaled2") {
    gather(words, on_surface(9, 6, 8, size_operand(words, 7), bytes_of(4)),
           scope_.zero(result_type(words)).scalars);
  } else if (name == "scatter.scaled") {
    scatter(words, on_surface(4, 7, 9, size_operand(words, 8), bytes_of(5)),
            numbers(words, 10).scalars);
  } else if (name.starts_with("svm.atomic.") || name.starts_with("dword.atomic.")) {
    const bool is_local = name.starts_with("dword");
    const EsimdAtomic& which = atomic_with(&EsimdAtomic::name, name.substr(name.rfind('.') + 1));
    const std::uint32_t first = is_local ? 7 : 6;
    const bool compares_first = which.name == "fcmpwr";
    const std::uint32_t given = compares_first ? first + 1 : first;
    update_each(words,
                is_local ? on_surface(4, 5, 6, no_offset, result_bytes)
                         : scattered(words, 4, 5, false, no_offset, result_bytes),
                which.op, which.negates,
                takes_no_value(which) ? std::nullopt : std::optional(given),
                compares_first ? first : first + 1);
  } else if (name == "barrier" || (name == "sbarrier" && scope_.number(words[4]) == 0)) {
    out_.barrier(out_.literal(UINT32_MAX, false));
  } else if (name == "fence" || name == "lsc.fence") {
    out_.effect({.effect = effects::fence,
                 .in = {out_.literal(static_cast<std::uint64_t>(spv::Scope::Device), false)}});
  } else if (name == "sbarrier" || name == "dummy.mov" || name.starts_with("lsc.prefetch")) {
    // Hints, and the first half of a split barrier.
  } else if ((name.starts_with("lsc.load.") || name.starts_with("lsc.store.") ||
              name.starts_with("lsc.xatomic.")) &&
             (name.ends_with(".stateless") || name.ends_with(".slm"))) {
    lower_lsc(words, name);
  } else {
    return false;
  }
  return true;
}

}  // namespace mockdriver::kernel
