#include "monitor/compile/suggest.h"

#include <absl/strings/str_cat.h>

#include <algorithm>
#include <numeric>
#include <utility>

namespace mcn {

size_t edit_distance(Bytes a, Bytes b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j < row.size(); ++j) {
      const size_t best = std::min({row[j] + 1, row[j - 1] + 1, diagonal + (letter == b[j - 1] ? 0 : 1)});
      diagonal = std::exchange(row[j], best);
    }
  }
  return row.back();
}

std::string suggestion(Bytes written, const std::vector<Bytes>& known, Bytes fallback) {
  constexpr size_t kLongestCompared = 32;
  const auto distance = [&](Bytes name) {
    return edit_distance(written.substr(0, kLongestCompared), name.substr(0, kLongestCompared));
  };
  const auto nearest = std::ranges::min_element(known, {}, distance);
  if (nearest == known.end() || distance(*nearest) * 3 > written.size()) return std::string(fallback);
  return absl::StrCat("did you mean ", *nearest, "?");
}

}  // namespace mcn
