#include "monitor/spec/source.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include <algorithm>

#include "monitor/term/utf8.h"

namespace mcn {
namespace {

constexpr size_t kExcerptContext = 100;

bool starts_character(char byte) { return (static_cast<uint8_t>(byte) & 0xC0U) != 0x80; }

size_t character_count(Bytes text) {
  return static_cast<size_t>(std::ranges::count_if(text, starts_character));
}

size_t character_start(Bytes text, size_t offset) {
  while (offset > 0 && offset < text.size() && !starts_character(text[offset])) --offset;
  return offset;
}

std::string shown(Bytes text) { return safe_text(absl::StrReplaceAll(text, {{"\t", "    "}})); }

}  // namespace

Bytes without_byte_order_mark(Bytes text) { return absl::StripPrefix(text, "\xEF\xBB\xBF"); }

Source::Source(std::string name, std::string text, size_t first_line)
    : name_(std::move(name)), text_(std::move(text)), first_line_(first_line), line_starts_({0}) {
  text_.erase(0, text_.size() - without_byte_order_mark(text_).size());
  for (size_t i = 0; i < text_.size(); ++i) {
    if (text_[i] == '\n' || (text_[i] == '\r' && text_[i + 1] != '\n')) line_starts_.push_back(i + 1);
  }
}

size_t Source::line(Span span) const {
  const auto after = std::ranges::upper_bound(line_starts_, span.offset);
  return first_line_ + static_cast<size_t>(after - line_starts_.begin()) - 1;
}

size_t Source::column(Span span) const {
  return character_count(text({line_start(span), span.offset - line_start(span)})) + 1;
}

std::string Source::summary(Span span) const {
  const Bytes whole = text(span);
  const Bytes start = whole.substr(0, character_start(whole, 2 * kExcerptContext));
  return safe_text(absl::StrJoin(absl::StrSplit(start, absl::ByAnyChar(" \t\r\n"), absl::SkipEmpty()), " ")) +
         (start.size() < whole.size() ? "..." : "");
}

std::string Source::excerpt(Span span) const {
  const size_t reach = span.offset - std::min(span.offset, kExcerptContext);
  const size_t from = std::max(line_start(span), character_start(text(), reach));
  Bytes rest = text().substr(span.offset);
  rest = rest.substr(0, character_start(rest, kExcerptContext));
  rest = rest.substr(0, rest.find_first_of("\r\n"));
  const std::string before = (from > line_start(span) ? "..." : "") + shown(text({from, span.offset - from}));
  const size_t marked = std::max<size_t>(1, character_count(shown(rest.substr(0, span.length))));
  return absl::StrFormat("%5d | %s%s\n      | %s%s\n", line(span), before, shown(rest),
                         std::string(character_count(before), ' '), std::string(marked, '^'));
}

std::string Source::render(const Diagnostic& diagnostic) const {
  std::string out = absl::StrFormat("%s:%d:%d: %s: %s\n%s", safe_text(name_), line(diagnostic.span),
                                    column(diagnostic.span), diagnostic.is_error ? "error" : "warning",
                                    safe_text(diagnostic.message), excerpt(diagnostic.span));
  if (!diagnostic.hint.empty()) absl::StrAppend(&out, "      hint: ", safe_text(diagnostic.hint), "\n");
  return out;
}

}  // namespace mcn
