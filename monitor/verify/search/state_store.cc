#include "monitor/verify/search/state_store.h"

#include <absl/hash/hash.h>

namespace mcn::verify {
namespace {

constexpr size_t kStateBlockBytes = size_t{1} << 20U;

uint32_t hash_of(Bytes state) { return static_cast<uint32_t>(absl::Hash<Bytes>()(state)); }

}  // namespace

size_t StateStore::probe(Bytes state, uint32_t hash) const {
  for (size_t index = hash;; ++index) {
    index &= slots_.size() - 1;
    const Slot& slot = slots_[index];
    if (slot.number == kNoState || (slot.hash == hash && at(slot.number) == state)) return index;
  }
}

StateNumber StateStore::find(Bytes state) const { return slots_[probe(state, hash_of(state))].number; }

StateNumber StateStore::insert(Bytes state, StateNumber parent) {
  if (4 * size() >= 3 * slots_.size()) grow();
  const uint32_t hash = hash_of(state);
  Slot& slot = slots_[probe(state, hash)];
  if (slot.number != kNoState) return slot.number;
  slot = {hash, static_cast<StateNumber>(size())};
  const size_t needed = sizeof(Header) + state.size();
  if (blocks_.empty() || blocks_.back().size() + needed > blocks_.back().capacity())
    blocks_.emplace_back().reserve(std::max(kStateBlockBytes, needed));
  std::vector<char>& block = blocks_.back();
  const auto head =
      std::bit_cast<std::array<char, sizeof(Header)>>(Header{static_cast<uint32_t>(state.size()), parent});
  records_.push_back(block.data() + block.size());
  block.insert(block.end(), head.begin(), head.end());
  block.insert(block.end(), state.begin(), state.end());
  return slot.number;
}

void StateStore::grow() {
  std::vector<Slot> larger(2 * slots_.size());
  for (const Slot& slot : slots_) {
    if (slot.number == kNoState) continue;
    size_t index = slot.hash & (larger.size() - 1);
    while (larger[index].number != kNoState) index = (index + 1) & (larger.size() - 1);
    larger[index] = slot;
  }
  slots_ = std::move(larger);
}

size_t StateStore::bytes() const {
  return blocks_.size() * kStateBlockBytes + slots_.size() * sizeof(Slot) + size() * sizeof(const char*);
}

StateStore::Header StateStore::header(StateNumber number) const {
  Header head = {};
  std::memcpy(&head, records_[number], sizeof head);
  return head;
}

Bytes StateStore::at(StateNumber number) const {
  return {records_[number] + sizeof(Header), header(number).size};
}

StateNumber StateStore::parent(StateNumber number) const { return header(number).parent; }

}  // namespace mcn::verify
