#include "cnode/session/call_ledger.h"

#include <absl/hash/hash.h>

namespace mcn {
namespace {

size_t key_of(Bytes call_tag) { return absl::Hash<Bytes>()(call_tag); }

}  // namespace

void CallLedger::open(Bytes call_tag, Call call) { open_.insert(key_of(call_tag), std::move(call)); }

const CallLedger::Call* CallLedger::answer(Bytes call_tag) {
  const size_t key = key_of(call_tag);
  std::optional<Call> call = open_.take(key);
  if (!call) call = answered_.take(key);
  return call ? &answered_.insert(key, *std::move(call)) : nullptr;
}

void CallLedger::keep_early_reply(Bytes call_tag, Bytes fields) {
  constexpr size_t kLargestKept = size_t{16} << 10U;
  if (fields.size() <= kLargestKept) early_.insert(key_of(call_tag), std::string(fields));
}

std::optional<std::string> CallLedger::take_early_reply(Bytes call_tag) {
  return early_.take(key_of(call_tag));
}

}  // namespace mcn
