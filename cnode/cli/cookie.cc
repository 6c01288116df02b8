#include "cnode/cli/cookie.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>

#include <cstdlib>

#include "cnode/cli/spec_files.h"

namespace mcn {
namespace {

constexpr size_t kLongestCookie = 255;

absl::StatusOr<Cookie> checked_cookie(Bytes secret, const std::string& origin) {
  if (secret.empty() || secret.size() > kLongestCookie) {
    return absl::InvalidArgumentError(
        absl::StrCat("the cookie from ", origin, " is empty, or longer than an atom can be"));
  }
  return Cookie{std::string(secret), origin};
}

absl::StatusOr<Cookie> cookie_in_file(const std::string& path) {
  const absl::StatusOr<std::string> text = read_file(path, 4 * kLongestCookie);
  if (!text.ok()) return text.status();
  return checked_cookie(absl::StripAsciiWhitespace(without_byte_order_mark(*text)), path);
}

std::optional<absl::StatusOr<Cookie>> cookie_in_options(const Options& options) {
  if (!options.cookie.empty())
    return checked_cookie(options.cookie, options.cookie_from_config ? options.config : "--cookie");
  if (!options.cookie_file.empty()) return cookie_in_file(options.cookie_file);
  return std::nullopt;
}

}  // namespace

absl::StatusOr<Cookie> find_cookie(const Options& options) {
  const std::optional<absl::StatusOr<Cookie>> given = cookie_in_options(options);
  if (given && !options.cookie_from_config) return *given;
  const std::string path(absl::NullSafeStringView(std::getenv("MONITOR_CNODE_COOKIE_FILE")));
  if (!path.empty()) return cookie_in_file(path);
  for (const char* name : {"MONITOR_CNODE_COOKIE", "RELEASE_COOKIE", "ERLANG_COOKIE"}) {
    const Bytes secret = absl::NullSafeStringView(std::getenv(name));
    if (!secret.empty()) return checked_cookie(secret, absl::StrCat("$", name));
  }
  if (given) return *given;
  for (const char* file : {"/.erlang.cookie", "/.config/erlang/.erlang.cookie"}) {
    absl::StatusOr<Cookie> cookie =
        cookie_in_file(absl::StrCat(absl::NullSafeStringView(std::getenv("HOME")), file));
    if (!absl::IsNotFound(cookie.status())) return cookie;
  }
  return absl::UnauthenticatedError(
      "no cookie: give --cookie or --cookie-file, set MONITOR_CNODE_COOKIE, or have a readable "
      "~/.erlang.cookie");
}

}  // namespace mcn
