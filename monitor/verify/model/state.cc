// Processes are sorted by a colour that sums up what they are and who mentions them where, and references are
// numbered as they come. Any renaming is sound; where colours tie, a state may be stored more than once.
#include "monitor/verify/model/state.h"

#include <bit>

namespace mcn::verify {
namespace {

constexpr size_t kMostBytesForItem = 96;

uint64_t mix(uint64_t a, uint64_t b) {
  const uint64_t product = (std::rotl(a, 23) + b + 1) * 0x9E3779B97F4A7C15U;
  return product ^ (product >> 29U);
}

uint64_t flags_of(const Process& process) {
  return static_cast<uint64_t>(process.status) + (process.traps_exits ? 4 : 0) + (process.watched ? 8 : 0) +
         (process.mortal ? 16 : 0) + (process.busy ? 32 : 0) + (uint64_t{process.name} << 6U);
}

uint64_t flags_of(const Monitor& monitor) {
  return (monitor.is_alias ? 1U : 0U) + (monitor.is_call ? 2U : 0U) + (uint64_t{monitor.name} << 2U);
}

class Unpacker {
 public:
  Unpacker(Bytes packed, const Values& values) : at_(packed.data()), values_(values) {}

  Name name() { return load8(at_++); }
  uint64_t number() {
    uint64_t result = 0;
    for (unsigned shift = 0;; shift += 7) {
      const uint8_t byte = load8(at_++);
      result |= uint64_t{byte & 0x7FU} << shift;
      if (byte < 0x80) return result;
    }
  }
  Value value() {
    Value result = {static_cast<ShapeId>(number())};
    result.count = values_.name_count(result.shape);
    for (size_t i = 0; i < result.count; ++i) result.names[i] = name();
    return result;
  }

