#include "mockdriver/kernel/module.h"

#include <algorithm>
#include <cstring>
#include <set>

#include "mockdriver/kernel/spirv/unit.h"

namespace mockdriver::kernel {
namespace {

// A native binary is this magic, the kind, the number of parts, and for each part its flags,
// its specialization values and its SPIR-V. Every number takes eight bytes.
constexpr std::string_view kNativeMagic = "MOCKDRV1";

class NativeReader {
 public:
  explicit NativeReader(std::span<const std::byte> bytes) : rest_(bytes) {}

  std::span<const std::byte> bytes(std::uint64_t size) {
    if (size > rest_.size()) malformed("the native binary is cut short");
    const auto taken = rest_.first(size);
    rest_ = rest_.subspan(size);
    return taken;
  }
  std::uint64_t number() {
    std::uint64_t value = 0;
    std::memcpy(&value, bytes(sizeof value).data(), sizeof value);
    return value;
  }

 private:
  std::span<const std::byte> rest_;
};

template <class Keep>
std::set<std::string_view> symbol_names(const Module::Contents& contents, Keep keep) {
  std::set<std::string_view> names;
  for (const auto& part : contents.parts) {
    for (const Id id : part.unit->symbols()) {
      const Decorations& symbol = part.unit->decorations(id);
      if (keep(symbol)) names.insert(symbol.link_name);
    }
  }
  return names;
}

bool is_exported(const Decorations& symbol) { return symbol.linkage != spv::LinkageType::Import; }

}  // namespace

Module::Module(Contents contents) : contents_(std::make_shared<Contents>(std::move(contents))) {}

bool Module::is_spirv(std::span<const std::byte> bytes) {
  std::uint32_t magic = 0;
  if (bytes.size() >= sizeof magic) std::memcpy(&magic, bytes.data(), sizeof magic);
  return magic == spv::MagicNumber || magic == __builtin_bswap32(spv::MagicNumber);
}

bool Module::is_native(std::span<const std::byte> bytes) {
  return bytes.size() >= kNativeMagic.size() &&
         std::memcmp(bytes.data(), kNativeMagic.data(), kNativeMagic.size()) == 0;
}

Module Module::from_spirv(std::span<const std::byte> bytes) {
  const auto unit = std::make_shared<const Unit>(bytes);
  return Module(Contents{.parts = {{.unit = unit, .needs_uniform_groups = unit->is_opencl_c_1()}}});
}

Module Module::from_native(std::span<const std::byte> bytes) {
  if (bytes.size() > kMaxModuleBytes) past_limit("the binary's size in bytes", kMaxModuleBytes);
  if (!is_native(bytes)) malformed("it is not a native binary of this driver");
  NativeReader reader(bytes.subspan(kNativeMagic.size()));
  const std::uint64_t kind = reader.number();
  if (kind > static_cast<std::uint64_t>(BinaryKind::kExecutable)) {
    malformed("the native binary is of an unknown kind");
  }
  Contents contents{.kind = static_cast<BinaryKind>(kind)};
  for (std::uint64_t parts = reader.number(); parts > 0; --parts) {
    Contents::Part& part = contents.parts.emplace_back();
    part.needs_uniform_groups = reader.number() != 0;
    for (std::uint64_t values = reader.number(); values > 0; --values) {
      const auto id = static_cast<std::uint32_t>(reader.number());
      part.values[id] = reader.number();
    }
    part.unit = std::make_shared<const Unit>(reader.bytes(reader.number()));
  }
  return Module(std::move(contents));
}

std::vector<std::byte> Module::to_native() const {
  std::vector<std::byte> binary;
  const auto append = [&](const void* data, std::size_t size) {
    binary.resize(binary.size() + size);
    std::memcpy(binary.data() + binary.size() - size, data, size);
  };
  const auto number = [&](std::uint64_t value) { append(&value, sizeof value); };
  append(kNativeMagic.data(), kNativeMagic.size());
  number(static_cast<std::uint64_t>(kind()));
  number(contents_->parts.size());
  for (const auto& part : contents_->parts) {
    number(part.needs_uniform_groups ? 1 : 0);
    number(part.values.size());
    for (const auto& [id, value] : part.values) {
      number(id);
      number(value);
    }
    number(part.unit->words().size_bytes());
    append(part.unit->words().data(), part.unit->words().size_bytes());
  }
  return binary;
}

Module Module::combine(std::span<const Module> modules, BinaryKind kind) {
  Contents contents{.kind = kind};
  for (const Module& module : modules) {
    for (const auto& part : module.contents().parts) {
      // Two libraries may each hold the same object.
      const auto same = [&](const Contents::Part& other) { return other.unit == part.unit; };
      if (std::ranges::none_of(contents.parts, same)) contents.parts.push_back(part);
    }
  }
  return Module(std::move(contents));
}

Module Module::specialized(const Specialization& values) const {
  if (values.empty()) return *this;
  Contents contents = *contents_;
  for (auto& part : contents.parts) {
    for (const SpecConstant& constant : part.unit->spec_constants()) {
      const auto found = values.find(constant.id);
      if (found != values.end()) part.values[constant.id] = found->second;
    }
  }
  return Module(std::move(contents));
}

BinaryKind Module::kind() const { return contents_->kind; }

std::vector<SpecConstant> Module::spec_constants() const {
  std::vector<SpecConstant> constants;
  std::set<std::uint32_t> seen;
  for (const auto& part : contents_->parts) {
    for (const SpecConstant& constant : part.unit->spec_constants()) {
      if (seen.insert(constant.id).second) constants.push_back(constant);
    }
  }
  return constants;
}

std::vector<std::string> Module::kernel_names() const {
  std::vector<std::string> names;
  std::set<std::string_view> seen;
  for (const auto& part : contents_->parts) {
    for (const EntryPoint& entry : part.unit->entry_points()) {
      if (seen.insert(entry.name).second) names.emplace_back(entry.name);
    }
  }
  return names;
}

bool Module::computes_in_double() const {
  return std::ranges::any_of(contents_->parts,
                             [](const auto& part) { return part.unit->computes_in_double(); });
}

std::vector<std::string> Module::exports() const {
  const auto names = symbol_names(*contents_, is_exported);
  return {names.begin(), names.end()};
}

std::vector<std::string> Module::imports() const {
  const auto exported = symbol_names(*contents_, is_exported);
  const auto names = symbol_names(*contents_, [&](const Decorations& symbol) {
    return !symbol.built_in && !is_intrinsic(symbol.link_name) &&
           !exported.contains(symbol.link_name);
  });
  return {names.begin(), names.end()};
}

}  // namespace mockdriver::kernel
