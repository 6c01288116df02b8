#include "monitor/trace/text_format.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>

#include <vector>

namespace mcn {

std::string as_entry(const Event& event, bool with_time, const PrintStyle& style) {
  const EntryFormat& format = kEntryFormats[static_cast<size_t>(event.kind)];
  const char* at = event.wire.data();
  const auto next = [&] { return to_string(take(at), style); };
  std::vector<std::string> arguments;
  for (const char letter : format.arguments) {
    if (letter == 'P') {
      arguments.push_back(to_string(event.subject, style));
    } else if (letter == '-') {
      at = skip(at);
    } else if (letter == 's') {
      arguments.push_back("{" + absl::StrJoin({next(), next(), next()}, ",") + "}");
    } else if (letter == 't' ||
               !(format.fallback.empty() ? read(at).is(Kind::kNil) : read(at).is_atom(format.fallback))) {
      arguments.push_back(next());
    }
  }
  std::string line(format.name);
  if (!arguments.empty()) absl::StrAppend(&line, "(", absl::StrJoin(arguments, ","), ")");
  if (with_time) absl::StrAppend(&line, " at ", event.time / 1000);
  if (with_time && event.time % 1000 != 0) absl::StrAppendFormat(&line, ".%03d", event.time % 1000);
  return line;
}

}  // namespace mcn
