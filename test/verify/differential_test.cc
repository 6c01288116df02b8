#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>
#include <gmock/gmock.h>

#include "test/verify/verify_run.h"

namespace mcn::verify_test {
namespace {

std::string results_on_a_node(const std::string& module) {
  const Output real = run({"erl", "-boot", "no_dot_erlang", "-noshell", "+S", "1", "-pa", kBeams, "-run",
                           "reference", "print", module});
  EXPECT_EQ(real.status, 0) << real.text;
  return real.text;
}

Report compare_with(const std::string& module, const std::string& results) {
  return verify(absl::StrCat("probe:compare(", module, ", ", results, ")"),
                {"--timeouts", "idle", system_spec("probe")});
}

TEST(Differential, TheInterpreterAgreesWithANode) {
  const std::string real = results_on_a_node("language_cases");
  const Report report = compare_with("language_cases", real);
  EXPECT_EQ(report.status, 0) << report.text;
  EXPECT_EQ(compare_with("language_cases", absl::StrReplaceAll(real, {{"badarith", "badarg"}})).status, 1);
}

TEST(Differential, TheStandInsAgreeWithOtp) {
  const std::string real = results_on_a_node("otp_cases");
  const Report report = compare_with("otp_cases", real);
  EXPECT_EQ(report.status, 0) << report.text;
  EXPECT_EQ(compare_with("otp_cases", absl::StrReplaceAll(real, {{"already_present", "running"}})).status, 1);
}

}  // namespace
}  // namespace mcn::verify_test
