#include <gmock/gmock.h>

#include "test/verify/verify_run.h"

namespace mcn::verify_test {
namespace {

using testing::Contains;
using testing::HasSubstr;

TEST(Examples, ABusyFlagGivesNeitherExclusionNorEntry) {
  const Report report = verify("busy_flag:start()", {system_spec("busy_flag")});
  EXPECT_EQ(report.verdicts, (Verdicts{{"exclusion", "no"}, {"entry", "no"}, {"deadlock", "yes"}}));
  const auto& starved = report.findings.at("entry");
  EXPECT_EQ(starved.at("cause"), "starvation");
  EXPECT_LT(starved.at("cycle"), starved.at("trace").size());
}

TEST(Examples, TwoChannelsHoldAtMostTenMessages) {
  EXPECT_EQ(verify("two_channels:start()", {system_spec("two_channels")}).verdicts,
            (Verdicts{{"at_most_ten", "yes"}, {"at_most_nine", "no"}, {"deadlock", "yes"}}));
}

TEST(Examples, ClocksConvergeAndStayInPhase) {
  EXPECT_EQ(verify("clocks:start(2)", {system_spec("clocks")}).verdicts,
            (Verdicts{{"convergence", "yes"}, {"closure", "yes"}, {"deadlock", "yes"}}));
  EXPECT_EQ(verify("clocks:start(1)", {system_spec("clocks")}).verdicts.at("convergence"), "no");
}

TEST(Examples, ColouringIsPartiallyCorrectButNeedNotTerminate) {
  EXPECT_EQ(verify("colouring:start()", {system_spec("colouring")}).verdicts,
            (Verdicts{{"partially_correct", "yes"},
                      {"terminates", "no"},
                      {"never_finishes", "no"},
                      {"deadlock", "yes"}}));
}

TEST(Examples, AnElixirServerLosesAnUpdate) {
  const Output library = run({"elixir", "-e", "IO.write(:code.lib_dir(:elixir))"});
  ASSERT_EQ(run({"elixirc", "-o", scratch_folder(), source("test/verify/systems/counter.ex")}).status, 0);
  const Report report = verify("'Elixir.Counter':start()", {"--pa", scratch_folder(), "--pa",
                                                            library.text + "/ebin", system_spec("counter")});
  EXPECT_EQ(report.verdicts, (Verdicts{{"no_lost_update", "no"}, {"answers", "yes"}, {"deadlock", "yes"}}))
      << report.text;
}

TEST(Poolboy, LendsAWorkerToOneWellBehavedClientAtATime) {
  const Report report = verify("pool_client:start(1, monitor_cnode:choose([infinity, 5000]))",
                               {"--crash", "pool_client:run(_, _)", source("specs/poolboy")});
  EXPECT_EQ(report.verdicts, (Verdicts{{"one_borrower", "yes"}, {"deadlock", "yes"}}));
  EXPECT_EQ(report.status, 0);
}

TEST(Poolboy, LendsItTwiceAfterADoubleCheckIn) {
  const Report report = verify("pool_client:start(2, infinity)", {source("specs/poolboy")});
  ASSERT_EQ(report.verdicts.at("one_borrower"), "no");
  EXPECT_THAT(report.run_of("one_borrower"), Contains(HasSubstr("calls poolboy:checkin(")).Times(2));
}

}  // namespace
}  // namespace mcn::verify_test
