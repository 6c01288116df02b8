#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>

#include "cnode/cli/commands.h"
#include "cnode/cli/trace_input.h"
#include "cnode/output/console.h"
#include "cnode/output/fanout.h"
#include "cnode/output/junit.h"
#include "cnode/recording/printer.h"
#include "cnode/recording/replayer.h"
#include "monitor/report/describe.h"
#include "monitor/term/utf8.h"
#include "monitor/trace/text_reader.h"

namespace mcn {
namespace {

class Replay {
 public:
  explicit Replay(const Options& options)
      : options_(options),
        console_(options.json, Console::WhenFull::kWait),
        input_(options.trace, options.follow, options.duration) {
    reporters_.add(console_);
    advance();
  }

  void add(Reporter& reporter) { reporters_.add(reporter); }

  ExitStatus check(const Program& program) {
    Summary summary;
    is_recording() ? check_recording(program, summary) : check_text(program, summary);
    if (!error_.empty()) return fail();
    if (!cut_.empty()) {
      ++summary.gaps;
      reporters_.on_gap(
          {std::string(kNoNode), "truncated", absl::StrCat(describe_gap("truncated"), ": ", cut_)});
    }
    reporters_.amend(summary);
    reporters_.on_summary(summary);
    return summary.exit_status();
  }

  ExitStatus print() {
    if (error_.empty() && !is_recording()) set_error(absl::StrCat(options_.trace, " is not a recording"));
    TracePrinter printer(console_, options_.only);
    if (error_.empty()) read_recording(printer);
    if (error_.empty() && !printer.error().empty()) set_error(printer.error());
    if (!error_.empty()) return fail();
    Summary summary;
    if (!cut_.empty()) {
      ++summary.gaps;
      console_.write("lost(truncated)\n");
      console_.log(absl::StrCat("monitor_cnode: ", describe_gap("truncated"), ": ", cut_, "\n"));
    }
    console_.amend(summary);
    return summary.gaps > 0 ? ExitStatus::kIncomplete : ExitStatus::kClean;
  }

 private:
  bool is_recording() const { return !piece_.empty() && piece_.front() == kRecordingMagic.front(); }
  void set_error(Bytes message) { error_ = absl::StrCat("monitor_cnode: ", safe_text(message), "\n"); }

  ExitStatus fail() {
    console_.progress("");
    console_.log(error_);
    return ExitStatus::kBadInput;
  }

  void advance() {
    show_progress();
    console_.flush();
    console_.wait_for_room();
    const absl::StatusOr<Bytes> next = console_.broken() ? Bytes() : input_.next();
    piece_ = next.value_or(Bytes());
    if (absl::IsDataLoss(next.status())) {
      cut_ = safe_text(next.status().message());
    } else if (!next.ok()) {
      set_error(next.status().message());
    }
    if (piece_.empty()) console_.progress("");
  }

  void show_progress() {
    constexpr size_t kWidth = 40;
    const std::optional<double> done = input_.progress();
    if (!done || *done == 0 ||
        std::exchange(percent_, static_cast<int>(100 * *done)) == static_cast<int>(100 * *done))
      return;
    const auto filled = static_cast<size_t>(*done * kWidth);
    console_.progress(absl::StrFormat("[%s%s] %3d%%", std::string(filled, '#'),
                                      std::string(kWidth - filled, '.'), percent_));
  }

  void check_text(const Program& program, Summary& summary) {
    Checker checker(program, reporters_, options_.syntax);
    TextReader reader(options_.trace == "-" ? "<stdin>" : options_.trace,
                      [&](const Event& event, size_t /*line*/) { checker.feed(event); });
    while (!piece_.empty() && reader.push(piece_)) advance();
    // The writer of a followed log may be in the middle of a line.
    if (error_.empty() && cut_.empty() && !input_.interrupted() && !console_.broken()) reader.finish();
    if (error_.empty()) error_ = reader.error();
    if (error_.empty()) checker.report_unmatched();
    checker.add_to(summary);
  }

  void check_recording(const Program& program, Summary& summary) {
    Replayer replayer(program, reporters_, options_.syntax);
    read_recording(replayer);
    if (error_.empty()) replayer.finish(summary);
  }

  void read_recording(RecordingListener& listener) {
    using State = RecordingReader::State;
    RecordingReader reader(listener);
    for (; !piece_.empty(); advance()) {
      reader.push(piece_);
      if (reader.state() >= (options_.follow ? State::kEnded : State::kDamaged)) break;
    }
    console_.progress("");
    if (reader.state() == State::kRefused) {
      set_error(absl::StrCat("cannot read ", options_.trace, ": ", reader.refusal()));
    } else if (reader.state() != State::kEnded) {
      cut_ = absl::StrCat("the recording ", reader.state() == State::kDamaged ? "is damaged" : "has no end",
                          ", and was read up to its last whole block, at byte ", reader.whole_bytes());
    }
  }

  const Options& options_;
  Console console_;
  Fanout reporters_;
  TraceInput input_;
  Bytes piece_;
  std::string error_;
  std::string cut_;
  int percent_ = -1;
};

}  // namespace

ExitStatus run_replay(const Options& options, const Program& program) {
  if (options.junit.empty()) return Replay(options).check(program);
  const absl::StatusOr<std::unique_ptr<JunitReporter>> junit = JunitReporter::create(options.junit);
  if (!junit.ok()) return refuse(junit.status());
  Replay replay(options);
  replay.add(**junit);
  const ExitStatus status = replay.check(program);
  if (status == ExitStatus::kBadInput) (*junit)->add_step("replay", "the trace could not be read");
  const absl::Status written = (*junit)->write();
  return written.ok() ? status : refuse(written);
}

ExitStatus run_print(const Options& options) { return Replay(options).print(); }

}  // namespace mcn
