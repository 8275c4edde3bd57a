// The mock driver against Intel's own. Every difference must be in the table of
// docs/design/intel-driver.md, and every entry of that table must still be one.

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>
#include <sstream>

#include "mockdriver/os/glob.h"
#include "mockdriver/scenario/spelling.h"
#include "tests/intel/intel_test.h"

namespace mockdriver::intel_test {
namespace {

using scenario::split;

struct Reply {
  std::string answer;
  bool is_mistake = false;
  int errors = 0;
  int warnings = 0;
};
using Replies = std::map<std::string, Reply>;

/// Of intel_ask.
Replies replies_in(const std::string& output) {
  Replies replies;
  for (const std::string& line : split(output, '\n')) {
    const std::vector<std::string> fields = split(line, '\t');
    if (fields.size() < 4) continue;
    replies[fields[0]] = {fields.size() > 4 ? fields[4] : "", fields[1] == "mistake",
                          std::stoi(fields[2]), std::stoi(fields[3])};
  }
  return replies;
}

std::set<std::string> words_of(const std::string& text) {
  std::istringstream stream(text);
  return {std::istream_iterator<std::string>(stream), {}};
}

bool agree(const std::string& name, const Reply& intel, const Reply& mock) {
  if (intel.answer == mock.answer) return true;
  if (intel.answer == "dies") return mock.errors != 0;
  // The mock driver need not offer all that the device has.
  if (name.find("set of ") == std::string::npos) return false;
  std::set<std::string> offered = words_of(mock.answer);
  // The capture mode has no PCI device.
  std::erase_if(offered, [](const auto& word) { return word.starts_with("cl_khr_pci_bus_info"); });
  return std::ranges::includes(words_of(intel.answer), offered);
}

class Comparison : public IntelTest {
 protected:
  /// Compares two drivers' replies, and notes which of the documented differences it met.
  void compare(const std::string& profile, const Replies& intel, const Replies& mock) {
    std::set<std::string> names;
    for (const Replies* replies : {&intel, &mock}) {
      for (const auto& [name, reply] : *replies) names.insert(name);
    }
    const auto reply_to = [](const std::string& name, const Replies& replies) {
      return replies.contains(name) ? replies.at(name) : Reply{"nothing"};
    };
    for (const std::string& name : names) {
      const Reply theirs = reply_to(name, intel);
      const Reply ours = reply_to(name, mock);
      if (agree(name, theirs, ours) || is_documented(name)) continue;
      ADD_FAILURE() << profile << ": " << name << "\n  Intel: " << theirs.answer
                    << "\n  mock:  " << ours.answer;
    }
  }

  void expect_all_met(const std::string& prefixes) {
    for (const auto& [glob, met] : documented_) {
      if (!words_of(prefixes).contains(glob.substr(0, glob.find(' ')))) continue;
      EXPECT_TRUE(met) << "'" << glob << "' is documented as a difference, and is none";
    }
  }

  /// Those of `clinfo --raw`, for the last device.
  static Replies clinfo_replies(const Ran& ran) {
    Replies replies;
    for (const std::string& line : split(ran.out, '\n')) {
      std::istringstream words(line.substr(std::min(line.find("CL_"), line.size())));
      std::string name;
      if (!(words >> name >> std::ws)) continue;
      const bool is_set =
          name.find("_EXTENSIONS") != std::string::npos || name.ends_with("_C_FEATURES");
      std::string& answer = replies[(is_set ? "clinfo set of " : "clinfo ") + name].answer;
      answer.clear();
      for (std::string word; words >> word;) answer += word + ' ';
    }
    return replies;
  }

  /// Each field and each aspect that `sycl-ls --verbose` prints, for all platforms and devices.
  static Replies sycl_replies(const Ran& ran) {
    Replies replies;
    std::string platform;
    for (const std::string& line : split(ran.out, '\n')) {
      if (line.starts_with("Platform [")) platform = line;
      const std::size_t colon = line.find(": ");
      if (!line.starts_with("    ") || colon == std::string::npos) continue;
      const std::string field = fmt::format("{}", fmt::join(words_of(line.substr(0, colon)), " "));
      const std::string value = line.substr(colon + 2);
      if (field == "Aspects") {
        for (const std::string& aspect : words_of(value))
          replies["aspect " + aspect].answer += platform;
      } else {
        replies[(line.starts_with("     ") ? "sycl-ls device " : "sycl-ls platform ") + field]
            .answer += value + "; ";
      }
    }
    return replies;
  }

 private:
  /// The globs are what stands in backticks in the first column of the page's tables.
  static std::map<std::string, bool> read_differences() {
    std::map<std::string, bool> globs;
    for (const std::string& line :
         split(os::read_file(MOCKDRIVER_SOURCE_DIR "/docs/design/intel-driver.md"), '\n')) {
      if (!line.starts_with("| `")) continue;
      const std::vector<std::string> parts = split(line.substr(0, line.find(" |")), '`');
      for (std::size_t i = 1; i < parts.size(); i += 2) globs[parts[i]] = false;
    }
    return globs;
  }

  bool is_documented(const std::string& name) {
    const auto found = std::ranges::find_if(
        documented_, [&](const auto& entry) { return os::glob_matches(entry.first, name); });
    return found != documented_.end() && (found->second = true);
  }

