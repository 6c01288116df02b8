#pragma once

#include <ei.h>

#include "monitor/term/term.h"

namespace mcn {

// A term to send, written front to back with ei: a header, then that many terms.
class Message {
 public:
  Message() { ei_x_new(&buffer_); }
  Message(const Message&) = delete;
  Message& operator=(const Message&) = delete;
  ~Message() { ei_x_free(&buffer_); }

  Message& atom(Bytes name);
  Message& boolean(bool value) { return atom(value ? "true" : "false"); }
  Message& integer(uint64_t value);
  Message& binary(Bytes bytes);
  Message& tuple(size_t arity);
  Message& map(size_t pairs);
  // After the elements, call nil(), also if there are none.
  Message& list(size_t length);
  Message& nil();
  Message& term(Term value);
  Message& append(const Message& other);

  // Without a version byte.
  Bytes bytes() const { return {buffer_.buff, static_cast<size_t>(buffer_.index)}; }

 private:
  Message& append(Bytes encoded);

  ei_x_buff buffer_{};
};

}  // namespace mcn
