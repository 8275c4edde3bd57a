#pragma once

#include <initializer_list>

#include <functional>
#include <map>
#include "mockdriver/kernel/lowering/builder.h"
#include "mockdriver/kernel/lowering/linker.h"
#include "mockdriver/kernel/lowering/source_lines.h"
#include "mockdriver/kernel/machine/effects.h"

namespace mockdriver::kernel {

/// Whether operand 3 is a pointer that the result is derived from.
inline bool derives_pointer(Op op) {
  return op == Op::OpBitcast || op == Op::OpPtrCastToGeneric || op == Op::OpAccessChain ||
         op == Op::OpInBoundsAccessChain || op == Op::OpPtrAccessChain ||
         op == Op::OpInBoundsPtrAccessChain;
}

/// `count` numbers side by side in memory.
std::vector<Leaf> row_of(std::size_t count, std::uint32_t bits);

/// Translates one SPIR-V function, or one constant expression. Each `lower_*.cpp` has one family
/// of instructions, behind a function that says whether the instruction was one of its own.
class Lowering {
 public:
  explicit Lowering(Scope& scope)
      : scope_(scope),
        linker_(scope.linker()),
        unit_(scope.unit()),
        out_(linker_),
        lines_(unit_, linker_.library()) {}

  Function lower_function(Id id);
  /// Evaluates an OpSpecConstantOp.
  Value fold(Words words);

 private:
  struct SourceBlock {
    Id id = 0;
    Words first;
    Words last;
    std::vector<Words> phis;
    Builder::Label label = 0;
    bool begun = false;
    /// Where the edges back to this loop head meet.
    std::optional<Builder::Label> latch;
  };

  struct Address {
    Operand address;
    Operand region;
    std::uint64_t alignment = 1;  ///< What the instruction says of it.
    bool is_fixed = false;        ///< In a variable, at an offset that the compiler knows.
  };

  /// The places of an ESIMD gather, scatter or atomic.
  struct Scattered {
    std::vector<Address> addresses;
    Value predicates;
    std::uint32_t bytes = 0;  ///< Of an element.
    std::uint32_t row = 1;    ///< How many elements lie at each address.
  };

  /// Blocks that lie side by side in a 2D surface.
  struct Block2D {
    std::uint64_t count = 1;
    std::uint64_t width = 0;
    std::uint64_t height = 0;
    bool transposes = false;
    bool interleaves = false;  ///< Rows, so that a word holds neighbours in a column.
    /// Its address; its width, height and pitch less one; the first block's column and row.
    std::array<Operand, 6> surface;
  };

  /// The format of the numbers in a sum of products.
  struct Factor {
    enum Kind : std::uint8_t { kUnsigned, kSigned, kFloat, kBrainFloat, kTensorFloat };
    [[nodiscard]] bool is_float() const { return kind >= kFloat; }

    Kind kind = kUnsigned;
    std::uint32_t bits = 0;
  };

  // Operands and results, in lowering.cpp.
  void lower(Words words);
  Value value(Id id);
  /// Operand `index`, which must be a scalar or vector of this kind.
  Value operand(Words words, std::uint32_t index, TypeKind kind);
  Value numbers(Words words, std::uint32_t index);
  Operand scalar(Words words, std::uint32_t index, TypeKind kind);
  /// An integer operand, zero-extended to 64 bits.
  Operand size_operand(Words words, std::uint32_t index);
  /// The same in 32 bits, for a scope or memory semantics.
  Operand word_operand(Words words, std::uint32_t index) {
    return out_.resize(scalar(words, index, TypeKind::kInt), false);
  }
  Address pointer(Words words, std::uint32_t index);
  const Type& pointee(Words words, std::uint32_t index);
  const Type& result_type(Words words) { return scope_.type(words[1]); }
  const Type& result_type(Words words, TypeKind kind);
  void define(Words words, Scalars scalars);
  void define(Words words, Operand only) { define(words, {&only, 1}); }
  /// A scalar stands for a vector of copies.
  static Operand component(const Value& value, std::size_t index);
  template <class Compute>
  void define_each(Words words, Compute compute) {
    const std::span<Operand> result = linker_.allocate(result_type(words).scalars);
    for (std::size_t i = 0; i < result.size(); ++i) result[i] = compute(i);
    define(words, result);
  }
  void stage(std::initializer_list<Operand> operands);
  Operand take(std::uint32_t result, bool wide);

