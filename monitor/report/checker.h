#pragma once

#include <absl/container/btree_map.h>

#include <functional>
#include <string>

#include "monitor/engine/engine.h"
#include "monitor/report/reporter.h"
#include "monitor/term/print.h"

namespace mcn {

// Checks the events of one node or one trace: an engine, with its verdicts and gaps put into words.
class Checker final : private EngineListener {
 public:
  struct Hooks {
    std::function<void(const Verdict&, const VerdictReport&)> verdict = {};
    std::function<void(Slot)> unwatched = {};
    // Sees each event before the engine does.
    std::function<void(const Event&)> event = {};
    // The engine is about to change over to this program.
    std::function<void(const Program&)> program = {};
  };

  Checker(Program program, Reporter& reporter, Syntax syntax, EngineLimits limits = {});

  void feed(const Event& event) {
    if (hooks_.event) hooks_.event(event);
    if (event.kind >= EventKind::kFound || event.kind == EventKind::kInit) note(event);
    engine_.feed(event);
  }

  void set_node(const std::string& node);
  // What reports call the node until set_node().
  void set_label(const std::string& label);
  const std::string& node() const { return node_; }
  // As Engine::reload. The violations of a property that goes still count.
  void reload(Program program, const Event& last);
  void report_gap(Bytes reason, Term pid = Term::nil(), std::optional<std::string> property = {});
  const absl::btree_map<Function, uint64_t>& signatures() const { return signatures_; }
  Hooks& hooks() { return hooks_; }
  Engine& engine() { return engine_; }

  // Says that `count` processes have a signature, whether or not a property selects it.
  void note_signature(const Function& signature, uint64_t count);
  // Points out each property that has matched no process, with the nearest signatures.
  void report_unmatched();
  void add_to(Summary& summary) const;

 private:
  void note(const Event& event);
  std::string nearest_signatures(const Property& property) const;
  void on_verdict(const Verdict& verdict) override;
  void on_over_budget(const Property& property, Term pid) override;
  void on_unwatched(Slot slot) override;

  Engine engine_;
  Reporter& reporter_;
  Hooks hooks_;
  std::string node_;
  std::string label_;
  PrintStyle style_;
  uint64_t gaps_ = 0;
  size_t first_unmatched_ = 0;
  absl::btree_map<Function, uint64_t> signatures_;
  absl::btree_map<std::string, uint64_t> earlier_violations_;  // by property
};

}  // namespace mcn
