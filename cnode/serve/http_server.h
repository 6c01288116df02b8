#pragma once

#include <absl/status/statusor.h>
#include <sys/socket.h>

#include <functional>
#include <memory>
#include <string>

#include "monitor/term/term.h"

struct MHD_Daemon;

namespace mcn {

struct HttpRequest {
  Bytes method;
  Bytes path;
  Bytes host;
  Bytes authorization;
};

struct HttpResponse {
  unsigned status = 200;
  std::string body;
  const char* type = "text/plain; charset=utf-8";
};

// A socket address, found for HOST:PORT, [IPV6]:PORT or PORT, which is on 127.0.0.1.
struct ListenAddress {
  static absl::StatusOr<ListenAddress> parse(const std::string& text);

  std::string host;
  sockaddr_storage socket_address = {};
  socklen_t size = 0;
  bool loopback = false;
};

// Answers on a thread of its own, one request at a time.
class HttpServer {
 public:
  using Handler = std::function<HttpResponse(const HttpRequest&)>;

  explicit HttpServer(Handler handler);

  // Returns the port, which the system chooses if it was 0.
  absl::StatusOr<uint16_t> listen(const ListenAddress& address);

 private:
  Handler handler_;
  std::unique_ptr<MHD_Daemon, void (*)(MHD_Daemon*)> daemon_;
};

}  // namespace mcn
