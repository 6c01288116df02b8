#include "monitor/term/spelling.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>
#include <absl/types/span.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "monitor/term/utf8.h"

namespace mcn {
namespace {

constexpr auto kReservedWords = std::to_array<Bytes>(
    {"after", "and",   "andalso", "band",   "begin",   "bnot", "bor", "bsl",  "bsr", "bxor",
     "case",  "catch", "cond",    "div",    "else",    "end",  "fun", "if",   "let", "maybe",
     "not",   "of",    "or",      "orelse", "receive", "rem",  "try", "when", "xor"});

constexpr auto kElixirOperators = std::to_array<Bytes>(
    {"+",  "-", "*", "/", "++", "--", "**", "<>", "==", "!=", "===", "!==", "<", ">", "<=", ">=",  "&&",
     "||", "!", "^", "=", "=~", "|>", "|",  "..", "<-", "->", "&",   "@",   ".", "%", "{}", "%{}", "<<>>"});

// A byte that is not UTF-8 stands for itself.
std::u32string characters_of(Bytes text) {
  std::u32string characters;
  while (!text.empty()) {
    const std::optional<char32_t> character = take_utf8(text);
    characters += character.value_or(text.empty() ? 0 : load8(text.data()));
    if (!character) text.remove_prefix(1);
  }
  return characters;
}

// For characters of any width.
bool is_bare_erlang_atom(const auto& characters, Bytes name) {
  const auto is_name = [&](Bytes word) { return Term::atom(word).is_atom(name); };
  return !characters.empty() && starts_atom(characters[0]) &&
         std::ranges::all_of(characters, continues_name) && std::ranges::none_of(kReservedWords, is_name);
}

bool is_bare_elixir_atom(Bytes name) {
  if (std::ranges::find(kElixirOperators, name) != kElixirOperators.end()) return true;
  if (!absl::ConsumeSuffix(&name, "?")) absl::ConsumeSuffix(&name, "!");
  const std::u32string characters = characters_of(name);
  return !characters.empty() && (starts_atom(characters[0]) || starts_variable(characters[0])) &&
         std::ranges::all_of(characters, continues_name);
}

bool is_elixir_alias(Bytes name) {
  if (!absl::ConsumePrefix(&name, "Elixir.")) return name == "Elixir";
  const std::vector<Bytes> parts = absl::StrSplit(name, '.');
  return std::ranges::all_of(parts, [](Bytes part) {
    return !part.empty() && absl::ascii_isupper(load8(part.data())) &&
           std::ranges::all_of(part, [](unsigned char c) { return absl::ascii_isalnum(c) || c == '_'; });
  });
}

void append_elixir_name(std::string& out, Bytes name) {
  if (is_bare_elixir_atom(name) && name != "Elixir") {
    out += safe_text(name);
  } else {
    append_quoted(out, characters_of(name), '"', Syntax::kElixir);
  }
}

bool is_layout_character(int64_t character) {
  return (character >= '\b' && character <= '\r') || character == 27;
}

void append_escape(std::string& out, uint32_t character, Syntax syntax) {
  const bool elixir = syntax == Syntax::kElixir;
  if (is_layout_character(character) || character == 127 || (elixir && character == 7)) {
    out += '\\';
    out += "abtnvfred"[character < 14 ? character - 7 : 7 + character / 127];
  } else if (elixir && character == 0) {
    out += "\\0";
  } else if (elixir) {
    out += character < 0x80 ? absl::StrFormat("\\x%02X", character) : absl::StrFormat("\\u%04X", character);
  } else {
    out += character < 0x100 ? absl::StrFormat("\\%03o", character) : absl::StrFormat("\\x{%X}", character);
  }
}

}  // namespace

bool starts_atom(char32_t c) { return (c >= 'a' && c <= 'z') || (c >= 0xDF && c <= 0xFF && c != 0xF7); }

bool starts_variable(char32_t c) {
  return (c >= 'A' && c <= 'Z') || c == '_' || (c >= 0xC0 && c <= 0xDE && c != 0xD7);
}

bool continues_name(char32_t c) {
  return starts_atom(c) || starts_variable(c) || (c >= '0' && c <= '9') || c == '@';
}

bool is_printable_in_list(int64_t character, Syntax syntax) {
  if ((character >= ' ' && character < 127) || is_layout_character(character)) return true;
  return syntax == Syntax::kElixir ? character == 7 : character >= 0xA0 && character <= 0xFF;
}

bool is_printable_in_binary(char32_t character, Syntax syntax) {
  if (is_printable_in_list(character, syntax)) return true;
  return syntax == Syntax::kElixir && (character == 127 || (character >= 0xA0 && (character | 1U) != 0xFFFF));
}

void append_quoted(std::string& out, std::u32string_view characters, char quote, Syntax syntax) {
  out += quote;
  for (size_t i = 0; i < characters.size(); ++i) {
    const char32_t character = characters[i];
    const bool interpolates = syntax == Syntax::kElixir && characters.substr(i, 2) == U"#{";
    if (character == static_cast<char32_t>(quote) || character == '\\' || interpolates) out += '\\';
    if (is_unsafe_to_show(character)) {
      append_escape(out, character, syntax);
    } else {
      append_utf8(out, character);
    }
  }
  out += quote;
}

void append_atom(std::string& out, Bytes name, Syntax syntax) {
  const absl::Span<const uint8_t> bytes(reinterpret_cast<const uint8_t*>(name.data()), name.size());
  if (syntax == Syntax::kErlang && std::ranges::all_of(bytes, absl::ascii_isascii) &&
      is_bare_erlang_atom(bytes, name)) {
    out.append(name.data(), name.size());
  } else if (syntax == Syntax::kErlang) {
    const std::u32string characters = characters_of(name);
    if (!is_bare_erlang_atom(characters, name)) return append_quoted(out, characters, '\'', syntax);
    for (const char32_t character : characters) append_utf8(out, character);
  } else if (name == "true" || name == "false" || name == "nil" || is_elixir_alias(name)) {
    out += std::string(absl::StripPrefix(name, "Elixir."));
  } else {
    out += ':';
    append_elixir_name(out, name);
  }
}

void append_keyword_key(std::string& out, Bytes name) {
  append_elixir_name(out, name);
  out += ": ";
}

void append_float(std::string& out, double value, Syntax syntax) {
  if (std::signbit(value)) out += '-';
  std::array<char, 32> text{};
  const char* end =
      std::to_chars(text.begin(), text.end(), std::abs(value), std::chars_format::scientific).ptr;
  std::string digits(text.cbegin(), end);
  const int exponent = std::stoi(digits.substr(digits.find('e') + 1));
  digits.resize(digits.find('e'));
  std::erase(digits, '.');
  const std::string scientific =
      absl::StrFormat("%c.%se%d", digits[0], digits.size() > 1 ? digits.substr(1) : "0", exponent);
  if (exponent < 0) {
    digits.insert(0, "0." + std::string(static_cast<size_t>(-exponent - 1), '0'));
  } else {
    const auto whole = static_cast<size_t>(exponent) + 1;
    digits.resize(std::max(digits.size(), whole + 1), '0');
    digits.insert(whole, ".");
  }
  // From 2^53 up, not every integer is a float, and Erlang stops writing floats like integers.
  const bool shorter = digits.size() <= scientific.size() && std::abs(value) < 0x1p53;
  const bool whole_in_elixir =
      syntax == Syntax::kElixir && std::trunc(value) == value && std::abs(value) < 1e16;
  out += shorter || whole_in_elixir ? digits : scientific;
}

}  // namespace mcn
