#include "monitor/compile/dot.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>

#include "monitor/term/utf8.h"

namespace mcn {
namespace {

std::string dot_string(Bytes text) {
  return absl::StrCat("\"", absl::StrReplaceAll(text, {{"\\", "\\\\"}, {"\"", "\\\""}, {"&", "&amp;"}}),
                      "\"");
}

class DotWriter {
 public:
  explicit DotWriter(const Property& property) : property_(property), drawn_(property.nodes.size()) {}

  std::string graph() && {
    const std::string name = dot_string(safe_text(property_.name));
    absl::StrAppend(&out_, "digraph ", name, " {\n  label=", name,
                    "; labelloc=t; rankdir=LR;\n  start [shape=point];\n");
    edge("start", property_.start, "");
    while (!pending_.empty()) {
      const NodeId id = pending_.back();
      pending_.pop_back();
      draw(id);
    }
    return std::move(out_) + "}\n";
  }

 private:
  void edge(const std::string& from, NodeId to, Bytes label) {
    while (property_.nodes[to].kind == Node::Kind::kRecurse) to = property_.nodes[to].operands.front();
    absl::StrAppendFormat(&out_, "  %s -> n%d [label=%s];\n", from, to, dot_string(label));
    if (!drawn_[to]) pending_.push_back(to);
    drawn_[to] = true;
  }

  void draw(NodeId id) {
    const Node& node = property_.nodes[id];
    const std::string name = absl::StrCat("n", id);
    if (node.kind == Node::Kind::kWait) return draw_state(id, property_.states[node.state]);
    Bytes look = node.kind == Node::Kind::kAnd ? "label=and, shape=diamond" : "label=or, shape=diamond";
    if (node.kind == Node::Kind::kFalse) look = "label=no, shape=doubleoctagon, color=red";
    if (node.kind == Node::Kind::kTrue) look = "label=done, shape=doublecircle";
    absl::StrAppend(&out_, "  ", name, " [", look, "];\n");
    for (const NodeId operand : node.operands) edge(name, operand, "");
  }

  void draw_state(NodeId id, const State& state) {
    const std::string name = absl::StrCat("n", id);
    const Source& source = property_.source();
    const auto variable_name = [](std::string* out, const Variable& variable) {
      absl::StrAppend(out, variable.name);
    };
    const std::string values = absl::StrJoin(state.live, ", ", variable_name);
    absl::StrAppendFormat(
        &out_, "  %s [shape=box, style=rounded, label=%s];\n", name,
        dot_string(absl::StrCat("line ", source.line(state.span), values.empty() ? "" : ": ", values)));
    for (const Branch& branch : state.branches) edge(name, branch.next, source.summary(branch.span));
    if (state.until) edge(name, kDone, "until " + source.summary(*state.until));
    const std::string late = state.within ? absl::StrCat("after ", *state.within / 1000, " ms") : "";
    if (state.kind == State::Kind::kExpect) {
      absl::StrAppend(&out_, "  missed", id, " [label=no, shape=doubleoctagon, color=red];\n  ", name,
                      " -> missed", id, " [label=",
                      dot_string(late + (late.empty() || property_.across ? "" : ", or ") +
                                 (property_.across ? "" : "exit")),
                      "];\n");
    } else if (state.within) {
      edge(name, kDone, late);
    }
    if (state.kind >= State::Kind::kEvery) {
      edge(name, id, state.kind == State::Kind::kEvery ? "goes on" : "else");
    } else if (!state.stays_on_any_event) {
      edge(name, state.otherwise.next, "else");
    }
  }

  const Property& property_;
  std::vector<bool> drawn_;
  std::vector<NodeId> pending_;
  std::string out_;
};

}  // namespace

std::string to_dot(const Property& property) { return DotWriter(property).graph(); }

}  // namespace mcn
