// How Erlang and Elixir spell atoms, floats and quoted text.
#pragma once

#include <string>
#include <string_view>

#include "monitor/term/print.h"

namespace mcn {

// Latin-1 letters count, as in Erlang's scanner.
bool starts_atom(char32_t character);
bool starts_variable(char32_t character);
bool continues_name(char32_t character);

bool is_printable_in_list(int64_t character, Syntax syntax);
bool is_printable_in_binary(char32_t character, Syntax syntax);

void append_atom(std::string& out, Bytes name, Syntax syntax);
// `name: `, as in an Elixir keyword list.
void append_keyword_key(std::string& out, Bytes name);
void append_quoted(std::string& out, std::u32string_view characters, char quote, Syntax syntax);
// The shortest text that reads back as `value`.
void append_float(std::string& out, double value, Syntax syntax = Syntax::kErlang);

}  // namespace mcn
