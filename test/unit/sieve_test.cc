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

}  // namespace
}  // namespace mcn::test
