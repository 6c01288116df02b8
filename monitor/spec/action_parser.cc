#include "monitor/spec/action_parser.h"

#include <absl/strings/str_cat.h>

#include <algorithm>
#include <array>

namespace mcn {
namespace {

struct OtpAction {
  Bytes name;
  EventKind kind;
  size_t subject;
  size_t fewest;
  size_t most;
  Bytes usage;
};

constexpr auto kOtpActions = std::to_array<OtpAction>({
    {"call", EventKind::kCall, 0, 3, 4,
     "call(Server, Request, Client) or call(Server, Request, Client, Tag)"},
    {"reply", EventKind::kReply, 2, 3, 4,
     "reply(Client, Reply, Server) or reply(Client, Reply, Server, Tag)"},
    {"cast", EventKind::kCast, 0, 2, 2, "cast(Server, Msg)"},
    {"info", EventKind::kInfo, 0, 2, 2, "info(Server, Msg)"},
});

class ActionParser {
 public:
  ActionParser(Lexer& lexer, ExprParser& exprs) : lexer_(lexer), exprs_(exprs) {}

  // A subject is a pid, never a tuple, so a brace in front is always maxHML's.
  void alternatives(std::vector<ast::Alternative>& out) {
    const ExprParser::Nesting nesting(exprs_);
    do {
      if (const Token brace = lexer_.peek(); lexer_.accept("{")) {
        alternatives(out);
        exprs_.close(brace, "}");
      } else {
        out.push_back(alternative());
      }
    } while (lexer_.accept("|"));
  }

 private:
  ast::Alternative alternative() {
    ast::Alternative parsed;
    parsed.span = lexer_.peek().span;
    const auto* otp =
        std::ranges::find_if(kOtpActions, [&](const OtpAction& a) { return lexer_.peek().is(a.name); });
    if (otp != kOtpActions.end()) {
      otp_action(*otp, parsed);
    } else {
      process_action(parsed);
    }
    parsed.guard = exprs_.optional_guard();
    if (!parsed.guard.empty() && lexer_.peek().is(":")) {
      lexer_.fail_expecting("the end of the guard", "a guard can call Erlang's guard functions only");
    }
    parsed.span = lexer_.since(parsed.span);
    return parsed;
  }

  void otp_action(const OtpAction& otp, ast::Alternative& parsed) {
    lexer_.advance();
    parsed.kind = otp.kind;
    parsed.fields = exprs_.arguments();
    if (parsed.fields.size() < otp.fewest || parsed.fields.size() > otp.most) {
      throw SyntaxError{{lexer_.since(parsed.span), absl::StrCat("wrong number of arguments to ", otp.name),
                         absl::StrCat("write ", otp.usage)}};
    }
    parsed.subject = std::move(parsed.fields[otp.subject]);
    parsed.fields.erase(parsed.fields.begin() + static_cast<ptrdiff_t>(otp.subject));
  }

  void process_action(ast::Alternative& parsed) {
    parsed.subject = exprs_.expression();
    if (lexer_.accept("?")) {
      parsed.kind = EventKind::kRecv;
      parsed.fields.push_back(exprs_.expression());
    } else if (lexer_.accept("**")) {
      parsed.kind = EventKind::kExit;
      parsed.fields.push_back(exprs_.expression());
    } else if (lexer_.accept(":")) {
      parsed.kind = EventKind::kSend;
      parsed.fields.push_back(exprs_.expression());
      exprs_.expect("!", "a send reads From:To ! Msg");
      parsed.fields.push_back(exprs_.expression());
    } else if (lexer_.accept("calls")) {
      parsed.kind = EventKind::kCalls;
      invocation(parsed, false);
    } else if (const bool fork = lexer_.accept("->"); fork || lexer_.accept("<-")) {
      parsed.kind = fork ? EventKind::kFork : EventKind::kInit;
      parsed.fields.push_back(exprs_.expression());
      if (!fork) std::swap(parsed.subject, parsed.fields.front());
      exprs_.expect(",", "the child is followed by its signature: Parent <- Child, module:function(Args)");
      invocation(parsed, true);
    } else if (parsed.subject.kind != ast::Expr::Kind::kVariable || parsed.subject.name != "_" ||
               lexer_.peek().is("!")) {
      lexer_.fail_expecting("`?`, `:`, `**`, `->`, `<-` or `calls`",
                            lexer_.peek().is("!") ? "a send names its sender too: From:To ! Msg"
                                                  : "an action names its process first, as in _ ? Msg");
    }
  }

  void invocation(ast::Alternative& parsed, bool may_vary) {
    parsed.fields.push_back(name("a module", may_vary));
    exprs_.expect(":");
    parsed.fields.push_back(name("a function", may_vary));
    parsed.fields.push_back(parse_argument_list(lexer_, exprs_));
  }

  ast::Expr name(Bytes what, bool may_vary) {
    const Token token = lexer_.peek();
    if (!may_vary || token.kind != TokenKind::kVariable) {
      return {.span = token.span, .value = Term::atom(exprs_.atom(what))};
    }
    lexer_.advance();
    return {.kind = ast::Expr::Kind::kVariable, .span = token.span, .name = token.text};
  }

  Lexer& lexer_;
  ExprParser& exprs_;
};

}  // namespace

ast::Action parse_action(Lexer& lexer, ExprParser& exprs, Brackets brackets) {
  const bool angle = brackets == Brackets::kAngle;
  const Token bracket = exprs.open(angle ? "<" : "[");
  if (angle && !lexer.peek().is("{")) lexer.fail_expecting("`{`", "a possibility reads <{action}>F");
  ast::Action action;
  if (brackets != Brackets::kSquareOrElse || !lexer.accept("else")) {
    ActionParser(lexer, exprs).alternatives(action.alternatives);
  }
  exprs.close(bracket, angle ? ">" : "]");
  action.span = lexer.since(bracket.span);
  return action;
}

ast::Expr parse_argument_list(Lexer& lexer, ExprParser& exprs) {
  const Span start = lexer.peek().span;
  if (lexer.peek().is("/"))
    lexer.fail_expecting("`(`", "write one pattern for each argument: loop(_), not loop/1");
  ast::Expr list = {.kind = ast::Expr::Kind::kList, .span = start, .operands = exprs.arguments()};
  list.operands.push_back({.span = start});
  list.span = lexer.since(start);
  return list;
}

}  // namespace mcn
