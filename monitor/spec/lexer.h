// Erlang's tokens, for property files and text traces.
#pragma once

#include <optional>
#include <string>

#include "monitor/spec/source.h"
#include "monitor/term/arena.h"

namespace mcn {

// Ends the parse of one property or one trace entry.
struct SyntaxError {
  Diagnostic diagnostic;
};

enum class TokenKind : uint8_t { kWord, kQuotedAtom, kVariable, kNumber, kString, kSymbol, kEnd };

struct Token {
  TokenKind kind = TokenKind::kEnd;
  Span span;
  Bytes text;  // of quoted tokens: UTF-8, with the escapes resolved
  Term number;

  // A keyword or punctuation, which a quoted atom or a string never is.
  bool is(Bytes wanted) const {
    return text == wanted && (kind == TokenKind::kWord || kind == TokenKind::kSymbol);
  }
  bool is_atom() const { return kind == TokenKind::kWord || kind == TokenKind::kQuotedAtom; }
};

// Holds one token of look-ahead. Throws SyntaxError, and can go on after it.
class Lexer {
 public:
  // What tokens point to lives in `text` or in `arena`. Call advance() to reach the first token.
  Lexer(Bytes text, Arena& arena) : text_(text), arena_(arena) {}

  const Token& peek() const { return token_; }
  void advance();
  bool accept(Bytes wanted) {
    if (!token_.is(wanted)) return false;
    advance();
    return true;
  }
  // From `start` to the end of the token before peek().
  Span since(Span start) const {
    return {start.offset, previous_end_ - std::min(previous_end_, start.offset)};
  }
  // The text after peek(), for what is not made of tokens; resume() goes on after `count` bytes of it.
  Bytes rest() const { return text_.substr(at_); }
  void resume(size_t count) {
    at_ += count;
    advance();
  }
  Arena& arena() { return arena_; }

  using Position = size_t;
  Position position() const { return token_.span.offset; }
  void go_back(Position position) {
    at_ = position;
    advance();
  }

  // "expected `wanted`, found" the next token.
  [[noreturn]] void fail_expecting(Bytes wanted, std::string hint = {}) const;

 private:
  uint8_t byte(size_t ahead = 0) const { return at_ + ahead < text_.size() ? load8(&text_[at_ + ahead]) : 0; }
  void skip_layout();
  void scan_name(TokenKind kind);
  void scan_number();
  void scan_long_number();
  std::string scan_digits(int base);
  void scan_quoted(TokenKind kind, char quote);
  char32_t scan_character();
  char32_t scan_escape();
  void scan_symbol();
  void scan_unusual();
  [[noreturn]] void fail(std::string message, std::string hint = {});

  Bytes text_;
  Arena& arena_;
  size_t at_ = 0;
  size_t previous_end_ = 0;
  Token token_;
};

// Where `text` stops being UTF-8 text, if it does.
std::optional<Diagnostic> check_encoding(Bytes text);

}  // namespace mcn
