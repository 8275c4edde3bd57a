#include "mockdriver/scenario/profile.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <variant>

#include "mockdriver/scenario/toml.h"

namespace mockdriver::scenario {
namespace {

struct BuiltinProfile {
  std::string_view name;
  std::string_view text;
};
constexpr BuiltinProfile kBuiltinProfiles[] = {
#include "mockdriver/scenario/builtin_profiles.inc"
};

constexpr std::array<std::string_view, 3> kDeviceTypes = {"gpu", "cpu", "accelerator"};
constexpr int kLongestBaseChain = 8;

/// A key with one plain value, which both the reader and the writer take from this table.
struct Field {
  std::string_view key;
  std::variant<std::string Profile::*, bool Profile::*, std::uint32_t Profile::*,
               std::uint64_t Profile::*>
      member;
  std::uint64_t least = 1;
  std::uint64_t most = UINT32_MAX;
};
constexpr std::uint64_t kLargestMemory = 1ULL << 46U;
constexpr std::array<Field, 24> kFields = {{
    {"name", &Profile::name},
    {"vendor", &Profile::vendor},
    {"vendor_id", &Profile::vendor_id, 0},
    {"device_id", &Profile::device_id, 0},
    {"devices", &Profile::devices, 1, 64},
    {"sub_devices", &Profile::sub_devices, 0, 64},
    {"integrated", &Profile::integrated},
    {"clock_mhz", &Profile::clock_mhz, 0},
    {"slices", &Profile::slices, 1, 1024},
    {"sub_slices_per_slice", &Profile::sub_slices_per_slice, 1, 1024},
    {"units_per_sub_slice", &Profile::units_per_sub_slice, 1, 1024},
    {"threads_per_unit", &Profile::threads_per_unit, 1, 1024},
    {"simd_width", &Profile::simd_width, 1, 1024},
    {"max_group_size", &Profile::max_group_size, 1, 65536},
    {"fp16", &Profile::fp16},
    {"fp64", &Profile::fp64},
    {"images", &Profile::images},
    {"global_memory", &Profile::global_memory, 1, kLargestMemory},
    {"max_allocation", &Profile::max_allocation, 1, kLargestMemory},
    {"local_memory", &Profile::local_memory, 0, 1ULL << 30U},
    {"cache", &Profile::cache, 0, kLargestMemory},
    {"timer_resolution_ns", &Profile::timer_resolution_ns, 1, 1'000'000'000},
    {"timestamp_bits", &Profile::timestamp_bits, 8, 64},
    {"kernel_timestamp_bits", &Profile::kernel_timestamp_bits, 8, 64},
}};

void read_field(const Value& value, const Field& /*field*/, std::string& text) {
  // Level Zero's names are arrays of this size, with the terminator.
  constexpr std::size_t kLongestName = 255;
  text = value.word();
  if (text.size() > kLongestName) {
    value.refuse(fmt::format("'{}' is longer than {} bytes", value.key(), kLongestName));
  }
}
void read_field(const Value& value, const Field& /*field*/, bool& flag) { flag = value.boolean(); }
void read_field(const Value& value, const Field& field, std::uint32_t& number) {
  number = static_cast<std::uint32_t>(value.count(field.least, field.most));
}
void read_field(const Value& value, const Field& field, std::uint64_t& bytes) {
  bytes = value.size();
  if (bytes < field.least || bytes > field.most) {
    value.refuse(fmt::format("'{}' must be from {} to {}", field.key, size_text(field.least),
                             size_text(field.most)));
  }
}

std::string field_text(const std::string& text) { return toml_string(text); }
std::string field_text(bool flag) { return flag ? "true" : "false"; }
std::string field_text(std::uint32_t number) { return std::to_string(number); }
std::string field_text(std::uint64_t bytes) { return toml_string(size_text(bytes)); }

template <typename T>
void read_optional(const Value& table, std::string_view key, T& target) {
  if (const Value* value = table.find(key)) read_field(*value, Field{}, target);
}

/// "1.15.39183", which may go on after `+` or `-`.
std::array<std::uint32_t, 3> version_of(const Value& value, std::array<std::uint32_t, 3> most) {
  const std::string text = value.word();
  const char* at = text.c_str();
  std::array<std::uint32_t, 3> parts{};
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const auto [end, error] = std::from_chars(at, text.c_str() + text.size(), parts[i]);
    const bool ends_well = i < 2 ? *end == '.' : *end == '\0' || *end == '+' || *end == '-';
    if (error != std::errc{} || !ends_well || parts[i] > most[i]) {
      value.refuse(fmt::format("'{}' must be three numbers with dots between, at most {}.{}.{}",
                               value.key(), most[0], most[1], most[2]));
    }
    at = end + 1;
  }
  return parts;
}

void read_extensions(const Value& table, std::vector<std::string>& extensions) {
  const auto add = [&](const Value& list) {
    constexpr std::size_t kMostExtensions = 1024;
    if (list.elements().size() > kMostExtensions) list.refuse("it lists over 1024 extensions");
    for (const Value& element : list.elements()) {
      std::string name;
      read_field(element, Field{}, name);
      if (name.find(' ') != std::string::npos) element.refuse("write one extension a string");
      if (std::ranges::find(extensions, name) == extensions.end()) extensions.push_back(name);
    }
  };
  if (const Value* list = table.find("extensions")) {
    extensions.clear();
    add(*list);
  }
  if (const Value* list = table.find("add_extensions")) add(*list);
  if (const Value* list = table.find("remove_extensions")) {
    for (const Value& name : list->elements()) {
      const std::vector<std::string_view> names(extensions.begin(), extensions.end());
      extensions.erase(extensions.begin() + name.choice<std::ptrdiff_t>("extension", names));
    }
  }
}

void read_level_zero(const Value& table, Profile::LevelZero& api) {
  table.allow_keys(
      {"enabled", "driver_version", "extensions", "add_extensions", "remove_extensions"});
  read_optional(table, "enabled", api.enabled);
  read_optional(table, "driver_version", api.driver_version);
  if (const Value* version = table.find("driver_version")) {
    api.driver_numbers = version_of(*version, {255, 255, 65535});
  }
  read_extensions(table, api.extensions);
}

void read_opencl(const Value& table, Profile::OpenCl& api) {
  table.allow_keys({"enabled", "platform_name", "driver_version", "extensions", "add_extensions",
                    "remove_extensions", "command_buffer_revision"});
  read_optional(table, "enabled", api.enabled);
  read_optional(table, "platform_name", api.platform_name);
  read_optional(table, "driver_version", api.driver_version);
  if (const Value* revision = table.find("command_buffer_revision")) {
    api.command_buffer_revision = version_of(*revision, {1023, 1023, 4095});
  }
  read_extensions(table, api.extensions);
}

std::vector<QueueGroup> queue_groups_of(const Value& list) {
  constexpr std::size_t kMostGroups = 32;
  std::vector<QueueGroup> groups;
  for (const Value& table : list.elements()) {
    table.allow_keys({"compute", "queues"});
    QueueGroup& group = groups.emplace_back();
    read_optional(table, "compute", group.compute);
    if (const Value* queues = table.find("queues")) {
      group.queues = static_cast<std::uint32_t>(queues->count(1, 1024));
    }
    if (groups.size() > kMostGroups) table.refuse("there are more than 32 queue groups");
  }
  if (std::ranges::none_of(groups, &QueueGroup::compute)) {
    list.refuse("one queue group must have compute = true");
  }
  return groups;
}

std::vector<std::uint32_t> sub_group_sizes_of(const Value& list) {
  std::vector<std::uint32_t> sizes;
  for (const Value& size : list.elements()) {
    sizes.push_back(static_cast<std::uint32_t>(size.count(1, 128)));
    if (!std::has_single_bit(sizes.back())) size.refuse("a sub-group size must be a power of two");
  }
  if (sizes.empty() || sizes.size() > 8) list.refuse("give from 1 to 8 sub-group sizes");
  return sizes;
}

void read_device(const Value& root, Profile& profile) {
  for (const Field& field : kFields) {
    if (const Value* value = root.find(field.key)) {
      std::visit([&](auto member) { read_field(*value, field, profile.*member); }, field.member);
    }
  }
  if (const Value* type = root.find("type")) {
    profile.type = kDeviceTypes.at(type->choice<std::size_t>("device type", kDeviceTypes));
  }
  if (const Value* version = root.find("ip_version")) {
    const auto parts = version_of(*version, {1023, 255, 16383});
    profile.ip_version = parts[0] << 22U | parts[1] << 14U | parts[2];
  }
  if (const Value* sizes = root.find("sub_group_sizes")) {
    profile.sub_group_sizes = sub_group_sizes_of(*sizes);
  }
  if (const Value* groups = root.find("queue_group")) {
    profile.queue_groups = queue_groups_of(*groups);
  }
  if (const Value* table = root.find("level_zero")) read_level_zero(*table, profile.level_zero);
  if (const Value* table = root.find("opencl")) read_opencl(*table, profile.opencl);
}

void check_whole(const Value& root, Profile& profile) {
  const auto need = [&](bool present, std::string_view key) {
    if (present) return;
    root.refuse(
        fmt::format("the key '{}' is missing; give it, or start from a built-in profile "
                    "with base = \"{}\"",
                    key, kBuiltinProfiles[0].name));
  };
  need(!profile.name.empty(), "name");
  need(!profile.vendor.empty(), "vendor");
  need(profile.global_memory != 0, "global_memory");
  need(!profile.sub_group_sizes.empty(), "sub_group_sizes");
  need(!profile.queue_groups.empty(), "queue_group");
  need(!profile.level_zero.enabled || !profile.level_zero.driver_version.empty(),
       "level_zero.driver_version");
  need(!profile.opencl.enabled || !profile.opencl.driver_version.empty(), "opencl.driver_version");
  need(!profile.opencl.enabled || !profile.opencl.platform_name.empty(), "opencl.platform_name");
  if (!profile.level_zero.enabled && !profile.opencl.enabled) {
    root.refuse("both Level Zero and OpenCL are disabled");
  }
  if (profile.max_allocation == 0 || profile.max_allocation > profile.global_memory) {
    if (const Value* value = root.find("max_allocation")) {
      value->refuse("'max_allocation' is larger than 'global_memory'");
    }
    profile.max_allocation = profile.global_memory;
  }
}

const BuiltinProfile* builtin_named(std::string_view name) {
  for (const BuiltinProfile& builtin : kBuiltinProfiles) {
    if (same_name(builtin.name, name)) return &builtin;
  }
  return nullptr;
}

std::string profile_text(const std::string& located) {
  const BuiltinProfile* builtin = builtin_named(located);
  return builtin ? std::string(builtin->text) : read_input(located);
}

Profile parse_derived(std::string_view text, const std::string& origin, int depth) {
  const Value root = Value::parse(text, origin);
  std::vector<std::string_view> keys = {"format",      "base",       "type",   "ip_version",
                                        "queue_group", "level_zero", "opencl", "sub_group_sizes"};
  for (const Field& field : kFields) keys.push_back(field.key);
  root.allow_keys(keys);

  Profile profile;
  if (const Value* base = root.find("base")) {
    if (depth == kLongestBaseChain) {
      base->refuse(fmt::format("'base' goes round in a circle, or through more than {} profiles",
                               kLongestBaseChain));
    }
    const std::string name = base->word();
    const std::string located = base->located([&] { return locate_profile(name, origin); });
    profile = parse_derived(profile_text(located), located, depth + 1);
  }
  read_device(root, profile);
  check_whole(root, profile);
  return profile;
}

std::string extensions_text(const std::vector<std::string>& extensions) {
  std::string text = "extensions = [\n";
  for (const std::string& name : extensions) text += fmt::format("  {},\n", toml_string(name));
  return text + "]\n";
}

std::string optional_line(std::string_view key, const std::string& value) {
  return value.empty() ? "" : fmt::format("{} = {}\n", key, toml_string(value));
}

}  // namespace

std::vector<std::string> builtin_profile_names() {
  std::vector<std::string> names;
  for (const BuiltinProfile& builtin : kBuiltinProfiles) names.emplace_back(builtin.name);
  return names;
}

std::string locate_profile(const std::string& name_or_path, const std::string& origin) {
  if (const BuiltinProfile* builtin = builtin_named(name_or_path)) {
    return std::string(builtin->name);
  }
  std::string path = beside(origin, name_or_path);
  if (access(path.c_str(), F_OK) == 0) return path;
  if (name_or_path.find_first_of("/.") != std::string::npos) {
    throw InputError(fmt::format("the device profile {} does not exist", cite(path)));
  }
  std::vector<std::string_view> names;
  for (const BuiltinProfile& builtin : kBuiltinProfiles) names.push_back(builtin.name);
  throw InputError(unknown("device", name_or_path, names));
}

Profile parse_profile(std::string_view text, const std::string& origin) {
  return parse_derived(text, origin, 0);
}

Profile load_profile(const std::string& name_or_path) {
  const std::string located = locate_profile(name_or_path);
  return parse_profile(profile_text(located), located);
}

std::string to_toml(const Profile& profile) {
  std::string text = "format = 1\n";
  for (const Field& field : kFields) {
    std::string value = std::visit([&](auto m) { return field_text(profile.*m); }, field.member);
    if (field.key.ends_with("_id")) value = fmt::format("{:#06x}", parse_count(value));
    text += fmt::format("{} = {}\n", field.key, value);
  }
  text += fmt::format("type = {}\nip_version = \"{}.{}.{}\"\nsub_group_sizes = [",
                      toml_string(profile.type), profile.ip_version >> 22U,
                      (profile.ip_version >> 14U) & 0xffU, profile.ip_version & 0x3fffU);
  for (const std::uint32_t size : profile.sub_group_sizes) {
    text += fmt::format("{}{}", text.ends_with('[') ? "" : ", ", size);
  }
  text += "]\n";
  for (const QueueGroup& group : profile.queue_groups) {
    text +=
        fmt::format("\n[[queue_group]]\ncompute = {}\nqueues = {}\n", group.compute, group.queues);
  }
  const Profile::LevelZero& ze = profile.level_zero;
  text += fmt::format("\n[level_zero]\nenabled = {}\n{}{}", ze.enabled,
                      optional_line("driver_version", ze.driver_version),
                      extensions_text(ze.extensions));
  const Profile::OpenCl& cl = profile.opencl;
  const auto& revision = cl.command_buffer_revision;
  text += fmt::format("\n[opencl]\nenabled = {}\n{}{}command_buffer_revision = \"{}.{}.{}\"\n{}",
                      cl.enabled, optional_line("platform_name", cl.platform_name),
                      optional_line("driver_version", cl.driver_version), revision[0], revision[1],
                      revision[2], extensions_text(cl.extensions));
  return text;
}

}  // namespace mockdriver::scenario
