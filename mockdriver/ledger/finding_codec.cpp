#include "mockdriver/ledger/finding_codec.h"

#include <cstring>

namespace mockdriver::ledger {
namespace {

struct Encoder {
  void put(Number number) { bytes.append(reinterpret_cast<const char*>(&number), sizeof number); }
  void put(const Text& text) {
    put(text.size());
    bytes += text;
  }
  void put(const Entry& entry) {
    put(entry.name);
    put(entry.identifies ? 1U : 0U);
    put(entry.value.index());
    std::visit([&](const auto& value) { put(value); }, entry.value);
  }
  void put(const Party& party) {
    put(static_cast<Number>(party.part));
    put(static_cast<Number>(party.stack));
    put(party.fields.entries());
  }
  template <typename T>
  void put(const std::vector<T>& items) {
    put(items.size());
    for (const T& item : items) put(item);
  }

  std::string bytes;
};

struct Decoder {
  /// One that is above `most` is damage, and reads as 0.
  Number number(Number most = UINT64_MAX) {
    Number value = 0;
    damaged = damaged || bytes.size() < sizeof value;
    if (damaged) return 0;
    std::memcpy(&value, bytes.data(), sizeof value);
    bytes.remove_prefix(sizeof value);
    damaged = value > most;
    return damaged ? 0 : value;
  }
  Number length() { return number(bytes.size() - sizeof(Number)); }

  Text text() {
    const Number size = length();
    Text text(bytes.substr(0, size));
    bytes.remove_prefix(size);
    return text;
  }

  Fields fields() {
    Fields fields;
    for (Number left = length(); left > 0 && !damaged; --left) {
      Entry entry{text(), number(1) != 0};
      const Number type = number(2);
      if (type == 0) entry.value = number();
      if (type == 1) entry.value = text();
      if (type == 2) {
        for (Text& item : entry.value.emplace<Texts>(length())) item = text();
      }
      fields.set(std::move(entry));
    }
    return fields;
  }

  std::string_view bytes;
  bool damaged = false;
};

}  // namespace

std::string encode(const Finding& finding) {
  Encoder out;
  out.put(finding.object);
  out.put(finding.call);
  out.put(finding.test);
  out.put(finding.check);
  out.put(finding.cascade);
  out.put(finding.fields.entries());
  out.put(finding.parties);
  return std::move(out.bytes);
}

std::optional<Finding> decode(std::string_view bytes) {
  Decoder in{bytes};
  Finding finding;
  finding.object = in.text();
  finding.call = in.text();
  finding.test = in.text();
  finding.check = static_cast<std::uint32_t>(in.number());
  finding.cascade = static_cast<std::uint32_t>(in.number());
  finding.fields = in.fields();
  for (Number left = in.length(); left > 0 && !in.damaged; --left) {
    finding.parties.push_back({static_cast<Part>(in.number(kPartNames.size() - 1)),
                               static_cast<StackId>(in.number()), in.fields()});
  }
  if (in.damaged) return std::nullopt;
  return finding;
}

}  // namespace mockdriver::ledger
