#include "cnode/output/junit.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_replace.h>

#include <system_error>

#include "monitor/term/utf8.h"

namespace mcn {
namespace {

constexpr size_t kMostJunitLines = 20;
constexpr Bytes kOwnGroup = "monitor_cnode";

// Of text that is safe for a terminal, XML forbids only the last two.
std::string as_xml(Bytes text) {
  return absl::StrReplaceAll(
      text,
      {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}, {"\uFFFE", "?"}, {"\uFFFF", "?"}});
}

absl::Status unwritable_report(const std::string& path) {
  return absl::InvalidArgumentError(
      absl::StrCat("cannot write ", path, ": ", std::generic_category().message(errno)));
}

}  // namespace

absl::StatusOr<std::unique_ptr<JunitReporter>> JunitReporter::create(const std::string& path) {
  auto reporter = std::make_unique<JunitReporter>();
  reporter->path_ = path;
  reporter->file_.open(path);
  if (!reporter->file_) return unwritable_report(path);
  return reporter;
}

void JunitReporter::Lines::add(Bytes line) {
  if (++count <= kMostJunitLines) absl::StrAppend(&text, line, "\n");
  if (count == kMostJunitLines + 1) text += "...\n";
}

void JunitReporter::on_verdict(const VerdictReport& verdict) {
  if (verdict.kind != Verdict::Kind::kNo) return;
  violations_[{verdict.node, verdict.property}].add(
      absl::StrCat(verdict.file, ":", verdict.line, ": ", verdict.message,
                   verdict.pid ? absl::StrCat(" in ", *verdict.pid, " ", verdict.signature) : "",
                   ", at event ", verdict.event));
}

void JunitReporter::on_gap(const GapReport& gap) { gaps_.add(absl::StrCat(gap.node, ": ", gap.message)); }

void JunitReporter::on_summary(const Summary& summary) {
  for (const auto& [node, name, stats] : summary.properties) {
    if (stats.violations > 0) {
      add_case(node, name, "failure", absl::StrCat("violations: ", stats.violations),
               violations_[{node, name}].text);
    } else if (stats.started == 0) {
      add_case(node, name, "skipped", stats.matched == 0 ? "matched no process" : "checked nothing");
    } else {
      add_case(node, name);
    }
  }
  if (summary.gaps > 0) {
    add_case(kOwnGroup, "complete", "error", absl::StrCat("gaps: ", summary.gaps), gaps_.text);
  } else {
    add_step("complete", summary.total(&PropertyStats::started) == 0 ? "nothing was checked" : "");
  }
}

void JunitReporter::add_step(Bytes name, const std::string& failure) {
  add_case(kOwnGroup, name, failure.empty() ? "" : "error", safe_text(failure));
}

void JunitReporter::add_case(Bytes group, Bytes name, const std::string& outcome, Bytes message,
                             Bytes details) {
  ++tests_;
  ++outcomes_[outcome];
  absl::StrAppendFormat(&cases_, R"(    <testcase classname="%s" name="%s">)", as_xml(group), as_xml(name));
  if (!outcome.empty())
    absl::StrAppendFormat(&cases_, R"(<%s message="%s">%s</%s>)", outcome, as_xml(message), as_xml(details),
                          outcome);
  cases_ += "</testcase>\n";
}

absl::Status JunitReporter::write() {
  file_ << "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
        << absl::StrFormat(R"(  <testsuite name="%s" tests="%d" failures="%d" errors="%d" skipped="%d">)",
                           kOwnGroup, tests_, outcomes_["failure"], outcomes_["error"], outcomes_["skipped"])
        << "\n"
        << cases_ << "  </testsuite>\n</testsuites>\n";
  file_.close();
  return file_ ? absl::OkStatus() : unwritable_report(path_);
}

}  // namespace mcn
