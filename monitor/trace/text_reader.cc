#include "monitor/trace/text_reader.h"

#include <absl/strings/str_cat.h>

#include <algorithm>
#include <cmath>

#include "monitor/compile/suggest.h"
#include "monitor/term/number.h"
#include "monitor/trace/term_reader.h"

namespace mcn {
namespace {

constexpr double kLatestMilliseconds = 1e15;

const EntryFormat& format_named(const Lexer& lexer) {
  for (const EntryFormat& format : kEntryFormats) {
    if (lexer.peek().is(format.name)) return format;
  }
  std::vector<Bytes> names;
  names.reserve(kEntryFormats.size());
  for (const EntryFormat& format : kEntryFormats) names.push_back(format.name);
  lexer.fail_expecting("a trace entry",
                       suggestion(lexer.peek().text, names, "for example: recv(<0.90.0>,hello)"));
}

}  // namespace

bool TextReader::push(Bytes piece) {
  // Most traces have no carriage return, and then one search a piece settles that.
  const bool has_returns = piece.find('\r') != Bytes::npos;
  while (error_.empty() && !piece.empty()) {
    if (std::exchange(after_carriage_return_, false) && piece.front() == '\n') piece.remove_prefix(1);
    const size_t end = has_returns ? piece.find_first_of("\r\n") : piece.find('\n');
    if (end == Bytes::npos || !partial_.empty()) partial_.append(piece.data(), std::min(end, piece.size()));
    if (end == Bytes::npos) break;
    take_line(partial_.empty() ? piece.substr(0, end) : partial_);
    partial_.clear();
    after_carriage_return_ = piece[end] == '\r';
    piece.remove_prefix(end + 1);
  }
  return partial_.size() > kMaxEntryBytes ? finish() : error_.empty();
}

bool TextReader::finish() {
  if (error_.empty() && !partial_.empty()) take_line(partial_);
  partial_.clear();
  return error_.empty();
}

void TextReader::fail(Bytes line, const Diagnostic& diagnostic) {
  error_ = Source(file_name_, std::string(line), line_).render(check_encoding(line).value_or(diagnostic));
}

void TextReader::take_line(Bytes line) {
  ++line_;
  // Source drops a leading mark, which would shift the positions of an error.
  while (without_byte_order_mark(line).size() < line.size()) line = without_byte_order_mark(line);
  if (line.size() > kMaxEntryBytes) {
    error_ = Source(file_name_, std::string(line.substr(0, 60)), line_)
                 .render({{}, absl::StrCat("an entry has at most ", kMaxEntryBytes >> 20U, " MiB")});
    return;
  }
  arena_.reset();
  try {
    Lexer lexer(line, arena_);
    lexer.advance();
    if (lexer.peek().kind == TokenKind::kEnd) return;
    parse_entry(lexer);
  } catch (const SyntaxError& error) {
    return fail(line, error.diagnostic);
  }
  deliver();
}

void TextReader::parse_entry(Lexer& lexer) {
  const Span start = lexer.peek().span;
  const EntryFormat& format = format_named(lexer);
  lexer.advance();
  subject_.clear();
  wire_.clear();
  parse_arguments(lexer, format);
  event_.kind = format.kind;
  event_.wire = wire_.view();
  event_.subject = subject_.empty() ? Term::nil() : read(subject_.data());
  if (!read_fields(event_)) {
    throw SyntaxError{{lexer.since(start), "bad signature",
                       "write {module,function,[Args]}, or {module,function,Arity} in adopt"}};
  }
  if (lexer.accept("at")) parse_time(lexer);
  lexer.accept(".");
  if (lexer.peek().kind != TokenKind::kEnd)
    lexer.fail_expecting("`at` or the end of the line", "write one entry a line");
}

void TextReader::parse_arguments(Lexer& lexer, const EntryFormat& format) {
  TermReader fields(lexer, wire_, kNoNode);
  bool opened = false;
  for (const char letter : format.arguments) {
    const Bytes separator = opened ? "," : "(";
    if (letter == '-' || (letter == 'T' && !lexer.peek().is(separator))) {
      letter == '-' || format.fallback.empty() ? wire_.put8(tag::kNil) : put_atom(wire_, format.fallback);
      continue;
    }
    fields.expect(separator);
    opened = true;
    if (letter == 'P') {
      TermReader(lexer, subject_, kNoNode).pid();
    } else if (letter != 's') {
      fields.term();
    } else {
      for (const Bytes before : {"{", ",", ","}) {
        fields.expect(before);
        fields.term();
      }
      fields.expect("}");
    }
  }
  if (opened) fields.expect(")");
}

void TextReader::parse_time(Lexer& lexer) {
  const Token token = lexer.peek();
  const Term milliseconds = token.kind == TokenKind::kNumber ? to_float(token.number) : Term::error();
  if (!milliseconds.is_value() || milliseconds.as_float() > kLatestMilliseconds) {
    lexer.fail_expecting("a time in milliseconds");
  }
  const Time time = token.number.is(Kind::kInt) ? token.number.as_int() * 1000
                                                : std::llround(milliseconds.as_float() * 1000);
  if (time < event_.time) {
    throw SyntaxError{{token.span,
                       absl::StrCat("time runs backwards: an earlier entry is at ", event_.time / 1000),
                       "sort the entries by time"}};
  }
  event_.time = time;
  lexer.advance();
}

void TextReader::deliver() {
  ++event_.number;
  auto found = slots_.find(subject_.view());
  if (found == slots_.end() && introduces_process(event_.kind)) {
    if (free_slots_.empty()) free_slots_.push_back(next_slot_++);
    found = slots_.emplace(subject_.view(), free_slots_.back()).first;
    free_slots_.pop_back();
  }
  event_.slot = found == slots_.end() ? 0 : found->second;
  sink_(event_, line_);
  if (found != slots_.end() && (event_.kind == EventKind::kExit || event_.kind == EventKind::kForget)) {
    free_slots_.push_back(found->second);
    slots_.erase(found);
  }
}

}  // namespace mcn
