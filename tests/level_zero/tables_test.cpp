// Every slot of every dispatch table, taken from the library as a loader takes it.

#include <dlfcn.h>
#include <level_zero/ze_ddi.h>
#include <level_zero/zer_ddi.h>
#include <level_zero/zes_ddi.h>
#include <level_zero/zet_ddi.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <fstream>
#include <map>
#include <sstream>
#include <typeindex>

#include "mockdriver/scenario/entry_table.h"
#include "tests/level_zero/session.h"
#include "tests/paths.h"

namespace mockdriver::level_zero_test {
namespace {

struct Parameter {
  const std::type_info* type;
  bool is_pointer;
  bool fits_a_register;
};

struct Slot {
  std::string name;
  std::string member;
  std::span<const Parameter> parameters;
  void* function = nullptr;
};

struct Table {
  std::string getter;
  std::vector<Slot> slots;
};

template <typename Function>
struct Signature;
template <typename R, typename... Args>
struct Signature<R (*)(Args...)> {
  static constexpr std::array<Parameter, sizeof...(Args)> kParameters{
      Parameter{&typeid(Args), std::is_pointer_v<Args>,
                std::is_scalar_v<Args> && !std::is_floating_point_v<Args>}...};
};

std::string contents_of(const std::string& path) {
  std::stringstream stream;
  stream << std::ifstream(path).rdbuf();
  return stream.str();
}

using Pointers = std::array<void*, 128>;

ze_result_t get_table(const std::string& getter, std::uint32_t version, Pointers* table) {
  static void* const library = dlopen(MOCKDRIVER_BINARY_DIR "/lib/libmockdriver.so", RTLD_NOW);
  const auto get =
      reinterpret_cast<ze_result_t (*)(std::uint32_t, void*)>(dlsym(library, getter.c_str()));
  return get ? get(version, table) : ZE_RESULT_ERROR_UNINITIALIZED;
}

std::vector<Table> all_tables() {
  struct Row {
    const char* name;
    const char* member;  // Null for a table.
    std::span<const Parameter> parameters;
  };
  static constexpr Row kRows[] = {
#define MOCKDRIVER_ZE_TABLE(getter, type) {#getter, nullptr},
#define MOCKDRIVER_ZE_SLOT(name, type, member) {#name, #member, Signature<type>::kParameters},
#include "level_zero/tables.inc"
  };
  std::vector<Table> tables;
  Pointers pointers{};
  for (const Row& row : kRows) {
    if (row.member) {
      auto& slots = tables.back().slots;
      slots.push_back({row.name, row.member + 3, row.parameters, pointers.at(slots.size())});
    } else {
      tables.push_back({row.name});
      EXPECT_OK(get_table(row.name, ZE_API_VERSION_CURRENT, &(pointers = {}))) << row.name;
    }
  }
  return tables;
}

class Tables : public LevelZeroTest {
 protected:
  using Arguments = std::array<const void*, 14>;

  [[nodiscard]] bool is_implemented(const Slot& slot) const {
    void* function = nullptr;
    return zeDriverGetExtensionFunctionAddress(ze_driver, slot.name.c_str(), &function) ==
           ZE_RESULT_SUCCESS;
  }

  /// The C calling convention lets one call serve every signature of integers and pointers.
  static ze_result_t invoke(const Slot& slot, const Arguments& arguments) {
    return std::apply(
        [&](auto... each) {
          return reinterpret_cast<ze_result_t (*)(decltype(each)...)>(slot.function)(each...);
        },
        arguments);
  }

  [[nodiscard]] std::vector<Slot> callable_slots(bool implemented) const {
    std::vector<Slot> slots;
    for (const Table& table : tables) {
      for (const Slot& slot : table.slots) {
        if (is_implemented(slot) == implemented &&
            std::ranges::all_of(slot.parameters, &Parameter::fits_a_register)) {
          slots.push_back(slot);
        }
      }
    }
    return slots;
  }

