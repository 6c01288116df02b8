#include "cnode/link/exchange.h"

#include <asio/io_context.hpp>
#include <asio/ip/tcp.hpp>
#include <asio/read.hpp>
#include <asio/write.hpp>

namespace mcn {

HostAddresses resolve(const std::string& host) {
  asio::io_context io;
  asio::error_code ignored;
  HostAddresses addresses;
  for (const auto& entry :
       asio::ip::tcp::resolver(io).resolve(host, "0", asio::ip::tcp::resolver::numeric_service, ignored)) {
    const asio::ip::address address = entry.endpoint().address();
    std::optional<std::string>& first = address.is_v4() ? addresses.v4 : addresses.v6;
    if (!first) first = address.to_string();
  }
  return addresses;
}

absl::StatusOr<std::string> exchange(const std::string& address, uint16_t port, Bytes request,
                                     size_t enough) {
  constexpr std::chrono::seconds kPatience(3);
  asio::io_context io;
  asio::ip::tcp::socket socket(io);
  absl::Status status = absl::DeadlineExceededError("no answer");
  std::string reply;
  socket.async_connect({asio::ip::make_address(address), port}, [&](asio::error_code error) {
    if (error) {
      status = error == asio::error::connection_refused ? absl::UnavailableError(error.message())
                                                        : absl::UnknownError(error.message());
      return;
    }
    asio::write(socket, asio::buffer(request.data(), request.size()), error);
    asio::async_read(socket, asio::dynamic_buffer(reply, enough),
                     [&](asio::error_code, size_t) { status = absl::OkStatus(); });
  });
  io.run_for(kPatience);
  if (!status.ok()) return status;
  return reply;
}

}  // namespace mcn
