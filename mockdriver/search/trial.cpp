#include "mockdriver/search/trial.h"

#include <fmt/core.h>

#include <algorithm>

namespace mockdriver::search {

bool Trial::shows(const std::string& key) const {
  return std::ranges::find(symptoms, key, &Symptom::key) != symptoms.end();
}

bool Trial::shows(Symptom::Type type) const {
  return std::ranges::find(symptoms, type, &Symptom::type) != symptoms.end();
}

const Symptom* Trial::failure() const {
  const auto best = std::ranges::min_element(symptoms, {}, [](const Symptom& symptom) {
    return std::pair(symptom.type, !symptom.expected);
  });
  return best == symptoms.end() ? nullptr : &*best;
}

Shard parse_shard(std::string_view text) {
  const std::size_t slash = text.find('/');
  if (slash != std::string_view::npos) {
    const std::uint64_t index = scenario::parse_count(text.substr(0, slash));
    const std::uint64_t count = scenario::parse_count(text.substr(slash + 1));
    if (index >= 1 && index <= count) return {index - 1, count};
  }
  throw scenario::InputError(
      fmt::format("{} is not a shard: write I/N, with I from 1 to N", scenario::cite(text)));
}

}  // namespace mockdriver::search
