#include "monitor/term/print.h"

#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>

#include <algorithm>
#include <optional>

#include "monitor/term/bits.h"
#include "monitor/term/compare.h"
#include "monitor/term/number.h"
#include "monitor/term/spelling.h"
#include "monitor/term/utf8.h"

namespace mcn {
namespace {

class Printer {
 public:
  Printer(std::string& out, const PrintStyle& style)
      : out_(out), style_(style), elixir_(style.syntax == Syntax::kElixir), start_(out.size()) {}

  void term(Term value) {
    switch (value.kind()) {
      case Kind::kInt:
      case Kind::kBig:
        return integer(value);
      case Kind::kFloat:
        return append_float(out_, value.as_float(), style_.syntax);
      case Kind::kAtom:
        return abbreviating() && value.bytes() == kElided ? add("...") : atom(value);
      case Kind::kRef:
        return identifier(elixir_ ? "#Reference<" : "#Ref<", value);
      case Kind::kPort:
        return identifier("#Port<", value);
      case Kind::kPid:
        return identifier(elixir_ ? "#PID<" : "<", value);
      case Kind::kFun:
        return fun(fun_parts(value));
      case Kind::kTuple:
        return tuple(value);
      case Kind::kRecord:
        return record(record_parts(value));
      case Kind::kMap:
        return map(value);
      case Kind::kNil:
      case Kind::kList:
      case Kind::kString:
        return list(value);
      case Kind::kBits:
        return bitstring(value);
      case Kind::kUnknown:
      case Kind::kError:
        return add("_");
    }
  }

 private:
  void add(Bytes text) {
    if (text.size() == 1) return out_.push_back(text[0]);
    out_.append(text.data(), text.size());
  }
  bool abbreviating() const { return style_.limit != std::numeric_limits<size_t>::max(); }
  size_t room() const { return style_.limit - std::min(style_.limit, out_.size() - start_); }
  void atom(Term name) { append_atom(out_, name.bytes(), style_.syntax); }

  // Writes what comes before item `index`. False if there is no room for the item.
  bool next_item(size_t index) {
    if (index > 0) add(elixir_ ? ", " : ",");
    if (room() == 0) add("...");
    return room() > 0;
  }

  void integer(Term value) {
    // Turning a huge integer into digits takes far longer than anyone would look at them.
    if (value.is(Kind::kBig) && value.size() > style_.limit) {
      absl::StrAppend(&out_, "...(an integer of ", value.size(), " bytes)");
    } else {
      add(integer_to_string(value));
    }
  }

  void identifier(Bytes opening, Term value) {
    Identifier parts = identifier_of(value);
    add(opening);
    if (parts.node == style_.local_node) {
      add("0");
    } else if (!parts.node.empty() && parts.node.find_first_not_of("0123456789") == Bytes::npos) {
      add(parts.node);
    } else {
      // The shell shows a number here that only the node knows.
      append_atom(out_, parts.node, Syntax::kErlang);
    }
    if (value.is(Kind::kPid)) std::swap(parts.words[0], parts.words[1]);
    for (const uint64_t word : parts.words) {
      add(".");
      add(absl::AlphaNum(word).Piece());
    }
    add(">");
  }

  void fun(const FunParts& parts) {
    if (parts.external) {
      add(elixir_ ? "&" : "fun ");
      atom(parts.module);
      add(elixir_ ? "." : ":");
      append_atom(out_, parts.name.bytes(), Syntax::kErlang);
      absl::StrAppend(&out_, "/", parts.arity);
    } else if (elixir_) {
      absl::StrAppend(&out_, "#Function<", parts.name.as_int(), ".", parts.unique, "/", parts.arity, " in ");
      atom(parts.module);
      add(">");
    } else {
      add("#Fun<");
      atom(parts.module);
      absl::StrAppend(&out_, ".", parts.name.as_int(), ".", parts.unique, ">");
    }
  }

  void tuple(Term value) {
    add("{");
    const char* at = value.data();
    for (size_t i = 0; i < value.size() && next_item(i); ++i) {
      if (i > 0) at = skip(at);
      term(read(at));
    }
    add("}");
  }

  void record(const RecordParts& parts) {
    add("#");
    atom(parts.module);
    add(":");
    atom(parts.name);
    add("{");
    const char* name = parts.field_names.data();
    const char* value = parts.values.data();
    for (size_t i = 0; i < parts.values.size() && next_item(i); ++i) {
      atom(take(name));
      add(" = ");
      term(take(value));
    }
    add("}");
  }

  static bool is_keyword_key(Term key) {
    return key.is(Kind::kAtom) && !absl::StartsWith(key.bytes(), "Elixir.");
  }

