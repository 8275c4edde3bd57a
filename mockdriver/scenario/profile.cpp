#include "mockdriver/scenario/profile.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <filesystem>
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
constexpr std::uint64_t kSecond = 1'000'000'000;
constexpr auto kFields = std::to_array<Field>({
    {"name", &Profile::name},
    {"vendor", &Profile::vendor},
    {"vendor_id", &Profile::vendor_id, 0},
    {"device_id", &Profile::device_id, 0},
    {"devices", &Profile::devices, 1, 64},
    {"sub_devices", &Profile::sub_devices, 0, 64},
    {"integrated", &Profile::integrated},
    {"on_demand_paging", &Profile::on_demand_paging},
    {"clock_mhz", &Profile::clock_mhz, 0},
    {"slices", &Profile::slices, 1, 1024},
    {"sub_slices_per_slice", &Profile::sub_slices_per_slice, 1, 1024},
    {"units_per_sub_slice", &Profile::units_per_sub_slice, 1, 1024},
    {"threads_per_unit", &Profile::threads_per_unit, 1, 1024},
    {"simd_width", &Profile::simd_width, 1, 1024},
    {"max_group_size", &Profile::max_group_size, 1, 65536},
    {"threads_in_step", &Profile::threads_in_step, 1, 16},
    {"fp16", &Profile::fp16},
    {"fp64", &Profile::fp64},
    {"images", &Profile::images},
    {"fine_grain_svm", &Profile::fine_grain_svm},
    {"host_atomics", &Profile::host_atomics},
    {"global_memory", &Profile::global_memory, 1, kLargestMemory},
    {"max_allocation", &Profile::max_allocation, 1, kLargestMemory},
    {"local_memory", &Profile::local_memory, 0, 1ULL << 30U},
    {"cache", &Profile::cache, 0, kLargestMemory},
    {"cache_line", &Profile::cache_line, 1, 65536},
    {"timer_resolution_ns", &Profile::timer_resolution_ns, 1, kSecond},
    {"timestamp_bits", &Profile::timestamp_bits, 8, 64},
    {"kernel_timestamp_bits", &Profile::kernel_timestamp_bits, 8, 64},
    {"strict", &Profile::strict},
});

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
void read_optional(const Value& table, std::string_view key, T& target,
                   std::uint64_t most = UINT32_MAX) {
  if (const Value* value = table.find(key)) read_field(*value, Field{.most = most}, target);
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
  table.allow_keys({"enabled", "driver_version", "extensions", "add_extensions",
                    "remove_extensions", "rounded_divide_sqrt", "implicit_counters"});
  read_optional(table, "implicit_counters", api.implicit_counters);
  read_optional(table, "enabled", api.enabled);
  read_optional(table, "rounded_divide_sqrt", api.rounded_divide_sqrt);
  read_optional(table, "driver_version", api.driver_version);
  if (const Value* version = table.find("driver_version")) {
    api.driver_numbers = version_of(*version, {255, 255, 65535});
  }
  read_extensions(table, api.extensions);
}

void read_opencl(const Value& table, Profile::OpenCl& api) {
  table.allow_keys({"enabled", "platform_name", "driver_version", "extensions", "add_extensions",
                    "remove_extensions", "command_buffer_revision", "rounded_divide_sqrt",
                    "max_3d_image_side", "image_pitch_alignment"});
  read_optional(table, "rounded_divide_sqrt", api.rounded_divide_sqrt);
  read_optional(table, "max_3d_image_side", api.max_3d_image_side, 65536);
  read_optional(table, "image_pitch_alignment", api.image_pitch_alignment, 4096);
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
    table.allow_keys({"compute", "queues", "max_fill_pattern"});
    QueueGroup& group = groups.emplace_back();
    read_optional(table, "compute", group.compute);
    read_optional(table, "queues", group.queues, 1024);
    read_optional(table, "max_fill_pattern", group.max_fill_pattern);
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

void read_timer(const Value& root, Profile& profile) {
  const Value* const frequency = root.find("timer_frequency");
  if (root.find("timer_resolution_ns")) {
    if (frequency) frequency->refuse("give 'timer_frequency' or 'timer_resolution_ns', not both");
    profile.timer_hz = 0;
  }
  if (!frequency) return;
  profile.timer_hz = frequency->is(Value::Type::kString)
                         ? frequency->located([&] { return parse_frequency(frequency->string()); })
                         : frequency->count();
  if (profile.timer_hz == 0 || profile.timer_hz > kSecond) {
    frequency->refuse("'timer_frequency' must be from 1Hz to 1GHz");
  }
  profile.timer_resolution_ns = static_cast<std::uint32_t>(kSecond / profile.timer_hz);
}

/// After the extensions, which it may name.
void read_beyond_real(const Value& list, Profile& profile) {
  std::vector<std::string_view> known = {kFp64, kFineGrainSvm};
  for (const auto* names : {&profile.level_zero.extensions, &profile.opencl.extensions}) {
    known.insert(known.end(), names->begin(), names->end());
  }
  profile.beyond_real.clear();
  for (const Value& name : list.elements()) {
    profile.beyond_real.emplace_back(known[name.choice<std::size_t>("feature", known)]);
  }
}

/// Only once the last of a chain of bases has said whether it is strict.
Profile with_strictness(Profile profile) {
  if (!profile.strict) return profile;
  const auto is_beyond = [&](std::string_view name) { return profile.real_device_lacks(name); };
  profile.fp64 = profile.fp64 && !is_beyond(kFp64);
  profile.fine_grain_svm = profile.fine_grain_svm && !is_beyond(kFineGrainSvm);
  std::erase_if(profile.level_zero.extensions, is_beyond);
  std::erase_if(profile.opencl.extensions, is_beyond);
  profile.beyond_real.clear();
  return profile;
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
  if (const Value* hierarchy = root.find("hierarchy")) {
    profile.hierarchy = hierarchy->choice<Hierarchy>("hierarchy", kHierarchyNames);
  }
  if (const Value* list = root.find("beyond_real")) read_beyond_real(*list, profile);
  read_timer(root, profile);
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
  std::vector<std::string_view> keys = {
      "format",      "base",        "type",           "ip_version",
      "queue_group", "level_zero",  "opencl",         "sub_group_sizes",
      "hierarchy",   "beyond_real", "timer_frequency"};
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

std::string list_text(std::string_view key, const std::vector<std::string>& names) {
  std::string text = fmt::format("{} = [\n", key);
  for (const std::string& name : names) text += fmt::format("  {},\n", toml_string(name));
  return text + "]\n";
}

std::string optional_line(std::string_view key, const std::string& value) {
  return value.empty() ? "" : fmt::format("{} = {}\n", key, toml_string(value));
}

}  // namespace

std::string Profile::ip_version_text() const {
  return fmt::format("{}.{}.{}", ip_version >> 22U, (ip_version >> 14U) & 0xffU,
                     ip_version & 0x3fffU);
}

bool Profile::real_device_lacks(std::string_view feature) const {
  return std::ranges::find(beyond_real, feature) != beyond_real.end();
}

std::uint64_t Profile::ticks_per_second() const {
  return timer_hz != 0 ? timer_hz : kSecond / timer_resolution_ns;
}

std::uint64_t Profile::ticks_in(std::uint64_t nanoseconds) const {
  if (timer_hz == 0) return nanoseconds / timer_resolution_ns;
  return static_cast<std::uint64_t>(__uint128_t{nanoseconds} * timer_hz / kSecond);
}

std::uint64_t Profile::nanoseconds_in(std::uint64_t ticks) const {
  if (timer_hz == 0) return ticks * timer_resolution_ns;
  return static_cast<std::uint64_t>(__uint128_t{ticks} * kSecond / timer_hz);
}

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
  if (std::error_code ignored; std::filesystem::exists(path, ignored)) return path;
  if (name_or_path.find_first_of("/.") != std::string::npos) {
    throw InputError(fmt::format("the device profile {} does not exist", cite(path)));
  }
  std::vector<std::string_view> names;
  for (const BuiltinProfile& builtin : kBuiltinProfiles) names.push_back(builtin.name);
  throw InputError(unknown("device", name_or_path, names));
}

