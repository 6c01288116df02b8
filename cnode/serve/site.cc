#include "cnode/serve/site.h"

#include <absl/strings/escaping.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/strip.h>
#include <absl/time/clock.h>
#include <arpa/inet.h>

#include "cnode/serve/metrics.h"
#include "cnode/serve/page_data.h"
#include "generated/page_files.h"

namespace mcn {
namespace {

// Longer than the first attach can take, during which there is no status.
constexpr absl::Duration kStuckAfter = absl::Minutes(1);

// Another site can point a name of its own at this address, and so read the page through a visitor's browser.
// It cannot do that with an address or with one of our names.
bool is_own_host(Bytes header, const Access& access) {
  in6_addr address{};
  if (absl::ConsumePrefix(&header, "["))
    return inet_pton(AF_INET6, std::string(header.substr(0, header.find(']'))).c_str(), &address) == 1;
  const std::string host(header.substr(0, header.find(':')));
  const auto is_host = [&](Bytes name) { return absl::EqualsIgnoreCase(host, name); };
  return inet_pton(AF_INET, host.c_str(), &address) == 1 || is_host("localhost") ||
         std::ranges::any_of(access.hosts, is_host);
}

// A bearer token, or the password that a browser asked for.
std::string offered_token(Bytes authorization) {
  const Bytes credentials = authorization.substr(authorization.find(' ') + 1);
  if (absl::StartsWithIgnoreCase(authorization, "Bearer ")) return std::string(credentials);
  std::string login;
  if (!absl::StartsWithIgnoreCase(authorization, "Basic ") || !absl::Base64Unescape(credentials, &login))
    return "";
  return login.substr(login.find(':') + 1);
}

// Takes as long wherever they differ.
bool is_token(Bytes offered, Bytes token) {
  size_t difference = offered.size() ^ token.size();
  for (size_t i = 0; i < offered.size(); ++i)
    difference |= static_cast<uint8_t>(offered[i] ^ token[i % token.size()]);
  return difference == 0;
}

HttpResponse probe(bool good, Bytes quality) {
  return {good ? 200U : 503U, absl::StrCat(good ? "" : "not ", quality, "\n")};
}

HttpResponse content_at(Bytes path, const Snapshot& snapshot) {
  if (path == "/") return {200, kPageHtml, "text/html; charset=utf-8"};
  if (path == "/page.css") return {200, kPageCss, "text/css; charset=utf-8"};
  if (path == "/page.js") return {200, kPageJs, "text/javascript; charset=utf-8"};
  if (path == "/metrics") return {200, render_metrics(snapshot), "text/plain; version=0.0.4; charset=utf-8"};
  if (path == "/api/state") return {200, render_state(snapshot), "application/json"};
  if (uint64_t id = 0; absl::ConsumePrefix(&path, "/api/violations/") && absl::SimpleAtoi(path, &id)) {
    if (std::optional<std::string> body = render_violation(snapshot, id))
      return {200, *std::move(body), "application/json"};
  }
  return {404, "not found\n"};
}

}  // namespace

HttpResponse respond(const HttpRequest& request, const Access& access, const Snapshot& snapshot) {
  if (request.method != "GET" && request.method != "HEAD") return {405, "this server is read-only\n"};
  // Probes tell one bit each, and orchestrators send them without credentials.
  const bool running = absl::Now() - snapshot.taken < kStuckAfter;
  if (request.path == "/-/healthy") return probe(running, "healthy");
  if (request.path == "/-/ready") {
    const auto is_connected = [](const auto& node) { return node.second.summary.connected; };
    return probe(running && std::ranges::any_of(snapshot.nodes, is_connected), "ready");
  }
  if (!is_own_host(request.host, access))
    return {403, "the Host header names another host; if it is this one, start with --allow-host NAME\n"};
  if (!access.token.empty() && !is_token(offered_token(request.authorization), access.token))
    return {401, "give the token as a bearer token, or as the password of any user\n"};
  return content_at(request.path, snapshot);
}

}  // namespace mcn