  void keyword(Term key, Term value) {
    append_keyword_key(out_, key.bytes());
    term(value);
  }

  void map(Term value) {
    std::vector<MapEntry> entries = sorted_entries(value);
    add(elixir_ ? "%" : "#");
    const Term module = elixir_ ? map_find(value, Term::atom("__struct__")) : Term::error();
    if (module.is(Kind::kAtom) && !is_keyword_key(module)) {
      atom(module);
      std::erase_if(entries, [](const MapEntry& entry) {
        return entry.first.is_atom("__struct__") || entry.first.is_atom("__exception__");
      });
    }
    const auto is_elision = [&](const MapEntry& entry) {
      return abbreviating() && entry.first.is_atom(kElided);
    };
    const bool partial = std::erase_if(entries, is_elision) > 0;
    const bool keywords = elixir_ && std::ranges::all_of(entries, is_keyword_key, &MapEntry::first);
    add("{");
    for (size_t i = 0; i < entries.size() && next_item(i); ++i) {
      if (keywords) {
        keyword(entries[i].first, entries[i].second);
      } else {
        term(entries[i].first);
        add(" => ");
        term(entries[i].second);
      }
    }
    if (partial && room() > 0 && next_item(entries.size())) add("...");
    add("}");
  }

  template <typename Test>
  static bool is_list_of(Term list, Test test) {
    for (; list.is_cons(); list = list.tail()) {
      if (!test(list.head())) return false;
    }
    return list.is(Kind::kNil);
  }

  void quoted(const std::u32string& characters, char quote) {
    const size_t shown = std::min(characters.size(), room());
    append_quoted(out_, std::u32string_view(characters).substr(0, shown), quote, style_.syntax);
    if (shown < characters.size()) add("...");
  }

  void list(Term rest) {
    std::u32string characters;
    const auto collect = [&](Term element) {
      characters += static_cast<char32_t>(element.as_int());
      return element.is(Kind::kInt) && is_printable_in_list(element.as_int(), style_.syntax);
    };
    if (rest.is_cons() && is_list_of(rest, collect)) {
      if (elixir_) add("~c");
      return quoted(characters, '"');
    }
    const bool keywords = elixir_ && is_list_of(rest, [](Term pair) {
                            return pair.is_tuple(2) && is_keyword_key(pair.element(0));
                          });
    add("[");
    for (size_t i = 0; rest.is_cons() && next_item(i); ++i, rest = rest.tail()) {
      if (keywords) {
        keyword(rest.head().element(0), rest.head().element(1));
      } else {
        term(rest.head());
      }
    }
    if (!rest.is_list()) {
      add(elixir_ ? " | " : "|");
      term(rest);
    }
    add("]");
  }

  // The characters of `bytes`, if all are printable.
  std::optional<std::u32string> text_of(Bytes bytes, bool as_utf8) const {
    std::u32string characters;
    while (!bytes.empty()) {
      const std::optional<char32_t> character = as_utf8 ? take_utf8(bytes) : load8(bytes.data());
      if (!as_utf8) bytes.remove_prefix(1);
      if (!character || !is_printable_in_binary(*character, style_.syntax)) return std::nullopt;
      characters += *character;
    }
    return characters;
  }

  static bool is_utf8(Bytes bytes) {
    while (take_utf8(bytes)) {
    }
    return bytes.empty();
  }

  void bitstring(Term value) {
    Buffer aligned;
    BitWriter(aligned).append(value);
    const Bytes bytes = aligned.view();
    const bool as_utf8 = elixir_ || is_utf8(bytes);
    const auto text = value.is_binary() ? text_of(bytes, as_utf8) : std::nullopt;
    if (text && elixir_) return quoted(*text, '"');
    add("<<");
    if (text && !text->empty()) {
      quoted(*text, '"');
      if (text->size() != bytes.size()) add("/utf8");
    } else {
      for (size_t i = 0; i < bytes.size() && next_item(i); ++i) {
        const size_t width = std::min<size_t>(8, value.size() - 8 * i);
        absl::StrAppend(&out_, load8(&bytes[i]) >> (8 - width));
        if (width < 8) absl::StrAppend(&out_, elixir_ ? "::size(" : ":", width, elixir_ ? ")" : "");
      }
    }
    add(">>");
  }

  std::string& out_;
  const PrintStyle& style_;
  bool elixir_;
  size_t start_;
};

}  // namespace

void print(std::string& out, Term term, const PrintStyle& style) { Printer(out, style).term(term); }

std::string to_string(Term term, const PrintStyle& style) {
  std::string out;
  print(out, term, style);
  return out;
}

}  // namespace mcn
