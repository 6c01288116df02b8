#include "cnode/recording/reader.h"

#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <zstd.h>

#include "monitor/term/validate.h"

namespace mcn {
namespace {

// The engine allocates by slot. Events that were put in order can use slots a little out of turn.
constexpr uint64_t kMostSlotsAhead = uint64_t{1} << 17U;
constexpr uint64_t kLatestTime = uint64_t{1} << 60U;
constexpr size_t kMostRecordedNodes = 10'000;

// The one term that `body` is, or Term::error().
Term whole_term(Bytes body) {
  const char* end = body.data() + body.size();
  return validate(body.data(), end) == end ? read(body.data()) : Term::error();
}

}  // namespace

void RecordingReader::push(Bytes piece) {
  pending_.append(piece.data(), piece.size());
  size_t used = 0;
  for (size_t taken = 1; taken > 0 && state_ <= State::kBlocks; used += taken) {
    const Bytes rest = Bytes(pending_).substr(used);
    taken = state_ == State::kHeader ? take_header(rest) : take_block(rest);
  }
  whole_bytes_ += used;
  pending_.erase(0, used);
  // Two recordings joined into one file must not pass for the first alone.
  if (state_ == State::kEnded && !pending_.empty()) state_ = State::kDamaged;
}

size_t RecordingReader::take_header(Bytes input) {
  if (input.size() <= kRecordingMagic.size()) return 0;
  const uint8_t version = load8(&input[kRecordingMagic.size()]);
  if (!absl::StartsWith(input, kRecordingMagic)) {
    refusal_ = "it is neither a text trace nor a recording";
  } else if (version != kRecordingVersion) {
    refusal_ = absl::StrCat("it is a recording of version ", version,
                            ", and this monitor_cnode reads version ", kRecordingVersion);
  }
  state_ = refusal_.empty() ? State::kBlocks : State::kRefused;
  return kRecordingMagic.size() + 1;
}

size_t RecordingReader::take_block(Bytes input) {
  const auto damaged = [this] {
    state_ = State::kDamaged;
    return size_t{0};
  };
  if (input.size() < 4) return 0;
  const size_t size = load32(input.data());
  if (size > kMostBlockBytes) return damaged();
  if (input.size() - 4 < size) return 0;
  // zstd's error values are huge too.
  const uint64_t plain_size = ZSTD_getFrameContentSize(input.data() + 4, size);
  if (plain_size > kMostBlockBytes) return damaged();
  block_.resize(plain_size);
  if (ZSTD_decompress(block_.data(), block_.size(), input.data() + 4, size) != plain_size) return damaged();
  for (Bytes rest = block_; !rest.empty();) {
    if (rest.size() < kEntryHeadBytes || state_ == State::kEnded) return damaged();
    const size_t body_size = load32(&rest[5]);
    const Bytes body = rest.substr(kEntryHeadBytes, body_size);
    if (body.size() != body_size || !take_entry(load8(rest.data()), load32(&rest[1]), body)) return damaged();
    rest.remove_prefix(kEntryHeadBytes + body_size);
  }
  return 4 + size;
}

bool RecordingReader::take_entry(uint8_t type, size_t node, Bytes body) {
  const auto entry = static_cast<EntryType>(type);
  if (entry == EntryType::kNode && node == nodes_.size() && node < kMostRecordedNodes) nodes_.emplace_back();
  if (node >= nodes_.size()) return false;
  if (type < kEventKinds) return take_event(static_cast<EventKind>(type), node, body);
  switch (entry) {
    case EntryType::kNode:
      listener_.on_node(node, std::string(body));
      return true;
    case EntryType::kHolds:
      return take_coverage(node, whole_term(body));
    case EntryType::kUnwatched: {
      const Term gap = whole_term(body);
      if (!gap.is_tuple(2) || !gap.element(0).is_binary() || !gap.element(1).is_binary()) return false;
      listener_.on_unwatched(gap.element(0).binary_bytes(), gap.element(1).binary_bytes());
      return true;
    }
    case EntryType::kEnd:
      state_ = State::kEnded;
      return true;
  }
  return false;
}

bool RecordingReader::take_coverage(size_t node, Term lines) {
  Coverage held;
  for (; lines.is_cons() && lines.head().is_binary(); lines = lines.tail())
    held.emplace(lines.head().binary_bytes());
  if (!lines.is(Kind::kNil)) return false;
  listener_.on_coverage(node, held);
  return true;
}

bool RecordingReader::take_event(EventKind kind, size_t node, Bytes body) {
  if (body.size() < kEventHeadBytes || load64(&body[12]) > kLatestTime) return false;
  Event event = {kind, load32(body.data()), load64(&body[4]), static_cast<Time>(load64(&body[12])),
                 Term::nil()};
  Progress& progress = nodes_[node];
  if (event.number <= progress.number || event.time < progress.time ||
      event.slot > progress.introduced + kMostSlotsAhead) {
    return false;
  }
  progress = {event.number, event.time, progress.introduced + (introduces_process(kind) ? 1 : 0)};
  const char* at = body.data() + kEventHeadBytes;
  const char* const end = body.data() + body.size();
  if (has_subject(kind)) {
    if (validate(at, end) == nullptr) return false;
    event.subject = take(at);
    if (!event.subject.is(Kind::kPid)) return false;
  }
  event.wire = {at, static_cast<size_t>(end - at)};
  for (size_t i = 0; i < field_count(kind) && at != nullptr; ++i) at = validate(at, end);
  if (at != end || !read_fields(event)) return false;
  listener_.on_event(node, event);
  return true;
}

}  // namespace mcn
