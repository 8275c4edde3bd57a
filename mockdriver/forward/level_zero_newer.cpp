#include "mockdriver/forward/level_zero_newer.h"

#include <fmt/core.h>

#include <array>
#include <mutex>
#include <string>
#include <utility>

#include "mockdriver/forward/level_zero.h"
#include "mockdriver/forward/unknown.h"
#include "mockdriver/os/glob.h"
#include "mockdriver/os/import_hooks.h"
#include "mockdriver/os/library.h"
#include "mockdriver/probe/devices.h"

namespace mockdriver::forward {
namespace {

constexpr std::size_t kMostNewerTables = 64;
/// A loader looks for its tables from one thread.
constinit std::array<const std::string*, kMostNewerTables> newer_getters{};

template <std::size_t kIndex>
ze_result_t get_newer_table(ze_api_version_t version, AnyFunction* table) {
  const char* const getter = newer_getters[kIndex]->c_str();
  const ze_result_t result =
      probe::get_table(real_library(), getter, version, static_cast<void*>(table));
  if (result == ZE_RESULT_SUCCESS) pass_newer_slots(getter, version, table, 0);
  return result;
}

template <std::size_t... kIndex>
void* newer_getter(const char* name, void* real, std::index_sequence<kIndex...> /*all*/) {
  static constexpr std::array kGetters = {&get_newer_table<kIndex>...};
  for (std::size_t index = 0; index < kGetters.size(); ++index) {
    const std::string*& getter = newer_getters.at(index);
    if (!getter) getter = new std::string(name);
    if (*getter == name) return reinterpret_cast<void*>(kGetters.at(index));
  }
  return real;
}

void* (*next_dlsym)(void*, const char*) = nullptr;

void* find_for_loader(void* library, const char* name) {
  void* const found = next_dlsym(library, name);
  if (found || !os::glob_matches("ze*ProcAddrTable", name)) return found;
  // No other Level Zero driver is a layer of OpenCL too.
  const bool asks_us = next_dlsym(library, "clInitLayer") != nullptr;
  void* const real = asks_us ? real_library().find<void*>(name) : nullptr;
  return real ? newer_getter(name, real, std::make_index_sequence<kMostNewerTables>()) : nullptr;
}

std::string name_of_slot(const char* getter, std::size_t slot, AnyFunction function) {
  const std::string name = os::export_of(function).name;
  return name.empty() ? fmt::format("slot {} of {}", slot, getter) : name;
}

}  // namespace

void pass_newer_slots(const char* getter, ze_api_version_t version, AnyFunction* table,
                      std::size_t known) {
  // The loader's table is only known to reach as far as the driver writes.
  probe::RoomyTable written{};
  probe::get_table(real_library(), getter, version, &written);
  for (std::size_t slot = known; slot < written.size(); ++slot) {
    const AnyFunction real = written.at(slot);
    if (real) table[slot] = stand_in_for(name_of_slot(getter, slot, real), real);
  }
}

void offer_newer_tables() {
  static std::once_flag once;
  std::call_once(once, [] {
    os::ImportHooks({{"dlsym", find_for_loader, next_dlsym}}, [](std::string_view module) {
      return module.find("libze_loader") != std::string_view::npos;
    }).install();
  });
}

}  // namespace mockdriver::forward