  const std::vector<Table> tables = all_tables();
};

TEST_F(Tables, NoSlotIsNull) {
  ASSERT_GT(tables.size(), 60U);
  for (const Table& table : tables) {
    for (const Slot& slot : table.slots) EXPECT_NE(slot.function, nullptr) << slot.name;
  }
}

TEST_F(Tables, ALoaderGetsNoMoreThanItHasRoomFor) {
  const auto filled = [](const std::string& getter, std::uint32_t minor) {
    Pointers pointers{};
    EXPECT_OK(get_table(getter, ZE_MAKE_VERSION(1U, minor), &pointers));
    return static_cast<std::size_t>(std::ranges::find(pointers, nullptr) - pointers.begin());
  };
  EXPECT_EQ(filled("zeGetGlobalProcAddrTable", 4), 1U);
  EXPECT_EQ(filled("zeGetCommandListProcAddrTable", 4), 28U);
  for (const Table& table : tables) EXPECT_EQ(filled(table.getter, 99), table.slots.size());
  Pointers pointers{};
  EXPECT_EQ(get_table("zeGetMemProcAddrTable", ZE_MAKE_VERSION(2, 0), &pointers),
            ZE_RESULT_ERROR_UNSUPPORTED_VERSION);
  EXPECT_EQ(get_table("zeGetMemProcAddrTable", ZE_API_VERSION_CURRENT, nullptr),
            ZE_RESULT_ERROR_INVALID_NULL_POINTER);
}

TEST_F(Tables, WhatIsNotImplementedIsNamedInAWarning) {
  const std::vector<Slot> slots = callable_slots(false);
  ASSERT_THAT(slots, Not(IsEmpty()));
  for (const Slot& slot : slots) {
    EXPECT_EQ(invoke(slot, {}), ZE_RESULT_ERROR_UNSUPPORTED_FEATURE) << slot.name;
  }
  const auto findings = driver.take_findings();
  ASSERT_EQ(findings.size(), slots.size());
  for (std::size_t i = 0; i < slots.size(); ++i) {
    EXPECT_THAT(findings[i], IsFinding("unsupported", slots[i].name + ":"));
    EXPECT_FALSE(findings[i].is_error);
  }
  driver.fail_call(slots.front().name, "ZE_RESULT_ERROR_UNKNOWN");
  EXPECT_EQ(invoke(slots.front(), {}), ZE_RESULT_ERROR_UNKNOWN);
}

TEST_F(Tables, WhatIsImplementedIsInTheEntryTable) {
  for (const Slot& slot : callable_slots(true)) {
    EXPECT_NE(scenario::entry_info(slot.name).action, scenario::Action::kUnknown) << slot.name;
  }
}

/// Calls every implemented entry point with one argument wrong and the others harmless.
class BadArguments : public Tables {
 protected:
  BadArguments() {
    auto* queue = make_queue();
    add(ze_driver, device, context, queue, make_fence(queue), make_immediate(), make_pool(),
        make_event(ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP), make_module(), make_kernel("add"));

    ze_image_desc_t image_desc{.format = {.layout = ZE_IMAGE_FORMAT_LAYOUT_8}, .width = 1};
    const ze_sampler_desc_t sampler_desc{};
    ze_physical_mem_desc_t physical_desc{.size = 1 << 16};
    ze_image_handle_t image = nullptr;
    ze_sampler_handle_t sampler = nullptr;
    ze_physical_mem_handle_t physical = nullptr;
    ze_module_build_log_handle_t log = nullptr;
    zes_mem_handle_t module = nullptr;
    ze_module_handle_t none = nullptr;
    std::uint32_t count = 1;
    EXPECT_OK(zeImageCreate(context, device, &image_desc, &image));
    EXPECT_OK(zeSamplerCreate(context, device, &sampler_desc, &sampler));
    EXPECT_OK(zePhysicalMemCreate(context, device, &physical_desc, &physical));
    EXPECT_OK(zeModuleDynamicLink(0, &none, &log));
    // The core API's device is Sysman's too, but only a call straight to the driver may say so.
    void* enumerate = nullptr;
    EXPECT_OK(
        zeDriverGetExtensionFunctionAddress(ze_driver, "zesDeviceEnumMemoryModules", &enumerate));
    EXPECT_OK(
        reinterpret_cast<zes_pfnDeviceEnumMemoryModules_t>(enumerate)(device, &count, &module));
    add(own(image, zeImageDestroy), own(sampler, zeSamplerDestroy),
        own(log, zeModuleBuildLogDestroy), module,
        own(physical, [this](auto* handle) { return zePhysicalMemDestroy(context, handle); }));
  }

