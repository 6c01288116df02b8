// Helps to write a property: which processes there are, and what their events look like.
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>

#include <algorithm>
#include <asio/post.hpp>
#include <asio/signal_set.hpp>
#include <csignal>

#include "cnode/cli/commands.h"
#include "cnode/cli/targets.h"
#include "cnode/output/console.h"
#include "monitor/compile/compiler.h"
#include "monitor/event/notation.h"
#include "monitor/term/utf8.h"

namespace mcn {
namespace {

constexpr size_t kSampleBudget = size_t{8} << 20U;
constexpr size_t kSampledTermBytes = 400;
constexpr absl::Duration kSampleTime = absl::Seconds(10);

bool samples_behaviour(const Options& options) {
  return absl::EndsWith(options.signature, ":init/1") && !options.messages;
}

absl::StatusOr<Program> sampling_program(const Options& options) {
  if (options.signature.empty()) return Program();
  const size_t slash = options.signature.rfind('/');
  size_t arity = 0;
  if (slash != std::string::npos && absl::SimpleAtoi(options.signature.substr(slash + 1), &arity) &&
      arity <= UINT8_MAX) {
    const std::string selector = absl::StrCat(options.signature.substr(0, slash), "(",
                                              absl::StrJoin(std::vector<Bytes>(arity, "_"), ", "), ")");
    const Bytes actions = samples_behaviour(options)
                              ? "call(_, _, _) | reply(_, _, _) | cast(_, _) | info(_, _)"
                              : "_ ? _ | _:_ ! _";
    if (!compile_selector(Source("sample", selector)).has_errors())
      return compile_file(
                 Source("sample", absl::StrCat("with ", selector, " monitor every [", actions, "] tt.")))
          .properties;
  }
  return absl::InvalidArgumentError(
      absl::StrCat("expected a signature such as calc_server:loop/1 or \"'Elixir.Kv':init/1\", found ",
                   options.signature));
}

class Discovery final : private Reporter {
 public:
  Discovery(const Options& options, const Program& program, SessionOptions session)
      : options_(options), session_(io_, program, std::move(session), *this) {}

  ExitStatus run() {
    absl::Status outcome;
    signals_.async_wait([this](asio::error_code /*error*/, int /*signal*/) { session_.stop(); });
    session_.checker().hooks().event = [this](const Event& event) { show(event); };
    session_.hooks().attached = [this] { on_tracing(); };
    session_.hooks().finished = [&](const absl::Status& status) {
      outcome = status;
      io_.stop();
    };
    session_.start();
    io_.run();
    signals_.clear();
    if (!outcome.ok()) {
      console_.log(absl::StrCat("monitor_cnode: cannot attach: ", safe_text(outcome.message()), ".\n"));
      return ExitStatus::kNotAttached;
    }
    if (options_.signature.empty()) return list_signatures();
    console_.log(absl::StrCat(shown_, " events shown\n"));
    return shown_ > 0 ? ExitStatus::kClean : ExitStatus::kIncomplete;
  }

 private:
  void on_notice(const Notice& notice) override { console_.on_notice(notice); }
  void flush() override { console_.flush(); }

  void on_gap(const GapReport& gap) override {
    if (shown_ < options_.count) console_.log(absl::StrCat("the sample has a gap: ", gap.message, "\n"));
  }

  void on_tracing() {
    if (std::exchange(attached_, true)) return;
    if (options_.signature.empty() || shown_ >= options_.count) return stop_soon();
    console_.log(absl::StrCat("sampling ", safe_text(options_.signature), " on ",
                              safe_text(session_.checker().node()), "\n"));
    end_.expires_after(absl::ToChronoNanoseconds(options_.duration.value_or(kSampleTime)));
    end_.async_wait([this](asio::error_code /*error*/) { session_.stop(); });
  }

  // Not from within the session's own call.
  void stop_soon() {
    asio::post(io_, [this] { session_.stop(); });
  }

  void show(const Event& event) {
    if (options_.signature.empty() || shown_ >= options_.count) return;
    const bool of_process = event.kind <= EventKind::kExit || event.kind == EventKind::kTimeout;
    if (!of_process && !session_.checker().engine().program().front()->sees(event)) return;
    if (!has_subject(event.kind) || event.kind > EventKind::kTimeout) return;
    console_.write(as_action(event, {options_.syntax, session_.checker().node(), kSampledTermBytes}) + "\n");
    if (++shown_ == options_.count && attached_) stop_soon();
  }

  ExitStatus list_signatures() {
    std::vector<std::pair<Function, uint64_t>> rows;
    for (const auto& [signature, count] : session_.checker().signatures()) {
      if (!absl::StartsWith(signature.module, "monitor_cnode_")) rows.emplace_back(signature, count);
    }
    std::ranges::stable_sort(rows, std::greater(), &std::pair<Function, uint64_t>::second);
    console_.write("processes  signature\n");
    for (const auto& [signature, count] : rows) {
      console_.write(absl::StrFormat("%9d  %s:%s/%d\n", count, to_string(Term::atom(signature.module)),
                                     to_string(Term::atom(signature.name)), signature.arity));
    }
    return rows.empty() ? ExitStatus::kIncomplete : ExitStatus::kClean;
  }

  const Options& options_;
  asio::io_context io_{1};
  asio::signal_set signals_{io_, SIGINT, SIGTERM};
  asio::steady_timer end_{io_};
  Console console_{false, Console::WhenFull::kDrop};
  Session session_;
  size_t shown_ = 0;
  bool attached_ = false;
};

}  // namespace

ExitStatus run_discover(const Options& options) {
  if (options.nodes.size() > 1) return refuse(absl::InvalidArgumentError("discover takes one --node"));
  const absl::StatusOr<Program> program = sampling_program(options);
  if (!program.ok()) return refuse(program.status());
  absl::StatusOr<SessionOptions> session = session_options(options);
  if (!session.ok()) return refuse(session.status());
  session->plan = {kSampleBudget, !samples_behaviour(options)};
  return Discovery(options, *program, *std::move(session)).run();
}

}  // namespace mcn
