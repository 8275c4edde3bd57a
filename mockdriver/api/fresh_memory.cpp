#include "mockdriver/api/fresh_memory.h"

#include "mockdriver/api/object.h"

namespace mockdriver::api {
namespace {

const Object* owner_of(const core::Memory& memory, core::Address address) {
  const core::Memory::Block* const block = memory.find_given(address);
  return block ? static_cast<const Object*>(block->owner) : nullptr;
}

}  // namespace

void FreshMemory::copy(core::Address to, core::Range from) {
  std::shared_ptr<const ledger::Party> origin;
  if (bytes.copy(to, from)) {
    origin = copied_from_.at(from.begin);
    const Object* const source = owner_of(memory_, from.begin);
    if (!origin && source) origin = std::make_shared<const ledger::Party>(source->creation());
  }
  copied_from_.set({to, to + from.size()}, origin);
}

void FreshMemory::explain(core::Address address, ledger::Finding& finding) const {
  if (const std::shared_ptr<const ledger::Party>& origin = copied_from_.at(address)) {
    finding.fields.set(ledger::field::kObject(origin->fields[ledger::field::kObject]));
    finding.parties.push_back(*origin);
  }
  if (const Object* const owner = owner_of(memory_, address)) {
    finding.object = owner->kind().name;
    finding.parties.push_back(owner->creation());
  }
}

}  // namespace mockdriver::api
