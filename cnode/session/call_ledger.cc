#include "cnode/session/call_ledger.h"

#include <absl/hash/hash.h>

namespace mcn {
namespace {

size_t key_of(Bytes call_tag) { return absl::Hash<Bytes>()(call_tag); }
size_t key_at_server(size_t key, uint64_t server) { return absl::HashOf(key, server); }

}  // namespace

const CallLedger::Call* CallLedger::find(size_t key) {
  const Call* call = open_.find(key);
  return call != nullptr ? call : answered_.find(key);
}

const CallLedger::Call* CallLedger::close(size_t key) {
  std::optional<Call> call = open_.take(key);
  if (!call) call = answered_.take(key);
  return call ? &answered_.insert(key, *std::move(call)) : nullptr;
}

void CallLedger::open(Bytes call_tag, Call call) {
  const size_t key = key_of(call_tag);
  if (const Call* rival = find(key); rival != nullptr && rival->server != call.server)
    open_.insert(key_at_server(key, rival->server), *rival);
  open_.insert(key, std::move(call));
}

const CallLedger::Call* CallLedger::answer(Bytes call_tag) { return close(key_of(call_tag)); }

const CallLedger::Call* CallLedger::answer(Bytes call_tag, uint64_t server) {
  const size_t key = key_of(call_tag);
  const Call* call = close(key);
  return call != nullptr && call->server == server ? call : close(key_at_server(key, server));
}

void CallLedger::keep_early_reply(Bytes call_tag, Bytes fields) {
  constexpr size_t kLargestKept = size_t{16} << 10U;
  if (fields.size() <= kLargestKept) early_.insert(key_of(call_tag), std::string(fields));
}

std::optional<std::string> CallLedger::take_early_reply(Bytes call_tag) {
  return early_.take(key_of(call_tag));
}

}  // namespace mcn
