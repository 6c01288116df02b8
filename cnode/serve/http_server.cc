#include "cnode/serve/http_server.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <microhttpd.h>
#include <netdb.h>
#include <netinet/in.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <system_error>

namespace mcn {
namespace {

constexpr unsigned kMostConnections = 256;
constexpr unsigned kIdleSeconds = 10;

constexpr auto kFixedHeaders = std::to_array<std::pair<const char*, const char*>>({
    {"Content-Security-Policy",
     "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; "
     "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"},
    {"X-Content-Type-Options", "nosniff"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
    {"Referrer-Policy", "no-referrer"},
    {"Cache-Control", "no-store"},
    {"Allow", "GET, HEAD"},
});

bool is_loopback(const sockaddr* address) {
  if (address->sa_family == AF_INET6)
    return IN6_IS_ADDR_LOOPBACK(&reinterpret_cast<const sockaddr_in6*>(address)->sin6_addr);
  return ntohl(reinterpret_cast<const sockaddr_in*>(address)->sin_addr.s_addr) >> 24U == IN_LOOPBACKNET;
}

MHD_Result answer_request(void* handler, MHD_Connection* connection, const char* path, const char* method,
                          const char* /*version*/, const char* /*upload*/, size_t* /*upload_size*/,
                          void** /*request_state*/) {
  const auto header = [&](const char* name) {
    return absl::NullSafeStringView(MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name));
  };
  HttpResponse answer =
      (*static_cast<HttpServer::Handler*>(handler))({method, path, header("Host"), header("Authorization")});
  MHD_Response* response =
      MHD_create_response_from_buffer(answer.body.size(), answer.body.data(), MHD_RESPMEM_MUST_COPY);
  if (response == nullptr) return MHD_NO;
  MHD_add_response_header(response, "Content-Type", answer.type);
  for (const auto& [name, value] : kFixedHeaders) MHD_add_response_header(response, name, value);
  if (answer.status == MHD_HTTP_UNAUTHORIZED)
    MHD_add_response_header(response, "WWW-Authenticate", "Basic realm=\"monitor_cnode\"");
  const MHD_Result result = MHD_queue_response(connection, answer.status, response);
  MHD_destroy_response(response);
  return result;
}

}  // namespace

absl::StatusOr<ListenAddress> ListenAddress::parse(const std::string& text) {
  const size_t colon = text.rfind(':');
  const bool has_host = colon != std::string::npos && colon > 0;
  ListenAddress address = {has_host ? text.substr(0, colon) : "127.0.0.1"};
  const bool bracketed = address.host.starts_with('[') && address.host.ends_with(']');
  const std::string name = bracketed ? address.host.substr(1, address.host.size() - 2) : address.host;
  uint32_t port = 0;
  if (!absl::SimpleAtoi(text.substr(colon + 1), &port) || port > UINT16_MAX ||
      (!bracketed && name.find(':') != std::string::npos))
    return absl::InvalidArgumentError("expected PORT, HOST:PORT or [IPV6]:PORT");
  // A name such as localhost means its IPv4 address, which every client tries.
  const addrinfo hints = {.ai_family = bracketed ? AF_INET6 : AF_INET, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int error = getaddrinfo(name.c_str(), absl::StrCat(port).c_str(), &hints, &found); error != 0)
    return absl::InvalidArgumentError(gai_strerror(error));
  address.size = found->ai_addrlen;
  std::memcpy(&address.socket_address, found->ai_addr, address.size);
  address.loopback = is_loopback(found->ai_addr);
  freeaddrinfo(found);
  return address;
}

HttpServer::HttpServer(Handler handler) : handler_(std::move(handler)), daemon_(nullptr, MHD_stop_daemon) {}

absl::StatusOr<uint16_t> HttpServer::listen(const ListenAddress& address) {
  const auto* where = reinterpret_cast<const sockaddr*>(&address.socket_address);
  // The library can bind too, but does not say why it failed.
  const int listener = socket(where->sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  const int yes = 1;
  if (listener < 0 || setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes) != 0 ||
      bind(listener, where, address.size) != 0 || ::listen(listener, SOMAXCONN) != 0) {
    absl::Status error = absl::UnavailableError(std::generic_category().message(errno));
    close(listener);
    return error;
  }
  daemon_.reset(MHD_start_daemon(MHD_USE_AUTO_INTERNAL_THREAD | MHD_USE_ITC, 0, nullptr, nullptr,
                                 answer_request, &handler_, MHD_OPTION_LISTEN_SOCKET, listener,
                                 MHD_OPTION_CONNECTION_LIMIT, kMostConnections, MHD_OPTION_CONNECTION_TIMEOUT,
                                 kIdleSeconds, MHD_OPTION_END));
  if (daemon_ == nullptr) return absl::InternalError("the HTTP server did not start");
  return MHD_get_daemon_info(daemon_.get(), MHD_DAEMON_INFO_BIND_PORT)->port;
}

}  // namespace mcn
