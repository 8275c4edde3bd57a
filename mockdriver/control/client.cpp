// The library that programs link to reach the control API. They must not link the driver itself:
// it exports the same names as the loaders, and would take calls that are meant for them.

#include <cstdio>
#include <cstdlib>
#include <filesystem>

#include "mockdriver/control/control.h"
#include "mockdriver/os/library.h"

namespace {

using mockdriver::os::Library;

[[noreturn]] void give_up() {
  std::fprintf(stderr, "mockdriver: cannot load the driver: %s\n", Library::last_error().c_str());
  std::_Exit(125);
}

const Library& driver() {
  static const Library library(
      std::filesystem::absolute(mockdriver::os::export_of(&give_up).library)
          .replace_filename(MOCKDRIVER_FILE_NAME));
  return library;
}

template <auto kFunction>
auto in_driver(const char* name) {
  static const auto function = driver().find<decltype(kFunction)>(name);
  if (!function) give_up();
  return function;
}

}  // namespace

#define DRIVER(name) in_driver<&(name)>(#name)

const char* mockdriver_last_error() { return DRIVER(mockdriver_last_error)(); }
mockdriver_status mockdriver_install() { return DRIVER(mockdriver_install)(); }
mockdriver_status mockdriver_reset(const char* scenario) {
  return DRIVER(mockdriver_reset)(scenario);
}
mockdriver_status mockdriver_set_timing(const char* policy, uint64_t seed) {
  return DRIVER(mockdriver_set_timing)(policy, seed);
}
mockdriver_status mockdriver_take_turns() { return DRIVER(mockdriver_take_turns)(); }
mockdriver_status mockdriver_add_rules(const char* rules) {
  return DRIVER(mockdriver_add_rules)(rules);
}
mockdriver_status mockdriver_pending(const mockdriver_commands** list) {
  return DRIVER(mockdriver_pending)(list);
}
mockdriver_status mockdriver_command_of(const void* event, const mockdriver_commands** list) {
  return DRIVER(mockdriver_command_of)(event, list);
}
mockdriver_status mockdriver_command_by_id(uint64_t command, const mockdriver_commands** list) {
  return DRIVER(mockdriver_command_by_id)(command, list);
}
mockdriver_status mockdriver_event_is_complete(const void* event, int* complete) {
  return DRIVER(mockdriver_event_is_complete)(event, complete);
}
mockdriver_status mockdriver_complete(uint64_t command) {
  return DRIVER(mockdriver_complete)(command);
}
uint64_t mockdriver_complete_all() { return DRIVER(mockdriver_complete_all)(); }
void mockdriver_advance(uint64_t nanoseconds) { DRIVER(mockdriver_advance)(nanoseconds); }
uint64_t mockdriver_now() { return DRIVER(mockdriver_now)(); }
mockdriver_status mockdriver_happens_before(uint64_t earlier, uint64_t later, int* ordered) {
  return DRIVER(mockdriver_happens_before)(earlier, later, ordered);
}
mockdriver_status mockdriver_objects(const mockdriver_object_counts** list) {
  return DRIVER(mockdriver_objects)(list);
}
mockdriver_status mockdriver_live_objects(const char* kind, uint64_t* count) {
  return DRIVER(mockdriver_live_objects)(kind, count);
}
mockdriver_status mockdriver_call_count(const char* call, uint64_t* count) {
  return DRIVER(mockdriver_call_count)(call, count);
}
void mockdriver_declare_flag(const volatile void* flag, size_t size) {
  DRIVER(mockdriver_declare_flag)(flag, size);
}
void mockdriver_mark_round() { DRIVER(mockdriver_mark_round)(); }
void mockdriver_wind_down() { DRIVER(mockdriver_wind_down)(); }
mockdriver_status mockdriver_name_test(const char* name) {
  return DRIVER(mockdriver_name_test)(name);
}
mockdriver_status mockdriver_findings(unsigned flags, const mockdriver_finding_list** list) {
  return DRIVER(mockdriver_findings)(flags, list);
}
void mockdriver_free(const void* list) { DRIVER(mockdriver_free)(list); }
mockdriver_status mockdriver_intercept(const char* call, mockdriver_function function,
                                       void* context) {
  return DRIVER(mockdriver_intercept)(call, function, context);
}
