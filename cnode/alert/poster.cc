#include "cnode/alert/poster.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/strip.h>
#include <curl/curl.h>

namespace mcn {
namespace {

std::string url_part(CURLU* url, CURLUPart part) {
  char* text = nullptr;
  curl_url_get(url, part, &text, part == CURLUPART_PORT ? CURLU_DEFAULT_PORT : 0);
  std::string copy(absl::NullSafeStringView(text));
  curl_free(text);
  return copy;
}

size_t discard_answer(char* /*data*/, size_t size, size_t count, void* /*context*/) { return size * count; }

int give_up_if_stopped(void* stop, curl_off_t /*to_receive*/, curl_off_t /*received*/, curl_off_t /*to_send*/,
                       curl_off_t /*sent*/) {
  return static_cast<std::stop_token*>(stop)->stop_requested() ? 1 : 0;
}

}  // namespace

absl::StatusOr<Poster> Poster::to(const std::string& url, const std::string& path) {
  const std::unique_ptr<CURLU, void (*)(CURLU*)> parsed(curl_url(), curl_url_cleanup);
  const bool valid = curl_url_set(parsed.get(), CURLUPART_URL, url.c_str(), 0) == CURLUE_OK;
  const std::string scheme = url_part(parsed.get(), CURLUPART_SCHEME);
  if (!valid || (scheme != "http" && scheme != "https"))
    return absl::InvalidArgumentError("expected a URL that starts with http:// or https://");
  if (!path.empty()) {
    const std::string own = url_part(parsed.get(), CURLUPART_PATH);
    const std::string whole = absl::StrCat(absl::StripSuffix(absl::StripSuffix(own, "/"), path), path);
    curl_url_set(parsed.get(), CURLUPART_PATH, whole.c_str(), 0);
  }
  return Poster(url_part(parsed.get(), CURLUPART_URL).c_str(),
                url_part(parsed.get(), CURLUPART_HOST) + ":" + url_part(parsed.get(), CURLUPART_PORT));
}

Poster::Poster(const char* url, std::string host)
    : curl_(curl_easy_init(), curl_easy_cleanup), host_(std::move(host)) {
  CURL* curl = curl_.get();
  curl_easy_setopt(curl, CURLOPT_URL, url);
  curl_easy_setopt(curl, CURLOPT_USERAGENT, "monitor_cnode");
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, discard_answer);
  curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, give_up_if_stopped);
  curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
}

absl::Status Poster::post(const std::string& json, std::chrono::milliseconds limit, std::stop_token stop) {
  const std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers(
      curl_slist_append(nullptr, "Content-Type: application/json"), curl_slist_free_all);
  CURL* curl = curl_.get();
  curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers.get());
  curl_easy_setopt(curl, CURLOPT_POSTFIELDS, json.c_str());
  curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, static_cast<long>(limit.count()));
  curl_easy_setopt(curl, CURLOPT_XFERINFODATA, &stop);
  if (const CURLcode error = curl_easy_perform(curl); error != CURLE_OK)
    return absl::UnavailableError(curl_easy_strerror(error));
  long status = 0;
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
  if (status / 100 == 2) return absl::OkStatus();
  return {status / 100 == 5 ? absl::StatusCode::kUnavailable : absl::StatusCode::kFailedPrecondition,
          absl::StrCat("HTTP status ", status)};
}

}  // namespace mcn
