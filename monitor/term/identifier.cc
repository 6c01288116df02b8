#include "monitor/term/identifier.h"

#include "monitor/term/encode.h"

namespace mcn {
namespace {

constexpr size_t kFunDigestBytes = 16;
constexpr size_t kFunHeaderBytes = 30;

void put_terms(Buffer& out, const char* first, size_t count) {
  out.append({first, static_cast<size_t>(detail::skip_many(first, count) - first)});
}

}  // namespace

Identifier identifier_of(Term term) {
  const char* at = term.data() + (term.is(Kind::kRef) ? 3 : 1);
  Identifier identifier;
  identifier.node = take(at).bytes();
  if (term.is(Kind::kRef)) {
    identifier.creation = load32(at);
    for (size_t i = load16(term.data() + 1); i > 0; --i) identifier.words.push_back(load32(at + 4 * i));
    return identifier;
  }
  identifier.creation = load32(term.data() + term.size() - 4);
  if (term.is(Kind::kPid)) identifier.words.push_back(load32(at + 4));
  identifier.words.push_back(load8(term.data()) == tag::kWidePort ? load64(at) : load32(at));
  return identifier;
}

void put_identifier(Buffer& out, Kind kind, const Identifier& identifier) {
  const auto& words = identifier.words;
  if (kind == Kind::kRef) {
    out.put8(tag::kRef);
    out.put16(words.size());
    put_atom(out, identifier.node);
    out.put32(identifier.creation);
    for (size_t i = words.size(); i-- > 0;) out.put32(words[i]);
    return;
  }
  out.put8(kind == Kind::kPid ? tag::kPid : tag::kWidePort);
  put_atom(out, identifier.node);
  if (kind == Kind::kPid) {
    out.put32(words[1]);
    out.put32(words[0]);
  } else {
    out.put64(words[0]);
  }
  out.put32(identifier.creation);
}

FunParts fun_parts(Term fun) {
  FunParts parts;
  parts.external = load8(fun.data()) == tag::kExport;
  const char* at = fun.data() + (parts.external ? 1 : kFunHeaderBytes);
  parts.module = take(at);
  parts.name = take(at);
  if (parts.external) {
    parts.arity = read(at).as_int();
    return parts;
  }
  parts.arity = load8(fun.data() + 5);
  parts.unique = take(at).as_int();
  parts.free_values = skip(at);
  parts.free_count = load32(fun.data() + kFunHeaderBytes - 4);
  return parts;
}

void put_fun(Buffer& out, const FunParts& parts) {
  if (parts.external) {
    out.put8(tag::kExport);
    put_atom(out, parts.module.bytes());
    put_atom(out, parts.name.bytes());
    put_integer(out, parts.arity);
    return;
  }
  out.put8(tag::kFun);
  const size_t start = out.size();
  out.put32(0);
  out.put8(static_cast<uint64_t>(parts.arity));
  std::memset(out.extend(kFunDigestBytes), 0, kFunDigestBytes);
  out.put32(static_cast<uint64_t>(parts.name.as_int()));
  out.put32(parts.free_count);
  put_atom(out, parts.module.bytes());
  put_integer(out, parts.name.as_int());
  put_integer(out, parts.unique);
  put_identifier(out, Kind::kPid, {.node = kNoNode, .words = {0, 0}});
  put_terms(out, parts.free_values, parts.free_count);
  out.patch32(start, out.size() - start);
}

RecordParts record_parts(Term record) {
  const size_t fields = load32(record.data() + 1);
  const char* at = record.data() + 6;
  RecordParts parts;
  parts.flags = load8(record.data() + 5);
  parts.module = take(at);
  parts.name = take(at);
  parts.field_names = Term::view(Kind::kTuple, at, fields);
  parts.values = Term::view(Kind::kTuple, detail::skip_many(at, fields), fields);
  return parts;
}

void put_record(Buffer& out, const RecordParts& parts) {
  out.put8(tag::kRecord);
  out.put32(parts.values.size());
  out.put8(parts.flags);
  put_atom(out, parts.module.bytes());
  put_atom(out, parts.name.bytes());
  put_terms(out, parts.field_names.data(), parts.field_names.size());
  put_terms(out, parts.values.data(), parts.values.size());
}

}  // namespace mcn