  std::map<std::string, bool> documented_ = read_differences();
};

TEST_F(Comparison, Questions) {
  for (const std::string profile : kProfiles) {
    Replies intel = replies_in(on_intel(profile, "intel_ask questions").out);
    Replies mock = replies_in(on_mock(profile, "intel_ask questions").out);
    ASSERT_GE(intel.size(), 600U);
    if (profile == "iris-xe") {
      const auto needs_copy_engine = [](const auto& entry) {
        return os::glob_matches("ze * a copy [lq]*", entry.first);
      };
      std::erase_if(intel, needs_copy_engine);
      std::erase_if(mock, needs_copy_engine);
    }
    compare(profile, intel, mock);
    for (const auto& [name, reply] : mock) {
      EXPECT_EQ(reply.is_mistake ? reply.errors + reply.warnings : reply.errors,
                reply.is_mistake ? 1 : 0)
          << profile << ": the findings of '" << name << "'";
    }
  }
  expect_all_met("ze cl");
}

TEST_F(Comparison, WhatOnlyAStrictProfileRefusesGetsAWarning) {
  const Replies strict = replies_in(on_mock("arc-a770", "intel_ask questions").out);
  std::size_t count = 0;
  for (const auto& [name, reply] : replies_in(sh("mockdriver run -- intel_ask questions").out)) {
    const std::string& refusal = strict.at(name).answer;
    const auto is_error = [](const std::string& word) {
      return word.find("_ERROR_") != std::string::npos || word.starts_with("CL_INVALID") ||
             word.ends_with("_FAILURE");
    };
    if (std::ranges::any_of(words_of(reply.answer), is_error) ||
        std::ranges::none_of(words_of(refusal), is_error) ||
        name.find("address of") != std::string::npos)
      continue;
    EXPECT_THAT(sh("mockdriver run -- intel_ask questions " + report::shell_word(name)),
                Gives(0, "not on the real device"))
        << name;
    ++count;
  }
  EXPECT_GE(count, 4U);
}

TEST_F(Comparison, RandomSequences) {
  const char* const asked = std::getenv("MOCKDRIVER_SEEDS");
  const std::size_t count = asked ? std::stoul(asked) : 3400;
  std::size_t first = 0;
  for (const std::string profile : {"arc-a770", "arc-b580", "max-1550"}) {
    const std::string command = fmt::format("intel_ask sequences {} {}", first, count);
    first += count;
    const Replies intel = replies_in(on_intel(profile, command).out);
    const Replies mock = replies_in(on_mock(profile, command).out);
    ASSERT_EQ(intel.size(), count);
    for (const auto& [name, reply] : intel) {
      const std::vector<std::string> theirs = split(reply.answer, ';');
      ASSERT_GT(theirs.size(), 3U) << profile << ": " << name << ": " << reply.answer;
      const std::vector<std::string> ours = split(mock.at(name).answer, ';');
      const auto [their_call, our_call] = std::ranges::mismatch(theirs, ours);
      ASSERT_TRUE(their_call == theirs.end())
          << profile << ": " << name << "\n  Intel: " << *their_call
          << "\n  mock:  " << (our_call == ours.end() ? "" : *our_call);
    }
  }
}

TEST_F(Comparison, HierarchyAndAffinityMask) {
  write("two.toml", "format = 1\nbase = 'max-1550-strict'\ndevices = 2");
  for (const char* hierarchy : {"", "FLAT", "COMPOSITE", "COMBINED"}) {
    for (const char* mask : {"", "0", "1", "3", "1,2", "2,1", "0.1", "0.0,0.1", "0.1,1", "7"}) {
      std::string setting;
      if (*hierarchy) setting += fmt::format("ZE_FLAT_DEVICE_HIERARCHY={} ", hierarchy);
      if (*mask) setting += fmt::format("ZE_AFFINITY_MASK={} ", mask);
      const std::string command = " intel_ask topology";
      Ran intel =
          sh(setting + "CreateMultipleRootDevices=2 $SOURCE/scripts/on-intel max-1550" + command);
      EXPECT_THAT(intel.out, HasSubstr("ze topology"));
      // With no device left, the capture mode ends the process.
      if (intel.out.ends_with("dies\n")) intel.out.replace(intel.out.size() - 5, 4, "no device");
      EXPECT_EQ(sh(setting + "mockdriver run --device two.toml --" + command).out, intel.out)
          << setting;
    }
  }
}

TEST_F(Comparison, Clinfo) {
  REQUIRE_TOOL("clinfo");
  for (const std::string profile : kProfiles) {
    const Replies intel = clinfo_replies(on_intel(profile, "clinfo --raw"));
    ASSERT_GE(intel.size(), 100U);
    compare(profile, intel, clinfo_replies(on_mock(profile, "clinfo --raw")));
  }
  expect_all_met("clinfo");
}

TEST_F(Comparison, SyclDevicesAndAspects) {
  const std::string command = MOCKDRIVER_SYCL_ROOT "/bin/sycl-ls --verbose";
  for (const std::string profile : kProfiles) {
    const Replies intel = sycl_replies(on_intel(profile, command, kWithSycl));
    ASSERT_GE(intel.size(), 40U);
    compare(profile, intel, sycl_replies(on_mock(profile, command, kWithSycl)));
  }
  expect_all_met("sycl-ls aspect");
}

}  // namespace
}  // namespace mockdriver::intel_test
