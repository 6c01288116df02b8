#pragma once

#include <absl/strings/str_cat.h>

#include <string>

#include "cnode/session/protocol.h"
#include "monitor/trace/term_reader.h"

namespace mcn {

// Writes a batch as the shim would, from records whose fields are given as text.
class BatchBuilder {
 public:
  static constexpr Bytes kNode = "calc@127.0.0.1";

  // Stamps the next record.
  BatchBuilder& at(int64_t order, Time time = 0) {
    stamp_ = absl::StrCat("{31,", order, ",", time, ",");
    return *this;
  }

  BatchBuilder& add(RecordKind kind, Slot slot = 0, Bytes fields = {}) {
    const uint64_t head = slot * kRecordKinds + static_cast<uint64_t>(kind);
    const std::string text =
        absl::StrCat(stamp_, "{", head, fields.empty() ? "" : ",", fields, stamp_.empty() ? "}" : "}}");
    static Arena arena;
    arena.reset();
    Lexer lexer(text, arena);
    lexer.advance();
    TermReader(lexer, records_, kNode).term();
    stamp_.clear();
    ++size_;
    return *this;
  }

  // The process in slot N is <0.100+N.0>.
  BatchBuilder& init(Slot slot, RecordKind kind = RecordKind::kInit) {
    return add(kind, slot,
               absl::StrCat("<0.", 100 + slot, ".0>,false,",
                            kind == RecordKind::kInit ? "<0.1.0>,m,loop,[0],[]" : "[],m,loop,1,[]"));
  }

  size_t size() const { return size_; }

  std::string finish() const {
    Buffer batch;
    batch.put8(tag::kVersion);
    batch.put8(tag::kList);
    batch.put32(size_);
    batch.append(records_.view());
    batch.put8(tag::kNil);
    return std::string(batch.view());
  }

 private:
  Buffer records_;
  std::string stamp_;
  size_t size_ = 0;
};

}  // namespace mcn
