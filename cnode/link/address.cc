#include "cnode/link/address.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include <cstdlib>

#include "cnode/link/exchange.h"

namespace mcn {
namespace {

constexpr Bytes kNotDistributed =
    "Plain `rebar3 shell`, `erl` or `iex` is not distributed: add --sname NAME (-sname for erl). For a node "
    "that "
    "runs without epmd, give its distribution port with --port";

std::optional<uint16_t> parse_port(Bytes text) {
  uint32_t port = 0;
  if (!absl::SimpleAtoi(text, &port) || port == 0 || port > UINT16_MAX) return std::nullopt;
  return static_cast<uint16_t>(port);
}

uint16_t epmd_port() {
  return parse_port(absl::NullSafeStringView(std::getenv("ERL_EPMD_PORT"))).value_or(4369);
}

}  // namespace

std::string NodeAddress::label() const {
  return alive.empty() ? absl::StrCat(host, ":", port) : absl::StrCat(alive, "@", host);
}

absl::StatusOr<NodeAddress> parse_node_address(const std::string& text) {
  NodeAddress node;
  // Shells print a node as an atom, and people paste that.
  Bytes rest = absl::StripPrefix(text, ":");
  for (const Bytes quote : {"'", "\""}) rest = absl::StripSuffix(absl::StripPrefix(rest, quote), quote);
  const size_t at = rest.find('@');
  const size_t colon = rest.find(':');
  const bool has_port = colon != Bytes::npos && colon == rest.rfind(':');
  if (has_port) {
    const std::optional<uint16_t> port = parse_port(rest.substr(colon + 1));
    if (!port)
      return absl::InvalidArgumentError(absl::StrCat("--node ", text, ": a port is from 1 to 65535"));
    node.port = *port;
    rest = rest.substr(0, colon);
  }
  if (at != Bytes::npos || !has_port) node.alive = std::string(rest.substr(0, at));
  if (at != Bytes::npos || has_port) node.host = std::string(at == Bytes::npos ? rest : rest.substr(at + 1));
  if (node.host.empty())
    return absl::InvalidArgumentError(absl::StrCat("--node ", text, ": the host is missing"));
  return node;
}

absl::StatusOr<absl::btree_map<std::string, uint16_t>> epmd_names(const std::string& address) {
  constexpr size_t kLongestList = size_t{1} << 20U;
  const absl::StatusOr<std::string> reply = exchange(address, epmd_port(), {"\0\1n", 3}, kLongestList);
  if (!reply.ok()) return reply.status();
  absl::btree_map<std::string, uint16_t> names;
  // After epmd's own port come lines of `name calc at port 40123`.
  for (const Bytes line : absl::StrSplit(absl::ClippedSubstr(*reply, 4), '\n')) {
    const std::vector<Bytes> words = absl::StrSplit(line, ' ');
    if (words.size() == 5 && parse_port(words[4])) names.emplace(words[1], *parse_port(words[4]));
  }
  return names;
}

absl::Status locate(NodeAddress& node, const std::string& address) {
  if (node.port != 0) return absl::OkStatus();
  const auto names = epmd_names(address);
  if (!names.ok()) {
    return absl::UnavailableError(
        absl::StrCat("no epmd answers on ", node.host, ", port ", epmd_port(), " (", names.status().message(),
                     "), so no distributed node is running there. ", kNotDistributed));
  }
  if (names->empty())
    return absl::NotFoundError(absl::StrCat("the epmd on ", node.host, " knows no node. ", kNotDistributed));
  const std::string known =
      absl::StrJoin(*names, ", ", [](std::string* out, const auto& entry) { *out += entry.first; });
  if (node.alive.empty() && names->size() > 1) {
    return absl::FailedPreconditionError(
        absl::StrCat("several nodes are running: ", known, ". Choose one with --node NAME"));
  }
  const auto found = node.alive.empty() ? names->begin() : names->find(node.alive);
  if (found == names->end()) {
    return absl::NotFoundError(
        absl::StrCat("unknown node: the epmd on ", node.host, " knows none named ", node.alive, ", only ",
                     known, ". Choose one of those with --node, or start it with --sname ", node.alive));
  }
  node.alive = found->first;
  node.port = found->second;
  return absl::OkStatus();
}

}  // namespace mcn
