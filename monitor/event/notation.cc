#include "monitor/event/notation.h"

#include <absl/strings/str_cat.h>

#include "monitor/term/builtin.h"

namespace mcn {
namespace {

std::string function_name(Term module, Term function, const PrintStyle& style) {
  return absl::StrCat(to_string(module, style), style.syntax == Syntax::kElixir ? "." : ":",
                      to_string(function));
}

std::string invocation(const Term* signature, const PrintStyle& style) {
  std::string out = function_name(signature[0], signature[1], style) + "(";
  for (Term rest = signature[2]; rest.is_cons(); rest = rest.tail()) {
    print(out, rest.head(), style);
    if (rest.tail().is_cons()) out += ", ";
  }
  return out + ")";
}

}  // namespace

std::string as_action(const Event& event, const PrintStyle& style) {
  const std::string self = to_string(event.subject, style);
  const auto field = [&](size_t index) { return to_string(event.fields[index], style); };
  switch (event.kind) {
    case EventKind::kFork:
      return absl::StrCat(self, " -> ", field(0), ", ", invocation(&event.fields[1], style));
    case EventKind::kInit:
    case EventKind::kFound:
    case EventKind::kAdopt:
      return absl::StrCat(field(0), " <- ", self, ", ", invocation(&event.fields[1], style));
    case EventKind::kExit:
      return absl::StrCat(self, " ** ", field(0));
    case EventKind::kSend:
      return absl::StrCat(self, ":", field(0), " ! ", field(1));
    case EventKind::kRecv:
    case EventKind::kTimeout:
      return absl::StrCat(self, " ? ", field(0));
    case EventKind::kCalls:
      return absl::StrCat(self, " calls ", invocation(event.fields.data(), style));
    case EventKind::kCall:
      return absl::StrCat("call(", self, ", ", field(0), ", ", field(1), ")");
    case EventKind::kReply:
      return absl::StrCat("reply(", field(0), ", ", field(1), ", ", self, ")");
    case EventKind::kCast:
      return absl::StrCat("cast(", self, ", ", field(0), ")");
    case EventKind::kInfo:
      return absl::StrCat("info(", self, ", ", field(0), ")");
    default:
      return "";
  }
}

std::string signature_of(const Event& event, const PrintStyle& style) {
  return absl::StrCat(function_name(event.fields[1], event.fields[2], style), "/",
                      list_length(event.fields[3]).as_int());
}

}  // namespace mcn
