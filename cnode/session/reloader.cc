#include "cnode/session/reloader.h"

#include <absl/strings/str_cat.h>

#include <algorithm>

#include "monitor/compile/revision.h"
#include "monitor/term/builtin.h"
#include "monitor/term/utf8.h"

namespace mcn {
namespace {

constexpr size_t kWidenedAtOnce = 500;

}  // namespace

Reloader::Reloader(Checker& checker, Decoder& decoder, Pacer& pacer, Reporter& reporter, PlanOptions options,
                   AskShim ask)
    : checker_(checker),
      decoder_(decoder),
      pacer_(pacer),
      reporter_(reporter),
      options_(options),
      ask_(std::move(ask)),
      traced_(checker.engine().program()) {}

Program Reloader::added() const {
  Program added = next_;
  std::erase_if(added,
                [&](const auto& property) { return contains(checker_.engine().program(), *property); });
  return added;
}

Program Reloader::widened_plan() const {
  Program plan = traced_;
  for (const auto& property : keep_unchanged(traced_, next_)) {
    if (!contains(traced_, *property)) plan.push_back(property);
  }
  return plan;
}

void Reloader::poll() {
  if (busy() || !wanted_) return;
  next_ = *wanted_;
  if (added().empty()) return change_over();
  busy_ = true;
  Message request;
  write_plan(request.tuple(3).atom("replan").integer(static_cast<uint64_t>(++token_)), widened_plan(),
             options_);
  ask_(request);
}

void Reloader::poll_offline() {
  if (wanted_) checker_.reload(*std::exchange(wanted_, std::nullopt), decoder_.last_event());
  traced_ = checker_.engine().program();
  decoder_.set_pairs_calls(watches_replies(traced_));
}

void Reloader::on_replanned(int64_t token, Term outcome) {
  if (!busy_ || token != token_) return;
  if (outcome.is_binary()) {
    busy_ = false;
    if (wanted_ == next_) wanted_.reset();
    // Not a mere notice: what the user now expects to be checked is not.
    checker_.report_gap("not_reloaded");
    reporter_.on_notice(
        {"reload_failed",
         safe_text(absl::StrCat(checker_.node(), " keeps its old properties: ", outcome.binary_bytes()))});
    return;
  }
  traced_ = widened_plan();
  decoder_.set_pairs_calls(watches_replies(traced_));
  // The VM may hold a trace message back for one round.
  pacer_.catch_up([this] { pacer_.catch_up([this] { list_processes(); }); });
}

void Reloader::list_processes() {
  to_widen_.clear();
  // A new property that watches replies changes the flags of the others' servers too.
  checker_.engine().for_each_selected(next_, [&](const Event& found) {
    Message entry;
    entry.tuple(4).term(found.subject).tuple(3).term(found.fields[1]).term(found.fields[2]);
    entry.term(list_length(found.fields[3])).term(found.fields[4]).boolean(decoder_.takes(found.slot));
    to_widen_.emplace_back(read(entry.bytes().data()));
  });
  widen_some();
}

void Reloader::widen_some() {
  if (to_widen_.empty()) return pacer_.catch_up([this] { change_over(); });
  const size_t count = std::min(to_widen_.size(), kWidenedAtOnce);
  Message request;
  request.tuple(2).atom("widen").list(count);
  for (size_t i = 0; i < count; ++i, to_widen_.pop_back()) request.term(to_widen_.back().get());
  ask_(request.nil());
  pacer_.catch_up([this] { widen_some(); });
}

void Reloader::change_over() {
  busy_ = false;
  if (wanted_ == next_) wanted_.reset();
  checker_.reload(next_, decoder_.last_event());
  pacer_.probe_all([this] { announce(); });
}

void Reloader::announce() {
  reporter_.on_notice(
      {"reloaded", absl::StrCat("the reloaded properties are in force on ", safe_text(checker_.node()))});
  checker_.report_unmatched();
}

}  // namespace mcn
