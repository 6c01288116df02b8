#include "monitor/term/utf8.h"

#include <absl/strings/str_format.h>

#include <algorithm>
#include <array>

namespace mcn {

std::optional<char32_t> take_utf8(Bytes& text) {
  if (text.empty()) return std::nullopt;
  const uint8_t first = load8(text.data());
  const auto length = static_cast<size_t>(std::countl_one(first));
  if (length == 0) {
    text.remove_prefix(1);
    return first;
  }
  if (length == 1 || length > 4 || text.size() < length) return std::nullopt;
  char32_t character = first & (0x7FU >> length);
  for (size_t i = 1; i < length; ++i) {
    const uint8_t next = load8(&text[i]);
    if ((next & 0xC0U) != 0x80) return std::nullopt;
    character = (character << 6U) | (next & 0x3FU);
  }
  constexpr std::array<char32_t, 5> kSmallest = {0, 0, 0x80, 0x800, 0x10000};
  if (character < kSmallest[length] || !is_code_point(character)) return std::nullopt;
  text.remove_prefix(length);
  return character;
}

void append_utf8(std::string& out, char32_t character) {
  if (character < 0x80) {
    out += static_cast<char>(character);
    return;
  }
  unsigned rest = 1U + (character >= 0x800 ? 1U : 0U) + (character >= 0x10000 ? 1U : 0U);
  out += static_cast<char>((0xFF80U >> rest) | (character >> (6 * rest)));
  while (rest-- > 0) out += static_cast<char>(0x80U | ((character >> (6 * rest)) & 0x3FU));
}

bool is_unsafe_to_show(char32_t character) {
  return character < 0x20 || (character >= 0x7F && character < 0xA0) || character == 0x61C ||
         character == 0x200E || character == 0x200F || (character >= 0x2028 && character <= 0x202E) ||
         (character >= 0x2066 && character <= 0x2069) || character == 0xFEFF;
}

std::string safe_text(Bytes text) {
  if (std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; })) return std::string(text);
  std::string out;
  while (!text.empty()) {
    const std::optional<char32_t> character = take_utf8(text);
    if (!character) {
      absl::StrAppendFormat(&out, "\\x%02X", load8(text.data()));
      text.remove_prefix(1);
    } else if (is_unsafe_to_show(*character)) {
      absl::StrAppendFormat(&out, "\\x{%X}", uint32_t{*character});
    } else {
      append_utf8(out, *character);
    }
  }
  return out;
}

}  // namespace mcn
