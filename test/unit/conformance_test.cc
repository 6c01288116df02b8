// A case has a spec, a trace and the verdicts `VERDICT PROPERTY PID EVENT` in any order. `expect first`
// compares only each instance's first verdict, and `error 4 11` expects an error on line 4 or 11.
#include <absl/container/btree_set.h>
#include <absl/strings/match.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include "test/fuzz/targets.h"
#include "test/unit/support.h"

namespace mcn::test {
namespace {

void expect_error_on_one_of(Bytes spec, Bytes lines) {
  EXPECT_TRUE(compile(spec).has_errors());
  const std::string text = diagnostics(spec);
  const Lines numbers = absl::StrSplit(lines, ' ');
  EXPECT_TRUE(std::ranges::any_of(numbers, [&](const std::string& line) {
    return absl::StrContains(text, "p.hml:" + line + ":");
  })) << text;
}

void run_case(Bytes text) {
  const std::vector<Bytes> parts = absl::StrSplit(text, "\n--- ");
  ASSERT_EQ(parts.size(), 4) << text;
  SCOPED_TRACE(std::string(parts[0]));
  const std::string spec = absl::StrCat(absl::StripPrefix(parts[1], "spec\n"), "\n");
  Lines wanted = absl::StrSplit(parts[3], '\n', absl::SkipEmpty());
  const bool first_only = wanted.front() == "expect first";
  wanted.erase(wanted.begin());
  if (!wanted.empty() && absl::StartsWith(wanted[0], "error ")) {
    return expect_error_on_one_of(spec, wanted[0].substr(6));
  }
  Transcript transcript;
  ASSERT_EQ(replay_into(transcript, program(spec), absl::StripPrefix(parts[2], "trace")), "");
  Lines got;
  absl::btree_set<std::string> instances;
  for (const VerdictReport& report : transcript.reports) {
    const std::string instance = report.property + " " + report.pid.value_or("-");
    if (instances.insert(instance).second || !first_only) {
      got.push_back(absl::StrCat(verdict_name(report.kind), " ", instance, " ", report.event));
    }
  }
  std::ranges::sort(got);
  std::ranges::sort(wanted);
  EXPECT_EQ(got, wanted);
  const auto is_violation = [](const std::string& line) { return absl::StartsWith(line, "no "); };
  EXPECT_EQ(transcript.summary.exit_status() == ExitStatus::kViolation,
            std::ranges::any_of(wanted, is_violation));
}

class Conformance : public testing::TestWithParam<const char*> {};

TEST_P(Conformance, Cases) {
  const std::string text =
      "\n" + contents(absl::StrCat(SOURCE_DIR "/test/conformance/", GetParam(), ".cases"));
  const std::vector<Bytes> cases = absl::StrSplit(text, "\n=== ");
  ASSERT_GT(cases.size(), 50);
  for (size_t i = 1; i < cases.size(); ++i) run_case(cases[i]);
}

INSTANTIATE_TEST_SUITE_P(, Conformance, testing::Values("named", "shml", "maxhml", "staging", "terms"),
                         [](const auto& named) { return named.param; });

TEST(Fuzzers, InputsThatOnceFailedPass) {
  size_t count = 0;
  for (const auto& entry : std::filesystem::directory_iterator(SOURCE_DIR "/test/fuzz/regressions")) {
    EXPECT_NO_THROW(fuzz::run(entry.path().filename().string(), contents(entry))) << entry;
    ++count;
  }
  EXPECT_GT(count, 0);
}

}  // namespace
}  // namespace mcn::test
