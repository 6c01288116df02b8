#include "cnode/recording/printer.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include "monitor/term/utf8.h"
#include "monitor/trace/text_format.h"

namespace mcn {

void TracePrinter::on_node(size_t node, const std::string& name) {
  if (node == nodes_.size()) nodes_.emplace_back();
  if (name.empty()) return;
  nodes_[node].name = name;
  nodes_[node].comments.insert(0, absl::StrCat("% node ", safe_text(name), "\n"));
  if (!chosen_ && (only_.empty() || only_ == name)) chosen_ = node;
}

void TracePrinter::on_coverage(size_t node, const Coverage& held) {
  for (const std::string& line : held)
    absl::StrAppend(&nodes_[node].comments, "% holds ", safe_text(line), "\n");
}

void TracePrinter::on_event(size_t node, const Event& event) {
  if (node != chosen_) return;
  writer_.write(absl::StrCat(std::exchange(nodes_[node].comments, {}),
                             as_entry(event, event.time != 0, {.local_node = nodes_[node].name}), "\n"));
}

std::string TracePrinter::error() const {
  std::vector<std::string> names;
  for (const Node& node : nodes_) {
    if (!node.name.empty()) names.push_back(safe_text(node.name));
  }
  if (only_.empty() ? names.size() <= 1 : chosen_.has_value()) return "";
  return absl::StrCat("a text trace is of one node. Choose it with --only; the recording has ",
                      absl::StrJoin(names, ", "));
}

}  // namespace mcn
