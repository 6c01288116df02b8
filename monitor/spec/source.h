// A file that a user wrote, and the mistakes found in it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "monitor/term/term.h"

namespace mcn {

inline constexpr size_t kMaxSpecBytes = size_t{4} << 20U;

struct Span {
  size_t offset = 0;
  size_t length = 0;
};

struct Diagnostic {
  Span span;
  std::string message;
  std::string hint = {};
  bool is_error = true;
};

class Source {
 public:
  // `first_line` is for text that is one line of a longer file.
  Source(std::string name, std::string text, size_t first_line = 1);

  const std::string& name() const { return name_; }
  Bytes text() const { return text_; }
  Bytes text(Span span) const { return text().substr(span.offset, span.length); }
  size_t line(Span span) const;
  // In characters, from 1.
  size_t column(Span span) const;
  // The span's text on one line, shortened and safe to show.
  std::string summary(Span span) const;
  // The span's first line after its number, and under it a line that marks the span.
  std::string excerpt(Span span) const;
  // `FILE:LINE:COLUMN: error: ...`, the excerpt and the hint.
  std::string render(const Diagnostic& diagnostic) const;

 private:
  size_t line_start(Span span) const { return line_starts_[line(span) - first_line_]; }

  std::string name_;
  std::string text_;
  size_t first_line_;
  std::vector<size_t> line_starts_;
};

// `text` without the byte-order mark that some editors put in front of UTF-8.
Bytes without_byte_order_mark(Bytes text);

}  // namespace mcn