Profile parse_profile(std::string_view text, const std::string& origin) {
  return with_strictness(parse_derived(text, origin, 0));
}

Profile load_profile(const std::string& name_or_path) {
  const std::string located = locate_profile(name_or_path);
  return parse_profile(profile_text(located), located);
}

std::string to_toml(const Profile& profile) {
  std::string text = "format = 1\n";
  for (const Field& field : kFields) {
    if (field.key == "timer_resolution_ns" && profile.timer_hz != 0) {
      text += fmt::format("timer_frequency = {}\n", toml_string(frequency_text(profile.timer_hz)));
      continue;
    }
    std::string value = std::visit([&](auto m) { return field_text(profile.*m); }, field.member);
    if (field.key.ends_with("_id")) value = fmt::format("{:#06x}", parse_count(value));
    text += fmt::format("{} = {}\n", field.key, value);
  }
  text += fmt::format("type = {}\nip_version = {}\nhierarchy = {}\n", toml_string(profile.type),
                      toml_string(profile.ip_version_text()),
                      toml_string(kHierarchyNames.at(static_cast<std::size_t>(profile.hierarchy))));
  // A feature that a derived profile has removed is no longer one that it can name.
  std::vector<std::string> beyond = profile.beyond_real;
  std::erase_if(beyond, [&](const std::string& name) {
    return name != kFp64 && name != kFineGrainSvm &&
           std::ranges::count(profile.level_zero.extensions, name) == 0 &&
           std::ranges::count(profile.opencl.extensions, name) == 0;
  });
  if (!beyond.empty()) text += list_text("beyond_real", beyond);
  text += "sub_group_sizes = [";
  for (const std::uint32_t size : profile.sub_group_sizes) {
    text += fmt::format("{}{}", text.ends_with('[') ? "" : ", ", size);
  }
  text += "]\n";
  for (const QueueGroup& group : profile.queue_groups) {
    text +=
        fmt::format("\n[[queue_group]]\ncompute = {}\nqueues = {}\n", group.compute, group.queues);
    if (!group.compute) text += fmt::format("max_fill_pattern = {}\n", group.max_fill_pattern);
  }
  const Profile::LevelZero& ze = profile.level_zero;
  text += fmt::format(
      "\n[level_zero]\nenabled = {}\n{}rounded_divide_sqrt = {}\nimplicit_counters = {}\n{}",
      ze.enabled, optional_line("driver_version", ze.driver_version), ze.rounded_divide_sqrt,
      ze.implicit_counters, list_text("extensions", ze.extensions));
  const Profile::OpenCl& cl = profile.opencl;
  const auto& revision = cl.command_buffer_revision;
  text += fmt::format("\n[opencl]\nenabled = {}\n{}{}command_buffer_revision = \"{}.{}.{}\"\n",
                      cl.enabled, optional_line("platform_name", cl.platform_name),
                      optional_line("driver_version", cl.driver_version), revision[0], revision[1],
                      revision[2]);
  text += fmt::format(
      "rounded_divide_sqrt = {}\nmax_3d_image_side = {}\nimage_pitch_alignment = {}\n{}",
      cl.rounded_divide_sqrt, cl.max_3d_image_side, cl.image_pitch_alignment,
      list_text("extensions", cl.extensions));
  return text;
}

}  // namespace mockdriver::scenario
