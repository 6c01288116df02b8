#pragma once

#include <absl/status/statusor.h>

#include <chrono>
#include <memory>
#include <stop_token>
#include <string>

namespace mcn {

// Posts JSON to one HTTP or HTTPS address. A URL can hold a secret, so no message shows more than its host.
class Poster {
 public:
  // `path` is appended to the URL's own path, unless that ends with it.
  static absl::StatusOr<Poster> to(const std::string& url, const std::string& path = "");

  const std::string& host() const { return host_; }

  // Blocks. Unavailable after a network error or a 5xx answer, which are worth another try.
  absl::Status post(const std::string& json, std::chrono::milliseconds limit, std::stop_token stop);

 private:
  Poster(const char* url, std::string host);

  std::unique_ptr<void, void (*)(void*)> curl_;
  std::string host_;
};

}  // namespace mcn
