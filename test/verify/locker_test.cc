#include <absl/strings/str_cat.h>
#include <gmock/gmock.h>

#include "test/verify/verify_run.h"

namespace mcn::verify_test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

Report verify_locker(const std::string& locker, int clients, Words arguments) {
  arguments.insert(arguments.end(), {source("specs/locker"), source("specs/locker/liveness")});
  return verify(absl::StrCat("locker_sup:start_link(", locker, ", ", clients, ")"), arguments);
}

Words with_crashes(Words arguments = {}) {
  arguments.insert(arguments.end(), {"--crash", "locker_client:loop(_)"});
  return arguments;
}

Verdicts all_hold_but(const Words& failing) {
  Verdicts verdicts;
  for (const char* name : {"mutex", "ft_mutex", "one_grant", "deadlock", "no_starvation"})
    verdicts[name] = "yes";
  for (const std::string& name : failing) verdicts.at(name) = "no";
  return verdicts;
}

// The verdicts with crashes are those of an independent Spin model of each locker.
const std::map<std::string, Words> kFailures = {{"locker", {"deadlock", "no_starvation"}},
                                                {"locker_ft", {"mutex"}},
                                                {"locker_ft_bug", {"mutex", "one_grant"}}};

class Lockers : public testing::TestWithParam<int> {};

TEST_P(Lockers, AreRightWithoutCrashes) {
  for (const auto& [locker, failures] : kFailures) {
    const Report report = verify_locker(locker, GetParam(), {});
    EXPECT_EQ(report.verdicts, all_hold_but({})) << locker;
    EXPECT_EQ(report.status, 0) << report.text;
  }
}

TEST_P(Lockers, FailAsTheyShouldWithCrashes) {
  for (const auto& [locker, failures] : kFailures) {
    const Report report = verify_locker(locker, GetParam(), with_crashes());
    EXPECT_EQ(report.verdicts, all_hold_but(failures)) << locker;
    EXPECT_EQ(report.status, 1) << report.text;
  }
}

// Four clients run no other code than three, and take minutes under the sanitizers.
#ifdef __SANITIZE_ADDRESS__
constexpr int kMostClients = 3;
#else
constexpr int kMostClients = 4;
#endif
INSTANTIATE_TEST_SUITE_P(Clients, Lockers, testing::Range(2, kMostClients + 1),
                         testing::PrintToStringParamName());

TEST(Locker, EvictionNeedsThreeClientsToFail) {
  EXPECT_EQ(verify_locker("locker_ft_evict", 2, with_crashes()).verdicts, all_hold_but({"mutex"}));
  const Report report =
      verify("locker_sup:start_link(locker_ft_evict, 3)", with_crashes({source("specs/locker")}));
  EXPECT_EQ(report.verdicts,
            (Verdicts{{"mutex", "no"}, {"ft_mutex", "no"}, {"one_grant", "no"}, {"deadlock", "yes"}}));
}

TEST(Locker, TheHolderDiesAndTheNextClientEnters) {
  Words events = verify_locker("locker_ft", 2, with_crashes()).run_of("mutex");
  // The second request may come at any point before its reply.
  ASSERT_EQ(std::erase(events, "call(<0.3.0>, request, <0.5.0>)"), 1U);
  EXPECT_THAT(events, ElementsAre("call(<0.3.0>, request, <0.4.0>)", "reply(<0.4.0>, ok, <0.3.0>)",
                                  "<0.4.0> calls locker_client:enter_critical(<0.4.0>)",
                                  "<0.4.0> ** killed   (crash)", "info(<0.3.0>, {'EXIT',<0.4.0>,killed})",
                                  "reply(<0.5.0>, ok, <0.3.0>)",
                                  "<0.5.0> calls locker_client:enter_critical(<0.5.0>)"));
}

TEST(Locker, ReplayRejectsASavedCounterexampleAtItsLastEntry) {
  const Report report = verify_locker("locker_ft_bug", 2, with_crashes({"--save-traces", scratch_folder()}));
  for (const std::string property : {"mutex", "one_grant"}) {
    const Output replay =
        run({kProgram, "replay", "--json", "--trace", absl::StrCat(scratch_folder(), "/", property, ".trace"),
             source("specs/locker/" + property + ".hml")});
    EXPECT_EQ(replay.status, 1) << replay.text;
    EXPECT_THAT(replay.text,
                HasSubstr(absl::StrCat("\"event\":", report.findings.at(property).at("trace").size(), ",")));
  }
}

TEST(Locker, SymmetryChangesTheCountOfStatesButNoVerdict) {
  for (const auto& [locker, failures] : kFailures) {
    const Report reduced = verify_locker(locker, 2, with_crashes());
    const Report full = verify_locker(locker, 2, with_crashes({"--no-symmetry"}));
    EXPECT_EQ(full.verdicts, reduced.verdicts) << locker;
    EXPECT_GT(full.findings.at("ft_mutex").at("states"), reduced.findings.at("ft_mutex").at("states"));
  }
}

TEST(Locker, TheBudgetLimitsCrashes) {
  EXPECT_EQ(verify_locker("locker", 2, with_crashes({"--max-crashes", "0"})).verdicts, all_hold_but({}));
  EXPECT_EQ(verify_locker("locker", 2, with_crashes({"--max-crashes", "1"})).verdicts.at("deadlock"), "no");
}

}  // namespace
}  // namespace mcn::verify_test
