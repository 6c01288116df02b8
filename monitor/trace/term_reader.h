#pragma once

#include "monitor/spec/lexer.h"
#include "monitor/term/buffer.h"

namespace mcn {

// Reads terms as the shell prints them, pids, references and funs included, straight into their encoding.
// Throws SyntaxError.
class TermReader {
 public:
  // <0.90.0> is a pid of `local_node`.
  TermReader(Lexer& lexer, Buffer& out, Bytes local_node)
      : lexer_(lexer), out_(out), local_node_(local_node) {}

  void term(int depth = 0);
  void pid();
  void expect(Bytes symbol) {
    if (!lexer_.accept(symbol)) fail_expecting(symbol);
  }

 private:
  [[noreturn]] void fail_expecting(Bytes symbol) const;
  void tuple(int depth);
  void list(int depth);
  void string();
  void binary();
  bool plain_binary();
  void after_hash(int depth);
  void map(int depth);
  void record(Bytes module, int depth);
  void identifier(Kind kind);
  void closure();
  void external_fun();
  void signed_number();
  Bytes atom();
  uint64_t dotted_number(Bytes& rest);

  Lexer& lexer_;
  Buffer& out_;
  Bytes local_node_;
};

}  // namespace mcn
