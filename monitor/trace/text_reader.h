#pragma once

#include <absl/container/flat_hash_map.h>

#include <functional>
#include <string>
#include <vector>

#include "monitor/event/event.h"
#include "monitor/spec/lexer.h"
#include "monitor/term/buffer.h"
#include "monitor/trace/text_format.h"

namespace mcn {

inline constexpr size_t kMaxEntryBytes = size_t{16} << 20U;

// Turns the bytes of a text trace, in pieces of any size, into events. It stops at the first bad entry.
class TextReader {
 public:
  // Gets each event with its line number.
  using Sink = std::function<void(const Event&, size_t line)>;

  TextReader(std::string file_name, Sink sink) : file_name_(std::move(file_name)), sink_(std::move(sink)) {}

  // False once there is an error().
  bool push(Bytes piece);
  // Takes a last line that has no end.
  bool finish();
  // A rendered diagnostic, or nothing.
  const std::string& error() const { return error_; }

 private:
  void take_line(Bytes line);
  void parse_entry(Lexer& lexer);
  void parse_arguments(Lexer& lexer, const EntryFormat& format);
  void parse_time(Lexer& lexer);
  void deliver();
  void fail(Bytes line, const Diagnostic& diagnostic);

  std::string file_name_;
  Sink sink_;
  std::string error_;
  std::string partial_;
  bool after_carriage_return_ = false;
  size_t line_ = 0;
  Arena arena_;
  Buffer subject_;
  Buffer wire_;
  Event event_;
  absl::flat_hash_map<std::string, Slot> slots_;
  std::vector<Slot> free_slots_;
  Slot next_slot_ = 1;  // 0 stands for every process that was never introduced
};

}  // namespace mcn
