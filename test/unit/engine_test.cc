#include "monitor/trace/text_reader.h"
#include "test/unit/support.h"

namespace mcn::test {
namespace {

const std::string kBorn = "init($1,$9,{m,loop,[0]})\n";
constexpr Bytes kAnswered = "with m:loop(_) monitor every [_ ? {ask, K}] expect [_ ? {answer, K}].";

TEST(Selectors, NameFollowsSuccessors) {
  EXPECT_THAT(verdicts("with name kv monitor never [_ ? bad].", R"(
    init($1,$9,{m,init,[0]},kv)
    init($2,$9,{m,init,[0]})
    recv($2,bad)
    exit($1,crash)
    init($3,$9,{other,init,[]},kv)
    recv($3,bad))"),
              ElementsAre("no@6"));
}

TEST(Selectors, AnyModule) {
  EXPECT_THAT(verdicts("with _:init(_) monitor [_] ff.",
                       "init($1,$9,{a,init,[0]})\ninit($2,$9,{b,init,[]})\ninit($3,$9,{c,init,[0]})"),
              ElementsAre("no@1", "no@3"));
}

TEST(Selectors, FunNamesTheEnclosingFunction) {
  EXPECT_THAT(verdicts("with fun m:f/1 monitor [_] ff.",
                       "init($1,$9,{m,'-f/2-fun-',[]})\ninit($2,$9,{m,'-f/1-fun-',[]})"),
              ElementsAre("no@2"));
}

TEST(Families, TheClockIsSeenOnlyByAPropertyThatNamesTimeout) {
  const std::string trace = kBorn + "timeout($1)\nrecv($1,timeout)";
  EXPECT_THAT(verdicts("with m:loop(_) monitor never [_ ? _].", trace), ElementsAre("no@3"));
  EXPECT_THAT(verdicts("with m:loop(_) monitor never [_ ? timeout].", trace), ElementsAre("no@2", "no@3"));
}

TEST(Families, EachFunctionIsItsOwn) {
  EXPECT_THAT(verdicts("with m:loop(_) monitor and([_ calls m:f(1)] tt, [else] ff).",
                       kBorn + "recv($1,a)\ncalls($1,{m,g,[2]})\ncalls($1,{m,f,[2,2]})\ncalls($1,{m,f,[2]})"),
              ElementsAre("no@5"));
}

TEST(Recursion, AnArgumentThatRaisesAbandonsItsObligation) {
  EXPECT_THAT(verdicts("with m:loop(_) check [_] max(X(N = 0). [_ ? M] X(N + M)).", kBorn + "recv($1,a)"),
              ElementsAre("end(abandoned)@2"));
}

TEST(Guards, SelfIsTheProcessOfTheEvent) {
  EXPECT_THAT(verdicts("with m:loop(_) monitor never [_:To ! _ when To =:= self(), node(To) =:= node()].",
                       kBorn + "send($1,$2,a)\nsend($1,$1,a)"),
              ElementsAre("no@3"));
}

TEST(Patterns, AMapWithManyKeys) {
  const std::string keys = numbered("@ => @, ", 40);
  EXPECT_THAT(verdicts("with m:loop(_) monitor never [_ ? #{" + numbered("@ := @, ", 40) + "a := _}].",
                       kBorn + "recv($1,#{" + keys + "b => 1})\nrecv($1,#{a => 1, " + keys + "b => 1})"),
              ElementsAre("no@3"));
}

TEST(Table, FindsAValueHoweverItIsWritten) {
  const std::string asks = kBorn + numbered("recv($1,{ask,#{a => @, b => \"xy\"}})\n", 20);
  const std::string answers = numbered("recv($1,{answer,#{b => [$x | [$y]], a => @}})\n", 20);
  EXPECT_THAT(verdicts(kAnswered, asks + answers + "exit($1,normal)"), IsEmpty());
  EXPECT_THAT(
      verdicts(kAnswered, asks + "recv($1,{ask,1})\nrecv($1,{answer,1.0})\n" + answers + "exit($1,normal)"),
      ElementsAre("no@44"));
}

TEST(Budget, AnInstanceThatOutgrowsItIsAGapAndJoinsAgain) {
  const Transcript run =
      replay("with m:loop(_) monitor every [_ ? {ask, K}] never [_ ? {answer, K}].",
             kBorn + numbered("recv($1,{ask,@})\n", 60) + "recv($1,{answer,1})\nrecv($1,{answer,60})",
             {.instance_bytes = 10'000});
  ASSERT_THAT(run.verdicts(), ElementsAre(StartsWith("end(budget)"), "no@63"));
  EXPECT_TRUE(run.reports[1].late);
  ASSERT_EQ(run.gaps.size(), 1);
  EXPECT_EQ(run.gaps[0].reason, "budget");
  EXPECT_EQ(run.gaps[0].property, "p");
}

TEST(Budget, TheTotalIsSharedAndIsGivenBack) {
  const auto asks = [](Bytes pid) {
    return absl::StrCat("init(", pid, ",$9,{m,loop,[0]})\n",
                        numbered(absl::StrCat("recv(", pid, ",{ask,@})\n"), 30));
  };
  const EngineLimits limits = {.total_bytes = 10'000};
  EXPECT_THAT(replay(kAnswered, asks("$1") + asks("$2"), limits).gaps, Not(IsEmpty()));
  EXPECT_THAT(replay(kAnswered, asks("$1") + "forget($1)\n" + asks("$2"), limits).gaps, IsEmpty());
}

TEST(Budget, TooManyAlternativesAreAGap) {
  const Transcript run =
      replay("with m:loop(_) monitor (" + numbered("(expect [_ ? {a, @}] or expect [_ ? {b, @}]) and ", 14) +
                 "tt) or [_] ff.",
             kBorn + "exit($1,normal)");
  EXPECT_THAT(run.verdicts(), ElementsAre("end(budget)@1"));
  EXPECT_EQ(run.summary.exit_status(), ExitStatus::kIncomplete);
}

TEST(Budget, AValueThatGrowsTooDeepIsAGap) {
  const Transcript run = replay("with m:loop(_) monitor [_] max(X(T = a). and([_ ? T] ff, [_] X(" +
                                    repeat("{", 100) + "T" + repeat("}", 100) + "))).",
                                kBorn + repeat("recv($1,b)\n", 25));
  EXPECT_THAT(run.verdicts(), ElementsAre("end(budget)@22"));
  EXPECT_EQ(run.gaps.size(), 1);
}

TEST(Budget, AGuardThatRunsOutOfRoomIsNotFalse) {
  const Transcript run = replay("with m:loop(_) monitor [_] and([_ ? T when is_tuple({{T}})] tt, [else] ff).",
                                kBorn + "recv($1," + repeat("{", 2000) + "a" + repeat("}", 2000) + ")");
  EXPECT_EQ(run.summary.exit_status(), ExitStatus::kIncomplete);
}

TEST(Engine, TellsItsSourceWhatToWatch) {
  Transcript transcript;
  Checker checker(program("with m:loop(_) monitor [_] max(X. and([_ ? a] X, [_ ? b] ff))."), transcript,
                  Syntax::kErlang);
  std::vector<Slot> unwatched;
  checker.hooks().unwatched = [&](Slot slot) { unwatched.push_back(slot); };
  TextReader reader("t", [&](const Event& event, size_t /*line*/) { checker.feed(event); });
  reader.push("found(<0.1.0>,{m,loop,1})\nfound(<0.2.0>,{m,other,1})\n");
  EXPECT_THAT(unwatched, ElementsAre(2));
  EXPECT_THAT(checker.engine().waiting_processes(), ElementsAre(1));
  reader.push("idle(<0.1.0>)\nrecv(<0.1.0>,c)\n");
  EXPECT_THAT(unwatched, ElementsAre(2, 1));
  EXPECT_THAT(checker.engine().waiting_processes(), IsEmpty());
}

}  // namespace
}  // namespace mcn::test