  // lower_control.cpp
  void find_blocks(Words words);
  std::vector<std::vector<std::uint32_t>> find_successors();
  std::uint32_t block_index(Id label);
  std::uint32_t case_words(Words words);
  std::span<Operand> new_variables(const Type& type);
  void lower_parameters(Words function);
  bool is_only_read(Id pointer);
  void lower_block(SourceBlock& block);
  void lower_exit(Words words);
  void lower_switch(Words words);
  void add_edge(Id label, std::uint64_t case_value = 0);
  void add_edge(Builder::Label target, Scalars variables, Scalars values);
  /// Lowers `body` so that it runs only for the work-items whose condition holds.
  std::vector<Operand> where(Operand condition, Scalars otherwise,
                             const std::function<std::vector<Operand>()>& body);
  void where(Operand condition, const std::function<void()>& body);
  /// A loop that ends when `poll` gives true.
  void wait_until(const std::function<Operand()>& poll);

  // lower_call.cpp
  void declare_callees(Words words);
  /// Their indexes in the library, by address.
  std::map<std::uint64_t, std::uint32_t> possible_callees(Words words);
  std::vector<Operand> call(Words words, std::uint32_t index);
  std::vector<Operand> call(std::uint32_t index, Scalars arguments);
  void lower_call(Words words);
  void lower_indirect_call(Words words);
  void lower_assert(Words words);

  // lower_arithmetic.cpp
  bool lower_arithmetic(Words words);
  bool lower_comparison(Words words);
  void map_ints(Words words, LaneOp op, bool is_signed, std::uint32_t first = 3);
  void map_floats(Words words, LaneOp op, std::uint32_t first = 3);
  void map_bits(Words words, const LaneFunction& function, std::uint32_t first);
  void compare_ints(Words words, LaneOp op, bool swap, bool is_signed = false);
  void compare_floats(Words words, LaneOp op, bool swap, bool negate);
  void classify_floats(Words words);
  void lower_float_modulo(Words words);
  void lower_extended_arithmetic(Words words);
  void lower_bit_field(Words words);
  void lower_dot(Words words);
  /// Halves are computed as floats.
  Operand promote(Operand x, std::uint32_t bits) {
    return bits == 16 ? out_.convert_float(x, 16, 32) : x;
  }
  Operand demote(Operand x, std::uint32_t bits) {
    return bits == 16 ? out_.convert_float(x, 32, 16) : x;
  }

  // lower_conversion.cpp
  bool lower_conversion(Words words);
  void lower_bitcast(Words words);
  Rounding rounding_of(Words words, Rounding otherwise);

  // lower_composite.cpp
  bool lower_composite(Words words);
  void lower_select(Words words);
  Operand pick(Scalars choices, Operand index);

  // lower_memory.cpp
  bool lower_memory(Words words);
  bool lower_atomic(Words words);
  void lower_variable(Words words);
  void lower_variable_length_array(Words words);
  void initialize_private_globals();
  void lower_access_chain(Words words, bool has_element);
  void lower_space_query(Words words);
  [[nodiscard]] bool is_fixed(Id pointer) const;
  Operand atomic_scope(Operand scope, Operand semantics);
  void check(Address at, std::uint64_t size, std::uint64_t scalar_size, core::AccessMode mode,
             bool polls = false);
  Scalars load(Address at, std::span<const Leaf> leaves, bool polls = false);
  Scalars load_built_in(Address at, std::span<const Leaf> leaves);
  void store(Address at, std::span<const Leaf> leaves, Scalars scalars);
  void copy(Address to, Address from, Operand size);
  Operand atomic(Words words, std::uint32_t at, AtomicOp op, Operand given,
                 Operand comparator = {});
  Operand atomic(Address target, std::uint64_t size, AtomicOp op, Operand given, Operand comparator,
                 Operand scope, Operand semantics);
  void define_atomic(Words words, AtomicOp op, Operand given, Operand comparator = {});

  // lower_group.cpp
  bool lower_group(Words words);
  bool lower_shuffle(Words words);
  bool lower_ballot(Words words);
  Collective enter_collective(Words words, std::uint32_t scope_index);
  Collective enter_sub_group();
  void lower_barrier(Words words);
  void wait_for_grid();
  Operand reduce(Collective collective, LaneOp op, Operand x, std::uint64_t identity);
  void lower_reduction(Words words, LaneOp op);
  Operand shuffle(Collective collective, Operand x, Operand index);
  void define_shuffled(Words words, Collective collective, Id source, Operand index);
  void lower_broadcast(Words words);
  void lower_two_source_shuffle(Words words, bool down);
  void lower_block_access(Words words, bool is_write);
  void lower_group_copy(Words words);
  Operand first_active_lane();
  Operand ballot_operand(Words words, std::uint32_t index);