  template <typename... Handles>
  void add(Handles... each) {
    ((handles[typeid(Handles)] = each), ...);
  }

  /// Valid handles, pointers to zeroes, and zeroes.
  Arguments harmless(const Slot& slot) {
    Arguments arguments{};
    for (std::size_t i = 0; i < slot.parameters.size(); ++i) {
      const Parameter& parameter = slot.parameters[i];
      if (const auto found = handles.find(*parameter.type); found != handles.end()) {
        arguments.at(i) = found->second;
      } else if (parameter.is_pointer) {
        zeroes.at(i) = {};
        arguments.at(i) = zeroes.at(i).data();
      }
    }
    return arguments;
  }

  std::map<std::type_index, const void*> handles;
  std::array<std::array<std::uint64_t, 256>, 14> zeroes{};
};

TEST_F(BadArguments, AHandleThatIsStaleOrOfAnotherKindOrNoHandleIsAnError) {
  auto* stale_context = give_up(make_context());
  EXPECT_OK(zeContextDestroy(stale_context));
  const std::array<std::uint64_t, 8> junk{};
  std::size_t calls = 0;
  for (const Slot& slot : callable_slots(true)) {
    for (std::size_t i = 0; i < slot.parameters.size(); ++i) {
      if (!handles.contains(*slot.parameters[i].type)) continue;
      const void* other_kind = *slot.parameters[i].type == typeid(ze_device_handle_t)
                                   ? static_cast<void*>(context)
                                   : device;
      for (const void* bad : std::array<const void*, 3>{stale_context, other_kind, junk.data()}) {
        Arguments arguments = harmless(slot);
        arguments.at(i) = bad;
        const ze_result_t result = invoke(slot, arguments);
        ++calls;
        if (slot.name.ends_with("DefaultContext") || slot.name.ends_with("ToIdentifier")) continue;
        // Another argument may be refused first.
        EXPECT_GE(result, ZE_RESULT_ERROR_DEVICE_LOST) << slot.name << " argument " << i;
        EXPECT_TRUE(i > 0 || result == ZE_RESULT_ERROR_INVALID_NULL_HANDLE) << slot.name;
      }
    }
  }
  EXPECT_GT(calls, 500U);
  EXPECT_THAT(driver.take_findings(), ::testing::Contains(IsFinding("use_after_destroy")));
}

/// What the comment on an entry point in the headers says.
struct Specification {
  std::vector<std::string> parameters;
  std::map<std::string, ze_result_t> errors_when_null;
};

Specification specification_of(const std::string& headers, const std::string& name) {
  const std::size_t declaration = headers.find("\n" + name + "(\n");
  if (declaration == std::string::npos) return {};
  const std::size_t start = headers.rfind("////////", declaration);
  std::istringstream lines(headers.substr(start, headers.find("\n    );", declaration) - start));
  Specification found;
  ze_result_t error = ZE_RESULT_SUCCESS;
  for (std::string line; std::getline(lines, line);) {
    constexpr std::string_view kCondition = "///         + `nullptr == ";
    if (line.starts_with("///     - ")) {
      error = ZE_RESULT_SUCCESS;
      if (line.ends_with("INVALID_NULL_HANDLE")) error = ZE_RESULT_ERROR_INVALID_NULL_HANDLE;
      if (line.ends_with("INVALID_NULL_POINTER")) error = ZE_RESULT_ERROR_INVALID_NULL_POINTER;
    } else if (line.starts_with(kCondition) && error != ZE_RESULT_SUCCESS) {
      const std::string rest = line.substr(kCondition.size());
      found.errors_when_null[rest.substr(0, rest.find('`'))] = error;
    } else if (line.starts_with("    ") && std::isalpha(line[4])) {
      line.resize(line.find_last_not_of(", /", line.find("///")) + 1);
      found.parameters.push_back(line.substr(line.find_last_of(" *") + 1));
    }
  }
  return found;
}

TEST_F(BadArguments, EachNullThatTheSpecificationForbidsGetsItsError) {
  const std::string headers =
      contents_of(MOCKDRIVER_LEVEL_ZERO_INCLUDE_DIR "/level_zero/ze_api.h") +
      contents_of(MOCKDRIVER_LEVEL_ZERO_INCLUDE_DIR "/level_zero/zes_api.h");
  const std::map<std::string, ze_result_t> on_intel = {
      {"zeCommandListAppendWaitOnEvents phEvents", ZE_RESULT_SUCCESS},
      {"zeMemGetAllocProperties ptr", ZE_RESULT_SUCCESS},
      {"zeMemGetAddressRange ptr", ZE_RESULT_ERROR_ADDRESS_NOT_FOUND},
      {"zeMemFree ptr", ZE_RESULT_ERROR_INVALID_ARGUMENT},
      {"zeMemFreeExt ptr", ZE_RESULT_ERROR_INVALID_ARGUMENT}};
  std::size_t checked = 0;
  for (const Slot& slot : callable_slots(true)) {
    const auto [names, errors] = specification_of(headers, slot.name);
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (!errors.contains(names[i])) continue;
      Arguments arguments = harmless(slot);
      for (std::size_t j = 0; j < names.size(); ++j) {
        if (j == i || names[j] == "pNext") arguments.at(j) = nullptr;
      }
      // No valid handle is at hand for the graphs.
      if (i > 0 && slot.name.find("Graph") != std::string::npos) continue;
      const auto known = on_intel.find(slot.name + ' ' + names[i]);
      EXPECT_EQ(invoke(slot, arguments),
                known == on_intel.end() ? errors.at(names[i]) : known->second)
          << slot.name << ": " << names[i];
      ++checked;
    }
  }
  EXPECT_OK(NEWER(zeDeviceSynchronize)(device));
  RecordProperty("checked", static_cast<int>(checked));
  EXPECT_GT(checked, 300U);
  EXPECT_THAT(driver.take_findings(), Each(IsFinding("invalid_usage", "null")));
}

class Coverage : public Tables {
 protected:
  /// "zeGetFenceProcAddrTable" is "ze Fence".
  static std::string title_of(const Table& table) {
    std::string title = table.getter.substr(0, table.getter.find("ProcAddrTable"));
    return title.replace(title.find("Get"), 3, " ");
  }

