#include "monitor/verify/search/narrator.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include "monitor/engine/engine.h"
#include "monitor/event/notation.h"
#include "monitor/report/describe.h"
#include "monitor/trace/text_format.h"

namespace mcn::verify {
namespace {

// What OTP events already say, and the start of a behaviour.
bool is_otp_traffic(Term message) {
  if (!message.is(Kind::kTuple) || message.size() < 2) return false;
  const Term first = message.element(0);
  return first.is_atom("$gen_call") || first.is_atom("$gen_cast") ||
         (first.is_atom("ack") && message.size() == 3 && message.element(1).is(Kind::kPid));
}

class Narrator final : public EngineListener {
 public:
  Narrator(Explorer& explorer, const PrintStyle& style, const Program& property = {})
      : explorer_(explorer), style_(style), engine_(property, *this) {
    explorer_.visit({});
    explorer_.system().record_in(&log_);
  }
  Narrator(const Narrator&) = delete;
  Narrator& operator=(const Narrator&) = delete;
  ~Narrator() override { explorer_.system().record_in(nullptr); }

  void take(const Path& path) {
    for (const Move move : path) take(move);
  }

  // Until each process is back in its own role, or processes have come and gone.
  void repeat(const Path& cycle) {
    told_.cycle_entry = told_.entries.size();
    told_.cycle_line = told_.story.size();
    const std::vector<uint32_t> before = cast();
    do {
      take(cycle);
    } while (cast() != before && std::ranges::is_permutation(cast(), before));
  }

  Bytes spell(const Value& value) {
    return explorer_.system().values().spell(
        value, [&](Name name) { return number_of(name); }, arena_);
  }
  std::string show(Name name) {
    return to_string(read(spell(explorer_.system().values().named(name)).data()));
  }
  const std::string& signature(Name p) { return signatures_[number_of(p)]; }
  bool decided() const { return decided_; }

  Counterexample finish() && {
    told_.verdict.event = told_.entries.size();
    return std::move(told_);
  }

 private:
  void on_verdict(const Verdict& verdict) override {
    if (verdict.kind == Verdict::Kind::kNo && !std::exchange(decided_, true))
      told_.verdict = describe(verdict, style_);
  }
  void on_over_budget(const Property& /*property*/, Term /*pid*/) override {}
  void on_unwatched(Slot /*slot*/) override {}

  std::vector<uint32_t> cast() const {
    return {numbers_.begin(), numbers_.begin() + explorer_.here().processes.size()};
  }

  uint32_t number_of(Name name) {
    if (numbers_[name] == 0) numbers_[name] = ++(name < kFirstRef ? pids_ : refs_);
    return numbers_[name];
  }

  void take(Move move) {
    log_.clear();
    const std::optional<Bytes> next = explorer_.follow(move);
    // In the order of their making, which a guard may depend on.
    for (Name ref = explorer_.here().next_ref; ref < explorer_.there().next_ref; ++ref) number_of(ref);
    for (const Happening& happening : log_) {
      if (!decided_) tell(happening, move.kind == Move::Kind::kCrash);
    }
    if (!next) return;
    const auto old = std::exchange(numbers_, {});
    for (Name name = 0; name < kNobody; ++name) numbers_[explorer_.renaming()[name]] = old[name];
    explorer_.visit(*next);
  }

  void tell(const Happening& happening, bool crash) {
    std::vector<Bytes> terms;
    terms.reserve(happening.values.size());
    for (const Value& value : happening.values) terms.push_back(spell(value));
    const std::string subject = to_string(read(terms[0].data()), style_);
    if (happening.kind == EventKind::kTick)
      return told_.story.push_back(
          absl::StrCat(subject, " chooses ", to_string(read(terms[1].data()), style_)));
    Buffer wire;
    Event event = event_from(happening.kind, terms, wire);
    event.slot = number_of(happening.values[0].names[0]);
    event.number = told_.entries.size() + 1;
    told_.entries.push_back(as_entry(event, false));
    engine_.feed(event);
    if (event.kind == EventKind::kInit && signatures_.emplace(event.slot, signature_of(event, style_)).second)
      told_.processes.push_back(absl::StrCat(subject, " ", signatures_[event.slot]));
    if (decided_ || is_worth_telling(event))
      told_.story.push_back(as_action(event, style_) +
                            (crash && event.kind == EventKind::kExit ? "   (crash)" : ""));
    after_reply_ = event.kind == EventKind::kReply;
  }

  bool is_worth_telling(const Event& event) const {
    if (event.kind == EventKind::kSend) return !after_reply_ && !is_otp_traffic(event.fields[1]);
    return event.kind != EventKind::kFork && event.kind != EventKind::kInit && event.kind != EventKind::kRecv;
  }

  Explorer& explorer_;
  PrintStyle style_;
  Engine engine_;
  Arena arena_;
  std::vector<Happening> log_;
  std::array<uint32_t, kNobody + 1> numbers_ = {};  // 0 until a name is first shown
  uint32_t pids_ = 0;
  uint32_t refs_ = 0;
  absl::flat_hash_map<uint32_t, std::string> signatures_;
  Counterexample told_;
  bool decided_ = false;
  bool after_reply_ = false;
};

}  // namespace

Counterexample tell_violation(Explorer& explorer, const Path& path, const Program& property,
                              const PrintStyle& style) {
  Narrator narrator(explorer, style, property);
  narrator.take(path);
  if (!narrator.decided())
    throw Bound{"a defect of the checker: the engine accepts the run that the search rejects"};
  return std::move(narrator).finish();
}

Counterexample tell_deadlock(Explorer& explorer, const Path& path, const PrintStyle& style) {
  Narrator narrator(explorer, style);
  narrator.take(path);
  std::vector<std::string> waits;
  for (const Monitor& monitor : explorer.here().monitors) {
    if (monitor.is_call)
      waits.push_back(
          absl::StrCat(narrator.show(monitor.watcher), " waits for ", narrator.show(monitor.target)));
  }
  std::ranges::sort(waits);
  Counterexample told = std::move(narrator).finish();
  told.verdict.cause = "deadlock";
  told.verdict.message = "no reply can come: " + absl::StrJoin(waits, ", ");
  return told;
}

Counterexample tell_starvation(Explorer& explorer, const Lasso& lasso, const PrintStyle& style) {
  Narrator narrator(explorer, style);
  narrator.take(lasso.stem);
  // The exit of its process would violate the `expect` too, and that names its place and its bindings.
  const Fact open = *std::ranges::find(explorer.here().facts, Fact::Kind::kObligation, &Fact::kind);
  const Property& property = explorer.system().watcher()->property();
  Stepper stepper;
  Outcome outcome;
  stepper.enter(property, 0);
  stepper.step(Obligation(narrator.spell(open.value).data()), {.kind = Stimulus::Kind::kExit}, outcome);
  const Verdict unmet = {
      .property = &property, .span = outcome.violation->span, .violation = &*outcome.violation};
  VerdictReport verdict = describe(unmet, style);
  if (open.owner != kNobody) {
    verdict.pid = narrator.show(open.owner);
    verdict.signature = narrator.signature(open.owner);
  }
  narrator.repeat(lasso.cycle);
  Counterexample told = std::move(narrator).finish();
  verdict.event = told.verdict.event;
  verdict.cause = "starvation";
  verdict.message = lasso.cycle.empty() ? "the expected event never comes: nothing more can happen"
                                        : "the expected event never comes: the run can go round for ever";
  told.verdict = std::move(verdict);
  return told;
}

}  // namespace mcn::verify
