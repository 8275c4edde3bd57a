// Makes a second copy of the driver behave as another vendor's would: it sees none of the variables
// that are meant for the first, and reads SECOND_MOCKDRIVER_* in their place.

#include <string>
#include <string_view>

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's --wrap gives these names.
extern "C" char* __real_getenv(const char* name);

extern "C" char* __wrap_getenv(const char* name) {
  const std::string_view asked = name;
  if (!asked.starts_with("MOCKDRIVER_") || asked == "MOCKDRIVER_CACHE_DIR") {
    return __real_getenv(name);
  }
  return __real_getenv(("SECOND_" + std::string(asked)).c_str());
}
// NOLINTEND(bugprone-reserved-identifier)

// A table of a specification that is yet to come.
extern "C" [[gnu::visibility("default")]] int zeGetFutureProcAddrTable(
    int /*version*/, int (**table)(int, int, int, int, int, int, int)) {
  table[2] = [](int first, int, int, int, int, int, int last) { return 10 * first + last; };
  return 0;
}
