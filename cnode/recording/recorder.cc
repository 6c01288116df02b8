#include "cnode/recording/recorder.h"

#include <absl/strings/str_cat.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#include <system_error>

#include "cnode/link/message.h"
#include "cnode/recording/coverage.h"
#include "monitor/report/describe.h"
#include "monitor/term/utf8.h"

namespace mcn {
namespace {

constexpr size_t kBlockBytes = size_t{256} << 10U;
// With the largest event on top, this still fits in one block.
constexpr size_t kMostUnwritten = kMostBlockBytes / 4;

BackgroundWriter::Encoder block_encoder() {
  const std::shared_ptr<ZSTD_CCtx> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, 1);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
  return [context](Bytes entries) {
    const size_t room = ZSTD_compressBound(entries.size());
    Buffer block;
    block.put32(0);
    const size_t size =
        ZSTD_compress2(context.get(), block.extend(room), room, entries.data(), entries.size());
    // With room for any result, only a lack of memory makes it fail.
    if (ZSTD_isError(size) != 0) throw std::bad_alloc();
    block.patch32(0, size);
    return std::string(block.data(), 4 + size);
  };
}

}  // namespace

absl::StatusOr<std::unique_ptr<Recorder>> Recorder::create(const std::string& path, Reporter& reporter) {
  const auto failure = [&] {
    return absl::InvalidArgumentError(absl::StrCat("cannot record to ", path, ": ",
                                                   errno == EEXIST
                                                       ? "it exists, and a recording never overwrites"
                                                       : std::generic_category().message(errno)));
  };
  const int descriptor = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (descriptor < 0) return failure();
  auto recorder = std::make_unique<Recorder>(path, descriptor, reporter);
  const std::string header = std::string(kRecordingMagic) + static_cast<char>(kRecordingVersion);
  if (write(descriptor, header.data(), header.size()) != std::ssize(header)) return failure();
  return recorder;
}

Recorder::Recorder(std::string path, int descriptor, Reporter& reporter)
    : path_(std::move(path)),
      descriptor_(descriptor),
      reporter_(reporter),
      writer_(std::make_unique<BackgroundWriter>(descriptor, block_encoder())) {}

Recorder::~Recorder() {
  writer_.reset();
  close(descriptor_);
  // An empty one would only be in the way of the next attempt.
  if (!has_events_) unlink(path_.c_str());
}

void Recorder::follow(Checker& checker) {
  const uint32_t node = nodes_++;
  put_entry(EntryType::kNode, node, {});
  put_coverage(node, checker.engine().program());
  checker.hooks().program = [this, node](const Program& program) { put_coverage(node, program); };
  checker.hooks().event = [this, node, &checker, name = std::string()](const Event& event) mutable {
    if (name != checker.node()) put_entry(EntryType::kNode, node, name = checker.node());
    put_event(node, event);
  };
}

void Recorder::put_head(uint8_t type, uint32_t node, size_t size) {
  entries_.put8(type);
  entries_.put32(node);
  entries_.put32(size);
}

void Recorder::put_entry(EntryType type, uint32_t node, Bytes body) {
  put_head(static_cast<uint8_t>(type), node, body.size());
  entries_.append(body);
}

void Recorder::put_event(uint32_t node, const Event& event) {
  has_events_ = true;
  if (failed_) return;
  const Bytes subject = has_subject(event.kind) ? event.subject.bytes() : Bytes();
  put_head(static_cast<uint8_t>(event.kind), node, kEventHeadBytes + subject.size() + event.wire.size());
  entries_.put32(event.slot);
  entries_.put64(event.number);
  entries_.put64(static_cast<uint64_t>(event.time));
  entries_.append(subject);
  entries_.append(event.wire);
  if (entries_.size() >= kBlockBytes) hand_over();
}

void Recorder::put_coverage(uint32_t node, const Program& program) {
  const Coverage held = coverage_of(program);
  Message lines;
  lines.list(held.size());
  for (const std::string& line : held) lines.binary(line);
  put_entry(EntryType::kHolds, node, lines.nil().bytes());
}

void Recorder::on_gap(const GapReport& gap) {
  if (gap.reason != "unreachable" && gap.reason != "too_many_nodes") return;
  put_entry(EntryType::kUnwatched, 0, Message().tuple(2).binary(gap.node).binary(gap.reason).bytes());
}

// A violation's events are written at once, in case this program is killed next.
void Recorder::flush() {
  if (std::exchange(urgent_, false)) hand_over();
}

void Recorder::hand_over() {
  check_writer();
  if (!failed_) writer_->write(entries_.view());
  writer_->flush();
  entries_.clear();
}

void Recorder::check_writer() {
  const int error = writer_->error();
  if (failed_ || (error == 0 && writer_->backlog() < kMostUnwritten)) return;
  failed_ = true;
  reporter_.on_gap(
      {std::string(kNoNode), "recording",
       absl::StrCat(describe_gap("recording"), ": ", safe_text(path_), ": ",
                    error != 0 ? std::generic_category().message(error) : "the disk is too slow")});
}

void Recorder::amend(Summary& summary) {
  put_entry(EntryType::kEnd, 0, {});
  hand_over();
  writer_->wait_for_backlog_below(1);
  check_writer();
  if (failed_) ++summary.gaps;
}

}  // namespace mcn
