#include "monitor/trace/term_reader.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/strip.h>

#include <charconv>

#include "monitor/compile/scope.h"
#include "monitor/spec/expr_parser.h"
#include "monitor/term/builtin.h"
#include "monitor/term/compare.h"
#include "monitor/term/identifier.h"
#include "monitor/term/limits.h"
#include "monitor/term/print.h"
#include "monitor/term/utf8.h"

namespace mcn {

void TermReader::fail_expecting(Bytes symbol) const { lexer_.fail_expecting(absl::StrCat("`", symbol, "`")); }

Bytes TermReader::atom() {
  if (!lexer_.peek().is_atom()) lexer_.fail_expecting("an atom");
  const Bytes name = lexer_.peek().text;
  lexer_.advance();
  return name;
}

void TermReader::term(int depth) {
  const Token& token = lexer_.peek();
  if (depth > kMaxTermDepth) {
    throw SyntaxError{{token.span, absl::StrCat("a term is nested at most ", kMaxTermDepth, " levels deep")}};
  }
  if (token.kind == TokenKind::kNumber) {
    encode(out_, token.number);
    return lexer_.advance();
  }
  if (token.is_atom()) {
    const bool keyword = token.is("fun");
    const Bytes name = atom();
    return keyword && lexer_.peek().is_atom() ? external_fun() : put_atom(out_, name);
  }
  if (token.is("{")) return tuple(depth);
  if (token.is("<")) return pid();
  if (token.is("[")) return list(depth);
  if (token.kind == TokenKind::kString) return string();
  if (token.is("<<")) return binary();
  if (lexer_.accept("#")) return after_hash(depth);
  if (token.is("-") || token.is("+")) return signed_number();
  lexer_.fail_expecting("a term",
                        token.kind == TokenKind::kVariable ? "a trace holds values, not variables" : "");
}

void TermReader::signed_number() {
  const Builtin* sign = find_builtin(lexer_.peek().text, 1);
  lexer_.advance();
  if (lexer_.peek().kind != TokenKind::kNumber) lexer_.fail_expecting("a number");
  encode(out_, sign->call(&lexer_.peek().number, lexer_.arena()));
  lexer_.advance();
}

void TermReader::tuple(int depth) {
  lexer_.advance();
  const size_t start = out_.size();
  put_tuple_header(out_, 0);
  size_t arity = 0;
  if (!lexer_.peek().is("}")) {
    do {
      term(depth + 1);
      ++arity;
    } while (lexer_.accept(","));
  }
  expect("}");
  out_.data()[start + 1] = static_cast<char>(arity);
  if (arity < 256) return;
  const size_t body = out_.size() - start - 2;
  out_.extend(3);
  std::memmove(out_.data() + start + 5, out_.data() + start + 2, body);
  out_.data()[start] = tag::kLargeTuple;
  out_.patch32(start + 1, arity);
}

void TermReader::list(int depth) {
  lexer_.advance();
  if (lexer_.accept("]")) return out_.put8(tag::kNil);
  out_.put8(tag::kList);
  const size_t count_at = out_.size();
  out_.put32(0);
  size_t count = 0;
  do {
    term(depth + 1);
    ++count;
  } while (lexer_.accept(","));
  out_.patch32(count_at, count);
  lexer_.accept("|") ? term(depth + 1) : out_.put8(tag::kNil);
  expect("]");
}

void TermReader::string() {
  ListWriter writer(out_, Form::kExternal);
  for (; lexer_.peek().kind == TokenKind::kString; lexer_.advance()) {
    Bytes text = lexer_.peek().text;
    for (; const std::optional<char32_t> character = take_utf8(text); writer.next())
      put_integer(out_, *character);
  }
  writer.finish();
}

// What the shell prints for whole bytes: numbers, and strings that are ASCII or /utf8.
bool TermReader::plain_binary() {
  out_.put8(tag::kBinary);
  const size_t size_at = out_.size();
  out_.put32(0);
  do {
    lexer_.advance();
    const Token token = lexer_.peek();
    if (token.kind != TokenKind::kString && token.kind != TokenKind::kNumber) return false;
    lexer_.advance();
    if (token.kind == TokenKind::kNumber) {
      if (!token.number.is(Kind::kInt)) return false;
      out_.put8(static_cast<uint64_t>(token.number.as_int()));
    } else if (lexer_.accept("/") ? lexer_.accept("utf8")
                                  : std::ranges::all_of(token.text, [](uint8_t c) { return c < 0x80; })) {
      out_.append(token.text);
    } else {
      return false;
    }
  } while (lexer_.peek().is(","));
  out_.patch32(size_at, out_.size() - size_at - 4);
  return lexer_.accept(">>");
}

void TermReader::binary() {
  const Lexer::Position start = lexer_.position();
  const size_t size = out_.size();
  if (plain_binary()) return;
  lexer_.go_back(start);
  out_.truncate(size);
  lexer_.advance();
  // A segment at a time, because the tree of a whole binary is a hundred times its text.
  Buffer bytes;
  BitWriter writer(bytes);
  for (bool first = true; first ? !lexer_.peek().is(">>") : lexer_.accept(","); first = false) {
    ast::Expr part = {.kind = ast::Expr::Kind::kBinary, .span = {}};
    part.span = part.operands.emplace_back(ExprParser(lexer_).segment()).span;
    std::vector<Diagnostic> diagnostics;
    const Term bits = Scope(lexer_.arena(), diagnostics).constant(part);
    if (!diagnostics.empty()) throw SyntaxError{diagnostics.front()};
    if (out_.size() + bytes.size() + bits.size() / 8 > kMaxTermBytes) {
      throw SyntaxError{{part.span, absl::StrCat("a term has at most ", kMaxTermBytes >> 20U, " MiB")}};
    }
    writer.append(bits);
  }
  expect(">>");
  encode(out_, Term::bits(bytes.data(), 0, writer.size()));
}

void TermReader::after_hash(int depth) {
  const Token token = lexer_.peek();
  if (token.is("{")) return map(depth);
  if (token.is_atom()) return record(atom(), depth);
  if (token.text != "Ref" && token.text != "Port" && token.text != "Fun")
    lexer_.fail_expecting("`{`, Ref, Port or Fun");
  lexer_.advance();
  if (!lexer_.peek().is("<")) fail_expecting("<");
  token.text == "Fun" ? closure() : identifier(token.text == "Ref" ? Kind::kRef : Kind::kPort);
}

void TermReader::map(int depth) {
  const Span brace = lexer_.peek().span;
  lexer_.advance();
  out_.put8(tag::kMap);
  const size_t count_at = out_.size();
  out_.put32(0);
  std::vector<size_t> offsets;
  if (!lexer_.peek().is("}")) {
    do {
      offsets.push_back(out_.size());
      term(depth + 1);
      expect("=>");
      term(depth + 1);
    } while (lexer_.accept(","));
  }
  expect("}");
  out_.patch32(count_at, offsets.size());
  const auto key = [&](size_t offset) { return read(out_.data() + offset); };
  std::ranges::sort(offsets, KeyOrder(), key);
  if (const auto twice = std::ranges::adjacent_find(offsets, equal, key); twice != offsets.end()) {
    throw SyntaxError{
        {brace, absl::StrCat("this map has the key ", to_string(key(*twice), {.limit = 60}), " twice")}};
  }
}

void TermReader::record(Bytes module, int depth) {
  expect(":");
  const Bytes name = atom();
  expect("{");
  Buffer names;
  Buffer values;
  size_t count = 0;
  for (; !lexer_.peek().is("}") && (count == 0 || lexer_.accept(",")); ++count) {
    put_atom(names, atom());
    expect("=");
    TermReader(lexer_, values, local_node_).term(depth + 1);
  }
  expect("}");
  put_record(out_, {Term::atom(module), Term::atom(name), Term::view(Kind::kTuple, names.data(), count),
                    Term::view(Kind::kTuple, values.data(), count)});
}

uint64_t TermReader::dotted_number(Bytes& rest) {
  uint64_t value = 0;
  const char* end = rest.data() + rest.size();
  if (rest.empty() || rest.front() != '.') lexer_.fail_expecting("numbers between dots, as in <0.90.0>");
  const auto [stop, error] = std::from_chars(rest.data() + 1, end, value);
  if (error != std::errc()) lexer_.fail_expecting("numbers between dots, as in <0.90.0>");
  rest = {stop, static_cast<size_t>(end - stop)};
  return value;
}

void TermReader::pid() {
  if (!lexer_.peek().is("<")) lexer_.fail_expecting("a pid, such as <0.90.0>");
  identifier(Kind::kPid);
}

// 0.90.0 is not made of Erlang tokens, so this reads the text itself.
void TermReader::identifier(Kind kind) {
  const Span start = lexer_.peek().span;
  Identifier parts;
  Bytes rest = lexer_.rest();
  if (absl::StartsWith(rest, "0.")) {
    parts.node = local_node_;
    rest.remove_prefix(1);
  } else if (const size_t digits = std::min(rest.find_first_not_of("0123456789"), rest.size()); digits > 0) {
    parts.node = rest.substr(0, std::min<size_t>(digits, 20));
    rest.remove_prefix(parts.node.size());
  } else {
    lexer_.advance();
    if (!lexer_.peek().is_atom()) lexer_.fail_expecting("a node's number or name, as in <0.90.0>");
    parts.node = lexer_.peek().text;
    rest = lexer_.rest();
  }
  bool fits = true;
  do {
    parts.words.push_back(dotted_number(rest));
    fits = fits && (kind == Kind::kPort || parts.words.back() <= UINT32_MAX);
  } while (parts.words.size() < 5 && !rest.empty() && rest.front() == '.');
  const size_t count = parts.words.size();
  if (!absl::ConsumePrefix(&rest, ">") || !fits ||
      (kind != Kind::kRef && count != (kind == Kind::kPid ? 2 : 1))) {
    throw SyntaxError{
        {start, "malformed pid, port or reference", "they read <0.90.0>, #Port<0.5> and #Ref<0.1.2.3>"}};
  }
  if (kind == Kind::kPid) std::swap(parts.words[0], parts.words[1]);
  put_identifier(out_, kind, parts);
  lexer_.resume(lexer_.rest().size() - rest.size());
}

void TermReader::closure() {
  lexer_.advance();
  if (!lexer_.peek().is_atom()) lexer_.fail_expecting("a module");
  FunParts parts;
  parts.module = Term::atom(lexer_.peek().text);
  Bytes rest = lexer_.rest();
  const uint64_t index = dotted_number(rest);
  const uint64_t unique = dotted_number(rest);
  if (!absl::ConsumePrefix(&rest, ">") || std::max(index, unique) > INT32_MAX) {
    lexer_.fail_expecting("a fun, such as #Fun<m.0.123>");
  }
  parts.name = Term::integer(static_cast<int64_t>(index));
  parts.unique = static_cast<int64_t>(unique);
  put_fun(out_, parts);
  lexer_.resume(lexer_.rest().size() - rest.size());
}

void TermReader::external_fun() {
  FunParts parts;
  parts.external = true;
  parts.module = Term::atom(atom());
  expect(":");
  parts.name = Term::atom(atom());
  expect("/");
  const Token& arity = lexer_.peek();
  if (arity.kind != TokenKind::kNumber || !arity.number.is(Kind::kInt) || arity.number.as_int() > 255) {
    lexer_.fail_expecting("an arity");
  }
  parts.arity = arity.number.as_int();
  put_fun(out_, parts);
  lexer_.advance();
}

}  // namespace mcn
