#include "cnode/session/protocol.h"

#include "monitor/term/validate.h"

namespace mcn {
namespace {

constexpr uint64_t kMostSlots = uint64_t{1} << 27U;

// How many fields each kind has; -1 for a kind that is never sent.
constexpr std::array<int16_t, kRecordKinds> kRecordFields = {
    4, 7, 1, 2, 1, 3, 3, 3, 1, 1, 0, 7, 0, -1, 1, 0, 1, 1, 0, 1, 0, 1, 0, 4, 0, 0, 1, -1, 0, 0, -1, 3};

// Finds the end of terms that are too deep to use, so that the rest of their batch is not lost.
const char* pass_over(const char* at, const char* end, size_t count) {
  for (; count > 0 && at != nullptr; --count) {
    const uint8_t first = end - at > 5 ? load8(at) : 0;
    if (first == tag::kSmallTuple) {
      count += load8(at + 1);
      at += 2;
    } else if (first == tag::kLargeTuple || first == tag::kList || first == tag::kMap) {
      count += size_t{load32(at + 1)} * (first == tag::kMap ? 2 : 1) + (first == tag::kList ? 1 : 0);
      at += 5;
    } else {
      at = validate(at, end);
    }
  }
  return at;
}

// -1 unless a natural number is there.
[[gnu::noinline]] std::pair<int64_t, const char*> read_wide_natural(const char* at, const char* end) {
  const char* after = validate(at, end);
  if (after == nullptr) return {-1, at};
  return {read(at).is(Kind::kInt) ? read(at).as_int() : -1, after};
}

[[gnu::always_inline]] inline int64_t take_natural(const char*& at, const char* end) {
  if (end - at >= 2 && load8(at) == tag::kByte) return load8((at += 2) - 1);
  if (end - at >= 5 && load8(at) == tag::kInt) return static_cast<int32_t>(load32((at += 5) - 4));
  const auto [value, after] = read_wide_natural(at, end);
  at = after;
  return value;
}

// Leaves `at` at the fields.
[[gnu::always_inline]] inline bool take_head(const char*& at, const char* end, Record& record) {
  if (end - at < 4 || load8(at) != tag::kSmallTuple) return false;
  const int arity = load8(at + 1);
  at += 2;
  const auto head = static_cast<uint64_t>(take_natural(at, end));
  record.kind = static_cast<RecordKind>(head % kRecordKinds);
  record.slot = static_cast<Slot>(head / kRecordKinds);
  return head < kMostSlots * kRecordKinds && arity == kRecordFields[head % kRecordKinds] + 1 && arity > 0;
}

const char* take_record(const char* at, const char* end, Record& record) {
  if (!take_head(at, end, record)) return nullptr;
  if (record.kind == RecordKind::kStamped) {
    record.order = take_natural(at, end);
    // Another scheduler's clock may be read a moment before the first stamp's.
    record.time = std::max<Time>(take_natural(at, end), 0);
    if (record.order < 0 || !take_head(at, end, record) || record.kind == RecordKind::kStamped)
      return nullptr;
  }
  const auto fields = static_cast<size_t>(kRecordFields[static_cast<size_t>(record.kind)]);
  const char* after = validate_sequence(at, end, fields);
  if (after == nullptr) [[unlikely]] {
    record.lost_kind = std::exchange(record.kind, RecordKind::kUndecodable);
    // Without its first event, a process is not even known.
    const bool skippable =
        record.lost_kind != RecordKind::kInit && record.lost_kind != RecordKind::kDelegated;
    return skippable ? pass_over(at, end, fields) : nullptr;
  }
  record.fields = {at, static_cast<size_t>(after - at)};
  if (record.kind == RecordKind::kOversized) record.lost_kind = static_cast<RecordKind>(read(at).as_int());
  return after;
}

}  // namespace

bool split_batch(Bytes batch, std::vector<Record>& records) {
  records.clear();
  if (batch.size() < 7 || load8(batch.data()) != tag::kVersion || load8(batch.data() + 1) != tag::kList)
    return false;
  const char* at = batch.data() + 6;
  const char* const end = batch.data() + batch.size();
  for (size_t count = load32(batch.data() + 2); count > 0; --count) {
    at = take_record(at, end, records.emplace_back());
    if (at == nullptr) {
      records.pop_back();
      return false;
    }
  }
  return true;
}

}  // namespace mcn