  [[nodiscard]] std::string generate() const {
    std::string text = "Not implemented:\n\n";
    std::string untouched;
    std::string unfollowed;
    const auto add = [](std::string& list, const std::string& item) {
      list += (list.empty() ? "" : ", ") + item;
    };
    for (const Table& table : tables) {
      std::string missing;
      for (const Slot& slot : table.slots) {
        if (!is_implemented(slot)) add(missing, slot.member);
        const bool is_known = scenario::entry_info(slot.name).action != scenario::Action::kUnknown;
        if (!is_known && slot.name.starts_with("ze") && std::isupper(slot.name[2]))
          add(unfollowed, slot.name);
      }
      if (std::ranges::none_of(table.slots,
                               [&](const Slot& slot) { return is_implemented(slot); })) {
        add(untouched, title_of(table));
      } else if (!missing.empty()) {
        text += "- " + title_of(table) + ": " + missing + "\n";
      }
    }
    return text + "- All of " + untouched +
           "\n\nOf the core API, [`--real`](real-devices.md#unknown-functions) passes these on "
           "unchecked: " +
           unfollowed + ".\n";
  }
};

TEST_F(Coverage, TheTableInTheDocsIsCurrent) {
  const std::string path = MOCKDRIVER_SOURCE_DIR "/docs/reference/level-zero.md";
  std::string page = contents_of(path);
  const std::size_t start = page.find("Not implemented:");
  ASSERT_NE(start, std::string::npos);

  if (std::getenv("MOCKDRIVER_UPDATE_DOCS")) {
    std::ofstream(path) << page.replace(start, std::string::npos, generate());
  }
  EXPECT_EQ(page.substr(start), generate()) << "set MOCKDRIVER_UPDATE_DOCS=1 to rewrite it";
}

}  // namespace
}  // namespace mockdriver::level_zero_test
