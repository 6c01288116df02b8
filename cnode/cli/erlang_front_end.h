#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "monitor/term/term.h"

namespace mcn {

// An `erl` that runs monitor/verify/erlang/mcn_front.erl until this is destroyed. Throws verify::BadInput.
class ErlangFrontEnd {
 public:
  ErlangFrontEnd(const std::string& start, const std::vector<std::string>& folders);
  ErlangFrontEnd(const ErlangFrontEnd&) = delete;
  ErlangFrontEnd& operator=(const ErlangFrontEnd&) = delete;
  ~ErlangFrontEnd();

  std::string ask(Bytes question) const;

 private:
  void send_packet(Bytes packet) const;
  std::string receive_exactly(size_t count) const;

  int socket_ = -1;
  pid_t child_ = -1;
};

}  // namespace mcn
