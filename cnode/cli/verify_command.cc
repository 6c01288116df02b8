#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>
#include <absl/time/clock.h>

#include <csignal>
#include <filesystem>
#include <fstream>

#include "cnode/cli/commands.h"
#include "cnode/cli/erlang_front_end.h"
#include "cnode/output/console.h"
#include "monitor/compile/compiler.h"
#include "monitor/term/utf8.h"
#include "monitor/verify/search/format.h"
#include "monitor/verify/search/verifier.h"

namespace mcn {
namespace {

volatile std::sig_atomic_t search_interrupted = 0;

class VerifyOutput final : public verify::VerifyListener {
 public:
  VerifyOutput(const Options& options, Console& console) : options_(options), console_(console) {}

  bool on_progress(const std::string& property, const verify::Effort& effort) override {
    if (absl::Now() >= next_status_) {
      next_status_ = absl::Now() + absl::Seconds(1);
      console_.status(absl::StrCat(property, ": ", effort.states, " states, ", effort.transitions,
                                   " transitions, ", effort.bytes >> 20U, " MiB"));
      console_.flush();
    }
    return search_interrupted == 0;
  }

  void on_finding(const verify::Finding& finding) override {
    console_.status("");
    console_.write(options_.json ? as_json(finding) : as_text(finding));
    console_.flush();
    findings_.push_back(finding);
    if (finding.result == verify::Finding::Result::kFails && !options_.verify.traces.empty()) save(finding);
  }

  void on_notice(const Notice& notice) override { console_.on_notice(notice); }

  ExitStatus finish() {
    console_.write(options_.json ? summary_json(findings_) : summary_text(findings_));
    Summary output;
    console_.amend(output);
    const ExitStatus status = exit_status(findings_);
    return status == ExitStatus::kClean && output.gaps > 0 ? ExitStatus::kIncomplete : status;
  }

 private:
  void save(const verify::Finding& finding) const {
    const std::string path = absl::StrCat(options_.verify.traces, "/",
                                          absl::StrReplaceAll(finding.property, {{"/", "_"}}), ".trace");
    std::ofstream file(path);
    if (!(file << as_trace(finding) << std::flush))
      throw verify::BadInput{
          absl::StrCat("cannot write ", path, ": ", std::generic_category().message(errno))};
  }

  const Options& options_;
  Console& console_;
  std::vector<verify::Finding> findings_;
  absl::Time next_status_ = absl::Now() + absl::Seconds(1);
};

std::optional<verify::Scenario> scenario_of(const VerifyOptions& options, Console& console) {
  verify::Scenario scenario = {.most_crashes = options.most_crashes,
                               .timeouts_when_idle = options.timeouts == "idle",
                               .symmetry = !options.no_symmetry,
                               .most_messages = options.most_messages,
                               .most_states = options.most_states,
                               .most_bytes = options.most_bytes};
  for (const std::string& text : options.crash) {
    const CompiledFile compiled = compile_selector(Source("--crash", text));
    for (const Diagnostic& diagnostic : compiled.diagnostics)
      console.log(compiled.file->source.render(diagnostic));
    if (compiled.has_errors()) return std::nullopt;
    scenario.crash.push_back(compiled.properties.front());
  }
  return scenario;
}

void prepare(const VerifyOptions& options, const Program& program) {
  if (std::ranges::any_of(program, [](const auto& property) { return property->name == verify::kDeadlock; }))
    throw verify::BadInput{"a property is named deadlock, as the built-in one is: rename it"};
  std::error_code error;
  if (!options.traces.empty()) std::filesystem::create_directories(options.traces, error);
  if (error)
    throw verify::BadInput{absl::StrCat("cannot make the folder ", options.traces, ": ", error.message())};
}

}  // namespace

ExitStatus run_verify(const Options& options, const Program& program) {
  Console console(options.json, Console::WhenFull::kWait);
  const std::optional<verify::Scenario> scenario = scenario_of(options.verify, console);
  if (!scenario) return ExitStatus::kBadInput;
  for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, [](int) { search_interrupted = 1; });
  try {
    prepare(options.verify, program);
    const ErlangFrontEnd front_end(options.verify.start, options.verify.folders);
    VerifyOutput output(options, console);
    verify::verify(
        program, *scenario, [&](Bytes question) { return front_end.ask(question); },
        {.syntax = options.syntax}, output);
    return output.finish();
  } catch (const verify::BadInput& mistake) {
    console.log(absl::StrCat("monitor_cnode: ", safe_text(mistake.message), "\n"));
    return ExitStatus::kBadInput;
  }
}

}  // namespace mcn
