#include "monitor/spec/lexer.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>

#include <array>
#include <cmath>

#include "monitor/term/number.h"
#include "monitor/term/spelling.h"
#include "monitor/term/utf8.h"

namespace mcn {
namespace {

constexpr size_t kMaxAtomCharacters = 255;
constexpr size_t kMaxDigits = 1'000'000;
constexpr Bytes kSaveAsUtf8 = "save the file with the encoding UTF-8";

constexpr auto kLongSymbols = std::to_array<Bytes>({"=:=", "=/=", "<<", ">>", "<-", "->", "=>", ":=", "=<",
                                                    ">=", "==", "/=", "++", "--", "**", "<=", "!=", "||"});

int digit_value(uint8_t c) {
  if (absl::ascii_isdigit(c)) return c - '0';
  return absl::ascii_isalpha(c) ? absl::ascii_tolower(c) - 'a' + 10 : 99;
}

bool is_typographic_quote(char32_t c) {
  return (c >= 0x2018 && c <= 0x201F) || c == 0xAB || c == 0xBB || c == 0xB4;
}

}  // namespace

std::optional<Diagnostic> check_encoding(Bytes text) {
  if (absl::StartsWith(text, "\xFF\xFE") || absl::StartsWith(text, "\xFE\xFF")) {
    return Diagnostic{{}, "this file is UTF-16, not UTF-8", std::string(kSaveAsUtf8)};
  }
  for (Bytes rest = text; !rest.empty();) {
    const Span span = {text.size() - rest.size(), 1};
    const std::optional<char32_t> character = take_utf8(rest);
    if (!character) {
      return Diagnostic{span,
                        absl::StrFormat("byte 0x%02X is not UTF-8; the file may be Latin-1 or Windows-1252",
                                        load8(rest.data())),
                        std::string(kSaveAsUtf8)};
    }
    if (*character == 0) {
      return Diagnostic{span, "a NUL byte: the file is UTF-16 or binary, not UTF-8 text",
                        std::string(kSaveAsUtf8)};
    }
  }
  return std::nullopt;
}

void Lexer::fail(std::string message, std::string hint) {
  at_ = std::min(std::max(at_, token_.span.offset + 1), text_.size());
  token_.kind = TokenKind::kSymbol;
  token_.text = {};
  throw SyntaxError{{{token_.span.offset, at_ - token_.span.offset}, std::move(message), std::move(hint)}};
}

void Lexer::fail_expecting(Bytes wanted, std::string hint) const {
  const bool at_end = token_.kind == TokenKind::kEnd;
  if (token_.is("<=")) hint = "Erlang writes less-or-equal as =<";
  if (token_.is("!=")) hint = "Erlang writes not-equal as =/= or /=";
  const std::string found =
      at_end ? "the end"
             : absl::StrCat("`", text_.substr(token_.span.offset, std::min<size_t>(token_.span.length, 40)),
                            "`");
  throw SyntaxError{{at_end ? Span{previous_end_, 0} : token_.span,
                     absl::StrCat("expected ", wanted, ", found ", found), std::move(hint)}};
}

void Lexer::skip_layout() {
  while (at_ < text_.size()) {
    const uint8_t c = byte();
    if (c == '%') {
      at_ = std::min(text_.find_first_of("\r\n", at_), text_.size());
    } else if (c == ' ' || (c >= '\t' && c <= '\r')) {
      ++at_;
    } else if (c == 0xC2 && byte(1) == 0xA0) {
      at_ += 2;  // Erlang takes a no-break space as a space
    } else if (c == 0xEF && byte(1) == 0xBB && byte(2) == 0xBF) {
      at_ += 3;  // a byte-order mark, where files were joined
    } else {
      return;
    }
  }
}

void Lexer::advance() {
  previous_end_ = at_;
  uint8_t c = byte();
  if (c <= '%' || c >= 0x80) {
    skip_layout();
    c = byte();
  }
  token_.span.offset = at_;
  if (c == ',' || c == '{' || c == '}' || c == '(' || c == ')' || c == '[' || c == ']') {
    token_.kind = TokenKind::kSymbol;
    token_.text = {&text_[at_++], 1};
  } else if (c >= 'a' && c <= 'z') {
    scan_name(TokenKind::kWord);
  } else if (c >= '0' && c <= '9') {
    scan_number();
  } else if (at_ == text_.size()) {
    token_.kind = TokenKind::kEnd;
    token_.text = {};
  } else if (Bytes("<>=-+*/:;|!?#.").find(static_cast<char>(c)) != Bytes::npos) {
    scan_symbol();
  } else {
    scan_unusual();
  }
  token_.span.length = at_ - token_.span.offset;
}

void Lexer::scan_symbol() {
  size_t length = 1;
  if (absl::ascii_ispunct(byte(1))) {
    const auto* found =
        std::ranges::find_if(kLongSymbols, [&](Bytes symbol) { return absl::StartsWith(rest(), symbol); });
    if (found != kLongSymbols.end()) length = found->size();
  }
  token_.kind = TokenKind::kSymbol;
  token_.text = text_.substr(at_, length);
  at_ += length;
}

void Lexer::scan_unusual() {
  const char32_t c = scan_character();
  if (c == '\'' || c == '"') {
    return scan_quoted(c == '"' ? TokenKind::kString : TokenKind::kQuotedAtom, static_cast<char>(c));
  }
  if (c == '$') {
    const char32_t character = scan_character();
    token_.kind = TokenKind::kNumber;
    token_.number = Term::integer(character == '\\' ? scan_escape() : character);
    return;
  }
  if (starts_atom(c) || starts_variable(c)) {
    return scan_name(starts_atom(c) ? TokenKind::kWord : TokenKind::kVariable);
  }
  std::string character;
  append_utf8(character, c);
  if (is_typographic_quote(c)) {
    fail(absl::StrCat("typographic quote ", character, ", as web pages and word processors write it"),
         "retype it as a plain ' or \"");
  }
  if ((c >= 0x2010 && c <= 0x2015) || c == 0x2212)
    fail("typographic dash " + character, "retype it as a plain -");
  fail(absl::StrFormat("unexpected character `%s` (U+%04X)", character, uint32_t{c}),
       c > 0xFF ? "outside quotes, Erlang allows Latin-1 characters only" : "");
}

void Lexer::scan_name(TokenKind kind) {
  const size_t start = token_.span.offset;
  size_t wide = 0;
  while (true) {
    const uint8_t c = byte();
    if (absl::ascii_isalnum(c) || c == '_' || c == '@') {
      ++at_;
    } else if (c == 0xC3 && (byte(1) & 0xC0U) == 0x80 && continues_name(byte(1) + 0x40U)) {
      at_ += 2;
      ++wide;
    } else {
      break;
    }
  }
  if (at_ - start - wide > kMaxAtomCharacters) fail("a name has at most 255 characters");
  token_.kind = kind;
  token_.text = {&text_[start], at_ - start};
}

void Lexer::scan_number() {
  token_.kind = TokenKind::kNumber;
  int64_t value = 0;
  for (size_t digits = 0; digits < 18 && absl::ascii_isdigit(byte()); ++digits, ++at_)
    value = value * 10 + (byte() - '0');
  token_.number = Term::integer(value);
  const uint8_t next = byte();
  if (absl::ascii_isdigit(next) || next == '#' ||
      ((next == '.' || next == '_') && absl::ascii_isdigit(byte(1)))) {
    at_ = token_.span.offset;
    scan_long_number();
  }
}

std::string Lexer::scan_digits(int base) {
  std::string digits;
  for (; digit_value(byte()) < base || (byte() == '_' && !digits.empty() && digit_value(byte(1)) < base);
       ++at_) {
    if (byte() != '_') digits += static_cast<char>(byte());
  }
  if (digits.empty()) fail(absl::StrCat("expected digits of base ", base));
  if (digits.size() > kMaxDigits) fail(absl::StrCat("a number has at most ", kMaxDigits, " digits"));
  return digits;
}

void Lexer::scan_long_number() {
  std::string digits = scan_digits(10);
  if (byte() == '.' && absl::ascii_isdigit(byte(1))) {
    ++at_;
    digits += "." + scan_digits(10);
    if (absl::ascii_tolower(byte()) == 'e') {
      digits += byte(1) == '-' ? "e-" : "e";
      at_ += byte(1) == '-' || byte(1) == '+' ? 2U : 1U;
      digits += scan_digits(10);
    }
    double value = 0;
    if (!absl::SimpleAtod(digits, &value) || !std::isfinite(value)) fail("this float is too large");
    token_.number = Term::real(value);
    return;
  }
  int base = 10;
  if (byte() == '#') {
    if (!absl::SimpleAtoi(digits, &base) || base < 2 || base > 36) fail("a base is from 2 to 36");
    ++at_;
    digits = scan_digits(base);
  }
  token_.number = integer_from_digits(digits, base, arena_);
  if (!token_.number.is_value()) fail("this integer is too large");
}

char32_t Lexer::scan_character() {
  if (at_ == text_.size()) fail("the text ends in the middle of a character");
  Bytes remaining = rest();
  const std::optional<char32_t> character = take_utf8(remaining);
  if (!character) fail("this is not UTF-8", std::string(kSaveAsUtf8));
  at_ = text_.size() - remaining.size();
  return *character;
}

char32_t Lexer::scan_escape() {
  const char32_t c = scan_character();
  if (c >= '0' && c <= '7') {
    char32_t value = c - '0';
    for (int i = 0; i < 2 && digit_value(byte()) < 8; ++i, ++at_)
      value = value * 8 + (byte() - char32_t{'0'});
    return value;
  }
  if (c == '^') {
    const char32_t control = scan_character();
    return control == '?' ? 127 : control & 31U;
  }
  if (c != 'x') {
    const size_t index = c < 0x80 ? Bytes("bdefnrstv").find(static_cast<char>(c)) : Bytes::npos;
    return index == Bytes::npos ? c : U"\b\x7F\x1B\f\n\r \t\v"[index];
  }
  const bool braced = byte() == '{';
  const size_t length = braced ? rest().substr(0, 12).find('}') - 1 : 2;
  const Bytes digits = text_.substr(at_ + (braced ? 1 : 0), length);
  uint32_t value = 0;
  if (digits.size() != length || !absl::SimpleHexAtoi(digits, &value) || !is_code_point(value)) {
    fail("bad \\x escape", "write \\xHH, or \\x{H...} with a Unicode code point");
  }
  at_ += length + (braced ? 2 : 0);
  return value;
}

void Lexer::scan_quoted(TokenKind kind, char quote) {
  std::string text;
  size_t count = 0;
  bool typographic = false;
  const auto is_plain = [&](char c) { return c >= ' ' && c <= '~' && c != quote && c != '\\'; };
  for (;; ++count) {
    const Bytes remaining = rest();
    const auto plain = static_cast<size_t>(std::ranges::find_if_not(remaining, is_plain) - remaining.begin());
    text.append(remaining.data(), plain);
    at_ += plain;
    count += plain;
    if (byte() == static_cast<uint8_t>(quote)) break;
    if (at_ == text_.size()) {
      at_ = token_.span.offset + 1;
      fail(absl::StrFormat("this %c is never closed", quote),
           typographic ? "a typographic quote follows it: retype that as a plain one" : "");
    }
    // A string that spans lines means the same whichever way the file ends its lines.
    if (byte() == '\r' && byte(1) == '\n') ++at_;
    const char32_t character = scan_character();
    typographic = typographic || is_typographic_quote(character);
    append_utf8(text, character == '\\' ? scan_escape() : character);
  }
  ++at_;
  if (kind == TokenKind::kQuotedAtom && count > kMaxAtomCharacters)
    fail("an atom has at most 255 characters");
  token_.kind = kind;
  token_.text = arena_.keep(text);
}

}  // namespace mcn
