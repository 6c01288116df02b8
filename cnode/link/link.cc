#include "cnode/link/link.h"

#include <asio/write.hpp>

#include "monitor/term/compare.h"
#include "monitor/term/validate.h"

namespace mcn {
namespace {

constexpr size_t kReadBytes = size_t{256} << 10U;
constexpr size_t kLargestFrame = kMaxTermBytes;
constexpr uint8_t kPassThrough = 112;

// The operations of the distribution protocol's control messages.
constexpr int64_t kSend = 2, kExit = 3, kSendToName = 6, kSendWithToken = 12, kExitWithToken = 13,
                  kSendToNameWithToken = 16, kUnlink = 35, kUnlinkAcknowledged = 36;

}  // namespace

Link::Link(asio::io_context& io, const Handshake& handshake)
    : socket_(io, asio::ip::tcp::v4(), handshake.socket), self_(handshake.self), input_(kReadBytes) {}

void Link::start(Handlers handlers) {
  handlers_ = std::move(handlers);
  read_more();
}

void Link::close() {
  asio::error_code ignored;
  socket_.close(ignored);
}

void Link::fail(const std::string& why) {
  if (!socket_.is_open()) return;
  close();
  handlers_.closed(why);
}

void Link::read_more() {
  socket_.async_read_some(
      asio::buffer(input_) + input_size_, [self = shared_from_this()](asio::error_code error, size_t size) {
        if (error)
          return self->fail(error == asio::error::eof ? "the node closed the connection" : error.message());
        self->input_size_ += size;
        self->take_frames();
        if (self->socket_.is_open()) self->handlers_.caught_up();
        if (self->socket_.is_open()) self->read_more();
      });
}

void Link::take_frames() {
  Bytes rest(input_.data(), input_size_);
  size_t needed = 0;
  while (socket_.is_open() && rest.size() >= 4) {
    needed = 4 + size_t{load32(rest.data())};
    if (needed > kLargestFrame) return fail("the node sent a frame that is too large");
    if (rest.size() < needed) break;
    take_frame(rest.substr(4, needed - 4));
    rest.remove_prefix(std::exchange(needed, 0));
  }
  input_size_ = rest.size();
  std::memmove(input_.data(), rest.data(), rest.size());
  if (needed > input_.size()) input_.resize(needed);
}

void Link::take_frame(Bytes frame) {
  if (frame.empty()) {
    queued_.put32(0);
    return write_more();
  }
  const char* end = frame.data() + frame.size();
  const bool framed = frame.size() > 2 && load8(frame.data()) == kPassThrough;
  const char* control_end = framed ? validate(frame.data() + 2, end) : nullptr;
  const Term control = control_end == nullptr ? Term::error() : read(frame.data() + 2);
  if (!control.is(Kind::kTuple) || control.size() < 3) return fail("the node sent a malformed frame");
  const Term payload = read_external({control_end, static_cast<size_t>(end - control_end)});
  const int64_t operation = control.element(0).as_int();
  const Term last = control.element(control.size() - 1);
  if ((operation == kSend || operation == kSendWithToken) && equal(control.element(2), self())) {
    take_message(payload);
  } else if ((operation == kExit || operation == kExitWithToken) && equal(control.element(2), self())) {
    handlers_.exit(last);
  } else if ((operation == kSendToName || operation == kSendToNameWithToken) && control.size() > 3) {
    if (control.element(3).is_atom("net_kernel")) answer_ping(payload);
  } else if (operation == kUnlink && control.size() == 4) {
    write_frame(Message()
                    .tuple(4)
                    .integer(kUnlinkAcknowledged)
                    .term(control.element(1))
                    .term(last)
                    .term(control.element(2)),
                nullptr);
  }
}

void Link::take_message(Term message) {
  if (!message.is_tuple(2) || !message.element(0).is(Kind::kInt)) return handlers_.message(message);
  if (auto call = calls_.extract(message.element(0).as_int())) call.mapped()(message.element(1));
}

void Link::answer_ping(Term request) {
  if (!request.is_tuple(3) || !request.element(0).is_atom("$gen_call")) return;
  const Term from = request.element(1);
  const Term question = request.element(2);
  if (from.is_tuple(2) && from.element(0).is(Kind::kPid) && question.is_tuple(2) &&
      question.element(0).is_atom("is_auth")) {
    send(from.element(0), Message().tuple(2).term(from.element(1)).atom("yes"));
  }
}

void Link::send(Term pid, const Message& message) {
  write_frame(Message().tuple(3).integer(kSend).atom("").term(pid), &message);
}

void Link::call(Bytes module, Bytes function, const Message& arguments, std::function<void(Term)> done) {
  calls_[++last_call_] = std::move(done);
  // Unlike the form that ei_rpc sends, this one gets a reply that says which request it answers.
  Message request;
  request.tuple(3).atom("$gen_call").tuple(2).term(self()).integer(static_cast<uint64_t>(last_call_));
  request.tuple(5).atom("call").atom(module).atom(function).append(arguments).atom("user");
  write_frame(Message().tuple(4).integer(kSendToName).term(self()).atom("").atom("rex"), &request);
}

void Link::write_frame(const Message& control, const Message* payload) {
  queued_.put32(2 + control.bytes().size() + (payload == nullptr ? 0 : 1 + payload->bytes().size()));
  queued_.put8(kPassThrough);
  for (const Message* part : {&control, payload}) {
    if (part == nullptr) continue;
    queued_.put8(tag::kVersion);
    queued_.append(part->bytes());
  }
  write_more();
}

void Link::write_more() {
  if (!writing_.empty() || queued_.empty() || !socket_.is_open()) return;
  std::swap(writing_, queued_);
  asio::async_write(socket_, asio::buffer(writing_.data(), writing_.size()),
                    [self = shared_from_this()](asio::error_code error, size_t) {
                      // After an error the reader still takes what the node sent, and then fails too.
                      if (error) return;
                      self->writing_.clear();
                      self->write_more();
                    });
}

}  // namespace mcn
