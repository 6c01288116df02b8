#include "monitor/compile/warnings.h"
#include "test/unit/support.h"

namespace mcn::test {
namespace {

constexpr Bytes kNeverBad = "with m:loop(_) monitor never [_ ? bad].";
constexpr Bytes kAlternation = R"(with m:loop(_) monitor [_ <- _, m:loop(_)]
  max(X. and([_ ? _] and([_:_ ! _] X, [_ ? _] ff), [_:_ ! _] ff)).)";
constexpr Bytes kMutex = "across m:loop(_) monitor every [P ? enter] never [_ ? enter] until [P ? leave].";

TEST(LateJoin, EveryJoinsAtOnceAndIsMarkedLate) {
  const Transcript run = replay(kNeverBad, "found($1,{m,loop,1})\nrecv($1,bad)");
  ASSERT_THAT(run.verdicts(), ElementsAre("no@2"));
  EXPECT_TRUE(run.reports[0].late);
  EXPECT_FALSE(replay(kNeverBad, "init($1,$9,{m,loop,[0]})\nrecv($1,bad)").reports.at(0).late);
}

TEST(LateJoin, ARecursionWaitsUntilTheProcessIsIdle) {
  const std::string busy = "found($1,{m,loop,1})\nsend($1,$2,answer)\n";
  const Transcript waiting = replay(kAlternation, busy);
  EXPECT_THAT(waiting.verdicts(), IsEmpty());
  EXPECT_EQ(waiting.summary.total(&PropertyStats::waiting), 1);
  EXPECT_EQ(waiting.summary.exit_status(), ExitStatus::kIncomplete);
  EXPECT_THAT(verdicts(kAlternation, busy + "idle($1)\nsend($1,$2,answer)"), ElementsAre("no@4"));
}

TEST(LateJoin, ASecondIdleStartsNothing) {
  EXPECT_THAT(verdicts(kAlternation, "adopt($1,{m,loop,1})\nrecv($1,a)\nidle($1)\nsend($1,$2,b)"), IsEmpty());
}

TEST(LateJoin, ConjunctsJoinEachAtItsOwnMoment) {
  EXPECT_THAT(verdicts("with m:loop(_) monitor never [_ ? bad] and [_] max(X. and([_:_ ! _] ff, [_] X)).",
                       "found($1,{m,loop,1})\nsend($1,$2,a)\nrecv($1,bad)\nidle($1)\nsend($1,$2,a)"),
              ElementsAre("no@3", "no@5"));
}

TEST(LateJoin, FindingAKnownProcessKeepsItsObligations) {
  EXPECT_THAT(verdicts("with m:loop(N) monitor never [_ ? N].",
                       "init($1,$9,{m,loop,[7]})\nfound($1,{m,loop,1})\nrecv($1,7)"),
              ElementsAre("no@3"));
}

TEST(LateJoin, AnUnknownValueNeverDecides) {
  for (const char* formula : {"never [_ ? N]", "never [_ ? M when M =/= N]", "never [_ ? M when not (M > N)]",
                              "max(X. and([_ ? N] X, [_ <- _, _:_(_)] X, [else] ff))",
                              "every [_ ? _] expect [_ ? N] within 1ms", "never [_ ? #{N := _}]"}) {
    const Transcript run =
        replay(absl::StrCat("with m:loop(N) check ", formula),
               "adopt($1,{m,loop,1})\nrecv($1,#{})\nrecv($1,#{a => 1})\nforget($1)\ntick at 9");
    EXPECT_THAT(run.verdicts(), testing::Each(StartsWith("end(late_join)"))) << formula;
  }
}

TEST(LateJoin, AListOfUnknownArgumentsIsUnknown) {
  EXPECT_THAT(verdicts("with m:loop(_, _) monitor [_ <- _, m:loop([_ | T])] never [_ ? M when M =/= T].",
                       "adopt($1,{m,loop,2})\nrecv($1,[1])"),
              ElementsAre("end(late_join)@1"));
}

TEST(LateJoin, ACounterNeedsResumable) {
  const std::string counter =
      "with m:loop(_) monitor [_] max(X(N = 0). and([_ ? _] X(N + 1), [_ when N > 0] ff)).";
  const Bytes trace = "adopt($1,{m,loop,1})\nrecv($1,a)\nsend($1,$2,a)";
  EXPECT_THAT(verdicts(counter, trace), ElementsAre("end(late_join)@1"));
  EXPECT_THAT(verdicts("resumable " + counter, trace), ElementsAre("no@3"));
}

TEST(LateJoin, CheckSaysWhatIsKept) {
  const auto kept = [](Bytes spec) { return describe_late_join(*program(spec).at(0)); };
  EXPECT_EQ(kept(kNeverBad), "everything, at once");
  EXPECT_EQ(kept(kAlternation), "everything, once the process is idle");
  EXPECT_THAT(kept("with m:loop(0) monitor never [_ ? bad]."), StartsWith("nothing: the selector"));
  EXPECT_THAT(kept("with m:loop(_) monitor expect [_ ? a]."), StartsWith("nothing: all that it demands"));
  EXPECT_THAT(kept("with m:loop(_) monitor expect [_ ? a] and never [_ ? b]."), HasSubstr("but not what"));
}

TEST(Gaps, DropOpenObligationsUntilTheProcessIsFoundAgain) {
  const Transcript run = replay("with m:loop(_) monitor every [_ ? a] expect [_ ? b] within 5ms.", R"(
    init($1,$9,{m,loop,[0]})
    recv($1,a)
    gap($1,overload)
    recv($1,a)
    found($1,{m,loop,1}) at 10
    recv($1,a) at 20
    tick at 26)");
  EXPECT_THAT(run.verdicts(), ElementsAre("end(gap)@3", "no@7"));
  ASSERT_EQ(run.gaps.size(), 1);
  EXPECT_EQ(run.gaps[0].reason, "overload");
  EXPECT_EQ(run.gaps[0].pid, "<0.1.0>");
}

TEST(Gaps, LostIsReportedButClosesNothing) {
  const Transcript run = replay(kNeverBad, "init($1,$9,{m,loop,[0]})\nlost(detach)");
  EXPECT_THAT(run.verdicts(), IsEmpty());
  EXPECT_EQ(run.summary.exit_status(), ExitStatus::kIncomplete);
}

TEST(Gaps, ResetForgetsEveryProcess) {
  const Transcript run = replay("with m:loop(_) monitor every [_ ? a] expect [_ ? b] within 5ms.", R"(
    reset
    init($1,$9,{m,loop,[0]})
    recv($1,a)
    reset(connection)
    recv($1,a)
    exit($1,normal) at 10)");
  EXPECT_THAT(run.verdicts(), ElementsAre("end(gap)@4"));
  EXPECT_EQ(run.gaps.size(), 1);
}

TEST(Gaps, ForgetIsNotAnExit) {
  const Bytes spec = "with m:loop(_) monitor expect [_ ? a] within 5ms.";
  EXPECT_THAT(verdicts(spec, "init($1,$9,{m,loop,[0]})\nforget($1)\ntick at 9"), IsEmpty());
  EXPECT_THAT(verdicts(spec, "init($1,$9,{m,loop,[0]})\nexit($1,normal)"), ElementsAre("no@2"));
}

TEST(Across, WaitsUntilEveryRunningProcessIsFound) {
  EXPECT_THAT(verdicts(kMutex, R"(
    reset
    found($1,{m,loop,1})
    recv($1,enter)
    found($2,{m,loop,1})
    recv($2,enter)
    ready
    recv($1,enter)
    recv($2,enter))"),
              ElementsAre("no@8"));
}

TEST(Across, OneBlindMemberSuspendsAll) {
  const std::string blind = R"(
    init($1,$9,{m,loop,[0]})
    init($2,$9,{m,loop,[0]})
    recv($1,enter)
    gap($1)
    recv($2,enter)
    recv($2,enter)
  )";
  for (const char* recovery : {"found($1,{m,loop,1})", "forget($1)", "exit($1,killed)"}) {
    EXPECT_THAT(verdicts(kMutex, blind + recovery + "\nrecv($2,enter)\nrecv($2,enter)"),
                ElementsAre("end(gap)@4", "no@9"))
        << recovery;
  }
}

