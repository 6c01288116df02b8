#pragma once

#include <absl/strings/str_cat.h>
#include <gmock/gmock.h>

#include <filesystem>
#include <string>
#include <vector>

#include "monitor/compile/compiler.h"
#include "monitor/report/checker.h"

namespace mcn::test {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using ::testing::StartsWith;

using Lines = std::vector<std::string>;

// Keeps all that a run says.
struct Transcript final : Reporter {
  std::vector<VerdictReport> reports;
  std::vector<GapReport> gaps;
  std::vector<Notice> notices;
  Summary summary;
  std::string error;  // of the trace

  // `no@7` for each verdict; an end reads `end(cause)@7`.
  Lines verdicts() const;

  void on_verdict(const VerdictReport& verdict) override { reports.push_back(verdict); }
  void on_gap(const GapReport& gap) override { gaps.push_back(gap); }
  void on_notice(const Notice& notice) override { notices.push_back(notice); }
  void on_summary(const Summary& total) override { summary = total; }
};

// `spec` is the file p.hml.
CompiledFile compile(Bytes spec);
std::string diagnostics(Bytes spec);
// Fails the test if `spec` has errors.
Program program(Bytes spec);

// Returns the trace's error, if it has one.
std::string replay_into(Reporter& reporter, const Program& properties, Bytes trace, EngineLimits limits = {},
                        Syntax syntax = Syntax::kErlang);
// In `trace`, $1 to $9 stand for the pids <0.1.0> to <0.9.0>.
Transcript replay(Bytes spec, Bytes trace, EngineLimits limits = {});
// The same for a trace without errors.
Lines verdicts(Bytes spec, Bytes trace);

std::string repeat(Bytes text, size_t count);
// `text` once for each number from 1 to `count`, which replaces its @.
std::string numbered(Bytes text, size_t count);
std::string contents(const std::filesystem::path& file);
// Fails the test if the shell command fails.
std::string output_of(const std::string& command);

}  // namespace mcn::test
