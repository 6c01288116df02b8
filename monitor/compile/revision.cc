#include "monitor/compile/revision.h"

#include <absl/strings/str_cat.h>

#include <algorithm>

#include "monitor/spec/lexer.h"

namespace mcn {

std::string wording_of(const Property& property) {
  const Bytes text = property.source().text(property.span);
  Arena arena;
  Lexer lexer(text, arena);
  std::string wording;
  for (lexer.advance(); lexer.peek().kind != TokenKind::kEnd; lexer.advance()) {
    const Span token = lexer.peek().span;
    absl::StrAppend(&wording, wording.empty() ? "" : " ", text.substr(token.offset, token.length));
  }
  return wording;
}

Program keep_unchanged(const Program& current, Program loaded) {
  for (auto& property : loaded) {
    const auto old = std::ranges::find(current, property->name, &Property::name);
    if (old != current.end() && wording_of(**old) == wording_of(*property)) property = *old;
  }
  return loaded;
}

bool contains(const Program& program, const Property& property) {
  return std::ranges::any_of(program, [&](const auto& other) { return other.get() == &property; });
}

}  // namespace mcn
