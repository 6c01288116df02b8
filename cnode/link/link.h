#pragma once

#include <absl/container/flat_hash_map.h>

#include <asio/io_context.hpp>
#include <asio/ip/tcp.hpp>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "cnode/link/handshake.h"
#include "cnode/link/message.h"

namespace mcn {

// A connection to a node, after the handshake. ei's own receive calls lose their place on a timeout and trust
// the peer's lengths, so frames are read here. It answers ticks and pings by itself.
class Link : public std::enable_shared_from_this<Link> {
 public:
  // Terms are valid only during the call. None is called after close().
  struct Handlers {
    std::function<void(Term message)> message;
    std::function<void(Term reason)> exit;  // of a linked process
    std::function<void()> caught_up;        // all frames that have arrived were handled
    std::function<void(const std::string& why)> closed;
  };

  Link(asio::io_context& io, const Handshake& handshake);

  void start(Handlers handlers);
  void close();
  Term self() const { return self_.get(); }

  void send(Term pid, const Message& message);
  // Runs a function on the node. `arguments` is a list.
  void call(Bytes module, Bytes function, const Message& arguments, std::function<void(Term result)> done);

 private:
  void read_more();
  void take_frames();
  void take_frame(Bytes frame);
  void take_message(Term message);
  void answer_ping(Term request);
  void write_frame(const Message& control, const Message* payload);
  void write_more();
  void fail(const std::string& why);

  asio::ip::tcp::socket socket_;
  OwnedTerm self_;
  Handlers handlers_;
  std::vector<char> input_;
  size_t input_size_ = 0;
  Buffer queued_;
  Buffer writing_;
  absl::flat_hash_map<int64_t, std::function<void(Term)>> calls_;
  int64_t last_call_ = 0;
};

}  // namespace mcn
