#include "cnode/cli/service.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>
#include <unistd.h>

#include <array>
#include <climits>

#include "cnode/alert/alerter.h"
#include "cnode/cli/spec_files.h"
#include "cnode/output/fanout.h"
#include "cnode/serve/board.h"
#include "cnode/serve/site.h"
#include "monitor/term/utf8.h"

namespace mcn {
namespace {

constexpr size_t kShortestToken = 16;
constexpr size_t kLongestToken = 1024;

absl::Status about_option(Bytes option, const absl::Status& error) {
  return absl::InvalidArgumentError(absl::StrCat(option, ": ", error.message()));
}

absl::StatusOr<std::string> find_token(const ServiceOptions& options) {
  absl::StatusOr<std::string> text =
      std::string(absl::NullSafeStringView(std::getenv("MONITOR_CNODE_TOKEN")));
  if (!options.token_file.empty()) text = read_file(options.token_file, 2 * kLongestToken);
  if (!text.ok() || (text->empty() && options.token_file.empty())) return text;
  const Bytes token = absl::StripAsciiWhitespace(without_byte_order_mark(*text));
  if (token.size() < kShortestToken || token.size() > kLongestToken ||
      !std::ranges::all_of(token, absl::ascii_isgraph)) {
    return absl::InvalidArgumentError(absl::StrCat("a token has ", kShortestToken, " to ", kLongestToken,
                                                   " printable ASCII characters, and no space"));
  }
  return std::string(token);
}

std::string own_host_name() {
  std::array<char, HOST_NAME_MAX + 1> name{};
  gethostname(name.data(), name.size());
  return name.data();
}

// Owns a server, so that it runs as long as the other reporters do.
struct Listener final : Reporter {
  explicit Listener(HttpServer::Handler handler) : server(std::move(handler)) {}
  HttpServer server;
};

absl::Status add_site(Fanout& service, const ServiceOptions& options, const Alerter& alerter,
                      Reporter& console) {
  const absl::StatusOr<ListenAddress> address = ListenAddress::parse(options.listen);
  if (!address.ok()) return address.status();
  absl::StatusOr<std::string> token = find_token(options);
  if (!token.ok()) return token.status();
  if (token->empty() && !address->loopback) {
    return absl::InvalidArgumentError(
        "off loopback a token is needed, since the page shows traced data: give --token-file, or set "
        "MONITOR_CNODE_TOKEN");
  }
  Access access = {*std::move(token), options.allowed_hosts};
  access.hosts.insert(access.hosts.end(), {address->host, own_host_name()});
  // The server's thread shares the board, and only reads its snapshots.
  const auto board = std::make_shared<Board>([&alerter] { return alerter.deliveries(); });
  auto listener = std::make_unique<Listener>(
      [board, access](const HttpRequest& request) { return respond(request, access, *board->snapshot()); });
  const absl::StatusOr<uint16_t> port = listener->server.listen(*address);
  if (!port.ok()) return port.status();
  service.add(*board);
  service.add(std::move(listener));
  console.on_notice(
      {"listening", absl::StrCat("serving http://", safe_text(address->host), ":", *port, "/")});
  console.flush();
  return absl::OkStatus();
}

absl::Status add_couriers(Alerter& alerter, Courier::Kind kind, const ServiceOptions& options) {
  const bool chat = kind == Courier::Kind::kWebhook;
  const Bytes name = chat ? "webhook" : "alertmanager";
  size_t number = 0;
  for (const std::string& url : chat ? options.webhooks : options.alertmanagers) {
    absl::StatusOr<Poster> poster = Poster::to(url, chat ? "" : "/api/v2/alerts");
    if (!poster.ok()) return about_option(absl::StrCat("--", name), poster.status());
    alerter.add(std::make_unique<Courier>(kind, absl::StrCat(name, "-", ++number), *std::move(poster),
                                          options.alert_hold));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::unique_ptr<Reporter>> start_service(const ServiceOptions& options, Reporter& console) {
  if (options.alert_hold < absl::Seconds(3))
    return absl::InvalidArgumentError("--alert-hold: the least is 3s");
  auto service = std::make_unique<Fanout>();
  auto alerter = std::make_unique<Alerter>(console, options.alert_payloads);
  for (const Courier::Kind kind : {Courier::Kind::kAlertmanager, Courier::Kind::kWebhook}) {
    if (absl::Status added = add_couriers(*alerter, kind, options); !added.ok()) return added;
  }
  if (!options.listen.empty()) {
    if (const absl::Status added = add_site(*service, options, *alerter, console); !added.ok())
      return about_option(absl::StrCat("--listen ", options.listen), added);
  }
  service->add(std::move(alerter));
  return service;
}

}  // namespace mcn
