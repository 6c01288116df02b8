#include "cnode/link/handshake.h"

#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <arpa/inet.h>
#include <ei.h>
#include <fcntl.h>

#include <mutex>
#include <random>

#include "cnode/link/exchange.h"
#include "monitor/term/identifier.h"

namespace mcn {
namespace {

constexpr unsigned kStepMilliseconds = 4000;
// The host in our node name. Nothing ever connects to it.
constexpr const char* kOwnHost = "localhost";

absl::Status ipv6_only(const NodeAddress& node) {
  return absl::UnimplementedError(absl::StrCat(node.label(),
                                               " is reachable over IPv6 only (inet6_tcp), and monitor_cnode "
                                               "speaks IPv4. Start the node with inet_tcp"));
}

// The first message of a handshake, as a node that asks to be given a name sends it.
std::string opening_message() {
  constexpr uint64_t kMandatoryFlags = 0x1070F94 | (uint64_t{1} << 25U) | (uint64_t{1} << 34U);
  constexpr uint64_t kNameMe = uint64_t{1} << 33U;
  const Bytes host = kOwnHost;
  Buffer message;
  message.put16(15 + host.size());
  message.put8('N');
  message.put64(kMandatoryFlags | kNameMe);
  message.put32(0);
  message.put16(host.size());
  message.append(host);
  return std::string(message.view());
}

// ei reports every failure alike, so this goes the first step of the way again to see where it ends.
absl::Status diagnose(const NodeAddress& node, const HostAddresses& addresses, const Cookie& cookie) {
  const absl::StatusOr<std::string> reply = exchange(*addresses.v4, node.port, opening_message(), 5);
  const std::string place = absl::StrCat("port ", node.port, " on ", node.host);
  if (absl::IsUnavailable(reply.status())) {
    const std::string v6 = addresses.v6.value_or(absl::StartsWith(*addresses.v4, "127.") ? "::1" : "");
    if (!v6.empty() && exchange(v6, node.port, "", 0).ok()) return ipv6_only(node);
    return absl::UnavailableError(
        absl::StrCat(place,
                     " is closed. The node has stopped, or listens on another address: see its "
                     "inet_dist_use_interface, and name that address in --node"));
  }
  if (!reply.ok()) {
    return absl::UnavailableError(absl::StrCat(place, " does not answer (", reply.status().message(),
                                               "). Check for a firewall, and that the node is not frozen"));
  }
  if (reply->size() < 5 || (*reply)[2] != 's') {
    return absl::UnimplementedError(
        absl::StrCat(place,
                     " does not speak plain Erlang distribution. If the node uses TLS (inet_tls), "
                     "monitor_cnode cannot attach: "
                     "start it with inet_tcp. Otherwise this is not a node's distribution port"));
  }
  if (absl::EndsWith(*reply, "no")) {
    return absl::PermissionDeniedError(
        absl::StrCat(node.label(),
                     " refused the handshake: it admits only the nodes listed with "
                     "net_kernel:allow/1. Add \"",
                     kOwnHost, "\" to that list"));
  }
  return absl::PermissionDeniedError(absl::StrCat(
      node.label(), " refused the handshake: the cookie from ", cookie.origin,
      " is not its cookie. erlang:get_cookie() on the node shows the right one; pass it with --cookie"));
}

}  // namespace

absl::StatusOr<Handshake> shake_hands(NodeAddress node, const absl::StatusOr<Cookie>& cookie) {
  const HostAddresses addresses = resolve(node.host);
  if (!addresses.v4 && addresses.v6) return ipv6_only(node);
  if (!addresses.v4) {
    return absl::NotFoundError(absl::StrCat("cannot resolve the host ", node.host,
                                            ". Give its address: --node ", node.alive, "@ADDRESS"));
  }
  if (const absl::Status located = locate(node, *addresses.v4); !located.ok()) return located;
  if (!cookie.ok()) return cookie.status();

  static std::once_flag initialised;
  std::call_once(initialised, ei_init);
  in_addr address{};
  inet_pton(AF_INET, addresses.v4->c_str(), &address);
  // Without a name of ours, the node lends us one and takes it back afterwards, so attaching leaks no atom.
  ei_cnode self{};
  ei_connect_xinit(&self, kOwnHost, nullptr, nullptr, &address, cookie->secret.c_str(), 0);
  const int socket = ei_xconnect_host_port_tmo(&self, &address, node.port, kStepMilliseconds);
  if (socket < 0) return diagnose(node, addresses, *cookie);
  const int own_socket = fcntl(socket, F_DUPFD_CLOEXEC, 0);
  ei_close_connection(socket);

  // The last holder of our name may still get messages; a pid of our own choosing tells them apart.
  const uint32_t number = std::random_device()();
  Buffer pid;
  put_identifier(
      pid, Kind::kPid,
      {ei_thisnodename(&self), ei_self(&self)->creation, {(number >> 15U) & 0x1FFFU, number & 0x7FFFU}});
  return Handshake{own_socket, OwnedTerm(read(pid.data())), node.alive};
}

}  // namespace mcn
