#include "cnode/link/message.h"

#include "monitor/term/encode.h"

namespace mcn {

Message& Message::atom(Bytes name) {
  ei_x_encode_atom_len_as(&buffer_, name.empty() ? "" : name.data(), static_cast<int>(name.size()),
                          ERLANG_UTF8, ERLANG_UTF8);
  return *this;
}

Message& Message::integer(uint64_t value) {
  ei_x_encode_ulonglong(&buffer_, value);
  return *this;
}

Message& Message::binary(Bytes bytes) {
  ei_x_encode_binary(&buffer_, bytes.empty() ? "" : bytes.data(), static_cast<int>(bytes.size()));
  return *this;
}

Message& Message::tuple(size_t arity) {
  ei_x_encode_tuple_header(&buffer_, static_cast<long>(arity));
  return *this;
}

Message& Message::map(size_t pairs) {
  ei_x_encode_map_header(&buffer_, static_cast<long>(pairs));
  return *this;
}

Message& Message::list(size_t length) {
  if (length > 0) ei_x_encode_list_header(&buffer_, static_cast<long>(length));
  return *this;
}

Message& Message::nil() {
  ei_x_encode_empty_list(&buffer_);
  return *this;
}

Message& Message::term(Term value) {
  Buffer encoded;
  // A malformed payload would cost us the connection.
  return encode(encoded, value, Form::kExternal) ? append(encoded.view()) : atom("_");
}

Message& Message::append(const Message& other) { return append(other.bytes()); }

Message& Message::append(Bytes encoded) {
  ei_x_append_buf(&buffer_, encoded.data(), static_cast<int>(encoded.size()));
  return *this;
}

}  // namespace mcn