 private:
  const char* at_;
  const Values& values_;
};

}  // namespace

void Packer::order_processes(const World& world) {
  const size_t count = world.processes.size();
  std::array<uint64_t, kFirstRef> own;
  std::array<uint64_t, kFirstRef> seen;
  std::array<uint64_t, kFirstRef> queued;
  for (size_t p = 0; p < count; ++p) {
    own[p] = mix(world.processes[p].local.shape, flags_of(world.processes[p]));
    seen[p] = queued[p] = 0;
  }
  for (const auto& [receiver, value] : world.messages) own[receiver] = mix(own[receiver], value.shape);
  uint64_t mentioned = 0;
  const auto mention = [&](Name name, uint64_t where) {
    if (name >= kFirstRef) return;
    seen[name] += where;
    mentioned |= bit(name);
  };
  const auto mention_all = [&](const Value& value, uint64_t where) {
    for (size_t i = 0; i < value.count; ++i) mention(value.names[i], mix(where, i));
  };
  for (Name p = 0; p < count; ++p) {
    mention_all(world.processes[p].local, own[p]);
    for (uint64_t links = world.processes[p].links; links != 0; links &= links - 1) {
      const auto other = static_cast<Name>(std::countr_zero(links));
      mention(other, mix(1, own[p]));
      mention(p, mix(2, own[other]));
    }
  }
  for (const auto& [receiver, value] : world.messages)
    mention_all(value, mix(own[receiver], ++queued[receiver] << 8U));
  for (const Monitor& monitor : world.monitors) {
    mention(monitor.watcher, mix(3, own[monitor.target]));
    mention(monitor.target, mix(4, own[monitor.watcher]));
  }
  for (const auto& [kind, owner, value] : world.facts) {
    mention(owner, mix(5, value.shape));
    mention_all(value, mix(value.shape, owner == kNobody ? 0 : own[owner]));
  }
  order_.clear();
  for (Name p = 0; p < count; ++p) {
    if (world.processes[p].status != Process::Status::kGone || (mentioned & bit(p)) != 0)
      order_.emplace_back(own[p] + seen[p], p);
  }
  if (!values_.ordered()) std::ranges::sort(order_);
  for (size_t i = 0; i < order_.size(); ++i) renaming_[order_[i].second] = static_cast<Name>(i);
}

void Packer::order_refs(const World& world) {
  std::array<bool, kNobody> mentioned = {};
  const auto mention_all = [&](const Value& value) {
    for (const Name name : value.used()) mentioned[name] = true;
  };
  for (const Process& process : world.processes) mention_all(process.local);
  for (const Message& message : world.messages) mention_all(message.value);
  for (const Fact& fact : world.facts) mention_all(fact.value);
  for (const Monitor& monitor : world.monitors) mentioned[monitor.ref] = true;
  for (Name ref = kFirstRef; ref < world.next_ref; ++ref) {
    if (mentioned[ref]) renaming_[ref] = next_ref_++;
  }
}

uint64_t Packer::rank(const Value& value) const {
  uint64_t result = value.shape;
  for (const Name name : value.used()) result = mix(result, renaming_[name]);
  return result;
}

void Packer::put_number(uint64_t number) {
  for (; number >= 0x80; number >>= 7U) *at_++ = static_cast<char>(number | 0x80U);
  *at_++ = static_cast<char>(number);
}

void Packer::put_renamed(Name name) {
  if (renaming_[name] == kNobody && name != kNobody) renaming_[name] = next_ref_++;
  *at_++ = static_cast<char>(renaming_[name]);
}

void Packer::put_value(const Value& value) {
  put_number(value.shape);
  for (const Name name : value.used()) put_renamed(name);
}

Bytes Packer::pack(const World& world) {
  renaming_.fill(kNobody);
  next_ref_ = kFirstRef;
  order_processes(world);
  if (values_.ordered()) order_refs(world);
  out_.clear();
  at_ = out_.extend(kMostBytesForItem *
                    (1 + order_.size() + world.messages.size() + world.monitors.size() + world.facts.size()));
  put_number((uint64_t{world.crashes} << 2U) + (world.started ? 2 : 0) + (world.tracking ? 1 : 0));
  put_number(order_.size());
  for (const auto& [colour, p] : order_) {
    const Process& process = world.processes[p];
    uint64_t links = 0;
    for (uint64_t old = process.links; old != 0; old &= old - 1)
      links |= bit(renaming_[static_cast<size_t>(std::countr_zero(old))]);
    put_number(flags_of(process));
    put_number(links);
    put_value(process.local);
  }
  const auto put_sorted = [&](const auto& items, auto rank_of, auto put) {
    order_.clear();
    for (size_t i = 0; i < items.size(); ++i) order_.emplace_back(rank_of(items[i]), i);
    std::ranges::sort(order_);
    put_number(items.size());
    for (const auto& [item_rank, i] : order_) put(items[i]);
  };
  put_sorted(
      world.messages, [&](const Message& message) { return renaming_[message.receiver]; },
      [&](const Message& message) {
        put_renamed(message.receiver);
        put_value(message.value);
      });
  put_sorted(
      world.facts, [&](const Fact& fact) { return mix(rank(fact.value), renaming_[fact.owner]); },
      [&](const Fact& fact) {
        put_number(static_cast<uint64_t>(fact.kind));
        put_renamed(fact.owner);
        put_value(fact.value);
      });
  put_sorted(
      world.monitors,
      [&](const Monitor& monitor) {
        return mix(mix(flags_of(monitor), renaming_[monitor.watcher]),
                   renaming_[monitor.target] + (uint64_t{renaming_[monitor.ref]} << 8U));
      },
      [&](const Monitor& monitor) {
        put_number(flags_of(monitor));
        for (const Name name : {monitor.watcher, monitor.target, monitor.ref}) put_renamed(name);
      });
  *at_++ = static_cast<char>(next_ref_);
  return {out_.data(), static_cast<size_t>(at_ - out_.data())};
}

void Packer::unpack(Bytes packed, World& world) const {
  Unpacker in(packed, values_);
  const uint64_t head = in.number();
  world.crashes = static_cast<uint32_t>(head >> 2U);
  world.started = (head & 2U) != 0;
  world.tracking = (head & 1U) != 0;
  world.processes.resize(in.number());
  for (Process& process : world.processes) {
    const uint64_t flags = in.number();
    process.status = static_cast<Process::Status>(flags & 3U);
    process.traps_exits = (flags & 4U) != 0;
    process.watched = (flags & 8U) != 0;
    process.mortal = (flags & 16U) != 0;
    process.busy = (flags & 32U) != 0;
    process.name = static_cast<ShapeId>(flags >> 6U);
    process.links = in.number();
    process.local = in.value();
  }
  world.messages.resize(in.number());
  for (Message& message : world.messages) message = {in.name(), in.value()};
  world.facts.resize(in.number());
  for (Fact& fact : world.facts) fact = {static_cast<Fact::Kind>(in.number()), in.name(), in.value()};
  world.monitors.resize(in.number());
  for (Monitor& monitor : world.monitors) {
    const uint64_t flags = in.number();
    monitor = {in.name(),         in.name(),         in.name(),
               (flags & 1U) != 0, (flags & 2U) != 0, static_cast<ShapeId>(flags >> 2U)};
  }
  world.next_ref = in.name();
}

}  // namespace mcn::verify
