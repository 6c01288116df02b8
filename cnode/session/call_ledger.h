#pragma once

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <optional>
#include <string>

#include "monitor/event/event.h"

namespace mcn {

// Remembers calls by their tag. A reply through gen:reply/2 names its client and needs none of this; one that
// a server writes out as a send, or leaves to another process, is known for a reply only by its tag.
class CallLedger {
 public:
  struct Call {
    Slot slot = 0;
    uint64_t server = 0;  // tells a reused slot from the server's
    std::string client;
  };

  void open(Bytes call_tag, Call call);
  // Moves the call to those that were answered. Null if it is neither open nor answered of late.
  const Call* answer(Bytes call_tag);
  // The same, for the call that this server took: one that is passed on has the same tag at each.
  const Call* answer(Bytes call_tag, uint64_t server);

  // Call it after each open(). Now and then it forgets the calls whose server is gone.
  template <typename IsGone>
  void sweep(IsGone is_gone) {
    if (open_.size() < sweep_at_) return;
    open_.erase_if([&](const auto& entry) { return is_gone(entry.second); });
    sweep_at_ = std::max(kFirstSweep, 2 * open_.size());
  }

  // A reply from elsewhere can overtake the event of its call.
  void keep_early_reply(Bytes call_tag, Bytes fields);
  std::optional<std::string> take_early_reply(Bytes call_tag);

 private:
  // Forgets its oldest entries once it has between `kHalf` and twice as many.
  template <typename Value, size_t kHalf>
  class Recent {
   public:
    Value& insert(size_t key, Value value) {
      if (newer_.size() >= kHalf) {
        std::swap(older_, newer_);
        newer_.erase(newer_.begin(), newer_.end());
      }
      return newer_.insert_or_assign(key, std::move(value)).first->second;
    }
    Value* find(size_t key) {
      for (auto* half : {&newer_, &older_}) {
        if (half->empty()) continue;
        if (const auto entry = half->find(key); entry != half->end()) return &entry->second;
      }
      return nullptr;
    }
    std::optional<Value> take(size_t key) {
      for (auto* half : {&newer_, &older_}) {
        if (half->empty()) continue;
        if (auto entry = half->extract(key)) return std::move(entry.mapped());
      }
      return std::nullopt;
    }
    template <typename Test>
    void erase_if(Test test) {
      for (auto* half : {&newer_, &older_}) absl::erase_if(*half, test);
    }
    size_t size() const { return newer_.size() + older_.size(); }

   private:
    absl::flat_hash_map<size_t, Value> newer_;
    absl::flat_hash_map<size_t, Value> older_;
  };

  static constexpr size_t kFirstSweep = 1024;

  const Call* find(size_t key);
  const Call* close(size_t key);

  size_t sweep_at_ = kFirstSweep;
  Recent<Call, 100'000> open_;
  Recent<Call, 8192> answered_;
  Recent<std::string, 8192> early_;
};

}  // namespace mcn