TEST(Across, ARecursionWaitsUntilAllMembersAreIdleTogether) {
  const Bytes spec = "across m:loop(_) monitor max(X. and([_ ? bad] ff, [_] X)).";
  const std::string found = "reset\nfound($1,{m,loop,1})\nfound($2,{m,loop,1})\nready\nidle($1)\n";
  EXPECT_THAT(verdicts(spec, found + "recv($1,a)\nidle($2)\nrecv($1,bad)"), IsEmpty());
  EXPECT_THAT(verdicts(spec, found + "idle($2)\nrecv($1,bad)"), ElementsAre("no@7"));
}

TEST(Across, ARunningNewcomerRestartsOnlyWhatItsPastCouldBreak) {
  const std::string born = "init($1,$9,{m,loop,[0]})\n";
  EXPECT_THAT(
      verdicts("across m:loop(_) monitor max(X(N = 0). and([_ ? up] X(N + 1), [_ ? down when N =:= 0] ff,"
               "[_ ? down when N > 0] X(N - 1), [else] X(N))).",
               born + "adopt($2,{m,loop,1})\nrecv($2,down)"),
      testing::Each(StartsWith("end(late_join)@2")));
  EXPECT_THAT(
      verdicts("across m:loop(_) monitor max(X. and([_ <- _, _:_(_)] X, [_ ? _] [_:_ ! _] X, [_:_ ! _] ff)).",
               born + "found($2,{m,loop,1})\nsend($2,$1,a)\nidle($1)\nidle($2)\nsend($2,$1,a)"),
      ElementsAre("end(late_join)@2", "no@6"));
  EXPECT_THAT(verdicts(kMutex, born + "recv($1,enter)\nfound($2,{m,loop,1})\nrecv($2,enter)"),
              ElementsAre("no@4"));
}

TEST(Across, AMemberThatMayNotBeSelectedStopsTheInstance) {
  EXPECT_THAT(verdicts("across m:loop(1) monitor never [_ ? bad].",
                       "init($1,$9,{m,loop,[1]})\nadopt($2,{m,loop,1})\nrecv($2,bad)"),
              ElementsAre("end(late_join)@2"));
}

}  // namespace
}  // namespace mcn::test
