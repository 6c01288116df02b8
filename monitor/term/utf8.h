#pragma once

#include <optional>
#include <string>

#include "monitor/term/term.h"

namespace mcn {

inline bool is_code_point(int64_t value) {
  return value >= 0 && value <= 0x10FFFF && (value < 0xD800 || value > 0xDFFF);
}

// Takes one character off the front of `text`. Leaves it as it was if that is not valid UTF-8.
std::optional<char32_t> take_utf8(Bytes& text);
void append_utf8(std::string& out, char32_t character);

// Whether a character could move the cursor, or reorder or hide text, where it is shown.
bool is_unsafe_to_show(char32_t character);

// `text` with such characters, and bytes that are not UTF-8, written as escapes.
std::string safe_text(Bytes text);

}  // namespace mcn
