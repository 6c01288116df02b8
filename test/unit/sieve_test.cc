// Wide conjunctions and many properties are looked up by a literal, which must not lose a match.
#include "test/unit/support.h"

namespace mcn::test {
namespace {

constexpr Bytes kSieveTrace =
    "init($1,$9,{m,loop,[0]})\nrecv($1,{op3,1})\nrecv($1,{op3,-1})\nrecv($1,{other,-2})\nrecv($1,{7,-1})\n"
    "recv($1,{7.0,-1})\nrecv($1,op3)\nrecv($1,{})\nrecv($1,{op5,-2})";

TEST(Sieve, AWideConjunctionTakesEveryBranchThatMatches) {
  const std::string spec = absl::StrCat("with m:loop(_) monitor max(X. and([_]X, [_ ? {7, _}]ff,",
                                        numbered("[_ ? {op@, N} when N < 0]ff,", 20), "[_ ? {_, -2}]ff)).");
  EXPECT_THAT(verdicts(spec, kSieveTrace), ElementsAre("no@3", "no@4", "no@5", "no@9"));
}

TEST(Sieve, ManyPropertiesEachGetTheirEvents) {
  const std::string spec =
      absl::StrCat(numbered("with m:loop(_) monitor never [_ ? {op@, N} when N < 0].\n", 20),
                   "with m:loop(_) monitor never [_ ? {_, -2}].\n"
                   "with m:loop(_) monitor [_] max(X. [_ ? {op3, _}]X).");
  EXPECT_THAT(verdicts(spec, kSieveTrace), ElementsAre("no@3", "no@4", "end(unmatched)@4", "no@9", "no@9"));
}

TEST(Sieve, LeavesAGuardThatNeedsAnUnknownValueToBeAbandoned) {
  const std::string spec = absl::StrCat(
      "with m:loop(U) monitor every [_ ? {req, N}] never [_ ? {bad, N}] until [_ ? {Op, _} when U > 0 "
      "andalso Op =:= stop].\n",
      numbered("with m:loop(_) monitor never [_ ? {op@, _}].\n", 20));
  EXPECT_THAT(verdicts(spec, "adopt($1,{m,loop,1})\nrecv($1,{req,1})\nrecv($1,{other,0})\nrecv($1,{bad,1})"),
              IsEmpty());
}

// An action with a literal that depends on @, and a message that it matches when @ is 3.
const auto kSievedActions = std::to_array<std::pair<Bytes, Bytes>>({
    {"#{op := op@}", "#{a => 1, op => op3}"},
    {R"(#{<<"op">> := {<<"op@">>}})", R"(#{<<"op">> => {<<"op3">>}})"},
    {"[_, @ | _]", R"("a\3")"},
    {"[_, @ | _]", "[a | [3]]"},
    {"M = {op@} when M =/= 0", "{op3}"},
    {"{Op} when true, op@ =:= Op", "{op3}"},
    {"{Op} when Op == op@ andalso true", "{op3}"},
    {"{Op} when Op == @", "{3.0}"},
    {"{Op} when Op =:= op@; Op =:= {@}", "{{3}}"},
    {"{Op} when Op =:= op@ orelse Op =:= {@}", "{{3}}"},
});

TEST(Sieve, FindsTheOneBranchStateOrPropertyWhereverTheLiteralIs) {
  for (const auto& [action, message] : kSievedActions) {
    const std::string trace = absl::StrCat(
        "init($1,$9,{m,loop,[0]})\nrecv($1,[a|b])\nrecv($1,#{})\nrecv($1,{<<1:3>>})\nrecv($1,", message, ")");
    const std::string never = absl::StrCat("never [_ ? ", action, "]");
    for (const std::string& formula :
         {absl::StrCat("max(X. and(", numbered(absl::StrCat("[_ ? ", action, "]ff,\n"), 20), "[_]X))"),
          numbered(never + " and\n", 20) + "tt",
          numbered(never + ".\nwith m:loop(_) monitor ", 20) + "never [_ ? none]"}) {
      const Transcript run = replay("with m:loop(_) monitor " + formula + ".", trace);
      ASSERT_THAT(run.verdicts(), ElementsAre("no@5")) << formula;
      EXPECT_EQ(run.reports[0].line, 3) << formula;
    }
  }
}

}  // namespace
}  // namespace mcn::test