  // lower_library.cpp
  void lower_extended(Words words);
  bool lower_simple_function(Words words);
  bool lower_integer_function(Words words);
  bool lower_vector_function(Words words);
  void map_math(Words words, const LaneFunction& function);
  Operand apply_math(Words words, const LaneFunction& function, std::size_t index, const Type& to);
  std::vector<Operand> doubles(Words words, std::uint32_t index);
  Operand length_of(std::span<const Operand> vector, bool may_overflow);
  void lower_normalize(Words words);
  void lower_vector_load(Words words, bool from_half, bool aligned);
  void lower_vector_store(Words words, bool to_half, bool aligned, bool has_rounding);
  void lower_printf(Words words);

  // lower_image.cpp
  bool lower_image(Words words);
  std::array<Operand, 3> coordinates(const Value& given);
  void lower_image_block(Words words, bool is_write);
  Operand move_image_bytes(std::array<Operand, 3> place, const Type& element, Operand given,
                           bool is_write);
  void lower_media_block(Words words, bool is_write);
  void define_texel(Words words);
  Operand query_image(Words words, ImageQuery what);
  void lower_image_size(Words words);

  // lower_matrix.cpp
  bool lower_matrix(Words words);
  /// To and from a 32-bit integer or a float, in which sums are made.
  Operand widen(Operand x, Factor format);
  Operand narrow(Operand x, Factor format);
  Operand add_product(Operand sum, Operand a, Operand b, bool is_float);
  void lower_integer_dot(Words words);
  void lower_dpas(Words words, bool has_addend);
  const Type& matrix_type(Words words, const Type* type);
  Operand holds_matrices();
  std::array<Operand, 2> matrix_coordinates(const Type& type, Operand index);
  Address matrix_element(Words words, Address at, std::uint32_t layout, const Type& type,
                         std::size_t index);
  void load_matrix(Words words);
  void store_matrix(Words words);
  void multiply_matrices(Words words);

  // lower_esimd.cpp
  void lower_esimd(Words words, std::string_view full_name);
  std::vector<std::int64_t> region_places(Words words, std::uint32_t at, std::size_t count);
  std::vector<Operand> slide(Scalars vector, Operand distance, bool to_back);
  Operand element_index(Operand offset, const Value& vector);
  void read_region(Words words);
  void write_region(Words words);
  bool lower_esimd_math(Words words, std::string_view name);
  bool lower_esimd_saturation(Words words, std::string_view name);

  // lower_esimd_blocks.cpp
  void lower_block_2d(Words words, bool is_write);
  void lower_described_block_2d(Words words, std::string_view name);
  void access_block_2d(Words words, const Block2D& block, Value data, bool is_write);

  // lower_esimd_bits.cpp
  bool lower_esimd_bits(Words words, std::string_view name);
  bool lower_esimd_integers(Words words, std::string_view name);
  Operand leading_zeros(Operand x);

  // lower_esimd_threads.cpp
  void lower_invoke_simd(Words words);
  Linker::Symbol simd_callee(Words words);
  Address named_barrier(Operand id, Operand offset);
  Address own_round(Operand id);
  Operand update_named_barrier(Operand id, AtomicOp op, Operand given);
  void clear_named_barriers();
  void arrive_at_named_barrier(Words words);
  void wait_at_named_barrier(Operand id);

  // lower_esimd_memory.cpp
  bool lower_esimd_memory(Words words, std::string_view name);
  void lower_lsc(Words words, std::string_view name);
  Scattered channels(Words words, std::uint32_t mask, const Scattered& pixels);
  Operand local_address(Operand offset);
  Scattered scattered(Words words, std::uint32_t predicate, std::uint32_t addresses, bool is_local,
                      Operand offset, std::uint64_t bytes);
  void gather(Words words, const Scattered& from, Scalars old);
  void scatter(Words words, const Scattered& to, Scalars data);
  void update_each(Words words, const Scattered& at, AtomicOp op, bool negates,
                   std::optional<std::uint32_t> given, std::uint32_t comparator);

  Scope& scope_;
  Linker& linker_;
  const Unit& unit_;
  Builder out_;
  SourceLines lines_;
  Id function_ = 0;
  std::vector<SourceBlock> blocks_;
  std::unordered_map<Id, std::uint32_t> block_indexes_;
  const SourceBlock* current_ = nullptr;
  /// The loop that ends right after the current block.
  const SourceBlock* closing_loop_ = nullptr;
};

}  // namespace mockdriver::kernel
