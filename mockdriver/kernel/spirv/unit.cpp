#include "mockdriver/kernel/spirv/unit.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <unordered_set>

#include "mockdriver/kernel/sizes.h"

namespace mockdriver::kernel {
namespace {

constexpr std::size_t kHeaderWords = 5;
constexpr std::uint32_t kNewestVersion = 0x10600;
// SPV_INTEL_global_variable_decorations and its successor, which older headers lack.
constexpr std::uint32_t kOldHostAccess = 6147;
constexpr std::uint32_t kHostAccess = 6188;

}  // namespace

struct Unit::Progress {
  bool has_memory_model = false;
  bool in_function = false;
  std::unordered_set<Id> called;
  std::unordered_set<Id> double_types;
};

Unit::Unit(std::span<const std::byte> bytes) {
  read_header(bytes);
  Progress progress;
  for (std::size_t offset = kHeaderWords; offset < words_.size();) {
    const Words words(&words_[offset]);
    if (words.size() == 0) malformed(fmt::format("the instruction at word {} is empty", offset));
    if (words.size() > words_.size() - offset) words.reject("is cut short by the module's end");
    define(words, offset);
    index(words, progress);
    offset += words.size();
  }
  finish(progress);
}

void Unit::read_header(std::span<const std::byte> bytes) {
  if (bytes.size() > kMaxModuleBytes) past_limit("the module's size in bytes", kMaxModuleBytes);
  if (!Module::is_spirv(bytes)) malformed("it does not start with SPIR-V's magic number");
  if (bytes.size() % 4 != 0) malformed("its size is not a multiple of four bytes");
  if (bytes.size() < kHeaderWords * 4) malformed("its header is cut short");
  words_.resize(bytes.size() / 4);
  std::memcpy(words_.data(), bytes.data(), bytes.size());
  if (words_[0] != spv::MagicNumber) {
    for (std::uint32_t& word : words_) word = __builtin_bswap32(word);
  }
  if (words_[1] > kNewestVersion) {
    unsupported(fmt::format("SPIR-V version {}.{}", words_[1] >> 16, (words_[1] >> 8) & 0xff));
  }
  if (words_[3] > kMaxId) past_limit("the module's id bound", kMaxId);
}

void Unit::define(Words words, std::size_t offset) {
  bool has_result = false;
  bool has_type = false;
  spv::HasResultAndType(words.op(), &has_result, &has_type);
  if (words.op() == Op::OpAsmTargetINTEL) has_type = false;  // Older headers give it one.
  switch (words.newer_op()) {
    case NewerOp::kMatrixLoad:
    case NewerOp::kMatrixMulAdd:
    case NewerOp::kMatrixLength:
    case NewerOp::kMatrixCoordinates:
    case NewerOp::kConvertFToBF16:
    case NewerOp::kConvertBF16ToF:
    case NewerOp::kRoundFToTF32:
    case NewerOp::kHandleToImage:
    case NewerOp::kHandleToSampledImage:
      has_type = true;
      [[fallthrough]];
    case NewerOp::kTypeMatrix:
      has_result = true;
      break;
    default:
      break;
  }
  if (!has_result) return;
  const Id id = words[has_type ? 2 : 1];
  if (id == 0 || id >= words_[3]) words.reject("has a result id outside the module's bound");
  if (id >= definitions_.size()) definitions_.resize(id + 1);
  if (definitions_[id] != 0) words.reject(fmt::format("defines %{} a second time", id));
  definitions_[id] = static_cast<std::uint32_t>(offset);
}

void Unit::index(Words words, Progress& progress) {
  switch (words.op()) {
    case Op::OpMemoryModel:
      if (words.as<spv::AddressingModel>(1) != spv::AddressingModel::Physical64) {
        unsupported("addressing models other than Physical64");
      }
      progress.has_memory_model = true;
      break;
    case Op::OpEntryPoint:
      if (words.as<spv::ExecutionModel>(1) != spv::ExecutionModel::Kernel) {
        unsupported("execution models other than Kernel");
      }
      entry_points_.push_back({words[2], words.text(3)});
      break;
    case Op::OpExecutionMode:
    case Op::OpExecutionModeId:
      modes_[words[1]].push_back(words);
      break;
    case Op::OpSource:
      is_opencl_c_ = words.as<spv::SourceLanguage>(1) == spv::SourceLanguage::OpenCL_C;
      is_opencl_c_1_ = is_opencl_c_ && words[2] != 0 && words[2] < 200000;
      break;
    case Op::OpString: {
      const std::string_view text = words.text(2);
      const std::size_t split = text.rfind('.') + 1;
      strings_.emplace(text.substr(0, split), text.substr(split));
      break;
    }
    case Op::OpName:
      names_[words[1]] = words.text(2);
      break;
    case Op::OpDecorate:
      decorate(words);
      break;
    case Op::OpGroupDecorate:
      decorate_group(words);
      break;
    case Op::OpSpecConstant:
    case Op::OpSpecConstantTrue:
    case Op::OpSpecConstantFalse:
      add_spec_constant(words);
      break;
    case Op::OpTypeStructContinuedINTEL:
    case Op::OpConstantCompositeContinuedINTEL:
    case Op::OpSpecConstantCompositeContinuedINTEL:
      unsupported(op_name(words.op()));
    case Op::OpVariable:
      if (progress.in_function) break;
      variables_.push_back(words[2]);
      if (decorations(words[2]).linkage) symbols_.push_back(words[2]);
      break;
    case Op::OpFunction:
      if (progress.in_function) words.reject("is inside another function");
      progress.in_function = true;
      if (decorations(words[2]).linkage) symbols_.push_back(words[2]);
      break;
    case Op::OpFunctionEnd:
      if (!progress.in_function) words.reject("is outside any function");
      progress.in_function = false;
      break;
    case Op::OpFunctionCall:
      progress.called.insert(words[3]);
      break;
    case Op::OpConstantFunctionPointerINTEL:
      progress.called.insert(words[3]);
      addressed_functions_.push_back(words[3]);
      break;
    case Op::OpCapability:
      is_esimd_ = is_esimd_ || words.as<spv::Capability>(1) == spv::Capability::VectorComputeINTEL;
      break;
    case Op::OpTypeFloat:
      if (words[2] == 64) progress.double_types.insert(words[1]);
      break;
    case Op::OpTypeVector:
      if (progress.double_types.contains(words[2])) progress.double_types.insert(words[1]);
      break;
    // A device without double can still move one.
    case Op::OpFAdd:
    case Op::OpFSub:
    case Op::OpFMul:
    case Op::OpFDiv:
    case Op::OpFRem:
    case Op::OpFConvert:
    case Op::OpConvertSToF:
    case Op::OpConvertUToF:
    case Op::OpExtInst:
      computes_in_double_ = computes_in_double_ || progress.double_types.contains(words[1]);
      break;
    default:
      break;
  }
}

void Unit::decorate(Words words) {
  const auto target = [&]() -> Decorations& { return decorations_[words[1]]; };
  if (words[2] == kOldHostAccess || words[2] == kHostAccess) target().host_name = words.text(4);
  switch (words.as<spv::Decoration>(2)) {
    case spv::Decoration::SpecId:
      target().spec_id = words[3];
      break;
    case spv::Decoration::BuiltIn:
      target().built_in = words.as<spv::BuiltIn>(3);
      break;
    case spv::Decoration::FPRoundingMode:
      target().rounding = words.as<spv::FPRoundingMode>(3);
      break;
    case spv::Decoration::LinkageAttributes:
      target().link_name = words.text(3);
      target().linkage = words.as<spv::LinkageType>(words.size() - 1);
      break;
    case spv::Decoration::Alignment:
      target().alignment = words[3];
      break;
    case spv::Decoration::SaturatedConversion:
      target().saturated = true;
      break;
    case spv::Decoration::CPacked:
      target().packed = true;
      break;
    case spv::Decoration::Constant:
      target().constant = true;
      break;
    case spv::Decoration::FuncParamAttr:
      if (words.as<spv::FunctionParameterAttribute>(3) == spv::FunctionParameterAttribute::ByVal) {
        target().by_value = true;
      }
      break;
    default:
      break;
  }
}

void Unit::decorate_group(Words words) {
  const Decorations group = decorations(words[1]);
  for (const Id id : words.from(2)) {
    Decorations& target = decorations_[id];
    if (group.rounding) target.rounding = group.rounding;
    target.alignment = std::max(target.alignment, group.alignment);
    target.saturated |= group.saturated;
    target.packed |= group.packed;
    target.constant |= group.constant;
    target.by_value |= group.by_value;
  }
}

void Unit::add_spec_constant(Words words) {
  const std::optional<std::uint32_t> id = decorations(words[2]).spec_id;
  if (!id) return;
  const bool is_number = words.op() == Op::OpSpecConstant;
  const std::uint32_t bits = is_number ? definition(words[1])[2] : 1;
  if (bits > 64) unsupported(fmt::format("{}-bit specialization constants", bits));
  spec_constants_.push_back({*id, (bits + 7) / 8});
}

void Unit::finish(const Progress& progress) {
  if (progress.in_function) malformed("it ends inside a function");
  if (!progress.has_memory_model) malformed("it has no OpMemoryModel");
  const auto require = [&](Id id, std::string_view name) {
    if (id >= bound() || definitions_[id] == 0) {
      malformed(fmt::format("'{}' is declared and never defined; is it cut short?", name));
    }
  };
  for (const EntryPoint& entry : entry_points_) require(entry.function, entry.name);
  for (const auto& [id, decorations] : decorations_) {
    if (decorations.linkage) require(id, decorations.link_name);
  }
  std::erase_if(symbols_, [&](Id id) {
    return is_import(id) && definition(id).op() == Op::OpFunction && !progress.called.contains(id);
  });
}

std::vector<Words> parameters_of(Words function) {
  if (function.op() != Op::OpFunction) function.reject("is used as a function");
  std::vector<Words> parameters;
  for (Words words = function; words.op() != Op::OpLabel && words.op() != Op::OpFunctionEnd;
       words = words.next()) {
    if (words.op() == Op::OpFunctionParameter) parameters.push_back(words);
  }
  return parameters;
}

Words Unit::definition(Id id) const {
  if (id >= bound() || definitions_[id] == 0) malformed(fmt::format("%{} is not defined", id));
  return Words(&words_[definitions_[id]]);
}

const Decorations& Unit::decorations(Id id) const {
  static constexpr Decorations kNone;
  const auto found = decorations_.find(id);
  return found == decorations_.end() ? kNone : found->second;
}

std::string_view Unit::name(Id id) const {
  const auto found = names_.find(id);
  return found == names_.end() ? decorations(id).link_name : found->second;
}

bool Unit::is_import(Id id) const { return decorations(id).linkage == spv::LinkageType::Import; }

std::span<const Words> Unit::execution_modes(Id function) const {
  const auto found = modes_.find(function);
  if (found == modes_.end()) return {};
  return found->second;
}

std::uint32_t Unit::mode_value(Id function, spv::ExecutionMode mode) const {
  for (const Words words : execution_modes(function)) {
    if (words.as<spv::ExecutionMode>(2) == mode) return words[3];
  }
  return 0;
}

std::string_view Unit::string_after(std::string_view prefix) const {
  const auto found = strings_.find(prefix);
  return found == strings_.end() ? std::string_view() : found->second;
}

}  // namespace mockdriver::kernel
